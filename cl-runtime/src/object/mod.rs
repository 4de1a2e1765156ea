//! OpenCL's objects.

/// Implements `RawHandle` for an object, which asks its context or device what is promised.
macro_rules! raw_handle {
    ($kind:ident for $type:ty, |$this:ident, $query:ident| $raw:expr, $support:expr) => {
        // SAFETY: the object holds a reference to the handle, which came from our loader.
        unsafe impl $crate::RawHandle<$crate::kind::$kind> for $type {
            fn raw_handle(&self) -> *mut std::ffi::c_void {
                let $this = self;
                $raw.0
            }

            fn query_support(
                &self,
                $query: &$crate::info::QueryInfo,
            ) -> Option<$crate::query::Support> {
                let $this = self;
                Some($support)
            }
        }
    };
}

/// Returns [`Error::InvalidInput`](crate::Error::InvalidInput) unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::InvalidInput(format!($($message)+)));
        }
    };
}

// Each module imports only from those above it.
mod view;

mod discovery;
#[cfg(feature = "tracing")]
mod driver_messages;
#[cfg(feature = "profiler")]
mod footprint;
mod handle;

mod platform;

mod device;

mod action;

mod order;

mod pinned_block;

mod staging;

mod context;

mod memory;
mod sampler;

mod program;

mod kernel;

mod queue;

mod event;

pub mod command;

mod foreign;
#[cfg(feature = "kernels")]
pub(crate) mod typed;

pub(crate) mod public;

pub(crate) use self::handle::OwnedEvent;
pub(crate) use self::public::*;
#[cfg(feature = "profiler")]
pub(crate) use {
    self::action::CommandInfo,
    self::footprint::{Tally, Totals},
    self::handle::Borrowed,
    self::order::TrackedEvent,
    self::queue::{Observer, Watch, WeakQueue},
    cl_profile::CommandKind,
};

/// A query's outcome in a `Debug` listing: the value alone, or the error.
struct Shown<T>(crate::Result<T>);

impl<T: std::fmt::Debug> std::fmt::Debug for Shown<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.0 {
            Ok(value) => value.fmt(f),
            Err(error) => write!(f, "<{error}>"),
        }
    }
}
