//! A captured launch, built and ready to run through cl-runtime.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::time::Duration;

use anyhow::{Result, ensure};
use cl_runtime::types::{DeviceType, ExecutionStatus};
use cl_runtime::{ArgList, Context, Device, Error, Event, Kernel, Queue, WorkSize};

use super::memory::{Block, Objects};
use super::program;
use super::trial::{Bench, running};
use crate::capture::{Given, Manifest};
use crate::isolate::Message;
use crate::isolate::channel::{compiling, doing, send};
use crate::isolate::job_data::{Replay, Standard};
use crate::output;
use crate::replay::{Local, Parameter, Recipe};

/// Nothing in it is released, because that may wait for a kernel that has crashed.
pub struct Loaded<'a> {
    pub manifest: &'a Manifest,
    pub queue: ManuallyDrop<Queue>,
    pub kernel: ManuallyDrop<Kernel>,
    objects: ManuallyDrop<RefCell<Objects<'a>>>,
    /// The code that was built, which may lack another vendor's options.
    pub recipe: Recipe,
}

/// The launch at one local size.
pub struct Launch<'a, 'k> {
    loaded: &'k Loaded<'a>,
    kernel: &'k Kernel,
    size: WorkSize,
    local: Local,
}

impl<'a> Loaded<'a> {
    /// `None` if the code does not build, which the tool has then been told.
    pub fn new(device: &Device, job: &'a Replay) -> Result<Option<Self>> {
        Self::on(queue_on(device)?, job)
    }

    /// As [`new`](Self::new), in the context of a queue that [`queue_on`] has made.
    pub fn on(queue: ManuallyDrop<Queue>, job: &'a Replay) -> Result<Option<Self>> {
        let Replay { capture, recipe, for_cuda, .. } = job;
        let (manifest, context, device) = (&capture.manifest, queue.context(), queue.device());
        compiling("building the kernel");
        let build = if for_cuda.is_some() { program::build_for_tools } else { program::build };
        let (mut built, mut recipe) = (build(context, recipe), recipe);
        let standard_recipe = recipe.with_standard_options();
        if let Some(standard_recipe) = &standard_recipe
            && built.is_err()
            && device.name()? != manifest.device
        {
            output::note(
                "the build fails with the captured device's own options, so they are left out",
            );
            (built, recipe) = (build(context, standard_recipe), standard_recipe);
        }
        if let Some(Error::Build { status, logs, .. }) =
            built.as_ref().err().and_then(|it| it.downcast_ref())
        {
            let log = logs.iter().map(|one| &*one.log).collect();
            send(Message::NotBuilt { status: status.to_string(), log });
            return Ok(None);
        }
        let kernel = ManuallyDrop::new(program::kernel(&built?, &manifest.kernel)?);
        let (wanted, given) = (kernel.args().len(), manifest.arguments.len());
        ensure!(
            wanted == given,
            "`{:?}` takes {wanted} arguments, and {given} were captured",
            *kernel
        );
        compiling("making the arguments");
        let objects =
            Objects::new(context, manifest, kernel.args(), |_, form| Block::new(context, form))?;
        let (objects, recipe) = (ManuallyDrop::new(objects.into()), recipe.clone());
        Ok(Some(Self { manifest, queue, kernel, objects, recipe }))
    }

    /// The captured code's parameters if the standard knows them, and otherwise this build's.
    pub fn parameters(&self, standard: &Standard) -> Vec<Parameter> {
        compiling("building the kernel");
        let own = || program::parameters(&self.kernel, &self.recipe, self.manifest);
        standard.parameters.clone().unwrap_or_else(own)
    }

    /// A rewritten kernel on the same memory. `add` gives the arguments that its hooks have added.
    pub fn with_hooks(&self, kernel: &Kernel, add: impl FnOnce(&mut ArgList<'a>)) -> Result<Self> {
        let Self { manifest, queue, objects, recipe, .. } = self;
        let same = |block: usize, _| Ok(objects.borrow().blocks[block].clone());
        let mut objects = Objects::new(queue.context(), manifest, kernel.args(), same)?;
        add(&mut objects.arguments);
        let (kernel, objects) =
            (ManuallyDrop::new(kernel.clone()), ManuallyDrop::new(objects.into()));
        Ok(Self { manifest, queue: queue.clone(), kernel, objects, recipe: recipe.clone() })
    }

    pub fn at(&self, local: &Local) -> Launch<'a, '_> {
        self.launch_of(&self.kernel, &self.manifest.global, local)
    }

    /// A launch of another build of the kernel, on the same memory.
    pub fn launch_of<'k>(
        &'k self,
        kernel: &'k Kernel,
        global: &[usize],
        local: &Local,
    ) -> Launch<'a, 'k> {
        let size = work_size(global, &self.manifest.offset, local);
        Launch { loaded: self, kernel, size, local: local.clone() }
    }
}

/// A queue that times its commands, in a new context.
pub fn queue_on(device: &Device) -> Result<ManuallyDrop<Queue>> {
    doing("creating a context");
    Ok(ManuallyDrop::new(Queue::with_profiling(&Context::new(device)?, device)?))
}

/// Whether the driver refused a launch, which leaves its context usable.
pub fn is_refusal(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Error::Launch { .. }))
}

/// Launches a kernel, and waits for it.
pub fn run(
    queue: &Queue,
    kernel: &Kernel,
    (size, arguments): (WorkSize, &ArgList<'_>),
    is_first: bool,
) -> Result<Event> {
    // A CPU's driver may compile the kernel again, for this local size.
    let may_compile = is_first && queue.device().device_type()?.contains(DeviceType::CPU);
    if may_compile {
        compiling("running the kernel")
    } else {
        running()
    }
    // SAFETY: nobody vouches for a captured kernel, which is why it runs in a worker.
    let event = unsafe { queue.launch(kernel, size, arguments) }.event()?;
    if may_compile {
        queue.flush()?;
        while matches!(event.status()?, ExecutionStatus::Queued | ExecutionStatus::Submitted) {
            std::thread::sleep(Duration::from_millis(1));
        }
        running();
    }
    event.wait()?;
    Ok(event)
}

pub fn work_size(global: &[usize], offset: &Option<Vec<usize>>, local: &Local) -> WorkSize {
    macro_rules! in_dimensions {
        ($count:literal) => {{
            let array = |sizes: &[usize]| std::array::from_fn::<_, $count, _>(|axis| sizes[axis]);
            let size = WorkSize::new(array(global));
            let size = offset.as_ref().map_or(size, |offset| size.offset(array(offset)));
            local.as_ref().map_or(size, |local| size.local(array(local)))
        }};
    }
    match global.len() {
        1 => in_dimensions!(1),
        2 => in_dimensions!(2),
        _ => in_dimensions!(3),
    }
}

impl Bench for Launch<'_, '_> {
    fn write(&self, block: usize, bytes: &[u8]) -> Result<()> {
        self.loaded.objects.borrow().blocks[block].memory.write(&self.loaded.queue, bytes)
    }

    fn launch(&self, is_first: bool) -> Result<Option<Duration>> {
        let Loaded { manifest, queue, objects, .. } = self.loaded;
        let arguments = &mut objects.borrow_mut().arguments;
        for (index, argument) in manifest.arguments.iter().enumerate() {
            if let Given::Local { .. } = argument.given {
                let bytes = manifest.bytes_of(&argument.given, self.local.as_deref());
                arguments.set(index, cl_runtime::Local::<u8>::new(bytes))?;
            }
        }
        let event = run(queue, self.kernel, (self.size, arguments), is_first)?;
        Ok(event.timestamps().and_then(|stamps| stamps.running()).ok())
    }

    fn read(&self, block: usize) -> Result<Vec<u8>> {
        self.loaded.objects.borrow().blocks[block].memory.read(&self.loaded.queue)
    }
}
