use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, ptr};

use bytemuck::Pod;

use super::{Memory, allocation_size};
use crate::object::{Context, Shown};
use crate::types::{Handle, MemFlags, MemObjectType};
use crate::{Result, cl_properties, cl_property, ffi};

/// A queue of packets from one kernel to another. The host cannot read it.
pub struct Pipe<T> {
    pub(in crate::object) memory: Arc<Memory>,
    packet: PhantomData<fn(T) -> T>,
}

impl<T: Pod> Pipe<T> {
    /// An empty pipe with room for `packets` packets.
    ///
    /// # Errors
    /// [`Error::Unsupported`](crate::Error::Unsupported) on a device without pipes, and
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) or [`Error::Call`](crate::Error::Call) for a
    /// size that is zero or too large.
    pub fn new(context: &Context, packets: u32) -> Result<Self> {
        if let Some(device) = context.devices().iter().find(|device| !device.facts().has_pipes) {
            return Err(device.lacks("a pipe", "CL_DEVICE_PIPE_SUPPORT"));
        }
        context.require_version("a pipe", 2, 0)?;
        allocation_size::<T>(context, Some(packets as usize))?;
        let packet_size = u32::try_from(size_of::<T>()).unwrap_or(u32::MAX);
        // SAFETY: the context is alive and has pipes, and we own the new reference.
        let memory = unsafe {
            let create = || ffi::clCreatePipe(context.raw(), 0, packet_size, packets, ptr::null());
            Memory::new(context.order().with_room(create)?, context, None)
        };
        Ok(Self::from_parts(memory))
    }

    pub(in crate::object) fn from_parts(memory: Arc<Memory>) -> Self {
        Self { memory, packet: PhantomData }
    }
}

memory_object!(Pipe);

#[cl_properties(sections("Memory"))]
impl<T> Pipe<T> {
    /// The bytes in a packet.
    #[cl_property("CL_PIPE_PACKET_SIZE")]
    pub fn packet_size(&self) -> Result<u32>;

    /// The most packets that the pipe holds.
    #[cl_property("CL_PIPE_MAX_PACKETS")]
    pub fn max_packets(&self) -> Result<u32>;

    /// The list of names and values that the pipe was created with.
    #[cl_property("CL_PIPE_PROPERTIES")]
    pub fn pipe_properties(&self) -> Result<Vec<isize>>;
}

memory_handle!(Pipe for Pipe);

impl<T> fmt::Debug for Pipe<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = format!("Pipe<{}>", std::any::type_name::<T>());
        f.debug_struct(&name).field("max_packets", &Shown(self.max_packets())).finish()
    }
}
