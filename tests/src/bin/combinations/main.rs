//! Crosses every command with every kind of memory, every kind of region and every moment at which
//! objects can be dropped, and holds each result to a model.
//!
//! | Arguments | Runs |
//! | --- | --- |
//! | `all` | Every case |
//! | `500`, `500 SEED` | A sample of that many, with each command among them |
//! | `only TEXT` | The cases whose description has that text, such as `Svm` |
//! | `case 4242` | The case of that number, in this process |
//!
//! `DEVICE` is an index into all devices. Child processes run the cases, `JOBS` at a time, so a crash
//! or a hang of `TEST_TIMEOUT` seconds is one failed case, and the rest still run.

mod bench;
mod case;
mod commands;
mod memory;
mod region;
mod scene;
mod supervisor;

use std::env;
use std::process::ExitCode;

use crate::bench::Bench;

fn main() -> ExitCode {
    let (words, cases) = (Vec::from_iter(env::args().skip(1)), case::all());
    let number = |text: &str| text.parse::<usize>().expect("a number");
    match Vec::from_iter(words.iter().map(String::as_str))[..] {
        [supervisor::WORKER] => supervisor::work(&cases),
        ["all"] => supervisor::run(&cases, (0..cases.len()).collect()),
        ["only", text] => {
            let has_it = |index: &usize| format!("{:?}", cases[*index]).contains(text);
            supervisor::run(&cases, (0..cases.len()).filter(has_it).collect())
        }
        ["case", index] => {
            let case = &cases[number(index)];
            println!("{case:?}\n{:?}", scene::run(&Bench::new(), case));
            ExitCode::SUCCESS
        }
        [count] => supervisor::run(&cases, case::sample(&cases, number(count), 0)),
        [count, seed] => supervisor::run(&cases, case::sample(&cases, number(count), number(seed))),
        _ => panic!("usage: combinations all | COUNT [SEED] | only TEXT | case NUMBER"),
    }
}
