//! What a replay is held to, as learned from runs of the captured code, and what stays in doubt.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::tools::Tool;
use super::workers::{no_answer, supervisor_under};
use crate::capture::{Access, Given};
use crate::isolate::{
    Job, Locals, Message, OwnRuns, Position, Probing, Replay, Standard, Study, Supervisor,
};
use crate::replay::{Outcome, Parameter, Recipe, Verdict};

/// A device on which the captured code may be run.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub device: Position,
    pub supervisor: Supervisor<'a>,
    /// The tool that the worker runs under, if that tool is the device.
    pub simulator: Option<Tool>,
    /// Whether the launch was captured on a device of this name.
    pub is_captured: bool,
    /// Whether the replay runs on this device.
    pub is_replays: bool,
}

#[derive(Default)]
pub struct Reference {
    /// Why it is not known which bytes the captured code writes.
    failure: Option<String>,
    /// The arguments to which the launch writes what they hold already, and which it also reads.
    unchecked: Vec<usize>,
    /// The arguments that may be written, and whose search for stale results crashed or hung the kernel.
    unprobed: Vec<usize>,
    has_global_variables: bool,
    /// Whether the captured launch has run on the replay's device.
    pub runs_here: bool,
    /// Whether the captured code's own results are wrong on the replay's device.
    pub own_results_differ: bool,
    /// Whether results are compared with those of the captured code on the replay's device.
    pub is_devices_own: bool,
}

impl Reference {
    /// Runs the captured code at `sites`, and puts what that shows into the job's standard. The bytes
    /// that the code writes are learned at the first site where it runs.
    pub fn learn(job: &mut Replay, sites: &[Site<'_>], folder: &Path) -> Self {
        let mut reference = Self::default();
        let recipe = match Recipe::as_captured(&job.capture) {
            Ok(_) if !job.capture.manifest.has_results() => return reference,
            Ok(recipe) => recipe,
            Err(error) => return Self { failure: Some(format!("{error:#}")), ..reference },
        };
        reference.has_global_variables = job.capture.manifest.has_global_variables
            || recipe.has_global_variables() == Some(true);
        reference.failure = Some("its device is not here".to_owned());
        for site in sites {
            let needs_probes = reference.failure.is_some();
            let can_run = site.is_captured || !recipe.is_binary();
            // A simulator is too slow to be asked what a real device has answered.
            let is_needed = needs_probes || site.is_replays && site.simulator.is_none();
            if !(can_run && is_needed) {
                continue;
            }
            let mut study = Study {
                replay: Replay {
                    device: site.device,
                    recipe: recipe.clone(),
                    for_cuda: None,
                    ..job.clone()
                },
                folder: folder.to_owned(),
                keeps_results: !site.is_captured && matches!(job.locals, Locals::All),
                first_probed: needs_probes.then_some(0),
            };
            match reference.study(&mut study, site) {
                Ok(own) => {
                    job.standard = study.replay.standard;
                    reference.failure = None;
                    reference.take_in(own, site, job);
                }
                Err(error) if needs_probes => reference.failure = Some(format!("{error:#}")),
                Err(_) => {}
            }
        }
        reference
    }

    /// A probe may crash the kernel. A new worker then goes on with the next argument.
    fn study(&mut self, study: &mut Study, site: &Site<'_>) -> Result<OwnRuns> {
        let tool = Vec::from_iter(site.simulator.map(|tool| tool.program().into()));
        let (supervisor, mut first_runs) = (supervisor_under(&tool, site.supervisor), None);
        loop {
            let (job, mut probed, mut error) = (Job::Study(study.clone().into()), Vec::new(), None);
            let ending = supervisor.follow(&job, &tool, &mut |message| match message {
                Message::OwnRuns(own) => _ = first_runs.get_or_insert(own),
                Message::Probing { argument, progress } => match progress {
                    Probing::Started => probed.push(argument),
                    Probing::WritesNoNews => self.unchecked.push(argument),
                    Probing::Poisoned { block, file } => {
                        self.unchecked.retain(|other| *other != argument);
                        study.replay.standard.start[block] = file;
                    }
                },
                Message::NotBuilt { status, .. } => {
                    error = Some(anyhow!("it did not build: {status}"))
                }
                Message::Failed(text) => error = Some(anyhow!(text)),
                _ => {}
            })?;
            let Some(error) = error.or(ending.fault.map(|fault| no_answer(Some(fault)))) else {
                return first_runs.ok_or_else(|| no_answer(None));
            };
            study.first_probed = Some(match probed[..] {
                [only] => {
                    let given =
                        study.replay.capture.manifest.arguments.get(only).map(|it| &it.given);
                    let is_input =
                        matches!(given, Some(Given::Buffer { access: Access::ReadOnly, .. }));
                    self.unprobed.extend((!is_input).then_some(only));
                    only + 1
                }
                // An earlier probe's stray write may be to blame, so the last one gets a fresh worker.
                [.., last] => last,
                [] => return Err(error),
            });
        }
    }

    fn take_in(&mut self, own: OwnRuns, site: &Site<'_>, job: &mut Replay) {
        let OwnRuns { parameters, local, unsteady, mut differences, results } = own;
        let standard = &mut job.standard;
        standard.parameters = Some(parameters);
        standard.unsteady.extend(unsteady);
        differences.retain(|it| it.count > 0);
        if site.is_captured {
            // The captured launch was one more run of the same code on the same device.
            let reordered = differences.extract_if(.., |it| it.is_rearranged);
            standard.unsteady.extend(reordered.map(|it| it.argument));
        }
        standard.unsteady.sort();
        if site.is_replays {
            self.runs_here = local == job.capture.manifest.local;
            self.own_results_differ = !differences.is_empty();
            if results.is_some() && local == job.capture.manifest.local {
                (standard.expected, self.is_devices_own) = (results, true);
            }
        }
    }

    /// Each reason why results that show no error may still be wrong, as a sentence. `is_changed` is
    /// whether the code, the local size or the device differs from the captured one.
    pub fn doubts(
        &self,
        standard: &Standard,
        parameters: &[Parameter],
        has_evidence: bool,
        is_changed: bool,
    ) -> Vec<String> {
        let named = |index: &usize| {
            let name = parameters.get(*index).and_then(|it| it.name.as_ref());
            format!("argument {index}{}", name.map_or(String::new(), |name| format!(" ({name})")))
        };
        if standard.expected.is_none() {
            return vec![
                "The captured launch never ended, so there are no results to compare with.".into(),
            ];
        }
        let mut doubts = Vec::from_iter(standard.unsteady.iter().map(named).map(|argument| {
            format!("The kernel is unsteady: the captured code's own runs differ in {argument}, which is not compared.")
        }));
        if let Some(failure) = &self.failure {
            doubts.push(format!(
                "The captured code cannot run here to show which bytes it writes: {failure}."
            ));
        } else if !has_evidence && doubts.is_empty() {
            doubts.push("The launch changes no number, so a kernel that does nothing would pass. Capture another launch.".into());
        } else if is_changed {
            doubts.extend(self.unchecked.iter().map(named).map(|argument| {
                format!("The launch reads {argument} and writes back what was there, so a missing write would pass. Capture another launch.")
            }));
            doubts.extend(self.unprobed.iter().map(named).map(|argument| {
                format!("The kernel crashes or hangs if {argument} is changed, so what it writes there is not known. If it only reads it, capture it with `const`.")
            }));
        }
        if self.has_global_variables
            && (is_changed || self.own_results_differ || !doubts.is_empty())
        {
            doubts.push(
                "The program has global variables, which are neither captured nor compared.".into(),
            );
        }
        doubts
    }

    /// Takes back a verdict that the evidence does not bear out.
    pub fn weigh(&self, outcome: &mut Outcome, is_unsteady: bool, has_doubts: bool) {
        outcome.decide(match outcome.verdict {
            Verdict::Right if is_unsteady => Verdict::Unsteady,
            Verdict::Right if has_doubts => Verdict::Unchecked,
            // The launch starts from other values of its global variables than it did in the program.
            Verdict::Wrong if self.has_global_variables && self.own_results_differ => {
                Verdict::Unchecked
            }
            verdict => verdict,
        });
    }
}
