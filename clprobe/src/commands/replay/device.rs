//! Which device a replay runs on.

use anyhow::{Result, anyhow, ensure};
use cl_runtime::Report;

use crate::inventory::{self, Device};
use crate::output;

/// Among the devices that `words` describe, prefers the one with the captured name, and then a GPU.
/// With CUDA, only NVIDIA's devices count.
pub fn choose<'a>(
    report: &'a Report,
    words: Option<&str>,
    captured: &str,
    has_cuda: bool,
) -> Result<Device<'a>> {
    report.problems.iter().for_each(output::note);
    let mut fitting = inventory::matching(report, words).map_err(|why| anyhow!(why))?;
    let first = fitting[0].label();
    fitting.retain(|device| !has_cuda || device.text("CL_PLATFORM_NAME") == "NVIDIA CUDA");
    ensure!(!fitting.is_empty(), "CUDA and its tools need an NVIDIA GPU, and {first} is not one");
    if let Some(own) = fitting.iter().find(|device| is_called(device, captured)) {
        return Ok(*own);
    }
    if words.is_none() && !has_cuda {
        output::note(format_args!("the launch was captured on {captured}, which is not here"));
    }
    Ok(inventory::preferred(&fitting))
}

pub fn is_called(device: &Device<'_>, name: &str) -> bool {
    device.text("CL_DEVICE_NAME") == name
}

/// The device with the captured name, whatever the replay runs on.
pub fn captured<'a>(report: &'a Report, name: &str) -> Option<Device<'a>> {
    inventory::devices(report).into_iter().find(|device| is_called(device, name))
}
