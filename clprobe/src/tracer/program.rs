//! The traced program, and the signals that are meant for it.

use std::ffi::{OsString, c_int, c_void};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result};
use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

use super::home::Home;

const PASSED_ON: [c_int; 6] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2];

/// A bit for each signal that is yet to be passed on.
static CAUGHT: AtomicU32 = AtomicU32::new(0);

pub struct Program(Child);

impl Program {
    pub fn start(command: &[OsString], home: &Home) -> Result<Self> {
        let (name, arguments) = command.split_first().context("name a program")?;
        PASSED_ON.into_iter().for_each(catch);
        let child = Command::new(name).args(arguments).envs(home.variables()).spawn();
        child.map(Self).with_context(|| format!("cannot run {}", name.display()))
    }

    pub fn pid(&self) -> u32 {
        self.0.id()
    }

    /// As a shell gives it, once the program has ended. Until then it gets our signals.
    pub fn status(&mut self) -> Result<Option<u8>> {
        if let Some(status) = self.0.try_wait().context("cannot wait for the program")? {
            return Ok(status
                .code()
                .or(status.signal().map(|signal| 128 + signal))
                .map(|code| code as u8));
        }
        let caught = CAUGHT.swap(0, Ordering::Relaxed);
        for signal in PASSED_ON.into_iter().filter(|signal| caught & 1 << signal != 0) {
            // SAFETY: the child is not reaped yet, so the id is still its own.
            unsafe { libc::kill(self.pid().cast_signed(), signal) };
        }
        Ok(None)
    }
}

/// Makes this process outlive the signal. One that is ignored stays so, for the program too.
fn catch(signal: c_int) {
    extern "C" fn note(signal: c_int, info: &libc::siginfo_t, _: *mut c_void) {
        // A terminal sends Ctrl-C to the program as well.
        if info.si_code != libc::SI_KERNEL || signal == SIGHUP {
            CAUGHT.fetch_or(1 << signal, Ordering::Relaxed);
        }
    }

    // SAFETY: zeros are a valid `sigaction`, and the handler only touches an atomic.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, null(), &mut action);
        if action.sa_sigaction != libc::SIG_IGN {
            action.sa_sigaction = note as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(signal, &action, null_mut());
        }
    }
}
