//! Judges the program's results, and runs the experiments that tell whether a difference proves anything.

use std::rc::Rc;

use anyhow::Result;
use cl_runtime::{Kernel, WorkSize};
use memmap2::Mmap;

use super::bench::Bench;
use crate::isolate::channel::send;
use crate::isolate::jobs::replay::files::{keep, map_all};
use crate::isolate::jobs::replay::loaded::work_size;
use crate::isolate::judge::Judge;
use crate::isolate::protocol::Message;
use crate::isolate::rerun::{Differing, Judgement};
use crate::replay::{
    Difference, Doubts, Element, Experiment, Habits, Parameter, Tolerance, floats_in, seeded, shake,
};

/// How often a launch that differs runs again, to see whether its results are steady.
const REPEATS: usize = 2;

/// The runs on shaken inputs end after this many in a row that explain nothing: for a kernel's first
/// difference, and for its later ones.
const FRUITLESS_RUNS: [usize; 2] = [8, 4];
const MOST_SHAKEN_RUNS: usize = 32;

/// The first runs on shaken inputs need no further build. The later ones have inexact functions too.
const PLAIN_RUNS: usize = 2;

/// How many of a buffer's words show what type they have.
const SAMPLES: usize = 4096;

/// All the blocks of a launch's memory.
type Memory = Vec<Vec<u8>>;

pub fn compare(
    bench: &mut Bench<'_>,
    may_experiment: bool,
    has_differed: bool,
) -> Result<Judgement> {
    if let Some(cause) = bench.run_first()? {
        return Ok(Judgement::Unchecked(cause));
    }
    let is_near = |bench: &mut Bench<'_>, block: usize, expected: &[u8]| {
        let parameters = parameters_of(bench, &[(block, expected)]);
        let judge = judge_of(bench, &parameters);
        let memories = [&bench.before[block], expected, &bench.after[block]];
        judge.differences(block, memories).all(|it| it.count == 0)
    };
    if bench.all_blocks(is_near)? {
        return Ok(Judgement::Equal);
    }

    // A kernel may have written to a `const` buffer that the worker had kept, so this run starts afresh.
    let (kernel, manifest) = (bench.kernel.clone(), bench.manifest());
    let expected = bench.run_again(&kernel)?;
    let parameters =
        parameters_of(bench, &Vec::from_iter(expected.iter().map(Vec::as_slice).enumerate()));
    let case = Case { judge: judge_of(bench, &parameters), before: bench.before.clone(), expected };
    let mut found: Memory = bench.after.iter().map(|it| it.to_vec()).collect();
    let (raw, habits) = (case.wrong_in(&found), bench.code.habits(manifest));
    if raw.is_empty() {
        return Ok(Judgement::Equal);
    } else if bench.local != manifest.local && habits.knows_groups {
        let local = manifest.local.as_deref().unwrap_or_default();
        return Ok(Judgement::Unchecked(format!(
            "the local size {local:?} is refused there, and the results depend on it"
        )));
    }
    let mut unsteady = Vec::new();
    for _ in 0..REPEATS {
        unsteady.extend(case.wrong_in(&bench.run_again(&kernel)?).iter().map(|it| it.argument));
    }
    send(Message::Experimenting);
    let runs = if may_experiment { FRUITLESS_RUNS[usize::from(has_differed)] } else { 0 };
    let steady =
        Vec::from_iter(raw.iter().map(|it| it.argument).filter(|it| !unsteady.contains(it)));
    case.explain(bench, &steady, &mut found, (habits, runs))?;
    let differences = case.wrong_in(&found);
    let is_local_chosen = manifest.local.is_none() && habits.knows_groups;
    let differing = |differences| Differing { differences, parameters, habits, is_local_chosen };
    if differences.is_empty() {
        return Ok(Judgement::Rounding(differing(raw)));
    }
    // Each device may keep to an order of its own, in which atomics hand out their places.
    if habits.has_atomics {
        let mirrored =
            may_experiment.then(|| bench.code.kernel_for(Experiment::Mirrored, &manifest.kernel));
        match mirrored.flatten() {
            Some(it) => {
                unsteady.extend(case.wrong_in(&bench.run_again(&it)?).iter().map(|it| it.argument))
            }
            None => unsteady
                .extend(differences.iter().filter(|it| it.is_rearranged).map(|it| it.argument)),
        }
    }
    for (block, (expected, found)) in case.expected.iter().zip(&found).enumerate() {
        keep(bench.rerun.evidence.expected(block), expected)?;
        keep(bench.rerun.evidence.found(block), found)?;
    }
    Ok(without(&unsteady, differing(differences)))
}

/// Runs a launch that differs on the program's own device.
pub fn confirm(
    bench: &mut Bench<'_>,
    differing: &Differing,
    may_overlap: bool,
) -> Result<Judgement> {
    if let Some(cause) = bench.run_first()? {
        return Ok(Judgement::Unchecked(cause));
    }
    let (kernel, evidence, blocks) =
        (bench.kernel.clone(), &bench.rerun.evidence, 0..bench.before.len());
    let case = |bench: &Bench<'_>, expected| Case {
        judge: judge_of(bench, &differing.parameters),
        before: bench.before.clone(),
        expected,
    };
    let read = |files: Vec<_>| {
        map_all(&files).map(|all| Memory::from_iter(all.iter().map(|it| it.to_vec())))
    };
    let own = case(bench, bench.results()?);
    let reference = case(bench, read(blocks.clone().map(|it| evidence.expected(it)).collect())?);
    let mut found = read(blocks.clone().map(|it| evidence.found(it)).collect())?;
    let mut programs: Memory = bench.after.iter().map(|it| it.to_vec()).collect();
    for block in blocks.filter(|_| may_overlap) {
        let (before, own, expected) =
            (&bench.before[block], &own.expected[block], &reference.expected[block]);
        // What neither device writes here, another command has written there.
        for at in
            (0..before.len()).filter(|at| own[*at] == before[*at] && expected[*at] == before[*at])
        {
            (found[block][at], programs[block][at]) = (before[at], before[at]);
        }
        keep(evidence.found(block), &found[block])?;
    }
    let differences = reference.wrong_in(&found);
    if differences.is_empty() {
        return Ok(Judgement::Equal);
    }
    // Without atomics, the program's own results stand even if they do not come again: its process may
    // have set the driver up in another way.
    let mut unsteady =
        if differing.habits.has_atomics { own.wrong_in(&programs) } else { Vec::new() };
    for _ in 0..REPEATS {
        unsteady.extend(own.wrong_in(&bench.run_again(&kernel)?));
    }
    let unsteady = Vec::from_iter(unsteady.iter().map(|it| it.argument));
    Ok(without(&unsteady, Differing { differences, ..differing.clone() }))
}

/// The launch differs if an argument does that is not among the `unsteady`.
fn without(unsteady: &[usize], mut differing: Differing) -> Judgement {
    let is_steady = |it: &Difference| !unsteady.contains(&it.argument);
    if !differing.differences.iter().any(is_steady) {
        return Judgement::Unsteady(differing);
    }
    differing.differences.retain(is_steady);
    Judgement::Differs(differing)
}

fn judge_of(bench: &Bench<'_>, parameters: &[Parameter]) -> Judge {
    Judge::with(&bench.rerun.tolerances, &bench.manifest().arguments, parameters)
}

/// The kernel's parameters. One that is declared as bytes gets the type of what the launch has written to
/// it, if its block is among the `results`.
fn parameters_of(bench: &mut Bench<'_>, results: &[(usize, &[u8])]) -> Vec<Parameter> {
    let manifest = bench.manifest();
    let mut parameters = bench.code.parameters(&bench.kernel, manifest);
    for (parameter, argument) in parameters.iter_mut().zip(&manifest.arguments) {
        if let Some(place) = argument.given.place().filter(|_| is_bytes(&parameter.element))
            && let Some((_, expected)) = results.iter().find(|(block, _)| *block == place.memory)
        {
            let [expected, found] =
                [expected, &bench.after[place.memory][..]].map(|it| &it[place.range()]);
            let unequal = |size| {
                let pairs = expected.chunks(size).zip(found.chunks(size));
                pairs
                    .filter(|(one, other)| one != other)
                    .map(|(word, _)| word)
                    .take(SAMPLES)
                    .collect()
            };
            if let Some(floats) = floats_in(bench.code.habits(manifest).floats_written, unequal) {
                parameter.element = floats;
            }
        }
    }
    parameters
}

fn inexact_launch(
    bench: &mut Bench<'_>,
    habits: Habits,
    seed: usize,
) -> Option<(Kernel, WorkSize)> {
    let manifest = bench.manifest();
    let (global, offset, local) = seeded(manifest, &bench.local, seed)?;
    let experiment =
        Experiment::Inexact { dimensions: manifest.global.len(), is_relaxed: habits.is_relaxed };
    Some((
        bench.code.kernel_for(experiment, &manifest.kernel)?,
        work_size(&global, &Some(offset), &local),
    ))
}

fn is_bytes(element: &Element) -> bool {
    element.size == 1 && element.name != "pixel"
}

/// One device's results, to which others are held.
struct Case {
    judge: Judge,
    before: Vec<Rc<Mmap>>,
    expected: Memory,
}

impl Case {
    /// The differences that are outside the tolerance, in the order of the arguments.
    fn wrong_in(&self, found: &Memory) -> Vec<Difference> {
        let of_block = |block: usize| {
            self.judge
                .differences(block, [&self.before[block], &self.expected[block], &found[block]])
        };
        let mut wrong =
            Vec::from_iter((0..found.len()).flat_map(of_block).filter(|it| it.count > 0));
        wrong.sort_by_key(|it| it.argument);
        wrong
    }

    /// Gives each number of these arguments that rounding explains its expected value.
    fn explain(
        &self,
        bench: &mut Bench<'_>,
        arguments: &[usize],
        found: &mut Memory,
        (habits, fruitless_runs): (Habits, usize),
    ) -> Result<()> {
        let subjects = self.judge.subjects.iter().filter(|it| {
            arguments.contains(&it.index) && !it.tolerances.iter().any(Tolerance::is_strict)
        });
        let mut all = Vec::from_iter(subjects.map(|it| {
            let right =
                it.expectation(&self.before[it.place.memory], &self.expected[it.place.memory]);
            (
                it.place,
                Doubts::new(right, &found[it.place.memory][it.place.range()], habits.looseness),
            )
        }));
        let (mut random, mut fruitless) = (fastrand::Rng::with_seed(0), 0);
        for run in 0..MOST_SHAKEN_RUNS {
            if fruitless >= fruitless_runs || !all.iter().any(|(_, doubts)| doubts.remain()) {
                break;
            }
            let (inputs, is_shaken) = self.shaken(habits, &mut random);
            let is_inexact = habits.has_floats && (run >= PLAIN_RUNS || !is_shaken);
            let inexact = is_inexact.then(|| inexact_launch(bench, habits, run)).flatten();
            let plain = is_shaken.then(|| (bench.kernel.clone(), bench.size()));
            let Some((kernel, size)) = inexact.or(plain) else { break };
            let results = bench.run_on(&kernel, size, &inputs)?;
            let explained = all
                .iter_mut()
                .map(|(place, doubts)| doubts.explain(&results[place.memory][place.range()]));
            fruitless = if explained.sum::<usize>() > 0 || (run < PLAIN_RUNS && habits.has_floats) {
                0
            } else {
                fruitless + 1
            };
        }
        for (place, doubts) in all {
            found[place.memory][place.range()].copy_from_slice(&doubts.found);
        }
        Ok(())
    }

    /// The inputs with the last places of their floating-point numbers changed, and whether they have any.
    fn shaken(&self, habits: Habits, random: &mut fastrand::Rng) -> (Memory, bool) {
        let (mut inputs, mut has_any) =
            (Memory::from_iter(self.before.iter().map(|it| it.to_vec())), false);
        for subject in &self.judge.subjects {
            let (bytes, declared) = (
                &mut inputs[subject.place.memory][subject.place.range()],
                &subject.parameter.element,
            );
            let sample =
                |size| bytes.chunks(size).step_by((bytes.len() / size / SAMPLES) | 1).collect();
            let floats =
                is_bytes(declared).then(|| floats_in(habits.floats_read, sample)).flatten();
            has_any |= shake(floats.as_ref().unwrap_or(declared), bytes, habits.looseness, random);
        }
        (inputs, has_any)
    }
}
