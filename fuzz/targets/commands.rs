//! clprobe's commands on any words and any saved files. Lines are the words, and a NUL starts a file.

#![no_main]

#[path = "../../clprobe/src"]
mod tool {
    pub mod capture;
    pub mod checks;
    pub mod commands;
    pub mod demangle;
    pub mod drivers;
    pub mod inventory;
    pub mod isolate;
    pub mod output;
    pub mod private_folder;
    pub mod replay;
    pub mod source_file;
    pub mod survey;
    pub mod tracer;
    pub mod tuning;
}

use std::sync::LazyLock;
use std::time::Duration;

use clap::Parser;
use tool::commands::{check, diff, get, list, show};
use tool::*;

#[derive(Parser)]
enum Command {
    Check(check::Args),
    Diff(diff::Args),
    Get(get::Args),
    List(list::Args),
    Show(show::Args),
}

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(3, |byte| *byte == 0);
    let words = String::from_utf8_lossy(parts.next().unwrap_or_default());
    let [one, other] = ["one", "other"].map(|name| {
        let file = FOLDER.path().join(name);
        std::fs::write(&file, parts.next().unwrap_or_default()).unwrap();
        file.display().to_string()
    });
    // Only these files are read, and no driver is called.
    let mut words = words.lines();
    let start = match words.next() {
        Some("diff") => vec!["diff", &one, &other],
        Some("show") => vec!["show", &one],
        name => vec![name.unwrap_or("list"), "--from", &one],
    };
    let _ = match Command::try_parse_from(["clprobe"].into_iter().chain(start).chain(words)) {
        Ok(Command::Check(args)) => check::run(args, Duration::ZERO),
        Ok(Command::Diff(args)) => diff::run(args),
        Ok(Command::Get(args)) => get::run(args, Duration::ZERO),
        Ok(Command::List(args)) => list::run(args, Duration::ZERO),
        Ok(Command::Show(args)) => show::run(args),
        Err(_) => return,
    };
});
