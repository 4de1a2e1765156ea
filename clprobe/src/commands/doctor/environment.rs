//! Variables that hide drivers or devices, and those that the loader ignores or misreads.

use std::path::Path;

use super::Finding;
use super::vendors::Vendor;
use crate::drivers::{
    self, FILENAMES, Family, Listed, Loader, SYSTEM_FOLDER, VENDOR_PATH, VENDORS,
};
use crate::survey::Survey;

const CHOOSES: &str = "chooses which devices its driver shows";

const DEVICE_FILTERS: [(&str, Vendor, &str); 6] = [
    ("CUDA_VISIBLE_DEVICES", Vendor::NVIDIA, CHOOSES),
    ("ROCR_VISIBLE_DEVICES", Vendor::AMD, CHOOSES),
    ("GPU_DEVICE_ORDINAL", Vendor::AMD, CHOOSES),
    (
        "HIP_VISIBLE_DEVICES",
        Vendor::AMD,
        "chooses which of AMD's devices HIP shows, and OpenCL, which goes by GPU_DEVICE_ORDINAL, may show others",
    ),
    ("ZE_AFFINITY_MASK", Vendor::INTEL_GPU, CHOOSES),
    ("POCL_DEVICES", Vendor::POCL, CHOOSES),
];

pub fn examine(survey: &Survey) -> Vec<Finding> {
    let mut findings = Vec::new();
    if matches!(survey.loader.family, Family::OclIcd | Family::Khronos) {
        findings.extend(misread(&survey.loader));
        findings.extend(hidden_drivers(survey));
        findings.extend(ignored(survey));
    }
    findings.extend(DEVICE_FILTERS.iter().filter_map(|(name, vendor, effect)| {
        // An empty value hides every device.
        let value = std::env::var_os(name).filter(|_| vendor.is_installed(survey))?;
        let cure = format!("if a device is missing, unset {name}");
        Some(Finding::warning("hidden-by-variable", format!("{name}={value:?} {effect}"), cure))
    }));
    findings
}

/// Warns of a value of `OCL_ICD_VENDORS` that would work with ocl-icd, but with which Khronos's
/// loader finds no driver.
pub fn misread(loader: &Loader) -> Option<Finding> {
    let value = loader.setting(VENDORS).filter(|_| loader.family == Family::Khronos)?;
    let shown = value.display();
    let warning = |cause: &str, cure: String| {
        Finding::warning("misread-variable", format!("{VENDORS} {cause}"), cure)
    };
    if value.as_os_str().is_empty() {
        let cause = "is empty, which Khronos's loader takes as a folder that does not exist";
        return Some(warning(cause, format!("unset {VENDORS}")));
    } else if value.is_dir() {
        let cause = format!("is {shown}, and this build of Khronos's loader needs a final slash");
        let cure = format!("set {VENDORS}={shown}/");
        return loader.misses_final_slash(&value).then(|| warning(&cause, cure));
    }
    let name = value.file_name()?.to_string_lossy();
    let cause = format!("names the file {shown}, and Khronos's loader takes only a folder");
    let cure =
        format!("set it to a folder of .icd files, or put the driver's library in {FILENAMES}");
    (value.is_file() || name.ends_with(".icd") || name.contains(std::env::consts::DLL_SUFFIX))
        .then(|| warning(&cause, cure))
}

/// Warns of drivers that the loader misses because a variable replaces their folder, or because the
/// loader was built for another folder.
fn hidden_drivers(survey: &Survey) -> Option<Finding> {
    let loader = &survey.loader;
    let replaced = [(VENDORS, loader.default_folder()), (VENDOR_PATH, loader.own_folder.clone())];
    for (name, folder) in replaced {
        if let Some(value) = loader.setting(name) {
            let hidden = survey.missing(loader.in_folder(&folder))?;
            let cause = format!("{name}={} hides {hidden}", value.display());
            return Some(Finding::warning("hidden-by-variable", cause, format!("unset {name}")));
        }
    }
    let hidden = survey.missing(loader.in_folder(Path::new(SYSTEM_FOLDER)))?;
    let folder = loader.own_folder.display();
    Some(Finding::warning(
        "left-out-by-loader",
        format!("this loader reads {folder}, and so does not see {hidden}"),
        format!("copy the .icd files there, or set {VENDORS}={SYSTEM_FOLDER}/"),
    ))
}

/// Warns of variables that only other loaders read, if they name a driver that this loader does not
/// find.
fn ignored(survey: &Survey) -> Vec<Finding> {
    let loader = &survey.loader;
    let folder =
        loader.setting(VENDORS).filter(|path| path.is_dir()).unwrap_or(loader.default_folder());
    let examine = |name: &str| {
        let value = drivers::variable(name)?;
        let named = match name {
            FILENAMES => Listed::in_filenames(),
            _ => loader.in_folder(value.as_ref()),
        };
        let missed = survey.missing(named)?;
        let cure = if name == VENDOR_PATH && loader.reads(VENDORS) {
            format!("set {VENDORS}={}", Path::new(&value).join("").display())
        } else {
            format!("name each library in an .icd file in {}", folder.display())
        };
        let cause = format!("{} ignores {name}, and so does not see {missed}", loader.name());
        Some(Finding::warning("ignored-variable", cause, cure))
    };
    let unread = [FILENAMES, VENDOR_PATH, VENDORS].into_iter().filter(|name| !loader.reads(name));
    unread.filter_map(examine).collect()
}
