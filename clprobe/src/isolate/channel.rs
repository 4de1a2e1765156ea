//! How a worker tells the tool what it is doing and what it has found.

use std::io::{self, Write};
use std::sync::{LazyLock, Mutex};

use super::protocol::{MARK, Message, QUIET, Step};
use super::system;

static TO_TOOL: LazyLock<Mutex<Box<dyn Write + Send>>> =
    LazyLock::new(|| Mutex::new(private_stdout()));

/// Takes stdout for the messages. This must come before any driver is loaded.
pub fn open() {
    LazyLock::force(&TO_TOOL);
}

pub fn send(message: Message) {
    if let (Ok(json), Ok(mut pipe)) = (serde_json::to_string(&message), TO_TOOL.lock()) {
        let _ = pipe.write_all(format!("{MARK}{json}\n").as_bytes()).and_then(|()| pipe.flush());
    }
}

/// Runs `work`, and has the parent hide what drivers print meanwhile.
pub fn quietly<T>(work: impl FnOnce() -> T) -> T {
    let _ = writeln!(io::stderr(), "{}", QUIET[0]);
    let result = work();
    let _ = writeln!(io::stderr(), "{}", QUIET[1]);
    result
}

pub fn doing(what: &str) {
    send(Message::Step(Step::Doing { what: what.to_owned(), compiles: false }));
}

pub fn compiling(what: &str) {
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
