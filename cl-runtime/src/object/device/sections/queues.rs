use crate::types::{
    CommandBufferCapabilities, DeviceEnqueueCapabilities, Handle, MutableDispatchFields,
    QueueProperties,
};
use crate::{Device, Result, cl_properties, cl_property};

#[cl_properties(section = "Queues")]
impl Device {
    /// The properties that a host queue on this device can have, such as profiling.
    #[cl_property("CL_DEVICE_QUEUE_ON_HOST_PROPERTIES")]
    pub fn queue_on_host_properties(&self) -> Result<QueueProperties>;

    /// Whether kernels can enqueue kernels.
    #[cl_property("CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES")]
    pub fn device_enqueue_capabilities(&self) -> Result<DeviceEnqueueCapabilities>;

    /// The properties that a device-side queue can have.
    #[cl_property("CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES")]
    pub fn queue_on_device_properties(&self) -> Result<QueueProperties>;

    /// The preferred size of a device-side queue, in bytes.
    #[cl_property("CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE")]
    pub fn queue_on_device_preferred_size(&self) -> Result<u32>;

    /// The maximum size of a device-side queue, in bytes.
    #[cl_property("CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE")]
    pub fn queue_on_device_max_size(&self) -> Result<u32>;

    /// The maximum number of device-side queues in one context.
    #[cl_property("CL_DEVICE_MAX_ON_DEVICE_QUEUES")]
    pub fn max_on_device_queues(&self) -> Result<u32>;

    /// The maximum number of events that a device-side queue can have in use.
    #[cl_property("CL_DEVICE_MAX_ON_DEVICE_EVENTS")]
    pub fn max_on_device_events(&self) -> Result<u32>;

    /// What the device's command buffers can record and do.
    #[cl_property("CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR")]
    pub fn command_buffer_capabilities_khr(&self) -> Result<CommandBufferCapabilities>;

    /// The properties that a command buffer's queue may have.
    #[cl_property("CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR")]
    pub fn command_buffer_supported_queue_properties_khr(&self) -> Result<QueueProperties>;

    /// The properties that a command buffer's queue must have.
    #[cl_property("CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR")]
    pub fn command_buffer_required_queue_properties_khr(&self) -> Result<QueueProperties>;

    /// How many devices a command buffer can synchronise with.
    #[cl_property("CL_DEVICE_COMMAND_BUFFER_NUM_SYNC_DEVICES_KHR")]
    pub fn command_buffer_num_sync_devices_khr(&self) -> Result<u32>;

    /// The handles of the devices that a command buffer can synchronise with.
    #[cl_property("CL_DEVICE_COMMAND_BUFFER_SYNC_DEVICES_KHR")]
    pub fn command_buffer_sync_devices_khr_handle(&self) -> Result<Vec<Handle>>;

    /// The parts of a launch in a command buffer that can be changed after it is recorded.
    #[cl_property("CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR")]
    pub fn mutable_dispatch_capabilities_khr(&self) -> Result<MutableDispatchFields>;
}

#[cl_properties(section = "Pipes")]
impl Device {
    /// Whether the device has pipes.
    #[cl_property("CL_DEVICE_PIPE_SUPPORT")]
    pub fn pipe_support(&self) -> Result<bool>;

    /// The maximum number of pipe arguments of a kernel.
    #[cl_property("CL_DEVICE_MAX_PIPE_ARGS")]
    pub fn max_pipe_args(&self) -> Result<u32>;

    /// The maximum number of reservations that a work-item can hold on a pipe.
    #[cl_property("CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS")]
    pub fn pipe_max_active_reservations(&self) -> Result<u32>;

    /// The maximum size of a pipe's packet, in bytes.
    #[cl_property("CL_DEVICE_PIPE_MAX_PACKET_SIZE")]
    pub fn pipe_max_packet_size(&self) -> Result<u32>;
}
