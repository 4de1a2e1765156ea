//! Runs a program, and takes each chosen launch from the layer while the program goes on.

// Each module imports only from those above it.
mod ticket;

mod codes;

mod inbox;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, PoisonError};
use std::{fs, thread};

use anyhow::{Context, Result, anyhow};
use cl_profile::{CommandKind, Profile, Settings, Site};
use clprobe_layer::protocol::capture::{MEMORY_FOLDER, RECIPES_FOLDER, plain_name};
use clprobe_layer::protocol::compare::Chosen;

pub use self::codes::{Codes, Prepared};
pub use self::inbox::Inbox;
pub use self::ticket::{Copied, Origin};
use super::capture::{Sources, caches, take_units};
use super::layer_folder::{LayerFolder, file_system_of};
use super::request::Request;
use super::run::{Trace, trace_in};
use super::sites::{Symbols, site_id};
use crate::private_folder::PrivateFolder;

/// The copies of memory stay off the disk if shared memory has this much room.
const ROOM_IN_MEMORY: u64 = 8 << 30;

/// What is known of the program once it has ended.
pub struct Ended {
    trace: Trace,
    symbols: Symbols,
}

/// `judge` runs on a thread of its own, and takes launches until there are no more. It is given an empty
/// folder for its files.
pub fn run<T: Send>(
    command: &[OsString],
    chosen: &Chosen,
    judge: impl FnOnce(&mut Inbox<'_>, Codes<'_>, &Path) -> Result<T> + Send,
) -> Result<(Ended, T)> {
    super::program::survive_the_file_size_limit();
    let (folder, copies) = (LayerFolder::unpack()?, folder_for_copies()?);
    let [of_layer, of_codes, of_judge] =
        ["launches", "codes", "judge"].map(|it| copies.path().join(it));
    [&of_layer, &of_codes, &of_judge, &folder.path(RECIPES_FOLDER)]
        .into_iter()
        .try_for_each(fs::create_dir)?;
    std::os::unix::fs::symlink(&of_layer, folder.path(MEMORY_FOLDER))?;
    let (settings, variables) = (Settings::default().timeline(0), caches::variables());
    let request =
        Request { settings, variables, compare: Some(chosen.clone()), ..Request::default() };
    let (sources, has_ended) = (Mutex::new(Sources::default()), AtomicBool::new(false));
    thread::scope(|threads| {
        let judging = threads.spawn(|| {
            let mut inbox = Inbox::new(&folder, of_layer, &has_ended);
            judge(&mut inbox, Codes::new(&sources, of_codes), &of_judge)
        });
        let trace = trace_in(&folder, command, &request, &mut drop, &mut || {
            take_units(&folder, |id, told| {
                sources.lock().unwrap_or_else(PoisonError::into_inner).add(id, told, &folder)
            });
        });
        has_ended.store(true, SeqCst);
        let verdict = judging.join().map_err(|_| anyhow!("cannot compare the launches"))?;
        Ok((Ended { trace: trace?, symbols: Symbols::default() }, verdict?))
    })
}

fn folder_for_copies() -> Result<PrivateFolder> {
    let memory = Path::new("/dev/shm");
    let has_room = file_system_of(memory).is_some_and(|it| {
        u128::from(it.f_bavail) * u128::from(it.f_frsize) >= ROOM_IN_MEMORY.into()
    });
    let places = has_room
        .then(|| PathBuf::from(memory))
        .into_iter()
        .chain(std::path::absolute(std::env::temp_dir()));
    let mut folders = places.filter_map(|place| PrivateFolder::new(&place, "clprobe-").ok());
    folders.next().context("found no folder for copies of the program's memory: set TMPDIR")
}

impl Ended {
    /// The program's exit status, or 128 plus the signal that killed it.
    pub fn status(&self) -> u8 {
        self.trace.status
    }

    /// The host's line that enqueued a launch.
    pub fn site_of(&mut self, origin: &Origin) -> Option<Site> {
        let traced = self.trace.processes.iter().rfind(|it| it.pid == origin.pid)?;
        traced.stacks.name(site_id(origin.site)?, &mut self.symbols)
    }

    /// How often each kernel was launched, and from which line first.
    pub fn launches(&self) -> BTreeMap<String, (u64, Option<Site>)> {
        let mut launches = BTreeMap::new();
        for row in
            self.profiles().flat_map(|it| &it.commands).filter(|it| it.kind == CommandKind::Kernel)
        {
            let first = (0, row.sites.first().map(|it| it.site.clone()));
            launches.entry(plain_name(&row.name).to_owned()).or_insert(first).0 += row.count;
        }
        launches
    }

    pub fn profiles(&self) -> impl Iterator<Item = &Profile> {
        self.trace.processes.iter().map(|it| &it.profile)
    }

    /// The warnings that say that the layer has missed a process or some commands.
    pub fn gaps(&self) -> Vec<String> {
        let of_processes = self.trace.processes.iter().flat_map(|it| &it.gaps);
        self.trace.gaps.iter().chain(of_processes).cloned().collect()
    }
}
