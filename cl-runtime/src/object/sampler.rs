use std::fmt;

use super::handle::Owned;
use super::order::{Reference, Usage};
use super::{Context, Shown};
use crate::types::{AddressingMode, FilterMode, Handle};
use crate::{Result, cl_properties, cl_property, ffi};

/// How a kernel reads an image.
pub struct Sampler {
    pub(super) handle: Reference,
    context: Context,
    pub(super) usage: Usage,
}

impl Sampler {
    /// A sampler whose coordinates count pixels.
    ///
    /// # Errors
    /// [`Error::Unsupported`](crate::Error::Unsupported) on a device without images, and
    /// [`Error::Call`](crate::Error::Call) if the driver refuses the modes.
    #[inline]
    pub fn new(context: &Context, addressing: AddressingMode, filter: FilterMode) -> Result<Self> {
        Self::create(context, false, addressing, filter)
    }

    /// A sampler whose coordinates run from 0 to 1.
    ///
    /// # Errors
    /// [`Error::Unsupported`](crate::Error::Unsupported) on a device without images, and
    /// [`Error::Call`](crate::Error::Call) if the driver refuses the modes.
    #[inline]
    pub fn normalized(
        context: &Context,
        addressing: AddressingMode,
        filter: FilterMode,
    ) -> Result<Self> {
        Self::create(context, true, addressing, filter)
    }

    #[inline]
    fn create(
        context: &Context,
        normalized: bool,
        addressing: AddressingMode,
        filter: FilterMode,
    ) -> Result<Self> {
        context.require_images("a sampler")?;
        let (addressing, filter) = (addressing.code(), filter.code());
        // SAFETY: the context is alive, and we own the new reference.
        let handle = unsafe {
            let raw = ffi::clCreateSampler(context.raw(), normalized.into(), addressing, filter)?;
            Owned::new(raw, ffi::clReleaseSampler)
        };
        Ok(Self::from_parts(handle, context))
    }

    #[inline]
    pub(super) fn from_parts(handle: Owned, context: &Context) -> Self {
        Self {
            handle: context.reference(handle),
            context: context.clone(),
            usage: Usage::default(),
        }
    }

    /// The context that the sampler belongs to.
    pub fn context(&self) -> &Context {
        &self.context
    }
}

impl Drop for Sampler {
    #[inline]
    fn drop(&mut self) {
        // Fault::ArgumentIsNotKept
        self.context.order().drop_after_users(&self.usage, &[], self.handle.take());
    }
}

#[cl_properties]
impl Sampler {
    /// Whether coordinates run from 0 to 1.
    #[cl_property("CL_SAMPLER_NORMALIZED_COORDS")]
    pub fn normalized_coords(&self) -> Result<bool>;

    /// What a kernel reads outside the image.
    #[cl_property("CL_SAMPLER_ADDRESSING_MODE")]
    pub fn addressing_mode(&self) -> Result<AddressingMode>;

    /// What a kernel reads between pixels.
    #[cl_property("CL_SAMPLER_FILTER_MODE")]
    pub fn filter_mode(&self) -> Result<FilterMode>;

    /// The list of names and values that the sampler was created with.
    #[cl_property("CL_SAMPLER_PROPERTIES")]
    pub fn sampler_properties(&self) -> Result<Vec<u64>>;

    /// The context's address.
    #[cl_property("CL_SAMPLER_CONTEXT")]
    pub fn context_handle(&self) -> Result<Handle>;

    /// The driver's count of references to the object, which is only good for finding leaks.
    #[cl_property("CL_SAMPLER_REFERENCE_COUNT")]
    pub fn reference_count(&self) -> Result<u32>;
}

raw_handle!(Sampler for Sampler, |sampler, query| sampler.handle.raw(), sampler.context.support(query));

impl fmt::Debug for Sampler {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sampler")
            .field("normalized", &Shown(self.normalized_coords()))
            .field("addressing", &Shown(self.addressing_mode()))
            .field("filter", &Shown(self.filter_mode()))
            .finish()
    }
}
