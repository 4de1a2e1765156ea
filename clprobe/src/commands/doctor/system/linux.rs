//! Why a library does not load on Linux, and what to do there.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::unloadable::Unloadable;

pub const INSTALL_A_DRIVER: &str = "install your GPU vendor's OpenCL driver, or PoCL for the CPU: on Debian or Ubuntu, \
                                    nvidia-opencl-icd, intel-opencl-icd, mesa-opencl-icd or pocl-opencl-icd";
pub const CHECK_THE_HARDWARE: &str = "check that its kernel module is loaded and is of the library's version, and \
                                      that a container is given the device";
pub const SEARCH_PATH: &str = "LD_LIBRARY_PATH";

pub fn why_unloadable(library: &str, error: &str) -> Option<Unloadable> {
    let missing =
        error.split_once(": cannot open shared object file: No such").map(|(name, _)| name);
    match missing {
        Some(name) if name != library => Some(Unloadable::Needs(name.to_owned())),
        _ => other_architecture(library)
            .map(Unloadable::IsFor)
            .or(missing.map(|_| Unloadable::IsMissing)),
    }
}

/// The library's architecture, if it is not ours. The dynamic linker silently skips such a file,
/// and then reports that the library does not exist.
fn other_architecture(library: &str) -> Option<String> {
    let ours = architecture(&std::env::current_exe().ok()?)?;
    let search_path = std::env::var_os(SEARCH_PATH).unwrap_or_default();
    let multiarch =
        std::fs::read_dir("/usr/lib").into_iter().flatten().flatten().map(|entry| entry.path());
    let folders = std::env::split_paths(&search_path)
        .chain(["/usr/lib", "/usr/lib32"].map(PathBuf::from))
        .chain(multiarch);
    let found: Vec<_> = folders.filter_map(|folder| architecture(&folder.join(library))).collect();
    found.first().filter(|_| !found.contains(&ours)).cloned()
}

/// A file's architecture, from the class and the machine in its ELF header.
fn architecture(path: &Path) -> Option<String> {
    let mut header = [0; 20];
    path.is_file().then(|| File::open(path))?.ok()?.read_exact(&mut header).ok()?;
    let [0x7f, b'E', b'L', b'F', class, .., low, high] = header else { return None };
    let machine = match u16::from_le_bytes([low, high]) {
        3 | 62 => "x86".to_owned(),
        40 | 183 => "Arm".to_owned(),
        243 => "RISC-V".to_owned(),
        other => format!("ELF machine {other}"),
    };
    Some(format!("{}-bit {machine}", 32 * u32::from(class)))
}
