//! Adopting objects. This is the only place where a handle in a driver's reply is followed.

use std::ffi::c_void;

use super::Borrowed;
use crate::error::{Error, Result};
use crate::object::event::Origin;
use crate::object::{
    Context, Device, Event, Kernel, OwnedEvent, Platform, Program, Queue, Sampler,
};
use crate::{Query, ffi, info, kind};

/// The most levels of sub-devices that we believe in.
const MAX_PARTITION_DEPTH: u32 = 64;

impl Platform {
    /// The platform of a `cl_platform_id`. Platforms have no references to count.
    ///
    /// # Safety
    /// `handle` is a platform.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] for a null handle or a device that the loader does not list, and
    /// [`Error::TwoLoaders`] for a handle of another OpenCL library.
    #[inline]
    pub unsafe fn retain_raw(handle: *mut c_void) -> Result<Self> {
        // SAFETY: as the caller promises.
        let platform = unsafe { Borrowed::<kind::Platform>::new(handle) }?;
        let listed = Self::all()?.into_iter().find(|listed| listed.raw == platform.0);
        listed.ok_or_else(|| unlisted("platform"))
    }
}

impl Device {
    /// The device of a `cl_device_id`. The caller keeps its own reference to a sub-device.
    ///
    /// # Safety
    /// `handle` is a live device, from the loader that this crate [uses](crate::RawHandle#safety).
    ///
    /// # Errors
    /// [`Error::InvalidInput`] for a null handle or a device that the loader does not list, and
    /// [`Error::TwoLoaders`] for a handle of another OpenCL library.
    #[inline]
    pub unsafe fn retain_raw(handle: *mut c_void) -> Result<Self> {
        // SAFETY: as the caller promises.
        Self::adopt(unsafe { Borrowed::new(handle) }?, &Self::all()?, MAX_PARTITION_DEPTH)
    }

    /// The platform comes from the lists, for `Fault::PlatformIsNoHandle`.
    #[inline]
    fn adopt(device: Borrowed<kind::Device>, roots: &[Self], depth_left: u32) -> Result<Self> {
        if let Some(root) = roots.iter().find(|root| root.raw == device.0) {
            return Ok(root.clone());
        }
        let parent = info::CL_DEVICE_PARENT_DEVICE::read(&device).ok();
        let parent = parent
            .filter(|parent| !parent.is_null() && depth_left > 0)
            .ok_or_else(|| unlisted("device"))?;
        // SAFETY: a sub-device keeps its parent alive, and the functions are a device's.
        unsafe {
            let parent = Self::adopt(Borrowed::new(parent.as_pointer())?, roots, depth_left - 1)?;
            let handle = device.retained(ffi::clRetainDevice, ffi::clReleaseDevice)?;
            Ok(Self::new(device.0, parent.platform(), Some((handle, parent))))
        }
    }
}

#[inline]
fn unlisted(what: &str) -> Error {
    Error::InvalidInput(format!("the handle is no {what} that the loader lists"))
}

impl Context {
    /// Takes a new reference to a `cl_context`. The caller keeps its own.
    ///
    /// # Safety
    /// `handle` is a live context, from the loader that this crate [uses](crate::RawHandle#safety).
    /// While a command waits for an unset user event that is not a [`UserEvent`](crate::UserEvent),
    /// no object of this crate is dropped, except events: OpenCL leaves such a release undefined.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] for a null handle or a device that the loader does not list, and
    /// [`Error::TwoLoaders`] for a handle of another OpenCL library.
    #[inline]
    pub unsafe fn retain_raw(handle: *mut c_void) -> Result<Self> {
        // SAFETY: as the caller promises. A context keeps its devices alive.
        unsafe {
            let context = Borrowed::<kind::Context>::new(handle)?;
            let devices = info::CL_CONTEXT_DEVICES::read(&context)?.into_iter();
            let devices = devices.map(|device| Device::retain_raw(device.as_pointer()));
            let devices = devices.collect::<Result<Vec<_>>>()?;
            ensure!(!devices.is_empty(), "the context has no device");
            let handle = context.retained(ffi::clRetainContext, ffi::clReleaseContext)?;
            Ok(Self::from_parts(handle, devices))
        }
    }
}

impl Queue {
    /// Takes a new reference to a `cl_command_queue`. The caller keeps its own. Dropping the result
    /// waits for the queue only if a command was sent through it.
    ///
    /// # Safety
    /// `handle` is a live host queue, whose context meets the terms of [`Context::retain_raw`].
    ///
    /// # Errors
    /// [`Error::InvalidInput`] for a null handle or a device that the loader does not list, and
    /// [`Error::TwoLoaders`] for a handle of another OpenCL library.
    #[inline]
    pub unsafe fn retain_raw(handle: *mut c_void) -> Result<Self> {
        // SAFETY: as the caller promises. A queue keeps its context and device alive.
        unsafe {
            let queue = Borrowed::<kind::Queue>::new(handle)?;
            let context = Context::retain_raw(info::CL_QUEUE_CONTEXT::read(&queue)?.as_pointer())?;
            let device = Device::retain_raw(info::CL_QUEUE_DEVICE::read(&queue)?.as_pointer())?;
            let properties = info::CL_QUEUE_PROPERTIES::read(&queue)?;
            let handle = queue.retained(ffi::clRetainCommandQueue, ffi::clReleaseCommandQueue)?;
            Ok(Self::from_parts(handle, &context, &device, properties, true))
        }
    }
}

impl Sampler {
    /// Takes a new reference to a `cl_sampler`. The caller keeps its own.
    ///
    /// # Safety
    /// `handle` is a live sampler, whose context meets the terms of [`Context::retain_raw`].
    ///
    /// # Errors
    /// [`Error::InvalidInput`] for a null handle or a device that the loader does not list, and
    /// [`Error::TwoLoaders`] for a handle of another OpenCL library.
    #[inline]
    pub unsafe fn retain_raw(handle: *mut c_void) -> Result<Self> {
        // SAFETY: as the caller promises. A sampler keeps its context alive.
        unsafe {
            let sampler = Borrowed::<kind::Sampler>::new(handle)?;
            let context =
                Context::retain_raw(info::CL_SAMPLER_CONTEXT::read(&sampler)?.as_pointer())?;
            let handle = sampler.retained(ffi::clRetainSampler, ffi::clReleaseSampler)?;
            Ok(Self::from_parts(handle, &context))
        }
    }
}

impl Program {
    /// Takes a new reference to a `cl_program`. The caller keeps its own.
    ///
    /// # Safety
    /// `handle` is a live program, whose context meets the terms of [`Context::retain_raw`]. It is
    /// not built again while the result lives.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] for a null handle or a device that the loader does not list, and
    /// [`Error::TwoLoaders`] for a handle of another OpenCL library.
    #[inline]
    pub unsafe fn retain_raw(handle: *mut c_void) -> Result<Self> {
        // SAFETY: as the caller promises. A program keeps its context alive.
        unsafe {
            let program = Borrowed::<kind::Program>::new(handle)?;
            let context =
                Context::retain_raw(info::CL_PROGRAM_CONTEXT::read(&program)?.as_pointer())?;
            ffi::clRetainProgram(program.0).map(|()| Self::from_parts(program.0, &context))
        }
    }
}

impl Kernel {
    /// Takes a new reference to a `cl_kernel`. The caller keeps its own. Each launch overwrites all
    /// of its arguments.
    ///
    /// # Safety
    /// `handle` is a live kernel, whose program meets the terms of [`Program::retain_raw`]. Nothing
    /// else uses it during a launch.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] for a null handle or a device that the loader does not list, and
    /// [`Error::TwoLoaders`] for a handle of another OpenCL library.
    #[inline]
    pub unsafe fn retain_raw(handle: *mut c_void) -> Result<Self> {
        // SAFETY: as the caller promises. A kernel keeps its program alive.
        unsafe {
            let kernel = Borrowed::<kind::Kernel>::new(handle)?;
            let program =
                Program::retain_raw(info::CL_KERNEL_PROGRAM::read(&kernel)?.as_pointer())?;
            let name = info::CL_KERNEL_FUNCTION_NAME::read(&kernel)?;
            let handle = kernel.retained(ffi::clRetainKernel, ffi::clReleaseKernel)?;
            Self::reflect(handle, program, name).map(Self::without_earlier_arguments)
        }
    }
}

impl Event {
    /// Takes a new reference to a `cl_event`. The caller keeps its own.
    ///
    /// # Safety
    /// `handle` is a live event, whose context meets the terms of [`Context::retain_raw`]. Its queue
    /// has not been released.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] for a null handle or a device that the loader does not list, and
    /// [`Error::TwoLoaders`] for a handle of another OpenCL library.
    #[inline]
    pub unsafe fn retain_raw(handle: *mut c_void) -> Result<Self> {
        // SAFETY: as the caller promises.
        unsafe {
            let event = Borrowed::<kind::Event>::new(handle)?;
            let queue = info::CL_EVENT_COMMAND_QUEUE::read(&event)?;
            let origin = if queue.is_null() {
                let context = info::CL_EVENT_CONTEXT::read(&event)?;
                Origin::User(Context::retain_raw(context.as_pointer())?)
            } else {
                Origin::Command(Queue::retain_raw(queue.as_pointer())?)
            };
            let event = origin.context().order().adopt_event(OwnedEvent::retain(event.0)?);
            Ok(Self::new(event, origin))
        }
    }
}
