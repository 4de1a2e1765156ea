use std::fmt;
use std::sync::Arc;

use super::Kernel;
use crate::object::Program;
use crate::sync::{Mutex, Rank};

/// A [`Kernel`] that threads may share, made with `From`. Clones refer to the same kernel.
///
/// Each [launch](Self::launch) has it to itself while the arguments are set and the command is
/// enqueued. Threads do not wait for each other's kernels to run.
#[derive(Clone)]
pub struct SharedKernel(Arc<Shared>);

struct Shared {
    kernel: Mutex<Kernel>,
    program: Program,
    name: String,
}

impl From<Kernel> for SharedKernel {
    #[inline]
    fn from(kernel: Kernel) -> Self {
        let (program, name) = (kernel.program.clone(), kernel.name.clone());
        Self(Arc::new(Shared { kernel: Mutex::new(Rank::Kernel, kernel), program, name }))
    }
}

impl SharedKernel {
    /// The function's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The program that it comes from.
    #[inline]
    pub fn program(&self) -> &Program {
        &self.0.program
    }

    #[inline(always)]
    pub(in crate::object) fn with<R>(&self, work: impl FnOnce(&Kernel) -> R) -> R {
        work(&self.0.kernel.lock())
    }
}

impl fmt::Debug for SharedKernel {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.with(|kernel| format!("{kernel:?}")))
    }
}
