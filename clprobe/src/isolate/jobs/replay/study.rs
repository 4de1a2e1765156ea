//! Runs the captured code, to learn which of its results are steady and which bytes it writes.
//!
//! The search for those bytes feeds the kernel numbers that it was not written for. So it has a worker
//! of its own, where a crash or a stray write cannot touch the runs that are judged.

use std::borrow::Cow;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use cl_runtime::Device;
use memmap2::Mmap;

use super::files::{keep, map, map_all};
use super::loaded::{Launch, Loaded, is_refusal};
use super::trial::Bench;
use crate::isolate::Message;
use crate::isolate::channel::{compiling, send};
use crate::isolate::job_data::{Locals, OwnRuns, Probing, Runs, Study};
use crate::isolate::judge::{Judge, Subject};
use crate::replay::{Difference, Probe};

/// The runs that must agree for a result to count as steady.
const REPEATS: Runs = Runs::Within(Duration::from_millis(250));

/// A run on changed memory gets this long, and fifty times the time of an ordinary run.
const LEAST_PATIENCE: Duration = Duration::from_secs(2);

const MOST_NUDGES: u64 = 12;
const MOST_POISONINGS: usize = 5;

/// The captured code at one local size, with the results of its first run.
struct Reference<'a> {
    launch: Launch<'a, 'a>,
    judge: Judge,
    start: Vec<Mmap>,
    results: Vec<Vec<u8>>,
    /// How long a run on changed memory may take before it counts as a hang.
    patience: Duration,
}

pub fn run(device: &Device, job: &Study) -> Result<()> {
    let Study { replay, folder, keeps_results, first_probed } = job;
    let (manifest, standard) = (&replay.capture.manifest, &replay.standard);
    let Some(loaded) = Loaded::new(device, replay)? else { return Ok(()) };
    let parameters = loaded.parameters(standard);
    let judge = Judge::new(standard, &manifest.arguments, &parameters)?;
    let start = map_all(&standard.start)?;

    let mut local = manifest.local.clone();
    loaded.at(&local).restore(start.iter().map(|block| &block[..]))?;
    match loaded.at(&local).launch(true) {
        Err(error) if is_refusal(&error) => {
            local = if let Locals::One(asked) = &replay.locals { asked.clone() } else { None };
            loaded.at(&local).launch(true)?
        }
        other => other?,
    };
    let launch = loaded.at(&local);
    let results = (0..start.len()).map(|block| launch.read(block)).collect::<Result<_>>()?;
    let mut reference = Reference { launch, judge, start, results, patience: LEAST_PATIENCE };

    let unsteady = reference.set_unsteady_aside()?;
    let captured = map_all(standard.expected.as_deref().unwrap_or_default())?;
    let kept = reference.results.iter().enumerate();
    let kept = kept.map(|(block, bytes)| keep(folder.join(format!("own-{block}")), bytes));
    send(Message::OwnRuns(OwnRuns {
        parameters,
        local,
        unsteady,
        differences: reference.differences_from(&captured),
        results: keeps_results.then(|| kept.collect()).transpose()?,
    }));

    for position in 0..reference.judge.subjects.len() {
        let subject = &reference.judge.subjects[position];
        if !subject.parameter.may_be_written || first_probed.is_none_or(|it| subject.index < it) {
            continue;
        }
        let (argument, block) = (subject.index, subject.place.memory);
        let tell = |progress| send(Message::Probing { argument, progress });
        tell(Probing::Started);
        if let Some(poisoned) = reference.poison(subject, || tell(Probing::WritesNoNews))? {
            let file = keep(folder.join(format!("start-{argument}")), &poisoned)?;
            reference.start[block] = map(&file)?;
            tell(Probing::Poisoned { block, file });
        }
    }
    Ok(())
}

impl Reference<'_> {
    /// Runs the launch several times, and stops comparing each argument whose results differ.
    fn set_unsteady_aside(&mut self) -> Result<Vec<usize>> {
        let (began, mut runs, mut unsteady) = (Instant::now(), 1, Vec::new());
        while REPEATS.wants_another(runs, began.elapsed()) {
            self.launch.restore(self.start.iter().map(|block| &block[..]))?;
            let launched = Instant::now();
            self.launch.launch(false)?;
            self.patience = self.patience.max(LEAST_PATIENCE + 50 * launched.elapsed());
            unsteady.extend(self.wrong_arguments()?);
            self.judge.subjects.retain(|it| !unsteady.contains(&it.index));
            runs += 1;
        }
        Ok(unsteady)
    }

    fn differences_from(&self, captured: &[Mmap]) -> Vec<Difference> {
        let blocks = self.start.iter().zip(captured).zip(&self.results).enumerate();
        let of_block = blocks.flat_map(|(block, ((start, captured), own))| {
            self.judge.differences(block, [start, captured, own])
        });
        of_block.collect()
    }

    /// The arguments in which the latest run differs from the first by more than the tolerance.
    fn wrong_arguments(&self) -> Result<Vec<usize>> {
        let mut wrong = Vec::new();
        for (block, (start, first)) in self.start.iter().zip(&self.results).enumerate() {
            compiling("comparing the results");
            let latest = self.launch.read(block)?;
            let differences = self.judge.differences(block, [start, first, &latest]);
            wrong.extend(differences.filter(|it| it.count > 0).map(|it| it.argument));
        }
        Ok(wrong)
    }

    /// The argument's block of memory with its stale results poisoned, if it has any that the launch
    /// does not read. Calls `on_no_news` if the launch writes to it and changes nothing.
    fn poison(&self, subject: &Subject, on_no_news: impl Fn()) -> Result<Option<Vec<u8>>> {
        let block = subject.place.memory;
        let right = subject.expectation(&self.start[block], &self.results[block]);
        let mut probe = Probe::new(right);
        for round in 0..MOST_NUDGES {
            if !probe.has_stale_numbers() {
                break;
            }
            let nudged = probe.nudged(round);
            let has_news = probe.note_overwritten(&nudged, &self.run_on(subject, &nudged)?);
            // Where results lie among inputs, a nudged input may happen to give a nudged result.
            if !has_news && round >= if probe.has_poison() { 6 } else { 1 } {
                break;
            }
        }
        if probe.has_poison() && !right.has_changes() {
            on_no_news();
        }
        for _ in 0..MOST_POISONINGS {
            if !probe.has_poison() {
                break;
            }
            let poisoned = probe.poisoned();
            let found = self.run_on(subject, &poisoned)?;
            if self.wrong_arguments()?.is_empty() {
                return Ok(
                    (poisoned != right.start).then(|| self.block_with(subject, &poisoned).into())
                );
            }
            probe.note_spoiled(&found);
        }
        Ok(None)
    }

    /// Runs the launch with `bytes` in the argument, and gives what the argument holds afterwards.
    fn run_on(&self, subject: &Subject, bytes: &[u8]) -> Result<Vec<u8>> {
        let (own, changed) = (subject.place.memory, self.block_with(subject, bytes));
        let blocks = self.start.iter().enumerate();
        self.launch
            .restore(blocks.map(|(at, block)| if at == own { &changed[..] } else { &block[..] }))?;
        end_worker_after(self.patience, || self.launch.launch(false))?;
        compiling("comparing the results");
        let (mut found, range) = (self.launch.read(own)?, subject.place.range());
        found.truncate(range.end);
        found.drain(..range.start);
        Ok(found)
    }

    fn block_with<'b>(&self, subject: &Subject, bytes: &'b [u8]) -> Cow<'b, [u8]> {
        let (block, range) = (&self.start[subject.place.memory], subject.place.range());
        match bytes.len() == block.len() {
            true => bytes.into(),
            false => [&block[..range.start], bytes, &block[range.end..]].concat().into(),
        }
    }
}

/// Ends this process if `work` outlasts `patience`, which is far sooner than the tool would.
fn end_worker_after<T>(patience: Duration, work: impl FnOnce() -> T) -> T {
    let (_working, ended) = channel::<()>();
    thread::spawn(move || {
        if ended.recv_timeout(patience) == Err(RecvTimeoutError::Timeout) {
            // SAFETY: the call ends the process without the driver's exit handlers, which may wait.
            unsafe { libc::_exit(1) }
        }
    });
    work()
}
