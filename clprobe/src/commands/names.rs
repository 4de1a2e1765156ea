//! The names of traces and captures, which keep ranks and processes apart.

use std::path::{Path, PathBuf};

use cl_profile::files::{is_stream, tagged};
use clprobe_layer::protocol;

use crate::output;

/// Where launchers put the number of ranks. Slurm's `SLURM_NTASKS` is left out, because a batch
/// script has it too, and runs only once.
const SIZE_VARIABLES: [&str; 4] =
    ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"];

pub fn rank_count() -> Option<u32> {
    SIZE_VARIABLES.iter().find_map(|it| std::env::var(it).ok()?.parse().ok())
}

/// The name that this `clprobe` uses. If it is one of several ranks, which may all have been given
/// `name`, its rank is added. `{pid}` is not enough, since ranks on two machines can share a pid.
pub fn for_this_rank(name: &Path) -> PathBuf {
    let rank = protocol::rank().filter(|rank| *rank > 0 || rank_count() > Some(1));
    let is_shared = |rank: &u32| {
        !has_rank(name) && last_number(name) != Some(*rank) && !is_stream(name) && !name.is_dir()
    };
    let Some(rank) = rank.filter(is_shared) else { return name.to_owned() };
    let own = tagged(name, &format!("rank-{rank}"));
    // One note is enough for a job of thousands of ranks.
    if rank == 1 {
        output::note(format_args!("each rank saves its own file, such as {}", own.display()));
    }
    own
}

pub fn has_rank(name: &Path) -> bool {
    name.to_string_lossy().contains("{rank}")
}

/// Finds the rank that a shell has put into a name, as in `run-$PMI_RANK.json`. Only the last
/// number counts, so that two ranks can never both take one name for their own.
fn last_number(name: &Path) -> Option<u32> {
    let words = name.file_name()?.to_str()?.split(|letter: char| !letter.is_ascii_digit());
    words.rev().find(|digits| !digits.is_empty())?.parse().ok()
}

/// Replaces `{pid}` and `{rank}` in a file's name. A process without a known rank uses its pid,
/// since all would overwrite one file if each were called rank 0.
pub fn filled_in(name: &Path, pid: u32, rank: Option<u32>) -> PathBuf {
    let rank = rank.or_else(protocol::rank).map_or(format!("pid{pid}"), |rank| rank.to_string());
    let fill = |name: &str| name.replace("{pid}", &pid.to_string()).replace("{rank}", &rank);
    name.to_str().map_or_else(|| name.to_owned(), |name| fill(name).into())
}

/// The name as the tool's own process fills it in.
pub fn own_name(name: &Path) -> PathBuf {
    filled_in(name, std::process::id(), None)
}

/// Each rank of a job gets a folder of its own, inside `out` if that exists.
pub fn own_folder(out: &Path) -> PathBuf {
    let shared = if out.is_dir() { out.join("capture") } else { out.to_owned() };
    let own = Some(for_this_rank(&shared)).filter(|own| *own != shared);
    filled_in(own.as_deref().unwrap_or(out), std::process::id(), None)
}
