//! Buffers, images and pipes.

/// Implements `RawHandle` for a memory object. A query does not count as sharing the handle.
macro_rules! memory_handle {
    ($kind:ident for $name:ident) => {
        // SAFETY: the object holds a reference to the handle, which came from our loader.
        unsafe impl<T> $crate::RawHandle<$crate::kind::$kind> for $name<T> {
            fn raw_handle(&self) -> *mut std::ffi::c_void {
                self.memory.share().0
            }

            fn handle_to_query(&self) -> *mut std::ffi::c_void {
                self.memory.raw().0
            }

            fn query_support(
                &self,
                query: &$crate::info::QueryInfo,
            ) -> Option<$crate::query::Support> {
                Some(self.context().support(query))
            }

            fn own_reply(&self, id: u32) -> Option<$crate::Result<Vec<u8>>> {
                self.memory.own_reply(id)
            }
        }
    };
}

/// The `CL_MEM_*` queries, which all three have, as the section "Memory".
macro_rules! memory_object {
    ($name:ident) => {
        impl<T> $name<T> {
            /// The context that the memory belongs to.
            pub fn context(&self) -> &$crate::Context {
                &self.memory.context
            }
        }

        #[expect(clippy::missing_errors_doc, reason = "the macro writes that section")]
        #[cl_properties(section = "Memory")]
        impl<T> $name<T> {
            /// Whether the object is a buffer, a pipe or one of the kinds of image.
            #[cl_property("CL_MEM_TYPE")]
            pub fn mem_type(&self) -> Result<MemObjectType>;

            /// The flags that the memory was created with.
            #[cl_property("CL_MEM_FLAGS")]
            pub fn flags(&self) -> Result<MemFlags>;

            /// The size in bytes.
            #[cl_property("CL_MEM_SIZE")]
            pub fn size(&self) -> Result<usize>;

            /// A sub-buffer's start in its parent, in bytes.
            #[cl_property("CL_MEM_OFFSET")]
            pub fn offset(&self) -> Result<usize>;

            /// The address of a sub-buffer's parent, or null.
            #[cl_property("CL_MEM_ASSOCIATED_MEMOBJECT")]
            pub fn associated_memobject_handle(&self) -> Result<Handle>;

            /// The address of the host memory that the object uses, or null.
            #[cl_property("CL_MEM_HOST_PTR")]
            pub fn host_ptr_handle(&self) -> Result<Handle>;

            /// Whether the object's host memory is shared virtual memory.
            #[cl_property("CL_MEM_USES_SVM_POINTER")]
            pub fn uses_svm_pointer(&self) -> Result<bool>;

            /// Whether the object's host memory is shared virtual memory, on an Arm device before OpenCL 2.0.
            #[cl_property("CL_MEM_USES_SVM_POINTER_ARM")]
            pub fn uses_svm_pointer_arm(&self) -> Result<bool>;

            /// The memory's address on each device, if it was created to have one.
            #[cl_property("CL_MEM_DEVICE_ADDRESS_EXT")]
            pub fn device_address_ext(&self) -> Result<Vec<u64>>;

            /// The list of names and values that the memory was created with.
            #[cl_property("CL_MEM_PROPERTIES")]
            pub fn mem_properties(&self) -> Result<Vec<u64>>;

            /// How many mappings of the memory exist.
            #[cl_property("CL_MEM_MAP_COUNT")]
            pub fn map_count(&self) -> Result<u32>;

            /// The context's address.
            #[cl_property("CL_MEM_CONTEXT")]
            pub fn context_handle(&self) -> Result<Handle>;

            /// The driver's count of references to the object, which is only good for finding leaks.
            #[cl_property("CL_MEM_REFERENCE_COUNT")]
            pub fn reference_count(&self) -> Result<u32>;
        }

        memory_handle!(Mem for $name);
    };
}

mod buffer;
mod creation;
mod host_memory;
mod host_vec;
mod image;
mod image_shape;
mod overlap;
mod pipe;
mod region;
mod svm;
mod view;

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

pub use self::buffer::Buffer;
pub(super) use self::host_vec::{room_for, zeros};
pub use self::image::Image;
pub use self::image_shape::ImageShape;
pub use self::pipe::Pipe;
pub use self::region::{BufferRect, BufferSlice, ImageRegion};
pub use self::svm::Svm;
pub use self::view::{Extent, Grid, Layout, Region, View};
use super::action::Area;
use super::handle::{Borrowed, Owned};
use super::order::{DroppedSubBuffers, OrderedQueue, Overlaps, Recipe, Reference, Usage};
use super::{Context, Device};
use crate::error::{Error, Result};
use crate::fault::Fault;
use crate::ffi::{self, Raw};
use crate::query::read::once;
use crate::sync::{Mutex, Rank};
use crate::types::{ImageFormat, MemFlags};
use crate::{Query, info, kind};

/// A memory object of any kind, without its element type.
#[derive(Debug)]
pub struct Memory {
    handle: Reference,
    is_svm: bool,
    /// What a kernel gets. It is null for an empty buffer, whose object is a stand-in of one byte.
    pub(super) argument: Raw,
    pub(super) context: Context,
    /// The object that owns the storage, if this one is a part of that.
    parent: Option<Arc<Memory>>,
    /// The sub-buffer of an image, which the driver would otherwise free at a time of its own.
    sub_buffer: OnceLock<Arc<Memory>>,
    /// Where in the storage it starts.
    offset: usize,
    /// Whether it is an image of its parent, and not a sub-buffer.
    is_image: bool,
    /// `READ_ONLY` or `WRITE_ONLY`, if one of them limits what kernels may do with the memory.
    pub(super) access_limit: MemFlags,
    /// With those of the parent.
    pub(super) flags: MemFlags,
    usage: Usage,
    /// Another binding has the handle, so it uses the memory without our knowledge.
    is_shared: AtomicBool,
    /// How the memory was made, if the context may keep it for reuse.
    recipe: Option<Recipe>,
    /// The driver may have state for this object that a later owner must not inherit.
    is_spoilt: AtomicBool,
    /// A write or a fill of all of the memory comes before any other command.
    is_written_first: AtomicBool,
    dropped_sub_buffers: DroppedSubBuffers,
    /// For `Fault::OlderSubBufferCrashes`, from the first sub-buffer on.
    overlaps: OnceLock<Overlaps>,
    /// For `Fault::RemapLosesData`: the area of this object's last map.
    pub(super) last_mapped: Mutex<Option<Area>>,
    /// For `Fault::MappingNeedsQueue`.
    kept_queues: Mutex<Vec<Owned>>,
    /// The size of the storage, if this object owns that, and otherwise 0.
    own_bytes: usize,
}

/// Where in another object's storage a sub-buffer or an image lies.
pub(super) struct Place<'a> {
    pub root: &'a Arc<Memory>,
    pub offset: usize,
    pub size: usize,
    pub is_image: bool,
}

impl Memory {
    /// # Safety
    /// The caller gives up one reference to `raw`, a memory object of `context`.
    pub(super) unsafe fn new(raw: Raw, context: &Context, place: Option<Place<'_>>) -> Arc<Self> {
        // SAFETY: as the caller promises.
        let (handle, object) = unsafe {
            (Owned::new(raw, ffi::clReleaseMemObject), Borrowed::<kind::Mem>::unchecked(raw))
        };
        let own_bytes =
            if place.is_none() { once(info::CL_MEM_SIZE, &object).unwrap_or(0) } else { 0 };
        let flags = once(info::CL_MEM_FLAGS, &object).unwrap_or(MemFlags::READ_WRITE);
        Arc::new(Self::with_handle(context.reference(handle), context, place, own_bytes, flags))
    }

    fn with_handle(
        handle: Reference,
        context: &Context,
        place: Option<Place<'_>>,
        own_bytes: usize,
        flags: MemFlags,
    ) -> Self {
        if let Some(place) = &place
            && context.order().faults().has(Fault::SubBuffersRace)
        {
            // Such a driver's last sub-buffers are released with their parent, when no command can race.
            place.root.forbid_reuse();
        }
        context.order().count_alive(own_bytes, true);
        let flags = place.as_ref().map_or(flags, |it| flags | it.root.flags);
        #[cfg(feature = "profiler")]
        if place.is_none() {
            context.0.footprint.lock().add(own_bytes as u64);
        }
        Self {
            argument: handle.raw(),
            handle,
            is_svm: false,
            recipe: None,
            is_spoilt: AtomicBool::new(false),
            is_written_first: AtomicBool::new(false),
            context: context.clone(),
            parent: place.as_ref().map(|it| Arc::clone(it.root)),
            offset: place.as_ref().map_or(0, |it| it.offset),
            is_image: place.as_ref().is_some_and(|it| it.is_image),
            is_shared: AtomicBool::new(false),
            access_limit: flags & (MemFlags::READ_ONLY | MemFlags::WRITE_ONLY),
            flags,
            usage: place.map(|it| it.root.usage.part(it.offset, it.size)).unwrap_or_default(),
            dropped_sub_buffers: DroppedSubBuffers::default(),
            sub_buffer: OnceLock::new(),
            overlaps: OnceLock::new(),
            last_mapped: Mutex::new(Rank::Mapping, None),
            kept_queues: Mutex::new(Rank::Leaf, Vec::new()),
            own_bytes,
        }
    }

    /// The handle, or the address of shared virtual memory.
    pub(super) fn raw(&self) -> Raw {
        self.handle.raw()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.argument == Raw::NULL
    }

    #[inline]
    fn own_reply(&self, id: u32) -> Option<Result<Vec<u8>>> {
        (self.is_empty() && id == info::CL_MEM_SIZE::INFO.id)
            .then(|| Ok(0usize.to_ne_bytes().into()))
    }

    pub(super) fn is_image_of_buffer(&self) -> bool {
        self.is_image
    }

    /// For an image.
    pub(super) fn format(&self) -> Result<ImageFormat> {
        // SAFETY: the handle is alive, and a driver refuses the query for what is no image.
        once(info::CL_IMAGE_FORMAT, &unsafe { Borrowed::<kind::Image>::unchecked(self.raw()) })
    }

    pub(super) fn is_svm(&self) -> bool {
        self.is_svm
    }

    /// The handle for another binding, whose commands cannot wait for ours on the device. So this waits
    /// until the storage is zeroed, and until the guards that were dropped are unmapped.
    pub(super) fn share(&self) -> Raw {
        let root = self.parent.as_deref().unwrap_or(self);
        root.is_shared.store(true, Ordering::Relaxed);
        self.context.order().settle(&root.usage);
        self.raw()
    }

    pub(super) fn forbid_reuse(&self) {
        self.parent.as_deref().unwrap_or(self).is_spoilt.store(true, Ordering::Relaxed);
    }

    /// For `Fault::OlderSubBufferCrashes`: the sub-buffer of a start and a size, which `create` makes unless it exists.
    fn shared_sub_buffer(
        &self,
        part: (usize, usize),
        create: impl FnOnce() -> Result<Owned>,
    ) -> Result<Reference> {
        // A later owner would not know which sub-buffers the driver still has.
        self.forbid_reuse();
        let overlaps = self.overlaps.get_or_init(|| {
            Overlaps::new(
                self.context.order(),
                &self.usage,
                self.is_written_first.load(Ordering::Relaxed),
            )
        });
        overlaps.share(part, create)
    }

    /// Keeps a queue alive in the driver for as long as this object is.
    pub(super) fn keep_queue(&self, queue: &OrderedQueue) -> Result<()> {
        if !self.kept_queues.lock().iter().any(|kept| kept.raw == queue.raw) {
            // SAFETY: the queue is open, and the functions are those of its kind.
            let kept = unsafe {
                Borrowed::<kind::Queue>::unchecked(queue.raw)
                    .retained(ffi::clRetainCommandQueue, ffi::clReleaseCommandQueue)
            }?;
            self.kept_queues.lock().push(kept);
        }
        Ok(())
    }

    pub(super) fn is_shared(&self) -> bool {
        self.parent.as_deref().unwrap_or(self).is_shared.load(Ordering::Relaxed)
    }

    /// The object that owns the storage, and where in it this one starts.
    pub(super) fn root(self: &Arc<Self>) -> (&Arc<Self>, usize) {
        (self.parent.as_ref().unwrap_or(self), self.offset)
    }

    /// A range or a rect of this object's bytes, as a part of the object that owns the storage.
    pub(super) fn in_parent(&self, area: Area) -> Area {
        let (Some(parent), [x, y, z]) = (&self.parent, area.origin) else { return area };
        Area { memory: parent.raw(), origin: [self.offset + x, y, z], ..area }
    }

    pub(super) fn usage(&self) -> &Usage {
        &self.usage
    }

    /// The memory's usage, or an error if it is misaligned for the device.
    #[inline(always)]
    pub(super) fn usage_on(&self, device: &Device) -> Result<&Usage> {
        if self.offset != 0 {
            require_aligned(self.offset, device)?;
        }
        Ok(&self.usage)
    }
}

#[inline(never)]
fn require_aligned(offset: usize, device: &Device) -> Result<()> {
    let alignment = device.facts().sub_buffer_alignment;
    ensure!(
        offset.is_multiple_of(alignment),
        "a sub-buffer on {device:?} must start at a multiple of {alignment} bytes \
         (CL_DEVICE_MEM_BASE_ADDR_ALIGN), and this one starts at {offset}"
    );
    Ok(())
}

impl Drop for Memory {
    fn drop(&mut self) {
        let (order, mut handle) = (self.context.order(), self.handle.take());
        handle.release_before(std::mem::take(&mut *self.kept_queues.lock()));
        order.count_alive(self.own_bytes, false);
        self.overlaps.take().into_iter().for_each(Overlaps::close);
        let is_clean = !(*self.is_shared.get_mut() || *self.is_spoilt.get_mut());
        let unkept = match self.recipe.filter(|_| is_clean) {
            Some(recipe) => order.keep(recipe, handle, &self.usage),
            None => Some(handle),
        };
        let unseen = || order.take_unseen_users(&self.usage);
        match (unkept, &self.parent) {
            (None, _) => {}
            // Fault::ArgumentIsNotKept
            (Some(handle), Some(parent)) if self.is_image || parent.overlaps.get().is_some() => {
                order.drop_after_users(&self.usage, &[], handle)
            }
            (Some(handle), Some(parent)) => {
                order.release_sub_buffer(handle, &parent.dropped_sub_buffers)
            }
            (Some(handle), None) if self.is_svm => {
                order.drop_after_users(&self.usage, &unseen(), handle)
            }
            (Some(handle), None) if order.must_age(&self.dropped_sub_buffers) => {
                order.release_once_aged(&self.usage, &unseen(), handle)
            }
            (Some(handle), None) => order.drop_behind(&unseen(), false, handle),
        }
        #[cfg(feature = "profiler")]
        self.context.0.footprint.lock().remove(self.own_bytes as u64);
    }
}

/// The size of `count` elements, if a memory object can be that large.
pub(super) fn allocation_size<T>(context: &Context, count: Option<usize>) -> Result<usize> {
    let name = std::any::type_name::<T>();
    let limit = context.devices().iter().map(|device| device.facts().max_mem_alloc_size).max();
    let limit = limit.unwrap_or(u64::MAX);
    match count.and_then(|count| count.checked_mul(size_of::<T>())) {
        Some(0) => Err(format!("a memory object of {name} cannot have a size of zero")),
        Some(size) if size as u64 <= limit => Ok(size),
        Some(size) => Err(format!("{size} bytes are over CL_DEVICE_MAX_MEM_ALLOC_SIZE, {limit}")),
        None => Err(format!("the size of that many {name} overflows")),
    }
    .map_err(Error::InvalidInput)
}

/// As [`allocation_size`], for what may be empty.
pub(super) fn size_or_zero<T>(context: &Context, count: usize) -> Result<usize> {
    if count == 0 && size_of::<T>() > 0 {
        Ok(0)
    } else {
        allocation_size::<T>(context, Some(count))
    }
}

/// How many `T` there are in `size` bytes, if that is a whole number and not zero.
pub(super) fn whole_elements<T>(size: usize) -> Result<usize> {
    ensure!(
        size > 0 && size.is_multiple_of(size_of::<T>()),
        "{size} bytes are no whole number of `{}`",
        std::any::type_name::<T>()
    );
    Ok(size / size_of::<T>())
}

/// The alignment of `double16`, the largest type of OpenCL C.
const LARGEST_ALIGNMENT: usize = 128;

/// A CPU driver fills and loads host memory in place, with instructions that crash otherwise.
fn require_vector_alignment<T>(address: usize) -> Result<()> {
    let as_vector = if size_of::<T>().is_power_of_two() { size_of::<T>() } else { 1 };
    let alignment = as_vector.min(LARGEST_ALIGNMENT).max(align_of::<T>());
    ensure!(
        address.is_multiple_of(alignment),
        "host memory for a buffer of `{}` must start at a multiple of {alignment} bytes: \
         align it, or copy it with `Buffer::from_slice`",
        std::any::type_name::<T>()
    );
    Ok(())
}

const KERNEL_ACCESS: MemFlags =
    MemFlags::READ_WRITE.union(MemFlags::READ_ONLY).union(MemFlags::WRITE_ONLY);

fn kernel_access(flags: MemFlags) -> MemFlags {
    if flags.intersects(KERNEL_ACCESS) { flags & KERNEL_ACCESS } else { MemFlags::READ_WRITE }
}

/// The caller's flags, with the one that makes the driver copy `data` unless that is null.
fn creation_flags(flags: MemFlags, data: *const c_void) -> Result<u64> {
    let host = MemFlags::HOST_READ_ONLY | MemFlags::HOST_WRITE_ONLY | MemFlags::HOST_NO_ACCESS;
    // Any other flag may make the driver keep our pointer, or read it as a vendor's struct.
    let refused =
        flags - (KERNEL_ACCESS | host | MemFlags::ALLOC_HOST_PTR | MemFlags::COPY_HOST_PTR);
    ensure!(
        refused.is_empty(),
        "{refused} cannot be used safely: for zero-copy, see `Buffer::from_owner`"
    );
    let mut flags = flags | kernel_access(flags);
    flags.set(MemFlags::COPY_HOST_PTR, !data.is_null());
    Ok(flags.bits())
}
