//! The file of `--log`: a line for each call, as it returns.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cl_profile::files::{is_stream, open_stream, tagged};
use cl_profile::text::Printable;
use cl_runtime::info;
use clprobe_layer::protocol::records::Call;
use clprobe_layer::protocol::{Function, HostNs};

use super::failures::status_name;
use super::reader::{Texts, text_of};
use crate::output;

pub struct CallLog {
    path: PathBuf,
    /// The file, or the first error, after which nothing more is written.
    file: io::Result<BufWriter<File>>,
    /// When the program started.
    start: HostNs,
    queries: HashMap<String, &'static str>,
}

/// Who made a call, and the name of the kernel that it launched.
pub struct Caller<'a> {
    pub pid: u32,
    pub thread: u32,
    pub kernel: Option<&'a str>,
}

impl CallLog {
    /// If the file cannot be opened, [`finish`](Self::finish) says so.
    pub fn create(path: &Path, start: HostNs) -> Self {
        let mut queries = HashMap::new();
        info::all().for_each(|query| {
            _ = queries.entry(format!("query={:#x}", query.id)).or_insert(query.key)
        });
        Self { path: path.to_owned(), file: open(path).map(BufWriter::new), start, queries }
    }

    /// Writes a call's line. `texts` is `None` for a call that never returned.
    pub fn add(
        &mut self,
        Caller { pid, thread, kernel }: Caller<'_>,
        function: Function,
        call: Call,
        texts: Option<&Texts>,
    ) {
        let seconds = call.began.saturating_sub(self.start).max(0) as f64 / 1e9;
        let rest = texts.map_or("...) did not return".to_owned(), |[arguments, result, ..]| {
            let arguments = text_of(arguments);
            let named = |it: &str| {
                self.queries.get(it).map_or(it.to_owned(), |name| format!("query={name}"))
            };
            let arguments = Vec::from_iter(arguments.split(", ").map(named)).join(", ");
            let kernel = kernel.map(|name| format!(" {name}")).unwrap_or_default();
            let result = if call.status == 0 && !result.is_empty() {
                text_of(result)
            } else {
                status_name(call.status)
            };
            format!("{arguments}){kernel} = {result} in {} ns", call.returned.abs_diff(call.began))
        });
        self.write(|file| {
            writeln!(file, "{seconds:.6} {pid} {thread} {}({}", function.name(), Printable(rest))
        });
    }

    /// Writes out the buffer, so that the file can be followed while the program runs.
    pub fn flush(&mut self) {
        self.write(BufWriter::flush);
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush();
        self.file.map(drop).with_context(|| format!("{}: cannot write it", self.path.display()))
    }

    fn write(&mut self, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) {
        if let Ok(Err(error)) = self.file.as_mut().map(write) {
            self.file = Err(error);
        }
    }
}

/// Empties the file, or takes another name if a running `clprobe` has its own log there.
fn open(path: &Path) -> io::Result<File> {
    if is_stream(path) {
        return open_stream(path);
    }
    let file = File::options().append(true).create(true).open(path)?;
    // SAFETY: the descriptor is open.
    let is_locked = unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) } == 0;
    // Any other error means that the file system has no locks.
    if is_locked || io::Error::last_os_error().kind() != io::ErrorKind::WouldBlock {
        return file.set_len(0).map(|()| file);
    }
    let spare = tagged(path, &format!("pid{}", std::process::id()));
    output::note(format_args!(
        "another process is writing the log, so ours is {}",
        spare.display()
    ));
    open(&spare)
}
