use std::sync::{Arc, Weak};
use std::{fmt, ptr, slice};

#[cfg(feature = "profiler")]
use super::footprint::{Footprint, Tally};
use super::handle::Owned;
use super::order::{Order, Reference};
use super::staging::Lane;
use super::{Device, Platform};
use crate::ffi::{self, Raw};
use crate::info::QueryInfo;
use crate::query::Support;
use crate::sync::{Mutex, Rank};
use crate::types::Handle;
use crate::{Result, cl_properties, cl_property};

/// Devices that share buffers, programs and events. Clones refer to the same context.
///
/// ```
/// use cl_runtime::{Context, Device};
///
/// let device = Device::best()?;
/// let context = Context::new(&device)?;
/// assert_eq!(context.devices(), [device]);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Context(pub(super) Arc<Shared>);

pub(super) struct Shared {
    order: Arc<Order>,
    #[cfg(feature = "profiler")]
    pub footprint: Mutex<Footprint>,
    /// One for each device.
    lanes: Vec<Arc<Lane>>,
}

/// A handle that is adopted again must find its gates and queues, so each has one `Shared`.
static LIVE: Mutex<Vec<(Raw, Weak<Shared>)>> = Mutex::new(Rank::Contexts, Vec::new());

impl Context {
    /// A context for one device.
    ///
    /// # Errors
    /// [`Error::Call`](crate::Error::Call) if the driver refuses, as for a device that another process
    /// holds.
    #[doc(alias = "from_device")]
    pub fn new(device: &Device) -> Result<Self> {
        Self::with_devices(slice::from_ref(device))
    }

    /// A context for several devices of one platform.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if there is no device or they are of several
    /// platforms, and otherwise as for [`new`](Self::new).
    pub fn with_devices(devices: &[Device]) -> Result<Self> {
        ensure!(!devices.is_empty(), "a context needs at least one device");
        let platform = devices[0].platform();
        let mut distinct: Vec<Device> = Vec::new();
        for device in devices {
            ensure!(
                device.platform() == platform,
                "{device:?} and {:?} are on different platforms: give each its own context",
                devices[0]
            );
            if !distinct.contains(device) {
                distinct.push(device.clone());
            }
        }

        #[cfg(feature = "cache")]
        ffi::note_settings();
        let handles: Vec<Raw> = distinct.iter().map(|device| device.raw).collect();
        let properties =
            [opencl_sys::CL_CONTEXT_PLATFORM as usize, platform.raw.0.expose_provenance(), 0];
        // Reading the facts tells whether the driver's calls must take turns.
        distinct[0].facts();
        // SAFETY: the devices are alive, the list ends in a zero, and we own the new reference.
        let handle = unsafe {
            let _turn = ffi::turn_for(handles[0]);
            let (count, none) = (handles.len() as u32, ptr::null());
            #[cfg(feature = "tracing")]
            let notify = super::driver_messages::on_error as *const _;
            #[cfg(not(feature = "tracing"))]
            let notify = none;
            let raw =
                ffi::clCreateContext(properties.as_ptr(), count, handles.as_ptr(), notify, none)?;
            Owned::new(raw, ffi::clReleaseContext)
        };
        Ok(Self::from_parts(handle, distinct))
    }

    pub(super) fn from_parts(handle: Owned, devices: Vec<Device>) -> Self {
        let mut live = LIVE.lock();
        live.retain(|(_, shared)| shared.strong_count() > 0);
        let known = live.iter().find(|(raw, _)| *raw == handle.raw);
        Self(known.and_then(|(_, shared)| shared.upgrade()).unwrap_or_else(|| {
            let raw = handle.raw;
            let order = Order::new(handle, devices);
            let lanes = order.devices().iter().map(|it| Arc::new(Lane::new(&order, it))).collect();
            let shared = Arc::new(Shared {
                order,
                #[cfg(feature = "profiler")]
                footprint: Mutex::new(Rank::Footprint, Footprint::default()),
                lanes,
            });
            live.push((raw, Arc::downgrade(&shared)));
            shared
        }))
    }

    /// The context's devices. There is at least one.
    pub fn devices(&self) -> &[Device] {
        self.0.order.devices()
    }

    /// The platform of the context's devices.
    pub fn platform(&self) -> Platform {
        self.devices()[0].platform()
    }

    /// Turns off, or on again, the two ways in which a context spends resources to gain speed: it keeps
    /// [dropped memory](crate::guide::memory#kept-memory) for later allocations, and it
    /// [stages large transfers](crate::guide::memory#moving-data) through pinned memory, on several threads.
    ///
    /// A frugal context gives back at once what it has kept, and starts no thread for either purpose. Results are the same.
    ///
    /// ```
    /// use cl_runtime::{Buffer, Context, Device};
    ///
    /// let context = Context::new(&Device::best()?)?;
    /// context.set_frugal(true);
    /// drop(Buffer::<f32>::zeroed(&context, 1 << 20)?);
    /// assert_eq!(context.kept_bytes(), 0);
    /// # Ok::<(), cl_runtime::Error>(())
    /// ```
    pub fn set_frugal(&self, is_frugal: bool) {
        self.order().set_frugal(is_frugal);
        self.0.lanes.iter().filter(|_| is_frugal).for_each(|lane| lane.release_pinned_memory());
    }

    /// How much dropped device memory the context is keeping for later allocations.
    pub fn kept_bytes(&self) -> usize {
        self.order().kept_bytes()
    }

    pub(super) fn raw(&self) -> Raw {
        self.0.order.context()
    }

    pub(super) fn order(&self) -> &Arc<Order> {
        &self.0.order
    }

    pub(super) fn lane(&self, device: &Device) -> Option<&Arc<Lane>> {
        self.0.lanes.iter().find(|lane| lane.device == *device)
    }

    /// Takes a reference to an object of this context.
    pub(super) fn reference(&self, handle: Owned) -> Reference {
        Reference::new(handle, self.order())
    }

    pub(super) fn require_member(&self, device: &Device) -> Result<()> {
        ensure!(self.devices().contains(device), "{device:?} is not in {self:?}");
        Ok(())
    }

    pub(super) fn require_version(&self, what: &'static str, major: u16, minor: u16) -> Result<()> {
        self.devices().iter().try_for_each(|device| device.require_version(what, major, minor))
    }

    pub(super) fn is_at_least(&self, major: u16, minor: u16) -> bool {
        self.devices().iter().all(|device| device.facts().is_at_least(major, minor))
    }

    pub(super) fn can_call(&self, major: u16, minor: u16) -> bool {
        self.devices().iter().all(|device| device.facts().can_call(major, minor))
    }

    /// A query is promised only if every device promises it.
    pub(super) fn support(&self, query: &QueryInfo) -> Support {
        let each = self.devices().iter().map(|device| device.support_for(query));
        each.max().unwrap_or(Support::Unknown)
    }

    #[cfg(feature = "profiler")]
    pub(crate) fn begin_tally(&self) -> Tally {
        self.0.footprint.lock().begin_tally()
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.lanes.clear();
        // The kept memory refers to the order, which would otherwise never be dropped.
        self.order.set_frugal(true);
        self.order.finish_clean_ups();
    }
}

#[cl_properties]
impl Context {
    /// How many devices the context has.
    #[cl_property("CL_CONTEXT_NUM_DEVICES")]
    pub fn num_devices(&self) -> Result<u32>;

    /// The devices' addresses. [`devices`](Self::devices) gives the objects.
    #[cl_property("CL_CONTEXT_DEVICES")]
    pub fn devices_handle(&self) -> Result<Vec<Handle>>;

    /// The list of names and values that the context was created with.
    #[cl_property("CL_CONTEXT_PROPERTIES")]
    pub fn context_properties(&self) -> Result<Vec<isize>>;

    /// Whether Direct3D 10 resources are faster to use if they were created as shared.
    #[cl_property("CL_CONTEXT_D3D10_PREFER_SHARED_RESOURCES_KHR")]
    pub fn d3d10_prefer_shared_resources_khr(&self) -> Result<bool>;

    /// Whether Direct3D 11 resources are faster to use if they were created as shared.
    #[cl_property("CL_CONTEXT_D3D11_PREFER_SHARED_RESOURCES_KHR")]
    pub fn d3d11_prefer_shared_resources_khr(&self) -> Result<bool>;

    /// The driver's count of references to the object, which is only good for finding leaks.
    #[cl_property("CL_CONTEXT_REFERENCE_COUNT")]
    pub fn reference_count(&self) -> Result<u32>;
}

raw_handle!(Context for Context, |context, query| context.raw(), context.support(query));

impl PartialEq for Context {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Context {}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.devices()).finish()
    }
}
