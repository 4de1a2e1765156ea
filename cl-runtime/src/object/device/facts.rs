//! What the runtime checks before it calls a device. Read once, on first use.

use super::Device;
use crate::error::{Error, Result};
use crate::fault::{Fault, Faults, Identity};
use crate::ffi;
use crate::info::{self, Need, QueryInfo};
use crate::kind::PromiseIds;
use crate::query::read::{self, once};
use crate::query::{InfoSource, Promises, Support};
use crate::types::{DeviceType, QueueProperties, SvmCapabilities, Version};

#[derive(Debug)]
pub(crate) struct Facts {
    promises: Promises,
    /// The newest version whose functions both the device and the loader have.
    callable: Version,
    pub max_work_group_size: usize,
    pub max_work_item_sizes: Vec<usize>,
    pub max_global_size: u64,
    pub local_mem_size: u64,
    /// 0 if the driver does not tell.
    pub global_mem_size: u64,
    pub max_mem_alloc_size: u64,
    pub sub_buffer_alignment: usize,
    pub queue_properties: QueueProperties,
    pub is_cpu: bool,
    pub has_images: bool,
    pub has_pipes: bool,
    pub has_svm: bool,
    pub has_sub_groups: bool,
    pub has_uneven_work_groups: bool,
    pub faults: Faults,
}

impl Facts {
    /// A limit that cannot be read is left for the driver to enforce.
    pub(super) fn read(device: &Device) -> Self {
        let promises = Promises::read(PromiseIds::DEVICE, &mut |id| device.reply_to(id));
        let is_at_least = |major, minor| promises.version >= Some(Version::new(major, minor));
        // OpenCL 3.0 made the features of 2.0 optional.
        let has_2_0_feature = |query: &dyn Fn() -> Result<bool>| {
            is_at_least(2, 0) && (!is_at_least(3, 0) || query() == Ok(true))
        };
        // Fault::NewerCallCrashes, Fault::LoaderIsOlder
        let callable = promises.version.unwrap_or(OLDEST).min(loader_version());
        let is_cpu =
            once(info::CL_DEVICE_TYPE, device).is_ok_and(|types| types.contains(DeviceType::CPU));
        let faults = faults_of(device, is_cpu);
        if faults.has(Fault::NotThreadSafe) {
            // SAFETY: the device is alive, and the drivers with this fault have dispatch tables.
            unsafe { ffi::serialise_driver_of(device.raw) };
        }
        Self {
            callable,
            max_work_group_size: once(info::CL_DEVICE_MAX_WORK_GROUP_SIZE, device)
                .unwrap_or(usize::MAX),
            max_work_item_sizes: once(info::CL_DEVICE_MAX_WORK_ITEM_SIZES, device)
                .unwrap_or_default(),
            max_global_size: if once(info::CL_DEVICE_ADDRESS_BITS, device) == Ok(32) {
                u32::MAX.into()
            } else {
                u64::MAX
            },
            local_mem_size: once(info::CL_DEVICE_LOCAL_MEM_SIZE, device).unwrap_or(u64::MAX),
            global_mem_size: once(info::CL_DEVICE_GLOBAL_MEM_SIZE, device).unwrap_or(0),
            max_mem_alloc_size: once(info::CL_DEVICE_MAX_MEM_ALLOC_SIZE, device)
                .unwrap_or(u64::MAX),
            sub_buffer_alignment: once(info::CL_DEVICE_MEM_BASE_ADDR_ALIGN, device)
                .map_or(1, |bits| (bits as usize / 8).max(1)),
            queue_properties: once(info::CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, device)
                .unwrap_or(QueueProperties::all()),
            is_cpu,
            has_images: once(info::CL_DEVICE_IMAGE_SUPPORT, device) != Ok(false),
            has_pipes: has_2_0_feature(&|| once(info::CL_DEVICE_PIPE_SUPPORT, device)),
            has_svm: is_at_least(2, 0)
                && once(info::CL_DEVICE_SVM_CAPABILITIES, device)
                    .is_ok_and(|it| it.contains(SvmCapabilities::COARSE_GRAIN_BUFFER)),
            has_sub_groups: has_sub_groups(device, &promises),
            has_uneven_work_groups: has_2_0_feature(&|| {
                once(info::CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, device)
            }),
            faults,
            promises,
        }
    }

    /// For what the device takes and answers. A version that cannot be parsed promises only 1.0.
    pub fn is_at_least(&self, major: u16, minor: u16) -> bool {
        self.promises.version.unwrap_or(OLDEST) >= Version::new(major, minor)
    }

    /// Whether the functions that this version brought may be called.
    pub fn can_call(&self, major: u16, minor: u16) -> bool {
        self.callable >= Version::new(major, minor)
    }
}

fn loader_version() -> Version {
    ffi::functions().version()
}

const OLDEST: Version = Version::new(1, 0);
const CORE_SUB_GROUPS: Version = Version::new(2, 1);

/// Before 2.1 the extension has a function of its own, and the driver's table lacks the core one.
fn has_sub_groups(device: &Device, promises: &Promises) -> bool {
    let has_extension = promises.meets(Need::Extension("cl_khr_subgroups")) == Some(true);
    if promises.version >= Some(CORE_SUB_GROUPS) {
        return has_extension
            || once(info::CL_DEVICE_MAX_NUM_SUB_GROUPS, device).is_ok_and(|most| most > 0);
    }
    // Fault::SubGroupsFollowPlatform
    let of_platform =
        || Version::from_text(&once(info::CL_PLATFORM_VERSION, &device.platform()).ok()?);
    has_extension && of_platform() >= Some(CORE_SUB_GROUPS)
}

fn faults_of(device: &Device, is_cpu: bool) -> Faults {
    let platform = device.platform();
    Faults::of(Identity {
        platform_name: &once(info::CL_PLATFORM_NAME, &platform).unwrap_or_default(),
        platform_version: &once(info::CL_PLATFORM_VERSION, &platform).unwrap_or_default(),
        device_name: &device.label(),
        is_cpu,
    })
}

impl Device {
    /// Whether the objects that live on this device have the query.
    pub(crate) fn support_for(&self, query: &QueryInfo) -> Support {
        self.facts().promises.support(query, &mut |id| self.reply_to(id))
    }

    /// Whether a kernel on this device has a sub-group query, which the platform's version may bring.
    pub(crate) fn sub_group_support_for(&self, query: &QueryInfo) -> Support {
        let is_core = query.needs.contains(&Need::Version(CORE_SUB_GROUPS));
        match self.support_for(query) {
            _ if loader_version() < CORE_SUB_GROUPS => Support::Absent,
            Support::Absent if is_core && self.facts().has_sub_groups => Support::Unknown,
            support => support,
        }
    }

    /// Whether any command on an image but a launch would crash the driver.
    pub(crate) fn crashes_on_images(&self) -> bool {
        self.parent().is_some() && self.facts().faults.has(Fault::SubDeviceImagesCrash)
    }

    fn reply_to(&self, id: u32) -> Option<Vec<u8>> {
        read::bytes(&|out| self.read_info(id, out)).ok()
    }

    /// Fails unless the functions that this version brought may be called.
    pub(crate) fn require_version(&self, what: &'static str, major: u16, minor: u16) -> Result<()> {
        let version = Version::new(major, minor);
        match self.facts() {
            facts if facts.can_call(major, minor) => Ok(()),
            facts if facts.is_at_least(major, minor) => Err(self.is_out_of_reach(what, version)),
            _ => Err(self.lacks(what, Need::Version(version))),
        }
    }

    pub(crate) fn require_sub_groups(&self, what: &'static str) -> Result<()> {
        if !self.facts().has_sub_groups {
            Err(self.lacks(what, "sub-groups and OpenCL 2.1"))
        } else if loader_version() < CORE_SUB_GROUPS {
            Err(self.is_out_of_reach(what, CORE_SUB_GROUPS))
        } else {
            Ok(())
        }
    }

    #[cold]
    fn is_out_of_reach(&self, what: &'static str, version: Version) -> Error {
        let path = ffi::loader().map_or("the loader", |loader| &loader.path);
        let [wanted, found] = [version, loader_version()].map(Need::Version);
        let device = self.label();
        let needs = format!("a loader of {wanted} to reach {device}, and {path} is of {found}");
        Error::Unsupported { what, needs }
    }

    #[cold]
    pub(crate) fn lacks(&self, what: &'static str, needs: impl std::fmt::Display) -> Error {
        Error::Unsupported { what, needs: format!("{needs}, which {} lacks", self.label()) }
    }
}
