//! Data goes to stdout, messages to stderr, and the answer to the exit status.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;
use anyhow::{Context, Result};
use cl_profile::json::write_pretty_json;
use cl_profile::text::Printable;
use serde::Serialize;

const NO: u8 = 1;
pub const COULD_NOT_RUN: u8 = 2;

pub fn answer(is_yes: bool) -> ExitCode {
    if is_yes { ExitCode::SUCCESS } else { ExitCode::from(NO) }
}

/// Prints why the answer is no, and returns the exit status for no.
pub fn no(reason: impl Display) -> ExitCode {
    note(reason);
    answer(false)
}

pub fn note(message: impl Display) {
    // `eprintln!` would panic on a closed pipe.
    let _ = writeln!(io::stderr(), "clprobe: {}", Printable(message));
}

/// Prints what a compiler, a driver or a kernel has written to stderr, with control characters
/// escaped.
pub fn pass_on(text: &str) {
    let _ = io::stderr().write_all(printable_lines(text).as_bytes());
}

pub fn printable_lines(text: &str) -> String {
    text.lines().map(|line| format!("{}\n", Printable(line.replace('\t', "    ")))).collect()
}

/// Writes to stdout. A broken pipe is not an error: a reader such as `head` has seen enough.
pub fn write(data: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    // Without colour we add no escape codes, so the stream must not strip any: they would be part
    // of the data.
    let choice = if has_colour() { ColorChoice::Always } else { ColorChoice::AlwaysAnsi };
    let mut stdout = BufWriter::new(AutoStream::new(io::stdout().lock(), choice));
    match data(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to stdout"),
    }
}

pub fn print(data: impl Display) -> Result<()> {
    write(|out| write!(out, "{data}"))
}

/// Prints `data` as JSON, or else the text for people.
pub fn print_either(
    is_json: bool,
    data: &impl Serialize,
    text: impl FnOnce() -> String,
) -> Result<()> {
    if is_json { write(|out| write_pretty_json(out, data)) } else { print(text()) }
}

/// `text` made printable, and in colour if stdout is a terminal that wants it.
pub fn paint(colour: AnsiColor, text: impl Display) -> String {
    let style = if has_colour() { colour.on_default() } else { anstyle::Style::new() };
    format!("{style}{}{style:#}", Printable(text))
}

fn has_colour() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}
