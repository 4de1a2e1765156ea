use super::{Command, Operation};
use crate::error::Result;
use crate::ffi;
use crate::object::handle::OwnedEvent;
use crate::object::queue::{CommandInfo, CommandKind, Submission};
use crate::object::{Kernel, KernelArgs, Queue, WorkSize};

impl Queue {
    /// Runs `kernel` once for each work-item of `size`, with `args`: a tuple of buffers, numbers and
    /// other [`KernelArg`](crate::KernelArg)s.
    ///
    /// The arguments are checked against what the driver tells of the kernel's parameters, and the
    /// sizes against the device's limits.
    ///
    /// # Safety
    ///
    /// Kernel code can read and write anywhere, on a CPU device even in this process. The kernel
    /// must stay inside its arguments' memory at this size, and be free of data races. Where the
    /// driver cannot describe a parameter, as for a struct, the argument must be of its type.
    #[inline]
    pub unsafe fn launch<'a>(
        &'a self,
        kernel: &'a Kernel,
        size: impl Into<WorkSize>,
        args: impl KernelArgs,
    ) -> Command<'a, impl Operation> {
        let size = size.into();
        self.command(move |to: Submission<'_>| launch(to, kernel, &size, &args))
    }
}

#[inline]
fn launch(
    to: Submission<'_>,
    kernel: &Kernel,
    size: &WorkSize,
    args: &impl KernelArgs,
) -> Result<Option<OwnedEvent>> {
    let limits = kernel.limits_on(to.queue)?;
    let mut local_bytes = 0;
    args.try_each(|_, argument| {
        local_bytes = argument.local_bytes().saturating_add(local_bytes);
        Ok(())
    })?;
    // The limits come first: Oclgrind allocates local memory as soon as it is set.
    let local = limits.check(size, local_bytes).map_err(|problem| kernel.refusal(problem))?;
    kernel.set_arguments(args)?;
    if size.global.contains(&0) {
        return to.send_marker();
    }

    let work_items = size.global.into_iter().fold(1, usize::wrapping_mul);
    let command = CommandInfo { kind: CommandKind::Kernel, name: kernel.name(), size: work_items };
    let claim = || {
        args.try_each(|_, argument| {
            argument.memory().map_or(Ok(()), |memory| memory.note_use(to.queue))
        })
    };
    // SAFETY: every argument has just been set, by the one thread that can use the kernel now.
    let launched = to.send_checked(command, &[], claim, |to| unsafe {
        let offset = (size.offset != [0; 3]).then_some(&size.offset);
        ffi::clEnqueueNDRangeKernel(to, kernel.raw(), size.dimensions, offset, &size.global, local)
    });
    launched.map_err(|error| {
        limits.explain(&error, local).map_or(error, |problem| kernel.refusal(problem))
    })
}
