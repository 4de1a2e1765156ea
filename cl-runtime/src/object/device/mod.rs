mod sections;

use std::ffi::c_void;
use std::fmt;

use super::Platform;
use crate::ffi::{Raw, RawHandle};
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
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Device {
    raw: Raw,
    platform: Platform,
}

impl Device {
    /// Every device of every platform.
    ///
    /// A platform that fails does not hide the others' devices. Its error is returned only if no
    /// device is found at all; [`Platform::devices`] gives it in any case.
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

    pub(super) fn root(raw: Raw, platform: Platform) -> Self {
        Self { raw, platform }
    }

    /// The platform that listed this device.
    pub fn platform(&self) -> Platform {
        self.platform
    }
}

// SAFETY: the handle came from our loader, and root devices live as long as the process.
unsafe impl RawHandle<kind::Device> for Device {
    #[inline]
    fn raw_handle(&self) -> *mut c_void {
        self.raw.0
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name().unwrap_or_default()).finish()
    }
}
