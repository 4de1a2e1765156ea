//! A replay through cl-runtime.

use std::fs;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use cl_runtime::types::{DeviceType, ExecutionStatus};
use cl_runtime::{Context, Device, Error, Kernel, Queue, WorkSize};

use super::files::{Contents, PTX_FILE, result_file};
use super::judge::Judge;
use super::memory::Objects;
use super::program;
use super::trial::{Bench, Trial, running};
use crate::capture::Manifest;
use crate::isolate::Message;
use crate::isolate::channel::{compiling, doing, send};
use crate::isolate::job_data::{Locals, Prepared, Replay};
use crate::replay::{GroupLimits, Local, Outcome, Parameter};

struct Launch<'a> {
    queue: &'a Queue,
    kernel: &'a Kernel,
    objects: &'a Objects<'a>,
    size: WorkSize,
}

pub fn run(device: &Device, job: &Replay) -> Result<()> {
    let Replay { capture, recipe, criteria, runs, for_cuda, .. } = job;
    let (manifest, contents) = (&capture.manifest, Contents::open(capture)?);
    doing("creating a context");
    // Nothing is released, because that may wait for a kernel that has crashed.
    let context = ManuallyDrop::new(Context::new(device)?);
    let queue = ManuallyDrop::new(Queue::with_profiling(&context, device)?);
    compiling("building the kernel");
    let build = if for_cuda.is_some() { program::build_for_tools } else { program::build };
    let built = build(&context, recipe);
    if let Some(Error::Build { status, logs, .. }) =
        built.as_ref().err().and_then(|it| it.downcast_ref())
    {
        let log = logs.iter().map(|one| &*one.log).collect();
        send(Message::NotBuilt { status: status.to_string(), log });
        return Ok(());
    }
    let kernel = ManuallyDrop::new(program::kernel(&built?, &manifest.kernel)?);
    let (wanted, given) = (kernel.args().len(), manifest.arguments.len());
    ensure!(wanted == given, "`{:?}` takes {wanted} arguments, and {given} were captured", *kernel);
    let resolve = |parameters: &mut [Parameter]| program::resolve_typedefs(&kernel, parameters);
    let parameters = program::parameters(&kernel, &manifest.arguments);
    let judge = Judge::new(criteria, &manifest.arguments, parameters, resolve)?;
    compiling("making the arguments");
    let objects = ManuallyDrop::new(Objects::new(&context, manifest, kernel.args())?);

    let (locals, done) = locals_of(job, &limits_of(&kernel, device)?);
    let mut prepared = Prepared { locals: locals.clone(), parameters: Vec::new(), uuid: None };
    if let Some(folder) = for_cuda {
        fs::write(folder.join(PTX_FILE), kernel.program().binaries()?.concat())?;
        (prepared.parameters, prepared.uuid) =
            (judge.parameters().to_vec(), device.uuid_khr().ok().map(|it| it.0));
    }
    send(Message::Prepared(prepared));

    let trial = Trial { contents: &contents, opencl: None, judge: &judge, runs: *runs };
    for local in locals.into_iter().skip(done) {
        let size = work_size(manifest, &local);
        let launch = Launch { queue: &queue, kernel: &kernel, objects: &objects, size };
        let outcome = trial.run(&launch, local.clone());
        let outcome =
            outcome.and_then(|it| for_cuda.iter().try_for_each(|to| launch.save(to)).map(|()| it));
        let is_refusal =
            |error: &anyhow::Error| matches!(error.downcast_ref(), Some(Error::Launch { .. }));
        let may_go_on = outcome.as_ref().err().is_none_or(is_refusal);
        send(Message::Tried(outcome.unwrap_or_else(|error| Outcome::failed(local, error))));
        if !may_go_on {
            break;
        }
    }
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

/// The local sizes to try, and how many of them to pass over.
fn locals_of(job: &Replay, limits: &GroupLimits) -> (Vec<Local>, usize) {
    let Manifest { global, local: captured, .. } = &job.capture.manifest;
    match &job.locals {
        // Both drivers must use the same local size, and CUDA's driver does not choose one.
        Locals::One(None) if job.for_cuda.is_some() => (vec![limits.usual_size_for(global)], 0),
        Locals::One(local) => (vec![local.clone()], 0),
        Locals::All { done } => {
            let chosen = limits.required.is_none().then_some(None);
            let others = chosen.into_iter().chain(limits.sizes_for(global).into_iter().map(Some));
            let others = others.filter(|it| it != captured);
            ([captured.clone()].into_iter().chain(others).collect(), *done)
        }
    }
}

fn work_size(manifest: &Manifest, local: &Local) -> WorkSize {
    macro_rules! in_dimensions {
        ($count:literal) => {{
            let array =
                |sizes: &Vec<usize>| std::array::from_fn::<_, $count, _>(|axis| sizes[axis]);
            let size = WorkSize::new(array(&manifest.global));
            let size = manifest.offset.as_ref().map_or(size, |offset| size.offset(array(offset)));
            local.as_ref().map_or(size, |local| size.local(array(local)))
        }};
    }
    match manifest.global.len() {
        1 => in_dimensions!(1),
        2 => in_dimensions!(2),
        _ => in_dimensions!(3),
    }
}

impl Launch<'_> {
    fn save(&self, folder: &Path) -> Result<()> {
        (0..self.objects.blocks.len()).try_for_each(|block| {
            fs::write(result_file(folder, block), self.read(block)?)
                .context("cannot keep the results")
        })
    }
}

impl Bench for Launch<'_> {
    fn write(&self, block: usize, bytes: &[u8]) -> Result<()> {
        self.objects.blocks[block].write(self.queue, bytes)
    }

    fn launch(&self, is_first: bool) -> Result<Option<Duration>> {
        // A CPU's driver may compile the kernel again, for this local size.
        let may_compile = is_first && self.queue.device().device_type()?.contains(DeviceType::CPU);
        if may_compile {
            compiling("running the kernel")
        } else {
            running()
        }
        // SAFETY: nobody vouches for a captured kernel, which is why it runs in a worker.
        let event = unsafe { self.queue.launch(self.kernel, self.size, &self.objects.arguments) }
            .event()?;
        if may_compile {
            self.queue.flush()?;
            while matches!(event.status()?, ExecutionStatus::Queued | ExecutionStatus::Submitted) {
                std::thread::sleep(Duration::from_millis(1));
            }
            running();
        }
        event.wait()?;
        Ok(event.timestamps().and_then(|stamps| stamps.running()).ok())
    }

    fn read(&self, block: usize) -> Result<Vec<u8>> {
        self.objects.blocks[block].read(self.queue)
    }
}
