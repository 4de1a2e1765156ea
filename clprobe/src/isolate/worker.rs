//! The child's side.

use std::io::{self, Write};
use std::sync::{Barrier, LazyLock, Mutex};

use super::jobs;
use super::protocol::{Job, MARK, Message, QUIET, Step, WORKER};

static TO_TOOL: LazyLock<Mutex<Box<dyn Write + Send>>> =
    LazyLock::new(|| Mutex::new(private_stdout()));

/// Does not return if this process is a worker.
pub fn serve_if_worker() {
    if std::env::args_os().nth(1).is_none_or(|argument| argument != WORKER) {
        return;
    }
    LazyLock::force(&TO_TOOL);
    let mut job = String::new();
    if let (Ok(_), Ok(job)) = (io::stdin().read_line(&mut job), serde_json::from_str::<Job>(&job)) {
        // The pipe closes however the tool ends, Ctrl-C and SIGKILL included.
        static IS_WATCHING: Barrier = Barrier::new(2);
        std::thread::spawn(|| {
            let mut stdin = io::stdin().lock();
            IS_WATCHING.wait();
            let _ = io::copy(&mut stdin, &mut io::sink());
            die()
        });
        // A thread cannot start while a driver hangs inside `dlopen`.
        IS_WATCHING.wait();
        let ends_in_order = job.runs_users_kernel();
        if let Err(error) = jobs::run(job) {
            send(Message::Failed(format!("{error:#}")));
        }
        send(Message::Done);
        if ends_in_order {
            std::process::exit(0);
        }
    }
    die()
}

pub(super) fn send(message: Message) {
    if let (Ok(json), Ok(mut pipe)) = (serde_json::to_string(&message), TO_TOOL.lock()) {
        let _ = pipe.write_all(format!("{MARK}{json}\n").as_bytes()).and_then(|()| pipe.flush());
    }
}

/// What drivers print meanwhile is not shown.
pub(super) fn quietly<T>(work: impl FnOnce() -> T) -> T {
    let _ = writeln!(io::stderr(), "{}", QUIET[0]);
    let result = work();
    let _ = writeln!(io::stderr(), "{}", QUIET[1]);
    result
}

pub(super) fn doing(what: &str) {
    send(Message::Step(Step::Doing { what: what.to_owned(), compiles: false }));
}

pub(super) fn compiling(what: &str) {
    send(Message::Step(Step::Doing { what: what.to_owned(), compiles: true }));
}

/// Takes stdout away from the drivers, whose prints go to stderr instead. A crash leaves no core file.
#[cfg(unix)]
fn private_stdout() -> Box<dyn Write + Send> {
    use std::os::fd::AsFd;

    let Ok(pipe) = io::stdout().as_fd().try_clone_to_owned() else { return Box::new(io::stdout()) };
    // SAFETY: nothing else uses these descriptors yet, and the limit is a valid one.
    unsafe {
        libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    Box::new(std::fs::File::from(pipe))
}

#[cfg(not(unix))]
fn private_stdout() -> Box<dyn Write + Send> {
    Box::new(io::stdout())
}

/// Ends at once, with whatever the drivers have started. Their destructors may crash or hang.
fn die() -> ! {
    #[cfg(unix)]
    // SAFETY: this only sends a signal, to the group that this process leads, if it leads one.
    unsafe {
        libc::killpg(libc::getpid(), libc::SIGKILL)
    };
    std::process::abort()
}
