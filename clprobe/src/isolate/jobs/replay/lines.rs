//! Runs a captured kernel with hooks that count what each of its lines does.

use anyhow::{Context, Result, bail};
use cl_runtime::types::DeviceType;
use cl_runtime::{Buffer, Device};
use cl_source::rewrite::Shown;

use super::files::map_all;
use super::loaded::Loaded;
use super::trial::Bench;
use super::{bandwidth, program};
use crate::isolate::channel::compiling;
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
    let kernel = &program::kernel_in(&rewritten, &manifest.kernel)?;
    let counter = Counter { kernel, program: &rewritten, manifest };

    let text = counter.source(local, is_long || device.device_type()?.contains(DeviceType::CPU));
    let counting = program::build_with_hooks(context, source, &text, &manifest.kernel)?;
    let [totals, marks, log] = counter.lengths();
    let (totals, marks, log) = (
        Buffer::<u32>::zeroed(context, totals)?,
        Buffer::<u8>::zeroed(context, marks)?,
        Buffer::<u64>::zeroed(context, log)?,
    );
    let counting = loaded.with_hooks(&counting, |list| {
        _ = list.push(totals.clone()).push(marks.clone()).push(log.clone())
    })?;

    let launch = counting.at(local);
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
