//! Runs random programs on a real driver, and holds each call to a sequential model.
//!
//! `model 500` runs that many programs, and `model 60s` as many as fit. A second argument is the
//! first seed, and `DEVICE` is an index into all devices. A seed gives the same program as long as
//! its races end the same way, so a fault is printed with all the calls that led to it.

mod call;
mod generate;
mod memory;
mod perform;
mod sequential;
mod watchdog;

use std::collections::BTreeMap;
use std::env;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use cl_property_tests::emulation::WineLacks;
use cl_runtime::types::QueueProperties;
use cl_runtime::{Context, Device, Profiler, Program, Queue, Svm};

use crate::call::{Reply, Round};
use crate::generate::{Abilities, Generator};
use crate::perform::{Performer, REUSES, SOURCE, choose_log_size};
use crate::sequential::Model;
use crate::watchdog::{note, report};

const ROUNDS: usize = 50;

/// How often each kind of reply came.
type Tally = BTreeMap<&'static str, u64>;

fn main() {
    let number = |text: &str| text.parse::<u64>().unwrap();
    let (length, first) = (env::args().nth(1).unwrap(), env::args().nth(2).unwrap_or("0".into()));
    let (programs, duration) = match length.strip_suffix('s') {
        Some(seconds) => (u64::MAX, Duration::from_secs(number(seconds))),
        None => (number(&length), Duration::MAX),
    };
    let device = match env::var("DEVICE") {
        Ok(index) => Device::all().unwrap().remove(index.parse().unwrap()),
        Err(_) => Device::best().unwrap(),
    };
    let context = Context::new(&device).unwrap();
    let program = Program::build(&context, SOURCE, "").unwrap();
    let out_of_order = QueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let abilities = Abilities {
        has_out_of_order: Queue::with_properties(&context, &device, out_of_order)
            .is_ok_and(|queue| queue.queue_properties() == Ok(out_of_order)),
        has_host_memory: !WineLacks::MEMORY_CALLBACKS.rules_out(),
        has_svm: Svm::<u8>::zeroed(&context, 1).is_ok(),
        most_spins: if device.name().unwrap().starts_with("Oclgrind") { 3000 } else { u32::MAX },
    };

    watchdog::start();
    let (began, mut tally) = (Instant::now(), Tally::new());
    let seeds = (number(&first)..).take(programs as usize);
    for seed in seeds.take_while(|_| began.elapsed() < duration) {
        watchdog::begin(seed);
        choose_log_size(seed);
        let (generator, profiler) = (Generator::new(seed, abilities), Profiler::new());
        let performer = Performer::new(&program, (seed % 4 == 0).then_some(&profiler));
        let run = Run { model: Model::default(), performer, tally: &mut tally };
        run.program(generator);
        let profile = profiler.finish().unwrap();
        if profile.commands.iter().any(|row| row.unfinished > 0) {
            report(format!("the profiler has lost commands:\n{profile}"));
        }
    }
    tally.insert("reuses", REUSES.load(Ordering::Relaxed) as u64);
    tally.iter().for_each(|(what, count)| println!("{count} {what}"));
}

struct Run<'a> {
    model: Model,
    performer: Performer<'a>,
    tally: &'a mut Tally,
}

impl Run<'_> {
    fn program(mut self, mut generator: Generator) {
        for _ in 0..ROUNDS {
            let round = generator.round(&self.model);
            self.round(&round);
        }
        while let Some(round) = generator.closing_round(&self.model) {
            self.round(&round);
        }
        *self.tally.entry("programs").or_default() += 1;
    }

    fn round(&mut self, round: &Round) {
        note(round.iter().map(|(id, call)| format!("\n{id}: {call:?}")).collect());
        let replies = self.performer.perform(round);
        for ((id, _), reply) in round.iter().zip(&replies) {
            *self.tally.entry(kind_of(reply)).or_default() += 1;
            if *reply != Ok(Vec::new()) {
                note(format!("    {id} gave {reply:?}"));
            }
        }
        self.model.follow(round, &replies).unwrap_or_else(|fault| report(fault));

        let Model { dropped, unset, .. } = &mut self.model;
        dropped.retain(|id, gates| {
            !gates.is_disjoint(unset) || {
                note(format!("    the buffer of {id} is due to be released"));
                self.performer.wait_for_release(*id);
                *self.tally.entry("releases").or_default() += 1;
                false
            }
        });
    }
}

fn kind_of(reply: &Reply) -> &'static str {
    match reply {
        Ok(logs) if logs.iter().any(|log| log.len() > 1) => "reads that show an order",
        Ok(_) => "other successes",
        Err(error) if error.is_transient() => "transient refusals",
        Err(_) => "failures",
    }
}
