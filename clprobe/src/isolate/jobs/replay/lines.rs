//! Runs a captured kernel with hooks that count what each of its lines does.

use anyhow::{Context, Result, anyhow, bail};
use cl_runtime::types::DeviceType;
use cl_runtime::{Buffer, Device, Program};
use cl_source::rewrite::{self, Shown};

use super::files::map_all;
use super::loaded::Loaded;
use super::trial::Bench;
use super::{bandwidth, program};
use crate::isolate::channel::{compiling, quietly};
use crate::isolate::job_data::{Locals, Replay};
use crate::replay::{Counter, Counts, Recipe};

pub fn run(device: &Device, job: &Replay, is_long: bool) -> Result<Counts> {
    let (Recipe::Source { sources, .. }, Locals::One(local)) = (&job.recipe, &job.locals) else {
        bail!("the capture has no source: give one with --source");
    };
    let (manifest, source) = (&job.capture.manifest, &sources[0]);
    let loaded = Loaded::new(device, job)?.context("the kernel did not build")?;
    let (queue, context) = (&*loaded.queue, loaded.queue.context());
    let rewritten = program::rewritten(context, source, Shown::Calls)?;
    let kernel = rewritten
        .kernel(&manifest.kernel)
        .context("its source has no kernel of that name that can be read")?;
    let kernel = &kernel.map_err(|problem| anyhow!("{}", problem.message))?;
    let counter = Counter { kernel, accesses: &rewritten.accesses, manifest };

    compiling("building the kernel with its counters");
    let text = counter.source(local, is_long || device.device_type()?.contains(DeviceType::CPU));
    let options = rewrite::Source::gather(b"", &source.options, &[], &source.folder).options();
    let built = quietly(|| Program::build(context, &text, &options));
    let built = built.map_err(|error| {
        anyhow!("it does not build with counters in it: {}", program::first_error(&error.into()))
    })?;
    let [totals, marks, log] = counter.lengths();
    let (totals, marks, log) = (
        Buffer::<u32>::zeroed(context, totals)?,
        Buffer::<u8>::zeroed(context, marks)?,
        Buffer::<u64>::zeroed(context, log)?,
    );
    loaded
        .add_arguments(|list| _ = list.push(totals.clone()).push(marks.clone()).push(log.clone()));

    let counting = program::kernel(&built, &manifest.kernel)?;
    let launch = loaded.launch_of(&counting, &manifest.global, local);
    launch.restore(map_all(&job.standard.start)?.iter().map(|block| &block[..]))?;
    let time = launch.launch(true)?;
    compiling("reading the counts");
    Ok(Counts {
        lines: counter.lines(
            &queue.read_to_vec(&totals)?,
            &queue.read_to_vec(&log)?,
            source.name(),
        ),
        needed_bytes: counter.needed_bytes(&queue.read_to_vec(&marks)?),
        bandwidth: bandwidth::measure(queue)?,
        counting_ns: time.and_then(|it| it.as_nanos().try_into().ok()),
    })
}
