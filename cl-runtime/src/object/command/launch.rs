use smallvec::SmallVec;

use super::{Command, Operation, Sent, Submission};
use crate::error::{Busy, Error, Result};
use crate::fault::Fault;
use crate::object::action::Action;
use crate::object::kernel::{Argument, KernelArgs};
use crate::object::order::IfHeld;
use crate::object::{Kernel, Queue, WorkSize};

struct Launch<'a, A> {
    kernel: &'a Kernel,
    size: WorkSize,
    args: A,
}

impl Queue {
    /// Runs `kernel` once for each work-item of `size`, with `args`: a tuple of buffers, numbers and
    /// other [`KernelArg`](crate::kernel::KernelArg)s.
    ///
    /// The arguments are checked against what the driver tells of the kernel's parameters, and the
    /// sizes against the device's limits. If they do not fit, the command ends in an [`Error::Launch`]
    /// that names the argument or the limit.
    ///
    /// # Safety
    ///
    /// Kernel code can read and write anywhere, on a CPU device even in this process. The kernel
    /// must stay inside its arguments' memory at this size, and be free of data races. A struct
    /// must have the layout of the kernel's, and unless the kernel
    /// [checks its arguments](Kernel::checks_arguments), each must be of its parameter's type.
    #[inline]
    pub unsafe fn launch<'a>(
        &'a self,
        kernel: &'a Kernel,
        size: impl Into<WorkSize>,
        args: impl KernelArgs,
    ) -> Command<'a, impl Operation> {
        self.command(Launch { kernel, size: size.into(), args })
    }
}

impl<A: KernelArgs> Operation for Launch<'_, A> {
    #[inline]
    fn submit(self, to: Submission<'_>) -> Result<Sent> {
        if !A::NAMES.is_empty() {
            self.kernel.require_names(A::NAMES)?;
        }
        if !to.queue.ordered().faults.has(Fault::ArgumentsAreReadLate) {
            return self.send(to);
        }
        let Self { kernel, size, args } = self;
        Launch { kernel, size, args: Erased::of(&args)? }.send_or_use_twin(to)
    }
}

/// Arguments without their Rust types, so that a rare way is compiled once for all launches.
struct Erased<'a>(Vec<Argument<'a>>);

impl<'a> Erased<'a> {
    #[cold]
    fn of(args: &'a impl KernelArgs) -> Result<Self> {
        let mut erased = Vec::new();
        args.try_each(|_, argument| {
            erased.push(argument);
            Ok(())
        })?;
        Ok(Self(erased))
    }

    /// Whether a kernel with these SVM parameters can take the arguments. If so, the parameters gain
    /// those that are about to become such.
    #[cold]
    fn admit_to(&self, svm_parameters: &mut Vec<usize>) -> bool {
        let fits =
            svm_parameters.iter().all(|index| self.0.get(*index).is_none_or(Argument::is_svm));
        for (index, argument) in self.0.iter().enumerate() {
            if fits && argument.is_svm() && !svm_parameters.contains(&index) {
                svm_parameters.push(index);
            }
        }
        fits
    }
}

impl KernelArgs for Erased<'_> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn try_each<'a>(
        &'a self,
        mut visit: impl FnMut(usize, Argument<'a>) -> Result<()>,
    ) -> Result<()> {
        self.0.iter().enumerate().try_for_each(|(index, argument)| visit(index, *argument))
    }
}

impl Launch<'_, Erased<'_>> {
    /// With `Fault::ArgumentsAreReadLate`, a held launch needs a kernel that no later one changes.
    #[cold]
    fn send_or_use_twin(self, to: Submission<'_>) -> Result<Sent> {
        // Another binding's gates can hold the launch without our knowledge.
        if !to.queue.context().order().is_shared() {
            match self.send_erased(Submission { if_held: IfHeld::Refuse, ..to }) {
                Err(Error::Busy { cause: Busy::WouldWaitForUserEvent }) => {}
                sent => return sent,
            }
        }
        let twin = self.kernel.program().kernel(self.kernel.name())?;
        Launch { kernel: &twin, ..self }.send_erased(to)
    }

    #[inline(never)]
    fn send_erased(&self, to: Submission<'_>) -> Result<Sent> {
        self.send(to)
    }
}

impl<A: KernelArgs> Launch<'_, A> {
    #[inline(always)]
    fn send(&self, to: Submission<'_>) -> Result<Sent> {
        let Self { kernel, size, args } = self;
        let limits = kernel.limits_on(to.queue.context(), to.queue.device())?;
        let (mut local_bytes, mut memories, mut uses) = (0, 0, SmallVec::<[_; 16]>::new());
        let mut has_svm = false;
        args.try_each(
            #[inline(always)]
            |_, argument| {
                has_svm |= argument.is_svm();
                local_bytes = argument.local_bytes().saturating_add(local_bytes);
                if let Some(memory) = argument.memory() {
                    memories += usize::from(!memory.is_empty());
                    uses.push(memory.usage_on(to.queue.device())?);
                } else if let Some(sampler) = argument.sampler() {
                    uses.push(&sampler.usage);
                }
                Ok(())
            },
        )?;
        // The limits come first, for Fault::LocalIsAllocatedAtOnce.
        let local = limits.check(size, local_bytes).map_err(|problem| kernel.refusal(problem))?;
        let mut turn = kernel.take_turn();
        if (has_svm || !turn.is_empty())
            && to.queue.context().order().faults().has(Fault::SvmArgumentSticks)
        {
            let args = Erased::of(args)?;
            if !args.admit_to(&mut turn) {
                drop(turn);
                return Launch { kernel: kernel.twin()?, size: *size, args }.send_erased(to);
            }
        }
        kernel.set_arguments(args)?;
        if size.global.contains(&0) {
            return to.send_marker();
        }
        if memories == 1 && to.queue.ordered().faults.has(Fault::LoneBufferImageCrashes) {
            args.try_each(|_, argument| match argument.memory() {
                Some(memory) if memory.is_image_of_buffer() => Err(lone_image_refusal(kernel)),
                _ => Ok(()),
            })?;
        }

        let action = Action::Launch {
            kernel: kernel.raw(),
            #[cfg(feature = "profiler")]
            name: kernel.name(),
            #[cfg(feature = "profiler")]
            program: kernel.program(),
            dimensions: size.dimensions,
            offset: (size.offset != [0; 3]).then_some(&size.offset),
            global: &size.global,
            local,
        };
        // SAFETY: every argument has just been checked and set, and no other thread can change
        // them during our turn.
        unsafe { to.send_launch(&action, &uses) }.map_err(|error| {
            let problem = error.status().and_then(|status| limits.explain(status, size));
            problem.map_or(error, |problem| kernel.refusal(problem))
        })
    }
}

#[cold]
fn lone_image_refusal(kernel: &Kernel) -> Error {
    let problem = "this PoCL crashes if a launch's only memory is an image of a buffer: \
                   add a buffer to the kernel's parameters";
    kernel.refusal(problem.into())
}
