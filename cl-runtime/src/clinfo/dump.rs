//! The platforms and devices of one run of clinfo.

use super::cell;
use crate::info::{self, QueryInfo};
use crate::types::{DeviceType, FpConfig};
use crate::{Entry, PropertyMap, Query, Value};

/// How many platforms without devices are searched past, to find the one that a list of devices
/// belongs to.
const MOST_PLATFORMS_PASSED_OVER: usize = 64;

/// The problem of a dump whose last value is incomplete.
pub(crate) const CUT_SHORT: &str = "the dump is cut short, so the value that it ends in is unknown";

/// How the problems begin that are about missing platforms or devices. A saved report has only
/// these sentences to tell of its gaps.
const SHOWS_SOME: &str = "the dump shows";
pub(super) const DOES_NOT_SHOW: &str = "the dump does not show";

pub(crate) fn tells_of_missing_devices(problem: &str) -> bool {
    problem.starts_with(SHOWS_SOME) || problem.starts_with(DOES_NOT_SHOW)
}

#[derive(Debug, Default)]
pub(crate) struct Dump {
    pub platforms: Vec<Platform>,
    pub problems: Vec<String>,
    pub(super) announced_platforms: Option<u64>,
    /// The platform whose devices are being read.
    owner: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct Platform {
    pub properties: PropertyMap,
    pub devices: Vec<PropertyMap>,
    announced_devices: Option<u64>,
}

/// The platform or device query with this name. clinfo also shows queries of a kernel and of the
/// loader, which are left out.
pub(super) fn query_named(key: &str) -> Option<&'static QueryInfo> {
    let is_ours = ["CL_PLATFORM_", "CL_DEVICE_", "CL_DRIVER_"].iter().any(|it| key.starts_with(it));
    is_ours.then(|| info::find(key)).flatten()
}

pub(super) fn is_of_platform(query: &QueryInfo) -> bool {
    query.key.starts_with("CL_PLATFORM_")
}

impl Dump {
    pub(super) fn has_device(&self) -> bool {
        self.platforms.iter().any(|platform| !platform.devices.is_empty())
    }

    pub(super) fn begin_platform(&mut self) {
        let properties = PropertyMap::partial();
        self.platforms.push(Platform { properties, devices: Vec::new(), announced_devices: None });
    }

    /// Adds an entry to the last platform. If that platform already has the key, or its devices
    /// have begun, the entry starts a new platform.
    pub(super) fn add_to_platform(&mut self, query: &'static QueryInfo, entry: Entry) {
        let is_closed = |last: &Platform| {
            last.properties.entry(query.key).is_some()
                || last.announced_devices.is_some()
                || !last.devices.is_empty()
        };
        if self.platforms.last().is_none_or(is_closed) {
            self.begin_platform();
        }
        if let Some(last) = self.platforms.last_mut() {
            last.properties.insert_query(query, entry);
        }
    }

    /// Starts a platform's list of devices. clinfo first lists all platforms, and then repeats each
    /// platform's name above its devices.
    pub(super) fn begin_devices(&mut self, announced: Option<u64>) {
        let first_unlisted = self.owner.map_or(0, |owner| owner + 1);
        if self.platforms.len() <= first_unlisted {
            self.begin_platform();
        }
        let last = self.platforms.len() - 1;
        let heading = &self.platforms[last].properties;
        let name = heading.get("CL_PLATFORM_NAME").filter(|_| heading.len() == 1);
        let has_name = |index: &usize| {
            name.is_some() && self.platforms[*index].properties.get("CL_PLATFORM_NAME") == name
        };
        let namesake = (first_unlisted..last).take(MOST_PLATFORMS_PASSED_OVER).find(has_name);
        if namesake.is_some() {
            self.platforms.pop();
        }
        self.choose_platform(namesake.unwrap_or(last), announced);
    }

    pub(super) fn choose_platform(&mut self, index: usize, announced_devices: Option<u64>) {
        self.owner = Some(index);
        self.platforms[index].announced_devices = announced_devices;
    }

    pub(super) fn awaits_device(&self) -> bool {
        let lacks_one = |it: &Platform| it.announced_devices > Some(it.devices.len() as u64);
        self.owner.is_some_and(|owner| lacks_one(&self.platforms[owner]))
    }

    pub(super) fn begin_device(&mut self) {
        let has_new_heading = self.platforms.last().is_some_and(|last| {
            last.properties.len() == 1 && self.owner != Some(self.platforms.len() - 1)
        });
        if self.owner.is_none() || (has_new_heading && !self.awaits_device()) {
            self.begin_devices(None);
        }
        if let Some(owner) = self.owner {
            self.platforms[owner].devices.push(PropertyMap::partial());
        }
    }

    pub(super) fn device(&mut self) -> Option<&mut PropertyMap> {
        self.platforms[self.owner?].devices.last_mut()
    }

    /// Adds an entry to the current device. If a key comes twice, the first value stays, since the
    /// later one is from some other program's output.
    pub(super) fn add_to_device(&mut self, query: &'static QueryInfo, entry: Entry) {
        let Some(device) = self.device().filter(|it| it.entry(query.key).is_none()) else { return };
        // NVIDIA does not write a LUID that is not valid, so clinfo shows whatever its buffer held.
        let is_invalid_luid = query.id == info::CL_DEVICE_LUID_KHR::INFO.id
            && device.get("CL_DEVICE_LUID_VALID_KHR") == Some(&Value::Bool(false));
        if !is_invalid_luid {
            device.insert_query(query, entry);
        }
    }

    /// Adds a cell to the platform or the device, if it can be read.
    pub(super) fn add_cell(&mut self, key: &str, text: &str) {
        let Some(query) = query_named(key) else { return };
        match cell::entry(query, text) {
            Some(entry) if is_of_platform(query) => self.add_to_platform(query, entry),
            Some(entry) => self.add_to_device(query, entry),
            None => {}
        }
    }

    /// Adds `CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT` to the double precision of PoCL's CPU devices,
    /// which have set it since PoCL 1.0. clinfo's text and raw forms show this bit for single
    /// precision only, as OpenCL specifies it.
    pub(super) fn restore_hidden_bit(&mut self) {
        for device in self.platforms.iter_mut().flat_map(|platform| &mut platform.devices) {
            let is_such_a_device = info::CL_DEVICE_VERSION::read(device)
                .is_ok_and(|it| it.to_lowercase().contains("pocl"))
                && info::CL_DRIVER_VERSION::read(device).is_ok_and(|it| !it.starts_with("0."))
                && info::CL_DEVICE_TYPE::read(device).is_ok_and(|it| it.contains(DeviceType::CPU));
            let shown = info::CL_DEVICE_DOUBLE_FP_CONFIG::read(device).unwrap_or_default();
            if is_such_a_device && !shown.is_empty() {
                let whole = Entry::Value((shown | FpConfig::CORRECTLY_ROUNDED_DIVIDE_SQRT).into());
                device.insert_query(info::CL_DEVICE_DOUBLE_FP_CONFIG::INFO, whole);
            }
        }
    }

    /// Adds a problem for platforms or devices that clinfo counted, but that the text does not
    /// show.
    pub(super) fn note_gaps(&mut self) {
        let gap = |announced: Option<u64>, shown: usize, what: &str| {
            let announced = announced.filter(|announced| *announced > shown as u64)?;
            Some(format!("{SHOWS_SOME} {shown} of the {announced} {what}"))
        };
        // A dump that ends right after the heading of a list of devices has named a platform twice.
        let is_surplus =
            self.announced_platforms.is_some_and(|it| it < self.platforms.len() as u64);
        self.platforms.pop_if(|last| {
            is_surplus && last.announced_devices.is_none() && last.devices.is_empty()
        });
        if self.announced_platforms == Some(0) {
            self.problems.push("clinfo found no OpenCL platform".to_owned());
        }
        self.problems.extend(gap(self.announced_platforms, self.platforms.len(), "platforms"));
        for (index, Platform { devices, announced_devices, .. }) in
            self.platforms.iter().enumerate()
        {
            let what = format!("devices of platform {index}");
            self.problems.extend(gap(*announced_devices, devices.len(), &what));
            if announced_devices.is_none() && devices.is_empty() {
                self.problems.push(format!("{DOES_NOT_SHOW} the {what}"));
            }
        }
    }
}
