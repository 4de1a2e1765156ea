//! Names of headers and kernels, which PoCL turns into paths in its cache folder.

use std::borrow::Cow;
use std::env;

use super::Program;
use crate::Result;
use crate::fault::Fault;
use crate::object::Context;
use cl_profile::text::Printable;

/// A source and its named headers, as the driver gets them.
pub(super) type GivenFiles<'a> = (Cow<'a, str>, Vec<(Cow<'a, str>, &'a str)>);

pub(super) fn given_files<'a>(
    context: &Context,
    source: &'a str,
    headers: &[(&'a str, &'a str)],
) -> Result<GivenFiles<'a>> {
    // Fault::NamelessHeaderCrashes
    for (name, _) in headers {
        let is_file = !matches!(name.rsplit('/').next(), Some("" | "." | ".."));
        ensure!(is_file, "the header `{}` needs a file's name, such as `a.h`", shortened(name));
    }
    let mut given = Vec::from_iter(headers.iter().map(|(name, text)| (Cow::from(*name), *text)));
    if !context.order().faults().has(Fault::HeadersAreFiles) {
        return Ok((source.into(), given));
    }
    let depth = headers.iter().map(|(name, _)| folders_climbed(name)).max().unwrap_or(0);
    let (nest, room) = (NEST.repeat(depth), room_in_pocls_paths());
    for (name, _) in headers {
        ensure!(
            !name.starts_with('/'),
            "PoCL would look for the header `{}` on the disk: give it a relative name",
            shortened(name)
        );
        ensure!(
            nest.len() + name.len() <= room,
            "the name of the header `{}` is too long for PoCL, which has room for {room} bytes",
            shortened(name)
        );
    }
    if depth == 0 {
        return Ok((source.into(), given));
    }

    // The source and its headers move into a folder so deep that no `..` leaves PoCL's own. There
    // PoCL would write over other programs' files, or find the header of an earlier build.
    // `#include <name>` looks only at the top, so the headers that can be there also stay there.
    given.retain(|(name, _)| folders_climbed(name) == 0);
    for &(name, text) in headers.iter().chain(&[(NESTED_SOURCE, source)]) {
        given.push((format!("{nest}{name}").into(), text));
    }
    Ok((format!("#include \"{nest}{NESTED_SOURCE}\"\n").into(), given))
}

const NEST: &str = "_cl/";
const NESTED_SOURCE: &str = "_source";

/// How many folders above its start the path reaches.
fn folders_climbed(path: &str) -> usize {
    let heights = path.split('/').scan(0isize, |height, part| {
        *height += match part {
            ".." => 1,
            "" | "." => 0,
            _ => -1,
        };
        Some(*height)
    });
    heights.fold(0, isize::max).unsigned_abs()
}

impl Program {
    /// Refuses a kernel whose first launch would crash the driver on its name.
    pub(in crate::object) fn require_usable_name(&self, kernel: &str) -> Result<()> {
        const LONGEST_FILE_NAME: usize = 255;
        const LONGEST_SYMBOL: usize = 1023;

        let faults = self.context().order().faults();
        let room = if faults.has(Fault::KernelNameIsFileName) {
            // The path has the name twice, as a folder and as a file.
            (LONGEST_FILE_NAME - ".so".len()).min(room_in_pocls_paths() / 2)
        } else if faults.has(Fault::KernelNameIsCut) {
            LONGEST_SYMBOL - "_pocl_kernel__workgroup".len()
        } else {
            return Ok(());
        };
        ensure!(
            kernel.len() <= room,
            "the name of the kernel `{}` is too long for PoCL, which has room for {room} bytes",
            shortened(kernel)
        );
        Ok(())
    }
}

/// One of these gives the start of the path of PoCL's cache folder.
pub(super) const POCL_CACHE_VARIABLES: [&str; 3] = ["POCL_CACHE_DIR", "XDG_CACHE_HOME", "HOME"];

/// The bytes that are left for names in a path of PoCL's.
fn room_in_pocls_paths() -> usize {
    const LONGEST_PATH: usize = 1020;
    /// Such as `/.cache/pocl/kcache`, a program's hash, and the sizes of a launch.
    const POCLS_OWN_PARTS: usize = 110;

    let cache_folder = POCL_CACHE_VARIABLES.iter().filter_map(env::var_os);
    let longest = cache_folder.map(|folder| folder.len()).max().unwrap_or(0);
    (LONGEST_PATH - POCLS_OWN_PARTS).saturating_sub(longest)
}

/// The start of a name, for a message.
fn shortened(name: &str) -> Printable<String> {
    Printable(match name.char_indices().nth(40) {
        Some((end, _)) => format!("{}...", &name[..end]),
        None => name.to_owned(),
    })
}
