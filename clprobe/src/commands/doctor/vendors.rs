//! Recognising a vendor's driver, for the variables and the device nodes that only it uses.

#![cfg_attr(not(unix), allow(dead_code, reason = "only Unix has device nodes"))]

use std::path::Path;

use cl_runtime::report::PlatformReport;

use crate::survey::Survey;

/// A vendor's driver, known by a part of its library's name or of its platform's name. Either is
/// enough, because a driver that cannot reach its devices may offer no platform, and a library can
/// be renamed.
#[derive(Clone, Copy)]
pub struct Vendor {
    library: &'static str,
    platform: &'static str,
}

impl Vendor {
    pub const AMD: Self = Self { library: "amd", platform: "amd" };
    pub const ARM: Self = Self { library: "mali", platform: "arm platform" };
    pub const INTEL_GPU: Self = Self { library: "igdrcl", platform: "graphics" };
    pub const NVIDIA: Self = Self { library: "nvidia", platform: "nvidia" };
    pub const POCL: Self = Self { library: "pocl", platform: "portable computing language" };

    pub fn is_installed(self, survey: &Survey) -> bool {
        let mut libraries = survey.listed.iter().flat_map(|driver| &driver.library);
        libraries.any(|library| self.owns_library(library)) || self.platforms(survey).count() > 0
    }

    pub fn has_device(self, survey: &Survey) -> bool {
        self.platforms(survey).any(|platform| !platform.devices.is_empty())
    }

    fn owns_library(self, path: &str) -> bool {
        let name = Path::new(path).file_name().unwrap_or_default();
        name.to_string_lossy().to_lowercase().contains(self.library)
    }

    fn platforms(self, survey: &Survey) -> impl Iterator<Item = &PlatformReport> {
        survey.report.platforms.iter().enumerate().filter_map(move |(index, platform)| {
            let identity = survey.identity_of(index);
            let is_ours = identity.name.to_lowercase().contains(self.platform)
                || identity.library.is_some_and(|library| self.owns_library(&library));
            is_ours.then_some(platform)
        })
    }
}
