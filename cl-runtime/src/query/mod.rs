//! What a query is, who can answer it, and the one path by which every reply is read.

mod buffers;
mod capability;
mod declare;
mod facts;
mod promises;
pub(crate) mod read;
mod source;
mod support;

pub use capability::Capability;
pub use facts::{Need, QueryInfo, Unit};
pub(crate) use promises::Promises;
pub use promises::Support;
pub use source::InfoSource;
pub use support::SupportCheck;
#[cfg(feature = "runtime")]
pub use support::watch_queries;

use crate::error::Result;
use crate::kind::Kind;
use crate::types::{Decode, Value};

/// A marker type for one info query. [`info`](crate::info) has the standard ones, and
/// [`cl_query!`](crate::cl_query) declares more.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an OpenCL query",
    label = "declare a query of your own with `cl_query!`"
)]
pub trait Query {
    /// The kind of object that is asked.
    type Kind: Kind;

    /// What the accessor returns.
    type Value: Clone + Into<Value>;

    /// How the reply is decoded.
    type Format: Decode<Value = Self::Value>;

    /// The query's names, id and requirements.
    const INFO: &'static QueryInfo;

    /// Asks `source`, as an accessor does.
    ///
    /// ```
    /// use cl_runtime::{InfoSource, Query, Result, info, kind};
    ///
    /// fn cores(device: &impl InfoSource<kind::Device>) -> Result<u32> {
    ///     info::CL_DEVICE_MAX_COMPUTE_UNITS::read(device)
    /// }
    /// ```
    ///
    /// # Errors
    /// [`Error::Query`](crate::Error::Query) if the source refuses the query, and
    /// [`Error::MalformedReply`](crate::Error::MalformedReply) if its reply is no value of this type.
    #[inline(always)]
    fn read(source: &(impl InfoSource<Self::Kind> + ?Sized)) -> Result<Self::Value> {
        read::value_of::<Self, _>(source, Self::Format::decode)
    }
}
