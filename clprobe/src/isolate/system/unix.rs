//! A worker leads a process group, and ends it when the tool's pipe closes.

use std::fs::File;
use std::io::{self, BufRead};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::Barrier;
use std::sync::mpsc::channel;

/// A worker and every process that it starts. Dropping the value kills them all.
pub struct ProcessTree(libc::pid_t);

impl ProcessTree {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let child = command.process_group(0).spawn()?;
        let group = child.id().cast_signed();
        Ok((child, Self(group)))
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        // SAFETY: this only sends a signal, to the group that the worker leads.
        unsafe { libc::killpg(self.0, libc::SIGKILL) };
    }
}

pub fn is_crash(status: ExitStatus) -> bool {
    status.code().is_none()
}

pub fn copy_of_stdout() -> io::Result<File> {
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

/// Keeps a crash from leaving a core file.
pub fn crash_quietly() {
    // SAFETY: the limit is a valid one.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
}

/// Starts a thread that ends this worker when its stdin closes, which happens however the parent
/// ends, even by Ctrl-C or SIGKILL. Gives each line that comes until then.
pub fn end_with_the_tool() -> impl Iterator<Item = String> {
    static IS_WATCHING: Barrier = Barrier::new(2);
    let (lines, received) = channel();
    std::thread::spawn(move || {
        let stdin = io::stdin().lock();
        IS_WATCHING.wait();
        stdin.lines().map_while(Result::ok).for_each(|line| _ = lines.send(line));
        end_at_once()
    });
    // Wait until the thread runs, because it could not start later while a driver hangs inside
    // `dlopen`.
    IS_WATCHING.wait();
    received.into_iter()
}

/// Kills this worker and every process that its drivers have started. A normal exit would run the
/// drivers' destructors, which may crash or hang.
pub fn end_at_once() -> ! {
    // SAFETY: the signal goes to the group that this process leads, if it leads one.
    unsafe {
        libc::killpg(libc::getpid(), libc::SIGKILL);
        libc::_exit(0)
    }
}
