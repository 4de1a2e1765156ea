//! Allocating and freeing shared virtual memory, for which the driver counts no references.

use std::sync::Arc;

use super::{Order, Reference};
use crate::error::{Error, Result, Status};
use crate::fault::Fault;
use crate::ffi::{self, Raw};
use crate::sync::{Mutex, Rank};
use crate::types::MemFlags;

/// Frees the memory at its drop.
struct Allocation {
    start: Raw,
    order: Arc<Order>,
}

impl Order {
    /// New shared virtual memory. The result may be dropped only once no command uses the memory.
    ///
    /// # Safety
    /// The context's devices have shared virtual memory.
    #[inline]
    pub(in crate::object) unsafe fn allocate_svm(
        self: &Arc<Self>,
        size: usize,
    ) -> Result<Reference> {
        let allocate = ffi::function!(clSVMAlloc)?;
        let _alone = self.allocating_alone();
        // SAFETY: the context is alive, and its devices have the function. Zero aligns for any vector.
        let start = unsafe { allocate(self.context(), MemFlags::READ_WRITE.bits(), size, 0) };
        if start == Raw::NULL {
            let status = Status::MEM_OBJECT_ALLOCATION_FAILURE;
            return Err(Error::Call { function: "clSVMAlloc", status });
        }
        Ok(Reference::to(start, Allocation { start, order: Arc::clone(self) }, self))
    }

    #[inline]
    fn allocating_alone(&self) -> Option<impl Sized + use<>> {
        static TURN: Mutex<()> = Mutex::new(Rank::Leaf, ());
        self.faults.has(Fault::SvmAllocationRaces).then(|| TURN.lock())
    }
}

impl Drop for Allocation {
    #[inline]
    fn drop(&mut self) {
        let Ok(free) = ffi::function!(clSVMFree) else { return };
        let _alone = self.order.allocating_alone();
        // SAFETY: this is the address that the context gave, and no command has it.
        unsafe { free(self.order.context(), self.start) }
    }
}
