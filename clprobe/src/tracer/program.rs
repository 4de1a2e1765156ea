//! The traced program, and the signals that are meant for it.

use std::ffi::{OsString, c_int};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use libc::{
    SIG_DFL, SIG_IGN, SIGABRT, SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGURG,
    SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ,
};

use super::layer_folder::LayerFolder;
use super::request::Request;

/// The signals with which users, `timeout` and batch systems end a program or talk to it.
const PASSED_ON: [c_int; 9] =
    [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGABRT, SIGXCPU];

/// A bit for each signal that is yet to be passed on.
static CAUGHT: AtomicU32 = AtomicU32::new(0);

/// Whether SIGURG has asked for the trace so far. The usual SIGUSR1 belongs to the program, which may take it
/// for a checkpoint or die of it, whereas SIGURG harms no process that it reaches.
static IS_INTERIM_WANTED: AtomicBool = AtomicBool::new(false);

/// Whether the tool was started with SIGPIPE ignored. Rust's runtime ignores that signal before
/// `main` and gives every child the default, so only earlier code can see what was inherited.
static WAS_SIGPIPE_IGNORED: AtomicBool = AtomicBool::new(false);

#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_SIGPIPE: extern "C" fn() = {
    extern "C" fn note() {
        // SAFETY: these are valid arguments of `signal`, and the runtime is about to do the same.
        let inherited = unsafe { libc::signal(SIGPIPE, SIG_IGN) };
        WAS_SIGPIPE_IGNORED.store(inherited == SIG_IGN, Ordering::Relaxed);
    }
    note
};

#[derive(Clone, Copy)]
pub struct Ending {
    /// The exit status, or 128 plus the signal, as a shell gives it.
    pub status: u8,
    pub signal: Option<c_int>,
}

pub struct Program {
    child: Child,
    witness: Witness,
}

impl Program {
    pub fn start(command: &[OsString], folder: &LayerFolder, request: &Request) -> Result<Self> {
        let (name, arguments) = command.split_first().context("name a program")?;
        PASSED_ON.into_iter().chain([SIGURG]).for_each(catch);
        let mut program = Command::new(name);
        program.envs(request.variables.iter().copied());
        // While SIGCHLD is ignored, the program's exit status would be lost.
        // SAFETY: these are valid arguments of `signal`.
        let was_sigchld_ignored = unsafe { libc::signal(SIGCHLD, SIG_DFL) } == SIG_IGN;
        let inherited = [
            (SIGCHLD, was_sigchld_ignored),
            (SIGPIPE, WAS_SIGPIPE_IGNORED.load(Ordering::Relaxed)),
        ];
        for (signal, _) in inherited.into_iter().filter(|(_, was_ignored)| *was_ignored) {
            // SAFETY: `signal` may be called after a fork.
            unsafe {
                program.pre_exec(move || {
                    libc::signal(signal, SIG_IGN);
                    Ok(())
                });
            }
        }
        let witness = Witness::start();
        let child = program.args(arguments).envs(folder.variables()).spawn();
        let child = child.with_context(|| format!("cannot run {}", name.display()))?;
        allow_a_file_for_each_process();
        Ok(Self { child, witness })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// How the program has ended, once it has. Until then, this passes on the signals that the tool has
    /// caught.
    pub fn ending(&mut self) -> Result<Option<Ending>> {
        if let Some(status) = self.child.try_wait().context("cannot wait for the program")? {
            let code = status.code().or(status.signal().map(|signal| 128 + signal));
            return Ok(code.map(|code| Ending { status: code as u8, signal: status.signal() }));
        }
        if CAUGHT.load(Ordering::Relaxed) != 0 {
            let (pid, was_for_the_group) = (self.pid().cast_signed(), self.witness.was_signalled());
            let caught = CAUGHT.swap(0, Ordering::Relaxed);
            // SAFETY: the child is not reaped yet, so the id is still its own.
            unsafe {
                let has_it = was_for_the_group && libc::getpgid(pid) == libc::getpgrp();
                let missed =
                    PASSED_ON.into_iter().filter(|signal| !has_it && caught & 1 << signal != 0);
                missed.for_each(|signal| _ = libc::kill(pid, signal));
            }
        }
        Ok(None)
    }
}

/// Whether the user has asked for the trace so far, since the last call.
pub fn is_interim_wanted() -> bool {
    IS_INTERIM_WANTED.swap(false, Ordering::Relaxed)
}

/// Makes a write past `ulimit -f` fail with an error that can be reported, instead of killing the
/// tool.
pub fn survive_the_file_size_limit() {
    catch(SIGXFSZ);
}

/// Makes this process survive the signal. A signal that is ignored stays ignored, for the program
/// too.
fn catch(signal: c_int) {
    extern "C" fn note(signal: c_int) {
        match signal {
            SIGURG => IS_INTERIM_WANTED.store(true, Ordering::Relaxed),
            _ => _ = CAUGHT.fetch_or(1 << signal, Ordering::Relaxed),
        }
    }

    // SAFETY: the handler only touches an atomic.
    unsafe {
        if libc::signal(signal, note as *const () as usize) == SIG_IGN {
            libc::signal(signal, SIG_IGN);
        }
    }
}

/// A shell in our process group, which ends if a signal went to the whole group, as Ctrl-C does.
/// Such a signal has reached the program already, and must not be passed on again.
struct Witness(Option<Child>);

impl Witness {
    fn start() -> Self {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "trap exit INT TERM HUP QUIT USR1 USR2 ALRM ABRT XCPU; read -r _"]);
        Self(shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok())
    }

    fn was_signalled(&mut self) -> bool {
        std::thread::sleep(Duration::from_millis(50));
        let has_ended =
            self.0.as_mut().is_some_and(|shell| matches!(shell.try_wait(), Ok(Some(_))));
        if has_ended {
            *self = Self::start();
        }
        has_ended
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        // `wait` closes the shell's stdin first, which ends it.
        self.0.as_mut().map(Child::wait);
    }
}

/// Raises the limit on open files, since each traced process needs one. The program has started by
/// now, and keeps its own limit.
fn allow_a_file_for_each_process() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both take a pointer to an `rlimit`.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            libc::setrlimit(
                libc::RLIMIT_NOFILE,
                &libc::rlimit { rlim_cur: limit.rlim_max, ..limit },
            );
        }
    }
}
