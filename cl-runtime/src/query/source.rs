use super::{QueryInfo, Support};
use crate::error::{Error, Result, Status};

/// Anything that answers the info queries of one [`kind`](crate::kind) of object: a binding with
/// its own loader, a recording or a test double.
///
/// Its bytes are only ever data. They are not followed as pointers and never become an owning
/// handle, which is why the trait is safe. Every `RawHandle` and every
/// [`PropertyMap`](crate::PropertyMap) is a source already, and a wrapper of one can
/// [derive](derive@crate::InfoSource) it.
///
/// ```
/// use cl_runtime::{InfoSource, Status, cl_property, kind};
///
/// #[cl_property("CL_DEVICE_NAME")]
/// struct Recorded(&'static [u8]);
///
/// impl InfoSource<kind::Device> for Recorded {
///     fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, Status> {
///         match (id, out.len()) {
///             (0x102B, 0) => {}
///             (0x102B, room) if room >= self.0.len() => out[..self.0.len()].copy_from_slice(self.0),
///             _ => return Err(Status::INVALID_VALUE),
///         }
///         Ok(self.0.len())
///     }
/// }
///
/// assert_eq!(Recorded(b" NVIDIA H200\0\0").name()?, "NVIDIA H200");
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not answer queries of kind `{K}`",
    label = "this needs a source of `{K}`",
    note = "derive `InfoSource` from a field that answers this kind, implement it or `RawHandle`, or use a query of the kind that `{Self}` wraps"
)]
pub trait InfoSource<K> {
    /// As `clGet*Info`: fills `out` and returns the value's size. An empty `out` asks for the size
    /// alone.
    ///
    /// # Errors
    /// The status that a driver would give, such as `CL_INVALID_VALUE` for an unknown query or too
    /// small a buffer.
    fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, Status>;

    /// Follows a reply of `const char*[]`, and returns the strings, each with its NUL.
    #[doc(hidden)]
    fn read_strings(&self, _query: &'static QueryInfo) -> Option<Result<Vec<u8>>> {
        None
    }

    /// For a source that keeps values by name: the whole reply, or exactly why there is none. It is
    /// asked once `read_info` has failed.
    #[doc(hidden)]
    fn read_saved(&self, _query: &'static QueryInfo) -> Option<Result<Vec<u8>>> {
        None
    }

    /// Whether the object has the query, for a source that knows without asking.
    #[doc(hidden)]
    fn support(&self, _query: &QueryInfo) -> Option<Support> {
        None
    }

    /// Why a failed `read_info` never reached a driver, which a status cannot say.
    #[doc(hidden)]
    fn obstacle(&self) -> Option<Error> {
        None
    }
}

pub(super) enum AnyKind {}

/// A source of the kind `K`, with that forgotten.
pub(super) struct OfKind<'a, K, S: ?Sized>(&'a S, std::marker::PhantomData<K>);

impl<'a, K, S: InfoSource<K> + ?Sized> OfKind<'a, K, S> {
    pub fn new(source: &'a S) -> Self {
        Self(source, std::marker::PhantomData)
    }
}

#[diagnostic::do_not_recommend]
impl<K, S: InfoSource<K> + ?Sized> InfoSource<AnyKind> for OfKind<'_, K, S> {
    fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, Status> {
        self.0.read_info(id, out)
    }

    fn read_strings(&self, query: &'static QueryInfo) -> Option<Result<Vec<u8>>> {
        self.0.read_strings(query)
    }

    fn read_saved(&self, query: &'static QueryInfo) -> Option<Result<Vec<u8>>> {
        self.0.read_saved(query)
    }

    fn support(&self, query: &QueryInfo) -> Option<Support> {
        self.0.support(query)
    }

    fn obstacle(&self) -> Option<Error> {
        self.0.obstacle()
    }
}
