//! Has each launch run again, and decides what its results prove.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, bail};
use cl_source::options::BuildOptions;
use indicatif::{ProgressBar, ProgressStyle};

use super::args::Args;
use super::devices::{Devices, Identity};
use super::runner::{Loss, Runner};
use super::sanitizer::{self, Finding};
use super::saving::Saver;
use super::tally::{Group, Tally};
use crate::capture::Manifest;
use crate::isolate::{Evidence, Judgement, Purpose, Rerun};
use crate::output;
use crate::replay::{CAPTURED, Changes, Recipe};
use crate::tracer::compare::{Codes, Copied, Inbox, Origin, Prepared};

/// The reference may take this many times as long as the program's device, beside the usual timeout.
const SLOWNESS: u32 = 100;

/// A kernel is given up once its launches in a row have cost this much. A crash costs 1.
const MOST_LOSS: u32 = 30;
const LOSS_OF_A_HANG: u32 = 10;

/// A short run gets no progress line.
const QUIET_TIME: Duration = Duration::from_secs(2);

pub struct Referee<'a> {
    args: &'a Args,
    devices: &'a Devices,
    codes: Codes<'a>,
    folder: &'a Path,
    saver: &'a mut Saver,
    /// The workers for each device of the program's.
    runners: HashMap<Identity, Runners<'a>>,
    /// For each code, the recipes of the reference and of the program.
    recipes: HashMap<u64, Rc<[Recipe; 2]>>,
    histories: HashMap<String, History>,
    /// The codes and kernels whose arguments have been held against the names in `--tolerance`.
    described: HashSet<(u64, String)>,
    tally: Tally,
    has_told_of_defines: bool,
}

struct Runners<'a> {
    reference: Runner<'a>,
    own: Option<Runner<'a>>,
}

/// What a kernel's earlier launches have shown.
#[derive(Default)]
struct History {
    loss: u32,
    last_loss: String,
    /// Whether a run on changed inputs, or in another order, has ended the worker.
    is_fragile: bool,
    /// Whether the sanitizer has found a stray access.
    strays: bool,
}

/// One launch, ready for any worker.
struct Case {
    rerun: Rerun,
    recipes: Rc<[Recipe; 2]>,
    device: Identity,
    further: Duration,
}

impl<'a> Referee<'a> {
    pub fn new(
        args: &'a Args,
        devices: &'a Devices,
        codes: Codes<'a>,
        folder: &'a Path,
        saver: &'a mut Saver,
    ) -> Self {
        let (runners, recipes, histories, described) = Default::default();
        let idle_tolerances = args.tolerances.iter().filter_map(|(word, _)| word.clone()).collect();
        let tally = Tally { idle_tolerances, ..Tally::default() };
        Self {
            args,
            devices,
            codes,
            folder,
            saver,
            runners,
            recipes,
            histories,
            described,
            tally,
            has_told_of_defines: false,
        }
    }

    pub fn judge_all(mut self, inbox: &mut Inbox<'_>) -> Result<Tally> {
        let style = ProgressStyle::with_template("clprobe: {pos} launches compared, {msg}")?;
        // The line is cleared when the bar is dropped.
        let (bar, mut count) = (ProgressBar::no_length().with_style(style), 0);
        while let Some(launch) = inbox.take()? {
            if bar.elapsed() > QUIET_TIME {
                bar.set_message(format!("and the reference is {} behind", inbox.backlog() + 1));
                bar.set_position(count);
            }
            let case = match &launch.copy {
                Ok(copied) => self
                    .case_of(&launch.origin, copied)
                    .map(|it| (it, copied))
                    .map_err(|it| format!("{it:#}")),
                Err(cause) => Err(cause.clone()),
            };
            let (judgement, findings) = match case {
                Ok((case, copied)) => self.judge(&launch.origin, copied, case)?,
                Err(cause) => (Judgement::Unchecked(cause), Vec::new()),
            };
            self.tally.add(&launch.origin, judgement, findings);
            count += 1;
        }
        Ok(self.tally)
    }

    /// An error is the cause for which the launch is unchecked.
    fn case_of(&mut self, origin: &Origin, copied: &Copied) -> Result<Case> {
        let device =
            Identity { name: copied.draft.device.clone(), driver: copied.draft.driver.clone() };
        if let Entry::Vacant(place) = self.runners.entry(device.clone()) {
            let reference = self.devices.reference_for(&device)?;
            self.tally.devices.insert((device.name.clone(), reference.identity().name));
            let own = self.devices.own(&device).map(|it| Runner::new(it, Vec::new()));
            place.insert(Runners { reference: Runner::new(reference, Vec::new()), own });
        }
        let Prepared { code, capture } = self.codes.prepare(origin, copied)?;
        if let Entry::Vacant(place) = self.recipes.entry(code) {
            let changes = Changes { options: self.args.options.as_deref(), ..Changes::default() };
            place.insert([Recipe::new(&capture, &changes)?, Recipe::as_captured(&capture)?].into());
            self.tell_of_lost_defines(&capture.manifest.code.options());
        }
        let recipes = Rc::clone(&self.recipes[&code]);
        if recipes[0].is_binary() && copied.draft.has_unknown_binary() {
            bail!(
                "its program was made from a binary that no build of this run gave. If the program has a cache of kernels, empty it or turn it off"
            );
        } else if recipes[0].is_binary() {
            bail!("only its binary is known, as when a macro or an option names a header");
        }
        self.find_named_arguments(code, &recipes[1], &capture.manifest);
        let rerun = Rerun {
            code,
            recipe: None,
            manifest: capture.manifest,
            blocks: copied.blocks.clone(),
            tolerances: self.args.tolerances.clone(),
            evidence: Evidence(self.folder.to_owned()),
            purpose: Purpose::Show,
        };
        let further =
            Duration::from_secs((Duration::from_nanos(copied.took_ns) * SLOWNESS).as_secs());
        Ok(Case { rerun, recipes, device, further })
    }

    /// An argument whose name cannot be learned may have any name.
    fn find_named_arguments(&mut self, code: u64, recipe: &Recipe, manifest: &Manifest) {
        let idle = &mut self.tally.idle_tolerances;
        if idle.is_empty() || !self.described.insert((code, manifest.kernel.clone())) {
            return;
        }
        let declared = recipe.parameters_of(&manifest.kernel);
        for (index, argument) in
            manifest.arguments.iter().enumerate().filter(|(_, it)| it.given.place().is_some())
        {
            let name = argument.name.as_ref().or(declared.get(index).map(|it| &it.name));
            idle.retain(|word| match word.parse::<usize>() {
                Ok(number) => number != index,
                Err(_) => name.is_some_and(|name| name != word),
            });
        }
    }

    fn tell_of_lost_defines(&mut self, programs: &[&String]) {
        let has_defines = |options: &&String| {
            BuildOptions::parse(options)
                .is_ok_and(|it| it.groups().iter().any(|it| it.is_for_preprocessor()))
        };
        let is_replaced = self.args.options.as_ref().is_some_and(|it| !it.contains(CAPTURED));
        if is_replaced && !self.has_told_of_defines && programs.iter().any(has_defines) {
            self.has_told_of_defines = true;
            output::note(format_args!(
                "--options replaces the program's -D options too. To keep them, put {CAPTURED} among yours"
            ));
        }
    }

    fn judge(
        &mut self,
        origin: &Origin,
        copied: &Copied,
        mut case: Case,
    ) -> Result<(Judgement, Vec<Finding>)> {
        let history = self.histories.entry(origin.kernel.clone()).or_default();
        let (kernel, Some(Runners { reference, own })) =
            (self.tally.kernels.get(&origin.kernel), self.runners.get_mut(&case.device))
        else {
            bail!("a device has no reference");
        };
        let has_differed = kernel.is_some_and(|it| it.differing.is_some());
        let mut judgement = history.compare(reference, &mut case, has_differed)?;
        if let (Judgement::Differs(found), Some(own)) = (&judgement, own.as_mut()) {
            case.rerun.purpose =
                Purpose::Confirm { found: found.clone(), may_overlap: copied.may_overlap };
            match own.ask(&case.rerun, &case.recipes[1], case.further)? {
                // The difference stands if the program's device cannot be asked.
                Ok(Judgement::Unchecked(_)) | Err(_) => {}
                Ok(confirmed) => judgement = confirmed,
            }
        }

        let is_first = |group: Option<&Group<_>>| group.is_none_or(|it| origin.at < it.first.at);
        let is_worth_checking = match &judgement {
            Judgement::Differs(_) => is_first(kernel.and_then(|it| it.differing.as_ref())),
            Judgement::Unsteady(_) => {
                !history.strays && is_first(kernel.and_then(|it| it.unsteady.as_ref()))
            }
            Judgement::Unchecked(_) => {
                history.loss > 0 && kernel.is_none_or(|it| it.unchecked.is_empty())
            }
            _ => false,
        };
        let mut findings = Vec::new();
        if is_worth_checking {
            let (device, recipe) = own.as_ref().map_or((reference.found, 0), |own| (own.found, 1));
            findings = sanitizer::findings(
                device,
                &case.rerun,
                &case.recipes[recipe],
                case.further,
                self.folder,
            )?;
            history.strays |= findings.iter().any(Finding::is_stray);
        }
        // What a stray read gives changes from run to run, and is a fault all the same.
        if let (Judgement::Unsteady(found), true) = (&judgement, history.strays) {
            judgement = Judgement::Differs(found.clone());
        }
        if let Judgement::Differs(found) = &judgement {
            self.saver.offer(
                &self.codes,
                (origin, copied),
                (&case.rerun, found),
                reference.found.identity(),
            );
        }
        Ok((judgement, findings))
    }
}

impl History {
    fn compare(
        &mut self,
        reference: &mut Runner<'_>,
        case: &mut Case,
        has_differed: bool,
    ) -> Result<Judgement> {
        if self.loss >= MOST_LOSS {
            return Ok(Judgement::Unchecked(self.last_loss.clone()));
        }
        loop {
            case.rerun.purpose =
                Purpose::Compare { may_experiment: !self.is_fragile, has_differed };
            match reference.ask(&case.rerun, &case.recipes[0], case.further)? {
                Ok(judgement) => {
                    self.loss = 0;
                    return Ok(judgement);
                }
                Err(Loss { was_experiment: true, .. }) if !self.is_fragile => {
                    self.is_fragile = true
                }
                Err(Loss { words, is_hang, .. }) => {
                    self.loss += if is_hang { LOSS_OF_A_HANG } else { 1 };
                    let advice = if is_hang { ": --timeout gives it longer" } else { "" };
                    self.last_loss = format!("the reference {words}{advice}");
                    return Ok(Judgement::Unchecked(self.last_loss.clone()));
                }
            }
        }
    }
}
