//! What the ordering module's files import, without a driver.

pub mod error {
    pub type Result<T> = std::result::Result<T, Error>;

    #[derive(Debug)]
    pub enum Error {
        Busy,
        CommandFailed { command: String, status: Status },
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Status;

    impl Status {
        pub const EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: Self = Self;
    }

    pub enum Busy {
        Mapped,
    }

    impl From<Busy> for Error {
        fn from(_: Busy) -> Self {
            Self::Busy
        }
    }
}

pub mod types {
    #[derive(Debug, PartialEq)]
    pub enum ExecutionStatus {
        Running,
        Complete,
        Failed(super::error::Status),
    }
}

pub mod sync {
    pub enum Rank {
        Blank,
        Usage,
    }

    #[derive(Debug)]
    pub struct Mutex<T>(loom::sync::Mutex<T>);

    impl<T> Mutex<T> {
        pub fn new(_: Rank, value: T) -> Self {
            Self(loom::sync::Mutex::new(value))
        }

        pub fn lock(&self) -> loom::sync::MutexGuard<'_, T> {
            self.0.lock().unwrap()
        }
    }
}

pub mod handle {
    use std::sync::Arc;
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::{Acquire, Release};

    use super::error::Result;
    use super::types::ExecutionStatus;

    /// Whoever sees that it has ended sees what its command did, and no more is promised.
    #[derive(Clone, Debug, Default)]
    pub struct OwnedEvent(Arc<AtomicBool>);

    impl OwnedEvent {
        pub fn end(&self) {
            self.0.store(true, Release);
        }

        pub fn has_ended(&self) -> bool {
            self.0.load(Acquire)
        }

        pub fn status(&self) -> Result<ExecutionStatus> {
            Ok(if self.has_ended() { ExecutionStatus::Complete } else { ExecutionStatus::Running })
        }

        pub fn command_type(&self) -> Result<&'static str> {
            Ok("a command")
        }

        pub fn try_clone(&self) -> Result<Self> {
            Ok(self.clone())
        }
    }
}
