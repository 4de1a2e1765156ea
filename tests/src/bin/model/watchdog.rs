//! Ends the process at a fault, a panic, a crash or a hang, and prints the program so far.

use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::Duration;

/// A call that takes this long hangs.
const PATIENCE: Duration = Duration::from_secs(30);

static NOTES: OnceLock<Sender<Note>> = OnceLock::new();

enum Note {
    Begins(u64),
    Line(String),
    Fault(String),
}

pub fn start() {
    let (sender, notes) = channel();
    NOTES.get_or_init(|| sender);
    thread::spawn(|| watch(notes));
    std::panic::set_hook(Box::new(|panic| report(panic.to_string())));
}

pub fn begin(seed: u64) {
    extern "C" fn crashed(signal: i32) {
        report(format!("signal {signal}\n{}", std::backtrace::Backtrace::force_capture()));
    }

    // Each time, because a driver's compiler installs handlers of its own.
    for signal in [libc::SIGSEGV, libc::SIGABRT] {
        // SAFETY: the handler never returns, to a process that is lost anyway.
        unsafe { libc::signal(signal, crashed as *const () as usize) };
    }
    let _ = NOTES.wait().send(Note::Begins(seed));
}

pub fn note(line: String) {
    let _ = NOTES.wait().send(Note::Line(line));
}

pub fn report(fault: String) -> ! {
    let _ = NOTES.wait().send(Note::Fault(fault));
    loop {
        thread::park();
    }
}

fn watch(notes: Receiver<Note>) {
    let (mut seed, mut lines) = (0, Vec::new());
    let fault = loop {
        match notes.recv_timeout(PATIENCE) {
            Ok(Note::Begins(next)) => (seed, lines) = (next, Vec::new()),
            Ok(Note::Line(line)) => lines.push(line),
            Ok(Note::Fault(fault)) => break fault,
            Err(_) => break "it hangs".into(),
        }
    };
    eprintln!("{}\n\nfault with seed {seed}: {fault}", lines.join("\n"));
    // SAFETY: it skips the drivers' exit handlers, which may hang or crash now.
    unsafe { libc::_exit(1) }
}
