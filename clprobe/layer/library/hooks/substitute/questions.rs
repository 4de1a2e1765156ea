//! Asks the tool for the code of a substitute.

use std::fs;
use std::sync::atomic::Ordering::Relaxed;

use clprobe_layer::protocol::HostNs;
use clprobe_layer::protocol::substitute::{ANSWER, Answer, QUESTION, Question};

use crate::session::Session;
use crate::{folder, system};

/// The tool answers within seconds, unless it has been stopped.
const ANSWER_NS: HostNs = 600_000_000_000;

pub fn ask_tool(session: &Session, question: &Question) -> Option<Answer> {
    let id = system::unique_id();
    let answer = folder::path(&format!("{ANSWER}{id}"));
    folder::leave_file(&format!("{QUESTION}{id}"), question.to_string().as_bytes()).ok()?;
    let is_over = || session.segment.is_closed.load(Relaxed) != 0 || !folder::LAYER.exists();
    system::poll(ANSWER_NS, || answer.exists() || is_over());
    let text = fs::read_to_string(&answer).ok()?;
    let _ = fs::remove_file(answer);
    Answer::parse(&text)
}
