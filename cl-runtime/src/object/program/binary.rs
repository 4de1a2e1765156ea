//! Programs from and to bytes.

use std::ffi::c_void;
use std::ptr;

use super::binary_query::MAX_BINARY_SIZE;
use super::options::{Options, c_string};
use super::{Program, known_binaries};
use crate::error::{Error, Result};
use crate::ffi::{self, Raw};
use crate::object::Context;
use crate::object::memory::zeros;
use crate::query::read::once;
use crate::{Query, info};

impl Program {
    /// Loads and builds the result of [`binaries`](Self::binaries): one binary for each of the context's devices.
    ///
    /// Launches still check their arguments if this process made the binaries. For binaries from
    /// another process that depends on the driver, and
    /// [`Kernel::checks_arguments`](crate::Kernel::checks_arguments) tells.
    ///
    /// # Errors
    /// - [`Error::InvalidInput`] if there is not one binary for each device, a binary is empty, or the
    ///   options would crash a driver.
    /// - [`Error::Call`] or [`Error::Build`] if the driver refuses a binary.
    ///
    /// # Safety
    ///
    /// Each binary must be whole, and made by the same driver. Drivers trust these bytes, and PoCL
    /// crashes on a binary that was cut off.
    // Fault::CutBinaryCrashes
    pub unsafe fn from_binaries(
        context: &Context,
        binaries: &[impl AsRef<[u8]>],
        options: &str,
    ) -> Result<Self> {
        // SAFETY: as the caller promises.
        let program = unsafe { Self::load(context, binaries, options) }?;
        let signatures = binaries.iter().find_map(|binary| known_binaries::recall(binary.as_ref()));
        Ok(program.with_signatures(signatures))
    }

    /// # Safety
    /// As for `from_binaries`.
    pub(super) unsafe fn load(
        context: &Context,
        binaries: &[impl AsRef<[u8]>],
        options: &str,
    ) -> Result<Self> {
        let devices: Vec<Raw> = context.devices().iter().map(|device| device.raw).collect();
        ensure!(
            binaries.len() == devices.len(),
            "{} binaries for {} devices: pass one binary for each device of the context",
            binaries.len(),
            devices.len()
        );
        let (starts, sizes): (Vec<_>, Vec<_>) =
            binaries.iter().map(AsRef::as_ref).map(|bytes| (bytes.as_ptr(), bytes.len())).unzip();
        ensure!(!sizes.contains(&0), "a binary is empty: pass what `Program::binaries` returned");
        let options = Options::new(options)?.for_second_step(context);
        // SAFETY: the lists have one item for each device, the caller vouches for the bytes, and we
        // own the new reference.
        let program = unsafe {
            let (count, statuses) = (devices.len() as u32, ptr::null_mut());
            let raw = ffi::clCreateProgramWithBinary(
                context.raw(),
                count,
                devices.as_ptr(),
                sizes.as_ptr(),
                starts.as_ptr(),
                statuses,
            )?;
            Self::with_options(raw, context, options)
        };
        #[cfg(feature = "profiler")]
        program.0.origin.get_or_init(|| {
            cl_profile::collect::digest(binaries.iter().map(AsRef::as_ref)).to_le_bytes().into()
        });
        program.built()
    }

    /// Loads and builds a SPIR-V module.
    ///
    /// # Errors
    /// - [`Error::Unsupported`] if a device cannot load SPIR-V.
    /// - [`Error::InvalidInput`] if the bytes do not start as SPIR-V does, or the options would crash
    ///   a driver.
    /// - [`Error::Call`] or [`Error::Build`] if the driver refuses the module.
    ///
    /// # Safety
    ///
    /// `module` must be valid SPIR-V for OpenCL, because drivers trust these bytes.
    #[doc(alias = "from_il")]
    #[inline]
    pub unsafe fn from_spirv(context: &Context, module: &[u8], options: &str) -> Result<Self> {
        for device in context.devices() {
            let languages = device.il_version().unwrap_or_default();
            if !device.facts().is_at_least(1, 2)
                || !languages.iter().any(|name| name.starts_with("SPIR-V"))
            {
                return Err(device
                    .lacks("a SPIR-V program", "OpenCL 1.2 with SPIR-V in CL_DEVICE_IL_VERSION"));
            }
        }
        context.require_version("a SPIR-V program", 1, 2)?;
        const MAGIC: u32 = 0x0723_0203;
        let has_magic =
            module.starts_with(&MAGIC.to_le_bytes()) || module.starts_with(&MAGIC.to_be_bytes());
        ensure!(has_magic && module.len().is_multiple_of(4), "these bytes are not a SPIR-V module");
        // Drivers read the module as aligned words.
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(module);
        let options = Options::new(options)?;
        // SAFETY: the caller vouches for the module, and we own the new reference.
        unsafe { Self::with_options(create_with_il(context, &words)?, context, options) }
            .tried()?
            .built()
    }

    /// The built code for each of the context's devices, to save for
    /// [`from_binaries`](Self::from_binaries).
    ///
    /// # Errors
    /// Fails if the driver refuses the query, or if there is no memory for the binaries. PoCL compiles
    /// every kernel to answer, and a kernel that would crash PoCL gives an error too.
    #[doc(alias = "CL_PROGRAM_BINARIES")]
    #[inline]
    pub fn binaries(&self) -> Result<Vec<Vec<u8>>> {
        let binaries = self.read_binaries()?;
        binaries.iter().for_each(|binary| known_binaries::remember(binary, self.signatures()));
        Ok(binaries)
    }

    #[inline]
    pub(super) fn read_binaries(&self) -> Result<Vec<Vec<u8>>> {
        let key = info::CL_PROGRAM_BINARIES::INFO.key;
        let (sizes, devices) =
            (once(info::CL_PROGRAM_BINARY_SIZES, self)?, once(info::CL_PROGRAM_DEVICES, self)?);
        if sizes.len() != devices.len() || sizes.iter().any(|size| *size > MAX_BINARY_SIZE) {
            let size = sizes.into_iter().fold(0, usize::saturating_add);
            return Err(Error::MalformedReply { key, size });
        }
        let mut binaries = sizes.into_iter().map(zeros).collect::<Result<Vec<_>>>()?;
        let place = |binary: &mut Vec<u8>| {
            if binary.is_empty() { ptr::null_mut() } else { binary.as_mut_ptr() }
        };
        let mut places: Vec<*mut u8> = binaries.iter_mut().map(place).collect();
        let get_info = ffi::function!(clGetProgramInfo)?;
        // SAFETY: each place has the room that the driver asked for, and the program cannot change.
        ffi::check("clGetProgramInfo", unsafe {
            let (id, room) = (info::CL_PROGRAM_BINARIES::INFO.id, size_of_val(&places[..]));
            let _turn = ffi::turn_for(self.raw());
            get_info(self.raw(), id, room, places.as_mut_ptr().cast(), ptr::null_mut())
        })?;

        let at = |position: Option<usize>| position.map(|index| binaries[index].clone());
        Ok(self.positions_in(&devices).into_iter().map(at).map(Option::unwrap_or_default).collect())
    }
}

/// # Safety
/// `words` are a valid module, and the devices have OpenCL 1.2 and load SPIR-V.
#[inline]
unsafe fn create_with_il(context: &Context, words: &[u32]) -> Result<Raw> {
    type CreateWithIl = unsafe extern "system" fn(Raw, *const c_void, usize, *mut i32) -> Raw;
    const EXTENSION_FUNCTION: &str = "clCreateProgramWithILKHR";

    let (module, size) = (words.as_ptr().cast(), size_of_val(words));
    // SAFETY: as the caller promises, and `cl_khr_il_program` gives its function this type.
    unsafe {
        if context.can_call(2, 1) {
            return ffi::clCreateProgramWithIL(context.raw(), module, size);
        }
        let find = ffi::function!(clGetExtensionFunctionAddressForPlatform)?;
        let address =
            find(context.platform().raw, c_string("a name", EXTENSION_FUNCTION)?.as_ptr());
        let Some(create) = std::mem::transmute::<*mut c_void, Option<CreateWithIl>>(address) else {
            if context.is_at_least(2, 1) {
                context.require_version("a SPIR-V program", 2, 1)?;
            }
            return Err(context.devices()[0].lacks("a SPIR-V program", EXTENSION_FUNCTION));
        };
        let mut code = 0;
        let raw = create(context.raw(), module, size, &mut code);
        ffi::created(EXTENSION_FUNCTION, raw, code)
    }
}
