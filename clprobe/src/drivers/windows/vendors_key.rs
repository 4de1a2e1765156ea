//! The drivers in Khronos's `Vendors` registry key, where each value's name is a driver's library.

use windows_registry::{LOCAL_MACHINE, Type, Value};

use crate::drivers::places::VENDORS_KEY;
use crate::drivers::{Registration, Skipped, Source};

pub fn registrations() -> Vec<Registration> {
    let Ok(key) = LOCAL_MACHINE.open(VENDORS_KEY) else { return Vec::new() };
    let mut has_stopped = false;
    let judge = |(library, value): (String, Value)| {
        let skipped = match value.ty() {
            Type::U32 if has_stopped => Some(Skipped::AfterLongValue),
            Type::U32 => value.iter().any(|byte| *byte != 0).then_some(Skipped::Disabled),
            _ => Some(Skipped::NotADword),
        };
        has_stopped |= value.len() > size_of::<u32>();
        Registration::new(Source::Registry, library, skipped)
    };
    key.values().into_iter().flatten().map(judge).collect()
}
