//! A replay through cl-runtime.

use std::path::Path;

use anyhow::Result;
use cl_runtime::{Device, Kernel};

use super::files::{PTX_FILE, keep, result_file};
use super::loaded::Loaded;
use super::program;
use super::trial::{Bench, Trial};
use crate::capture::Manifest;
use crate::isolate::Message;
use crate::isolate::channel::send;
use crate::isolate::job_data::{Locals, Prepared, Replay};
use crate::isolate::judge::Judge;
use crate::replay::{GroupLimits, Local, Outcome};

pub fn run(device: &Device, job: &Replay) -> Result<()> {
    let Replay { capture, standard, runs, for_cuda, .. } = job;
    let Some(loaded) = Loaded::new(device, job)? else { return Ok(()) };
    let parameters = loaded.parameters(standard);
    let judge = Judge::new(standard, &capture.manifest.arguments, &parameters)?;
    let trial = Trial::new(standard, judge, *runs)?;
    let locals = locals_of(job, &limits_of(&loaded.kernel, device)?);
    if let Some(folder) = for_cuda {
        keep(folder.join(PTX_FILE), &loaded.kernel.program().binaries()?.concat())?;
    }
    send(Message::Prepared(Prepared {
        locals: locals.clone(),
        parameters,
        has_evidence: trial.has_evidence(),
        uuid: for_cuda.as_ref().and_then(|_| device.uuid_khr().ok()).map(|it| it.0),
    }));

    let local = locals.into_iter().next().flatten();
    let launch = loaded.at(&local);
    let build =
        |recipe| program::build_kernel(loaded.queue.context(), recipe, &capture.manifest.kernel);
    let original = job.original.as_ref().and_then(|it| Some((it, build(&it.recipe).ok()?)));
    let original =
        original.as_ref().map(|(it, kernel)| loaded.launch_of(kernel, &it.global, &it.local));
    let save = |folder: &Path| {
        (0..standard.start.len())
            .try_for_each(|block| keep(result_file(folder, block), &launch.read(block)?).map(drop))
    };
    let outcome = trial.run(&launch, local.clone(), original.as_ref());
    let outcome = outcome.and_then(|it| for_cuda.as_deref().map_or(Ok(()), save).map(|()| it));
    send(Message::Tried(outcome.unwrap_or_else(|error| Outcome::failed(local, error))));
    Ok(())
}

/// The device's limit counts too, because NVIDIA runs larger groups than it promises for a kernel.
fn limits_of(kernel: &Kernel, device: &Device) -> Result<GroupLimits> {
    let info = kernel.work_group_info(device)?;
    Ok(GroupLimits {
        items: device.max_work_group_size()?.max(info.work_group_size().unwrap_or(0)),
        along_axes: device.max_work_item_sizes()?,
        required: info.compile_work_group_size().ok().filter(|size| !size.contains(&0)),
    })
}

/// The local sizes to try. This worker tries only the first.
fn locals_of(job: &Replay, limits: &GroupLimits) -> Vec<Local> {
    let Manifest { global, local: captured, .. } = &job.capture.manifest;
    match &job.locals {
        // Both drivers must use the same local size, and CUDA's driver does not choose one.
        Locals::One(None) if job.for_cuda.is_some() => vec![limits.usual_size_for(global)],
        Locals::One(local) => vec![local.clone()],
        Locals::All => {
            // Nothing tells how much local memory the driver's own choice would need.
            let may_choose =
                limits.required.is_none() && !job.capture.manifest.has_local_arguments();
            let chosen = may_choose.then_some(None);
            let others = chosen.into_iter().chain(limits.sizes_for(global).into_iter().map(Some));
            let others = others.filter(|it| it != captured);
            [captured.clone()].into_iter().chain(others).collect()
        }
    }
}
