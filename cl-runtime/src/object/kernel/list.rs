use std::fmt;

use bytemuck::Pod;

use super::argument::{Argument, KernelArg, KernelArgs, Payload};
use crate::error::Result;
use crate::object::{Buffer, Image, Svm};

/// Arguments that are gathered at run time, or kept from one launch to the next.
///
/// ```
/// # use cl_runtime::{ArgList, Buffer, Kernel, Queue, Result};
/// # fn steps(queue: &Queue, kernel: &Kernel, grid: &Buffer<f32>) -> Result<()> {
/// let mut args = ArgList::new();
/// args.push(grid).push(0u32);
/// for step in 0..100u32 {
///     args.set(1, step)?;
///     unsafe { queue.launch(kernel, grid.len(), &args) }.enqueue()?;
/// }
/// # Ok(()) }
/// ```
#[derive(Default)]
pub struct ArgList<'a>(Vec<Box<dyn ListedArg + 'a>>);

/// What an [`ArgList`] takes: any [`KernelArg`], and also a buffer, an image or an [`Svm`] by value,
/// which the list then keeps.
pub trait ListedArg: Send + Sync {
    #[doc(hidden)]
    fn listed(&self) -> Argument<'_>;
}

impl<'a> ArgList<'a> {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many arguments it has.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the next argument.
    pub fn push(&mut self, argument: impl ListedArg + 'a) -> &mut Self {
        self.0.push(Box::new(argument));
        self
    }

    /// Replaces an argument that has been pushed.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the list has no argument at `index`.
    pub fn set(&mut self, index: usize, argument: impl ListedArg + 'a) -> Result<()> {
        ensure!(index < self.0.len(), "a list of {} has no argument {index}", self.0.len());
        self.0[index] = Box::new(argument);
        Ok(())
    }
}

impl<A: KernelArg + Send + Sync> ListedArg for A {
    fn listed(&self) -> Argument<'_> {
        self.argument()
    }
}

impl<T: Pod> ListedArg for Buffer<T> {
    fn listed(&self) -> Argument<'_> {
        Argument::buffer(self)
    }
}

impl<T: Pod> ListedArg for Image<T> {
    fn listed(&self) -> Argument<'_> {
        Argument::image(self)
    }
}

impl<T: Pod> ListedArg for Svm<T> {
    fn listed(&self) -> Argument<'_> {
        Argument::new::<T>(Payload::Svm(&self.0.memory))
    }
}

impl KernelArgs for &ArgList<'_> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn try_each<'a>(
        &'a self,
        mut visit: impl FnMut(usize, Argument<'a>) -> Result<()>,
    ) -> Result<()> {
        self.0.iter().enumerate().try_for_each(|(index, arg)| visit(index, arg.listed()))
    }
}

impl fmt::Debug for ArgList<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|arg| arg.listed().to_string())).finish()
    }
}
