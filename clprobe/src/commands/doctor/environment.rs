//! Variables that hide drivers or devices.

use super::Finding;
use crate::drivers::{self, Listed, SYSTEM_FOLDER, VENDOR_PATH, VENDORS};

/// Each with a part of the name of the library that obeys it.
const DEVICE_FILTERS: [(&str, &str); 6] = [
    ("CUDA_VISIBLE_DEVICES", "nvidia"),
    ("ROCR_VISIBLE_DEVICES", "amd"),
    ("HIP_VISIBLE_DEVICES", "amd"),
    ("GPU_DEVICE_ORDINAL", "amd"),
    ("ZE_AFFINITY_MASK", "igdrcl"),
    ("POCL_DEVICES", "pocl"),
];

pub fn examine(listed: &[Listed]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let replaced = [(VENDORS, drivers::default_folder()), (VENDOR_PATH, SYSTEM_FOLDER.into())];
    if let Some((name, folder, value)) =
        replaced.iter().find_map(|(name, folder)| Some((name, folder, drivers::variable(name)?)))
    {
        let installed = drivers::in_folder(folder).into_iter();
        let hidden =
            installed.filter(|driver| !listed.iter().any(|seen| seen.library == driver.library));
        let hidden: Vec<_> = hidden.map(|driver| driver.to_string()).collect();
        if !hidden.is_empty() {
            let cause = format!("{name}={} hides {}", value.display(), hidden.join(" and "));
            findings.push(Finding::warning("hidden-by-variable", cause, format!("unset {name}")));
        }
    }
    for (name, library) in DEVICE_FILTERS {
        let is_listed =
            listed.iter().flat_map(|driver| &driver.library).any(|own| own.contains(library));
        // An empty value hides every device.
        if let Some(value) = std::env::var_os(name).filter(|_| is_listed) {
            let cause = format!("{name}={value:?} chooses which devices its driver shows");
            findings.push(Finding::warning(
                "hidden-by-variable",
                cause,
                format!("if one is missing, unset {name}"),
            ));
        }
    }
    findings
}
