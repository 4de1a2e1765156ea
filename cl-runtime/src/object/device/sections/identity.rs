use crate::types::{DeviceType, Handle, Luid, PciAddress, Uuid, Version};
use crate::{Device, Result, cl_properties, cl_property};

#[cl_properties(section = "Identity")]
impl Device {
    /// The name under which the device is sold.
    #[cl_property("CL_DEVICE_NAME")]
    pub fn name(&self) -> Result<String>;

    /// The name of the device's vendor.
    #[cl_property("CL_DEVICE_VENDOR")]
    pub fn vendor(&self) -> Result<String>;

    /// The vendor's PCI id, or the id that Khronos has assigned to it.
    #[cl_property("CL_DEVICE_VENDOR_ID")]
    pub fn vendor_id(&self) -> Result<u32>;

    /// Whether the device is a CPU, a GPU or something else.
    #[cl_property("CL_DEVICE_TYPE")]
    pub fn device_type(&self) -> Result<DeviceType>;

    /// The device's OpenCL version followed by the vendor's own text, such as `OpenCL 3.0 CUDA`.
    #[cl_property("CL_DEVICE_VERSION")]
    pub fn version(&self) -> Result<String>;

    /// The device's OpenCL version, as numbers.
    #[cl_property("CL_DEVICE_NUMERIC_VERSION")]
    pub fn numeric_version(&self) -> Result<Version>;

    /// The driver's version, in the vendor's own form.
    #[cl_property("CL_DRIVER_VERSION")]
    pub fn driver_version(&self) -> Result<String>;

    /// `FULL_PROFILE` or `EMBEDDED_PROFILE`.
    #[cl_property("CL_DEVICE_PROFILE")]
    pub fn profile(&self) -> Result<String>;

    /// Whether the device can run commands now.
    #[cl_property("CL_DEVICE_AVAILABLE")]
    pub fn available(&self) -> Result<bool>;

    /// The newest conformance suite that the device has passed.
    #[cl_property("CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED")]
    pub fn latest_conformance_version_passed(&self) -> Result<String>;

    /// The raw handle of the device's platform. [`Device::platform`] gives the object.
    #[cl_property("CL_DEVICE_PLATFORM")]
    pub fn platform_handle(&self) -> Result<Handle>;

    /// Identifies the device across processes and APIs.
    #[cl_property("CL_DEVICE_UUID_KHR")]
    pub fn uuid_khr(&self) -> Result<Uuid>;

    /// Identifies the driver across processes and APIs.
    #[cl_property("CL_DRIVER_UUID_KHR")]
    pub fn driver_uuid_khr(&self) -> Result<Uuid>;

    /// Whether the device's LUID and node mask are valid.
    #[cl_property("CL_DEVICE_LUID_VALID_KHR")]
    pub fn luid_valid_khr(&self) -> Result<bool>;

    /// Identifies the device to Direct3D.
    #[cl_property("CL_DEVICE_LUID_KHR")]
    pub fn luid_khr(&self) -> Result<Luid>;

    /// The device's node in a linked Direct3D adapter.
    #[cl_property("CL_DEVICE_NODE_MASK_KHR")]
    pub fn node_mask_khr(&self) -> Result<u32>;

    /// Where the device sits on the PCI bus.
    #[cl_property("CL_DEVICE_PCI_BUS_INFO_KHR")]
    pub fn pci_bus_info_khr(&self) -> Result<PciAddress>;
}
