mod facts;
mod partition;
mod sections;

use std::ffi::c_void;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

pub(super) use self::facts::Facts;
use super::handle::Owned;
use super::{Platform, discovery};
use crate::ffi::{Raw, RawHandle};
use crate::info;
use crate::query::read::once;
use crate::{Result, kind};

/// A GPU, a CPU or another thing that runs kernels.
///
/// Each accessor asks the driver when it is called. Nothing is cached.
///
/// ```
/// use cl_runtime::{Device, Properties};
///
/// for device in Device::all()? {
///     println!("{}: {} compute units", device.name()?, device.max_compute_units()?);
///     print!("{}", device.properties());
/// }
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Device {
    pub(super) raw: Raw,
    shared: Arc<Shared>,
}

struct Shared {
    platform: Platform,
    /// Only a sub-device has a reference to release, and a parent.
    split_from: Option<(Owned, Device)>,
    facts: OnceLock<Facts>,
}

impl Device {
    /// Every device of every platform.
    ///
    /// A platform that fails does not hide the others' devices.
    /// [`Platform::devices`] gives its error.
    ///
    /// # Errors
    /// [`Error::NoLoader`](crate::Error::NoLoader) if OpenCL is not installed, and a failing platform's
    /// error if no device is found at all.
    pub fn all() -> Result<Vec<Self>> {
        let (mut devices, mut first_error) = (Vec::new(), None);
        for platform in Platform::all()? {
            match platform.devices() {
                Ok(found) => devices.extend(found),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        first_error.filter(|_| devices.is_empty()).map_or(Ok(devices), Err)
    }

    pub(super) fn new(raw: Raw, platform: Platform, split_from: Option<(Owned, Device)>) -> Self {
        Self { raw, shared: Arc::new(Shared { platform, split_from, facts: OnceLock::new() }) }
    }

    /// Reads another binding's device as we read our own. That needs none of its parents.
    #[cfg(any(feature = "opencl3", feature = "ocl"))]
    pub(crate) fn properties_of(device: &impl RawHandle<kind::Device>) -> crate::PropertyMap {
        let without_parents =
            Self::new(Raw(device.raw_handle()), Platform { raw: Raw::NULL }, None);
        crate::Properties::properties(&without_parents)
    }

    /// The platform that listed this device.
    pub fn platform(&self) -> Platform {
        self.shared.platform
    }

    /// The device that this sub-device was split from.
    pub fn parent(&self) -> Option<&Device> {
        self.shared.split_from.as_ref().map(|(_, parent)| parent)
    }

    #[inline]
    pub(super) fn facts(&self) -> &Facts {
        self.shared.facts.get_or_init(|| Facts::read(self))
    }

    /// The name for messages, which must not fail themselves.
    pub(crate) fn label(&self) -> String {
        once(info::CL_DEVICE_NAME, self).unwrap_or_else(|_| "an unnamed device".to_owned())
    }
}

impl Platform {
    /// The platform's devices, which may be none.
    ///
    /// # Errors
    /// [`Error::Call`](crate::Error::Call) if the driver cannot list its devices.
    pub fn devices(&self) -> Result<Vec<Device>> {
        // SAFETY: the handle came from the loader, and platforms live as long as the process.
        let devices = unsafe { discovery::devices(self.raw) }?;
        Ok(devices.into_iter().map(|raw| Device::new(raw, *self, None)).collect())
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw.hash(state);
    }
}

// SAFETY: the handle came from our loader, and a root device needs no reference.
unsafe impl RawHandle<kind::Device> for Device {
    fn raw_handle(&self) -> *mut c_void {
        self.raw.0
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.label()).finish()
    }
}
