//! The worker's side: reads a job from stdin, runs it, and sends messages to the parent.

use std::io;

use super::channel::{self, send};
use super::protocol::{Job, Message, WORKER};
use super::{jobs, system};

/// If this process was started as a worker, runs its job and exits. Otherwise returns at once.
pub fn serve_if_worker() {
    if std::env::args_os().nth(1).is_none_or(|argument| argument != WORKER) {
        return;
    }
    system::crash_quietly();
    channel::open();
    let mut job = String::new();
    if let (Ok(_), Ok(job)) = (io::stdin().read_line(&mut job), serde_json::from_str::<Job>(&job)) {
        let further_lines = system::end_with_the_tool();
        let ends_in_order = job.runs_users_kernel();
        if let Err(error) = jobs::run(job, further_lines) {
            send(Message::Failed(format!("{error:#}")));
        }
        send(Message::Done);
        if ends_in_order {
            std::process::exit(0);
        }
    }
    system::end_at_once()
}
