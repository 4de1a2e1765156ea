//! Recognises the devices that have `Fault::CompilingDelaysLaunches`.

/// Whether a device compiles a kernel only at its first launch of each local size, as PoCL's CPU
/// devices do. `version` is the device's `CL_DEVICE_VERSION`.
#[inline]
pub fn compiles_at_launch(version: &str, is_gpu: bool) -> bool {
    !is_gpu && version.split(' ').any(|word| word.eq_ignore_ascii_case("PoCL"))
}
