//! Finding memory for an allocation that has failed.

use super::Order;
use super::spares::release_all_spares;
use crate::error::{Error, Result, Status};

/// One clean-up may hand its memory on to a second, so an allocation waits up to twice.
const RETRIES: usize = 2;

pub(super) fn lacks_memory(error: &Error) -> bool {
    matches!(
        error.status(),
        Some(Status::MEM_OBJECT_ALLOCATION_FAILURE | Status::OUT_OF_HOST_MEMORY)
    )
}

impl Order {
    /// Calls `allocate`, and again if it lacks memory that is kept, or that a drop has yet to give back.
    pub(in crate::object) fn with_room<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        allocate().or_else(|error| self.retry_with_room(error, allocate))
    }

    #[cold]
    pub(super) fn retry_with_room<T>(
        &self,
        mut error: Error,
        allocate: impl Fn() -> Result<T>,
    ) -> Result<T> {
        for _ in 0..RETRIES {
            if !self.make_room_after(&error) {
                break;
            }
            match allocate() {
                Err(next) => error = next,
                allocated => return allocated,
            }
        }
        Err(error)
    }

    /// Says whether another try may succeed.
    fn make_room_after(&self, error: &Error) -> bool {
        if !lacks_memory(error) {
            // Drivers give this status for many causes, of which a full device is one.
            return error.status() == Some(Status::OUT_OF_RESOURCES) && release_all_spares();
        }
        // The last clean-up may have ended just now, so the try is repeated either way.
        self.wait_for_sure_clean_ups();
        release_all_spares();
        true
    }
}
