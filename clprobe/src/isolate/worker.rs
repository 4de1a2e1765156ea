//! The worker's side: reads a job from stdin, runs it, and sends messages to the parent.

use std::io::{self, Write};
use std::sync::{LazyLock, Mutex};

use super::protocol::{Job, MARK, Message, QUIET, Step, WORKER};
use super::{jobs, system};

static TO_TOOL: LazyLock<Mutex<Box<dyn Write + Send>>> =
    LazyLock::new(|| Mutex::new(private_stdout()));

/// If this process was started as a worker, runs its job and exits. Otherwise returns at once.
pub fn serve_if_worker() {
    if std::env::args_os().nth(1).is_none_or(|argument| argument != WORKER) {
        return;
    }
    system::crash_quietly();
    LazyLock::force(&TO_TOOL);
    let mut job = String::new();
    if let (Ok(_), Ok(job)) = (io::stdin().read_line(&mut job), serde_json::from_str::<Job>(&job)) {
        system::end_with_the_tool();
        let ends_in_order = job.runs_users_kernel();
        if let Err(error) = jobs::run(job) {
            send(Message::Failed(format!("{error:#}")));
        }
        send(Message::Done);
        if ends_in_order {
            std::process::exit(0);
        }
    }
    system::end_at_once()
}

pub(super) fn send(message: Message) {
    if let (Ok(json), Ok(mut pipe)) = (serde_json::to_string(&message), TO_TOOL.lock()) {
        let _ = pipe.write_all(format!("{MARK}{json}\n").as_bytes()).and_then(|()| pipe.flush());
    }
}

/// Runs `work`, and has the parent hide what drivers print meanwhile.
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

/// Keeps stdout for the worker's messages, and sends whatever drivers print there to stderr
/// instead.
fn private_stdout() -> Box<dyn Write + Send> {
    const STDOUT: i32 = 1;
    const STDERR: i32 = 2;

    let Ok(pipe) = system::copy_of_stdout() else { return Box::new(io::stdout()) };
    // SAFETY: nothing else uses these descriptors yet.
    unsafe { libc::dup2(STDERR, STDOUT) };
    Box::new(pipe)
}
