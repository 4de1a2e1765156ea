//! Everything that OpenCL says about this machine: the [`Report`], and its parts.
//!
//! Most programs need only `Report`. The rest is for a tool that lays a report out in its own way, or
//! that gathers one in child processes so as to survive a driver's crash, as `clprobe` does.

#[cfg(feature = "serde")]
mod file;
mod host;
mod layout;
mod names;
mod units;

pub use self::host::host_facts;
pub use self::layout::Layout;
pub(crate) use self::names::board_name;
pub use self::names::device_label;
use crate::error::INSTALL_A_DRIVER;
pub use crate::ffi::library_containing;
pub use crate::query::watch_queries;
use crate::{Platform, Properties, PropertyMap};

/// The host, each platform and each device, as plain data.
///
/// `Display` lays it out for people, [`raw`](Self::raw) as `KEY: value` lines, and serde saves and
/// loads it.
///
/// ```
/// let report = cl_runtime::Report::collect();
/// assert!(report.host.get("HOST_OS").is_some());
/// print!("{report}");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The machine, this library and the loader.
    pub host: PropertyMap,
    /// The platforms, in the loader's order.
    pub platforms: Vec<PlatformReport>,
    /// Sentences about what could not be read at all.
    pub problems: Vec<String>,
}

/// One platform in a [`Report`].
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct PlatformReport {
    /// The platform's own properties.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub properties: PropertyMap,
    /// Each device's properties.
    pub devices: Vec<PropertyMap>,
}

impl Report {
    /// Reads every driver, in this process. What fails is in `problems` or in a map's errors.
    #[inline]
    pub fn collect() -> Self {
        let mut report = Self { host: host_facts(true), ..Self::default() };
        match Platform::all() {
            Ok(platforms) if platforms.is_empty() => report
                .problems
                .push(format!("the loader found no OpenCL driver: {INSTALL_A_DRIVER}")),
            Ok(platforms) => platforms.iter().for_each(|platform| report.add(platform)),
            Err(error) => report.problems.push(error.to_string()),
        }
        report
    }

    #[inline]
    fn add(&mut self, platform: &Platform) {
        let properties = platform.properties();
        let devices = platform.devices().unwrap_or_else(|error| {
            let name = properties.get("CL_PLATFORM_NAME").and_then(|name| name.as_text());
            let name = name.unwrap_or("a platform".into());
            self.problems.push(format!("cannot list the devices of {name}: {error}"));
            Vec::new()
        });
        let devices = devices.iter().map(Properties::properties).collect();
        self.platforms.push(PlatformReport { properties, devices });
    }
}
