//! One call of a driver in a forked copy of this process, which leaves no trace if the call crashes.
//!
//! The copy has only the thread that forked it. A lock that another thread held at that moment is
//! never released there, so the copy watches itself, and gives up once it waits for nothing.

use std::ffi::c_int;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::mem::zeroed;
use std::os::fd::AsRawFd;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

#[cfg(target_os = "linux")]
use libc::__errno_location as errno;
#[cfg(target_os = "macos")]
use libc::__error as errno;

/// How the child ended.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub(super) enum Ending {
    Returned,
    /// The call waited for a lock of a thread that the child lacks.
    Stuck,
    /// The call used up `MAX_CPU_TIME`.
    Endless,
    /// The driver crashed or exited.
    Crashed,
}

const MAX_CPU_TIME: Duration = Duration::from_secs(300);

/// The child tells its ending through a pipe, because its exit status is lost if the program
/// ignores `SIGCHLD` or reaps all children itself.
const REPORT_FD: c_int = 3;

/// A call of the driver, with the pointers that it passes.
pub(super) struct Call<'a>(pub &'a dyn Fn());

// SAFETY: only a child makes the call, on its own copy of the memory, and it has no other thread.
unsafe impl Sync for Call<'_> {}

pub(super) struct Child {
    id: libc::pid_t,
    report: (PipeReader, PipeWriter),
}

impl Child {
    /// # Safety
    ///
    /// The calling thread was started for this. Its signals stay blocked, and if the driver calls
    /// `exit`, its thread-local values are dropped in the child. `call` must not panic.
    pub unsafe fn fork(call: &Call<'_>) -> io::Result<Self> {
        let report = io::pipe()?;
        // SAFETY: the signals are blocked first, so no handler of the program runs in the child.
        // The child never returns to the caller.
        unsafe {
            let (parent, mut signals) = (libc::getpid(), zeroed());
            libc::sigfillset(&mut signals);
            libc::pthread_sigmask(libc::SIG_SETMASK, &signals, null_mut());
            match libc::fork() {
                -1 => Err(io::Error::last_os_error()),
                0 => {
                    libc::dup2(report.1.as_raw_fd(), REPORT_FD);
                    leave_the_programs_files();
                    forget_the_programs_handlers();
                    watch_for_idleness(parent);
                    // The handler that was registered last runs first, so no other gets to run.
                    libc::atexit(end_as_crashed);
                    call.0();
                    end(Ending::Returned)
                }
                id => Ok(Self { id, report }),
            }
        }
    }

    pub fn wait(self) -> io::Result<Ending> {
        // SAFETY: no status is asked for. Whoever reaps the child, this returns once it has ended.
        while unsafe { libc::waitpid(self.id, null_mut(), 0) } == -1
            && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
        {}
        // Our own byte is the first in the pipe only if the child wrote none.
        let ((mut reader, mut writer), mut first) = (self.report, [0]);
        writer.write_all(&[Ending::Crashed as u8])?;
        reader.read_exact(&mut first)?;
        let told = [Ending::Returned, Ending::Stuck, Ending::Endless]
            .into_iter()
            .find(|it| [*it as u8] == first);
        Ok(told.unwrap_or(Ending::Crashed))
    }
}

fn end(ending: Ending) -> ! {
    // SAFETY: the byte is alive, and a signal's handler may call both functions.
    unsafe {
        libc::write(REPORT_FD, [ending as u8].as_ptr().cast(), 1);
        libc::_exit(0)
    }
}

extern "C" fn end_as_crashed() {
    end(Ending::Crashed)
}

/// Keeps the driver's last words off the program's streams, and lets the program's pipes, sockets
/// and file locks close when the program closes them.
///
/// # Safety
/// This is the child.
unsafe fn leave_the_programs_files() {
    // SAFETY: the child never returns to the owners of these descriptors.
    unsafe {
        #[cfg(target_os = "linux")]
        let are_closed = libc::syscall(libc::SYS_close_range, REPORT_FD + 1, c_int::MAX, 0) == 0;
        #[cfg(not(target_os = "linux"))]
        let are_closed = false;
        let open_end = if are_closed { 0 } else { libc::getdtablesize().min(1 << 16) };
        for descriptor in (0..REPORT_FD).chain(REPORT_FD + 1..open_end) {
            libc::close(descriptor);
        }
        for _ in 0..REPORT_FD {
            libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
        }
    }
}

/// Makes a crash end the child at once, without a handler and without a core dump.
///
/// # Safety
/// This is the child.
unsafe fn forget_the_programs_handlers() {
    const LAST_SIGNAL: c_int = 64;
    // SAFETY: these calls take any numbers, and change only the child.
    unsafe {
        for signal in 1..=LAST_SIGNAL {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        // Linux ignores that limit where it hands core dumps to a program.
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_DUMPABLE, 0 as libc::c_ulong);
    }
}

const TICK: Duration = Duration::from_millis(10);
/// A tick's own handler takes a small part of this.
const LEAST_WORK_IN_A_TICK: Duration = Duration::from_micros(500);
const IDLE_TICKS_WHEN_STUCK: u64 = 5;

static PARENT: AtomicI32 = AtomicI32::new(0);
static CPU_NANOS_AT_LAST_TICK: AtomicU64 = AtomicU64::new(0);
static IDLE_TICKS: AtomicU64 = AtomicU64::new(0);

/// The ticks are signals to the working thread, so a child that a busy machine does not run counts
/// none, and is not taken for stuck.
///
/// # Safety
/// This is the child.
unsafe fn watch_for_idleness(parent: libc::pid_t) {
    PARENT.store(parent, Relaxed);
    let tick = libc::timeval { tv_sec: 0, tv_usec: TICK.as_micros() as _ };
    let timer = libc::itimerval { it_interval: tick, it_value: tick };
    // SAFETY: zeros are a valid action and set, and `on_tick` calls only what a handler may.
    unsafe {
        let (mut action, mut alarm): (libc::sigaction, _) = (zeroed(), zeroed());
        action.sa_sigaction = on_tick as extern "C" fn(c_int) as usize;
        action.sa_flags = libc::SA_RESTART;
        libc::sigaction(libc::SIGALRM, &action, null_mut());
        libc::sigaddset(&mut alarm, libc::SIGALRM);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &alarm, null_mut());
        libc::setitimer(libc::ITIMER_REAL, &timer, null_mut());
    }
}

extern "C" fn on_tick(_: c_int) {
    // SAFETY: each pointer is to a live value, and these are plain system calls. The interrupted
    // code may be about to read `errno`, which `waitid` sets.
    let (cpu_time, waits_for_linker, is_orphan) = unsafe {
        let (saved_errno, mut cpu_time) = (*errno(), zeroed());
        libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut cpu_time);
        let only_look = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
        let has_child = libc::waitid(libc::P_ALL, 0, &mut zeroed(), only_look) == 0;
        *errno() = saved_errno;
        (cpu_time, has_child, libc::getppid() != PARENT.load(Relaxed))
    };
    let nanos = cpu_time.tv_sec as u64 * 1_000_000_000 + cpu_time.tv_nsec as u64;
    let work = Duration::from_nanos(nanos - CPU_NANOS_AT_LAST_TICK.swap(nanos, Relaxed));
    let is_idle = work < LEAST_WORK_IN_A_TICK && !waits_for_linker;
    let idle_ticks = if is_idle { IDLE_TICKS.load(Relaxed) + 1 } else { 0 };
    IDLE_TICKS.store(idle_ticks, Relaxed);
    if idle_ticks == IDLE_TICKS_WHEN_STUCK || is_orphan {
        end(Ending::Stuck);
    }
    if Duration::from_nanos(nanos) > MAX_CPU_TIME {
        end(Ending::Endless);
    }
}
