//! `clprobe tune`: searches the defines and the sizes of a captured launch.

// Each module imports only from those above it.
mod args;
mod journal;
mod ranks;
mod text;

mod searching;

mod finals;

use std::process::ExitCode;
use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use cl_runtime::Value;

pub use self::args::Args;
use self::finals::Finals;
use self::journal::Journal;
use self::ranks::Ranks;
use super::replay::comparison_text::line_of;
use super::replay::pool::{Pool, Terms};
use super::replay::reference::Reference;
use super::replay::workers::Workers;
use super::replay::{checking, device};
use crate::inventory::{self, Device};
use crate::isolate::{Locals, Replay, Runs, Supervisor};
use crate::output;
use crate::private_folder::PrivateFolder;
use crate::replay::{Changes, GroupLimits, Recipe, open_capture};
use crate::survey::Survey;
use crate::tuning::{Defines, Setting, Sizes, Space, Subject};

/// Without `--budget`, a space of up to this many variants is searched whole.
const SMALL_SPACE: usize = 500;
const USUAL_BUDGET: Duration = Duration::from_secs(300);

const TIME_FOR_EACH_TRIAL: Duration = Duration::from_millis(20);

pub fn run(args: Args, timeout: Duration) -> Result<ExitCode> {
    let (began, ranks) = (Instant::now(), Ranks::of_this_process());
    ensure!(
        ranks.count == 1 || args.out.is_some(),
        "the ranks of a job share their trials through a file: give --out"
    );
    let capture = open_capture(&args.folder)?;
    let recipe = Recipe::new(&capture, &Changes::default())?;
    let names = Vec::from_iter(args.defines.iter().map(|it| &*it.name));
    if let Some((_, twice)) =
        names.iter().enumerate().find(|(index, name)| names[..*index].contains(name))
    {
        bail!("--define names {twice} twice: give all its values at once");
    }
    let (global, local) = (capture.manifest.global.clone(), capture.manifest.local.clone());
    let captured = Setting { defines: Defines::captured(&recipe, names)?, global, local };

    let (survey, words) = (Survey::take(timeout)?, args.device.words.as_deref());
    let first = device::choose(&survey.report, words, &capture.manifest.device, false)?;
    let device =
        ranks.device_among(first, &inventory::matching(&survey.report, words).unwrap_or_default());
    let site = checking::site_of(&survey, &device, &capture);
    ensure!(
        !recipe.is_binary() || site.is_captured,
        "the capture has only a binary for {}",
        capture.manifest.device
    );
    let local = args
        .local
        .as_deref()
        .or((args.defines.is_empty() && args.global.is_none()).then_some("all"));
    let sizes = Sizes { global: args.global.as_deref(), local, conditions: &args.conditions };
    let space = Space::new(args.defines.clone(), &sizes, &capture.manifest, &limits_of(&device))?;
    let checks = format!("{:?} {:?}", args.checking.tolerances, args.checking.types);
    let out = args.out.as_deref().map(std::path::absolute).transpose()?;
    let subject = Subject::of(&capture, device.text("CL_DEVICE_NAME"), &checks)?;
    let mut journal = Journal::open(subject, space.points.count, out)?;

    let (scratch, standard) = (PrivateFolder::temporary()?, args.checking.standard(&capture));
    let runs = Runs::Within(TIME_FOR_EACH_TRIAL);
    let unstudied = Replay {
        capture,
        device: device.position,
        recipe,
        locals: Locals::All,
        standard,
        runs,
        original: None,
        for_cuda: None,
    };
    let pool =
        Pool { job: &unstudied, supervisor: site.supervisor, device, terms: OnceLock::new() };
    let study = || {
        let mut job = unstudied.clone();
        let reference = checking::learn(&mut job, site, Some(&survey), scratch.path());
        let baseline_ns = baseline(&job, site.supervisor, &reference);
        let terms = |ns: &u64| Terms {
            standard: job.standard.clone(),
            baseline: Some(Duration::from_nanos(*ns)),
        };
        pool.terms.get_or_init(|| baseline_ns.as_ref().ok().map(terms));
        baseline_ns.map(|ns| (job, ns)).with_context(|| format!("on {}", device.name()))
    };
    let budget = args.budget.or((space.points.count > SMALL_SPACE).then_some(USUAL_BUDGET));
    let deadline = budget.and_then(|it| began.checked_add(it));
    let (job, baseline_ns) = thread::scope(|scope| {
        let search =
            scope.spawn(|| searching::run(&pool, &space, &mut journal, &captured, ranks, deadline));
        let studied = study()?;
        search.join().map_err(|_| anyhow!("the search panicked"))?.map(|()| studied)
    })?;
    let finals = Finals {
        job: &job,
        supervisor: site.supervisor,
        space: &space,
        captured: &captured,
        baseline_ns,
        allows_unchecked: args.allow_unchecked,
    };
    finals.conclude(&mut journal)?;
    output::print_either(args.json, &journal.saved, || {
        text::of(&journal.saved, &space, &job.capture.manifest)
    })?;
    // A launcher stops all ranks once one has failed.
    let tried = journal.saved.trials.iter().filter(|it| space.point_of(&it.setting).is_some());
    let may_be_early = ranks.count > 1 && tried.count() < space.points.count;
    Ok(output::answer(journal.saved.best.is_some() || may_be_early))
}

fn limits_of(device: &Device<'_>) -> GroupLimits {
    let number = |value: &Value| value.to_string().parse().unwrap_or(1);
    let along_axes =
        device.value("CL_DEVICE_MAX_WORK_ITEM_SIZES").and_then(Value::as_list).unwrap_or_default();
    let items = device.value("CL_DEVICE_MAX_WORK_GROUP_SIZE").map_or(1, number);
    GroupLimits { items, along_axes: along_axes.iter().map(number).collect(), required: None }
}

/// The time of the captured launch. Fails if a wrong variant could pass for a right one.
fn baseline(job: &Replay, supervisor: Supervisor<'_>, reference: &Reference) -> Result<u64> {
    let mut tried = Workers { supervisor, tool: None, status: None }.try_all(job)?;
    let outcome = tried.opencl.remove(0);
    if let Some(error) = outcome.error {
        bail!("the captured launch does not run: {error}");
    }
    let doubts = reference.doubts(
        &job.standard,
        &tried.prepared.parameters,
        tried.prepared.has_evidence,
        true,
    );
    ensure!(doubts.is_empty(), "no variant could be checked. {}", doubts.join(" "));
    if let Some(wrong) = outcome.wrong().next() {
        bail!("the captured launch does not give the captured results, in {}", line_of(wrong));
    }
    outcome.times.median_ns.context("the captured launch could not be timed")
}
