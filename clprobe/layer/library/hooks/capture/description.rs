//! A launch in the words of a capture's manifest.

use super::code::{self, SaveCode};
use super::memory::Block;
use super::refusal::Refusal;
use super::{arguments, json};
use crate::driver::{self, Handle};
use crate::hooks::argument::{Sizes, list};
use crate::hooks::arguments::clEnqueueNDRangeKernel;
use crate::objects::objects;

/// The events that the launch waits for, if copies can wait for them too.
pub unsafe fn waits_of<'a>(it: clEnqueueNDRangeKernel) -> Result<&'a [Handle], Refusal> {
    if (it.waits == 0) != it.wait_list.is_null() {
        return Err("its wait list is not valid".into());
    }
    // SAFETY: the driver checks the handles as it would the launch's.
    unsafe {
        let (driver, waits) = (driver::of(it.queue), list(it.wait_list, it.waits as usize));
        let waits = waits.unwrap_or_default();
        match waits.iter().any(|event| driver.number(*event, driver::EVENT_STATUS) < Some(0)) {
            true => Err("an event that it waits for has failed".into()),
            false => Ok(waits),
        }
    }
}

/// The launch as JSON, and the memory that its arguments reach.
pub unsafe fn describe(
    it: clEnqueueNDRangeKernel,
    waits: &[Handle],
    save: SaveCode<'_>,
) -> Result<(String, Vec<Block>), Refusal> {
    const UNTOLD: &str = "the driver does not describe its queue and its kernel";
    let settings = objects().inventory.kernels.get(&it.kernel).cloned().unwrap_or_default();
    // SAFETY: the driver checks the handles as it would the launch's, and reads the same sizes.
    unsafe {
        let driver = driver::of(it.queue);
        let device = driver.handle(it.queue, driver::QUEUE_DEVICE).ok_or(UNTOLD)?;
        let program = driver.handle(it.kernel, driver::KERNEL_PROGRAM).ok_or(UNTOLD)?;
        let count = driver.number(it.kernel, driver::KERNEL_NUM_ARGS).ok_or(UNTOLD)?;
        if let Some(unset) = (0..count).find(|index| !settings.arguments.contains_key(index)) {
            return Err(Refusal(format!("argument {unset} was set through an unknown function")));
        }
        if !(1..=3).contains(&it.dimensions) || it.global.is_null() {
            return Err("it has no size in one to three dimensions".into());
        }
        // Behind a gate, our copies would hold the queue up after the driver has refused the launch.
        let local = list(it.local, it.dimensions as usize).unwrap_or_default();
        let most = driver.number(device, driver::DEVICE_MAX_GROUP_SIZE).unwrap_or(usize::MAX);
        let is_over = local.iter().fold(1, |items, size| size.saturating_mul(items)) > most;
        if is_over && !waits.is_empty() {
            return Err(
                "it waits for an event, and its local size is over the device's limit".into()
            );
        }
        let sizes = |sizes: Sizes| {
            let sizes = list(sizes, it.dimensions as usize);
            json::or_null(sizes.map(|sizes| json::list(sizes.iter().map(usize::to_string))))
        };
        let text = |query| json::text(&driver.text(device, query).unwrap_or_default());
        // A driver may crash on a query that is newer than its device.
        let version = driver.text(device, driver::DEVICE_VERSION).unwrap_or_default();
        let has_variables = driver.has_global_variables(program, device);
        let is_told = *version >= *"OpenCL 1.2";
        let (arguments, blocks) = arguments::describe(driver, it.kernel, &settings, is_told)?;
        let description = json::object(&[
            ("device", &text(driver::DEVICE_NAME)),
            ("driver", &text(driver::DRIVER_VERSION)),
            ("code", &code::describe(driver, program, device, save)?),
            ("global", &sizes(it.global)),
            ("local", &sizes(it.local)),
            ("offset", &sizes(it.offset)),
            ("arguments", &arguments),
            ("has_variables", &has_variables),
            ("blocks", &blocks.len()),
        ]);
        Ok((description, blocks))
    }
}
