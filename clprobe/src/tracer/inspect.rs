//! What `/proc` shows of other processes.

use std::fs;
use std::path::Path;

use clprobe_layer::protocol::{DRIVERS_VARIABLE, LAYERS_VARIABLE};

fn read(pid: u32, file: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).ok()?).into_owned())
}

fn status(pid: u32, key: &str) -> Option<String> {
    let value = |line: &str| Some(line.strip_prefix(key)?.strip_prefix(":\t")?.to_owned());
    read(pid, "status")?.lines().find_map(value)
}

/// The ids of all processes, in rising order.
pub fn pids() -> impl Iterator<Item = u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

pub fn name(pid: u32) -> String {
    status(pid, "Name").unwrap_or("a process".into())
}

pub fn parent(pid: u32) -> Option<u32> {
    status(pid, "PPid")?.parse().ok()
}

/// Whether the process opens files as another user than we do.
pub fn is_another_users(pid: u32) -> bool {
    let user = || status(pid, "Uid")?.split('\t').next_back()?.parse::<u32>().ok();
    // SAFETY: this only reads our own id.
    user().is_some_and(|user| user != unsafe { libc::geteuid() })
}

/// How many of the loaders' two variables name this file, in the environment that the process started with.
pub fn variables_naming(pid: u32, file: &Path) -> Option<usize> {
    let (environment, file) = (read(pid, "environ"), file.to_string_lossy());
    let names_it = |(name, value): &(&str, &str)| {
        [LAYERS_VARIABLE, DRIVERS_VARIABLE].contains(name) && value.contains(&*file)
    };
    Some(environment?.split('\0').filter_map(|it| it.split_once('=')).filter(names_it).count())
}

/// The files that a process has mapped, as lines that end in their paths. A process that has ended has none.
pub struct Libraries(pub String);

impl Libraries {
    pub fn of(pid: u32) -> Option<Self> {
        read(pid, "maps").map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether this file is mapped. Only names are compared, since `/proc` shows paths with their
    /// links resolved.
    pub fn has(&self, file: &Path) -> bool {
        self.files().any(|it| Path::new(it).file_name() == file.file_name())
    }

    /// The path of the mapped ICD loader, or of Oclgrind's replacement for one.
    pub fn opencl(&self) -> Option<&str> {
        self.files().find(|file| {
            let name = file.rsplit('/').next().unwrap_or_default();
            name.starts_with("libOpenCL") || name.starts_with("liboclgrind-rt")
        })
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.lines().filter_map(|line| line.find('/').map(|start| &line[start..]))
    }
}
