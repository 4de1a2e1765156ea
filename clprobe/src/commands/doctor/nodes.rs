//! The device nodes through which drivers reach GPUs.

use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::Finding;
use super::vendors::Vendor;
use crate::survey::Survey;

pub fn examine(dev: &Path, survey: &Survey) -> Vec<Finding> {
    let in_folder = |folder: &Path, prefixes: &'static [&str]| {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let is_node =
            |name: &[u8]| prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()));
        entries.filter(move |entry| is_node(entry.file_name().as_bytes()))
    };
    let nodes =
        in_folder(dev, &["nvidia", "kfd", "mali"]).chain(in_folder(&dev.join("dri"), &["renderD"]));
    let mut nodes: Vec<_> = nodes.map(|entry| entry.path()).filter(|path| !path.is_dir()).collect();
    nodes.sort();

    let examine = |node: &Path| {
        let (path, metadata) =
            (CString::new(node.as_os_str().as_bytes()).ok()?, node.metadata().ok()?);
        // Opening the node instead could wake a GPU, or hang with it.
        // SAFETY: the path is a C string.
        if unsafe { libc::access(path.as_ptr(), libc::R_OK | libc::W_OK) } == 0 {
            return None;
        }
        let cure = match (metadata.gid(), metadata.mode() & 0o060) {
            (group @ 1.., 0o060) => {
                format!(
                    "join its group, with `sudo usermod -aG {} $USER`, and log in again",
                    group_name(group)
                )
            }
            _ => "give a group such as `render` access to it with a udev rule, and join that group"
                .to_owned(),
        };
        let cause = format!("this user may not use {}", node.display());
        Some(if is_missed(dev, node, survey) {
            Finding::problem("no-permission", cause, cure)
        } else {
            Finding::warning("no-permission", cause, format!("if a device is missing, {cure}"))
        })
    };
    nodes.iter().filter_map(|node| examine(node)).collect()
}

/// Whether a node that this user may not open explains a missing device. The node may belong to a
/// display or to another user's GPU, so it is blamed only if there is no device at all, or none
/// from the driver that needs it.
fn is_missed(dev: &Path, node: &Path, survey: &Survey) -> bool {
    survey.report.platforms.iter().all(|platform| platform.devices.is_empty())
        || vendor_of(dev, node)
            .is_some_and(|vendor| vendor.is_installed(survey) && !vendor.has_device(survey))
}

/// The vendor whose own driver needs this node.
fn vendor_of(dev: &Path, node: &Path) -> Option<Vendor> {
    const BY_NAME: [(&str, Vendor); 3] =
        [("nvidia", Vendor::NVIDIA), ("kfd", Vendor::AMD), ("mali", Vendor::ARM)];
    const BY_PCI_ID: [(&str, Vendor); 2] = [("0x1002", Vendor::AMD), ("0x8086", Vendor::INTEL_GPU)];

    let find = |table: &[(&str, Vendor)], text: &str| {
        table.iter().find(|(start, _)| text.starts_with(start)).map(|(_, vendor)| *vendor)
    };
    let name = node.file_name()?.to_str()?;
    find(&BY_NAME, name).or_else(|| {
        let id = dev.join("../sys/class/drm").join(name).join("device/vendor");
        find(&BY_PCI_ID, &std::fs::read_to_string(id).ok()?)
    })
}

fn group_name(group: u32) -> String {
    // SAFETY: no other thread reads the group list now, and the name is copied at once.
    unsafe {
        let name = libc::getgrgid(group).as_ref().map(|entry| CStr::from_ptr(entry.gr_name));
        name.map_or(group.to_string(), |name| name.to_string_lossy().into_owned())
    }
}
