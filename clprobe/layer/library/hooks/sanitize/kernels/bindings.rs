//! The arguments of a substitute: the program's own, and what the checks need to know of each.

use std::ops::Range;
use std::sync::Arc;

use clprobe_layer::protocol::ObjectKind;
use clprobe_layer::protocol::substitute::Passed;

use super::bench::{Bench, Desk};
use super::footprints;
use super::shadows::{self, GRANULE, Shadow};
use super::substitutes::Substitute;
use crate::driver::Handle;
use crate::hooks::capture::{READ_ONLY, Refusal, WRITE_ONLY};
use crate::hooks::sanitize::host::{self, Memory};
use crate::hooks::substitute::Given;
use crate::inventory::Setting;
use crate::objects::objects;

/// The bits of `how` in the hooks, for a read and for a write.
const READS: u64 = 1;
const WRITES: u64 = 2;

/// Tells the hooks that a buffer has no shadow, or no footprint.
const NONE: u64 = u64::MAX;

/// One argument of a launch.
pub struct Binding {
    pub setting: Setting,
    pub memory: Option<Memory>,
    pub shadow: Option<Arc<Shadow>>,
    /// The words of the argument's footprint, if it has one.
    pub footprint: Option<Range<usize>>,
}

/// The arguments that the program has set. If the launch `may_wait` for the host, the host can still write
/// its buffers after now, so they count as written.
pub fn bind(bench: &Bench, kernel: Handle, may_wait: bool) -> Result<Vec<Binding>, Refusal> {
    let (settings, reach) = {
        let inventory = &objects().inventory;
        let settings = inventory.kernels.get(&kernel).cloned().unwrap_or_default();
        let reach = inventory.further_reach(&settings);
        (settings, reach)
    };
    if let Some(setting) = reach {
        return Err(Refusal(format!(
            "it may follow pointers beyond its arguments, with {setting}"
        )));
    }
    let bind = |((index, setting), position): ((u32, Setting), u32)| {
        let memory = match setting {
            _ if index != position => {
                return Err(Refusal(format!(
                    "argument {position} was set through an unknown function"
                )));
            }
            Setting::Address(_) => {
                return Err(Refusal(format!(
                    "argument {index} is an address in SVM or USM, and no buffer"
                )));
            }
            Setting::Object(ObjectKind::Buffer | ObjectKind::Image, object) => Some(
                host::memory(object)
                    .ok_or_else(|| Refusal(format!("argument {index} has been released")))?,
            ),
            _ => None,
        };
        let buffer = memory.as_ref().filter(|memory| memory.is_buffer);
        buffer.filter(|_| may_wait).inspect(|buffer| shadows::drop_shadow(buffer.root));
        let shadow = buffer.map(|buffer| shadows::shadow_of(bench, buffer)).transpose()?.flatten();
        Ok(Binding { setting, memory, shadow, footprint: None })
    };
    settings.arguments.into_iter().zip(0..).map(bind).collect()
}

/// Gives each buffer a footprint on the desk.
pub fn add_footprints(
    bench: &Bench,
    desk: &mut Desk,
    bindings: &mut [Binding],
) -> Result<(), Refusal> {
    let mut end = 0;
    for binding in bindings {
        let buffer = binding.memory.as_ref().filter(|memory| memory.is_buffer);
        binding.footprint =
            buffer.map(|buffer| end..end + footprints::words_for(buffer.range.len()));
        end = binding.footprint.as_ref().map_or(end, |words| words.end);
    }
    footprints::make_room(bench, desk, end)
}

/// All the arguments of the substitute, in the order in which the hooks declare them.
pub fn arguments(
    substitute: &Substitute,
    bindings: &[Binding],
    desk: &Desk,
) -> Result<Vec<Given>, Refusal> {
    if bindings.len() != substitute.parameters.len() {
        return Err("the arguments that were set are not those of its source".into());
    }
    let (mut own, mut added) = (Vec::new(), Vec::new());
    for (binding, (name, passed)) in bindings.iter().zip(&substitute.parameters) {
        own.push(Given::of(&binding.setting));
        let facts = match (passed, &binding.setting, &binding.memory) {
            (Passed::Buffer, _, Some(memory)) => facts_of(binding, memory),
            (Passed::Buffer, Setting::Value(bytes), _) if bytes.iter().any(|byte| *byte != 0) => {
                return Err(Refusal(format!(
                    "`{name}` is memory that was released, or that an extension made"
                )));
            }
            (Passed::Local, Setting::Room(size), _) => [*size as u64, 0, NONE, NONE],
            (Passed::Buffer | Passed::Local, ..) => [0, 0, NONE, NONE],
            _ => continue,
        };
        added.push(Given::numbers(&facts));
        let marks = binding.shadow.as_ref().map_or(desk.list.handle, |shadow| shadow.marks.handle);
        added.extend(substitute.variant.tracks_writes.then(|| Given::object(marks)));
    }
    let footprints = desk.footprints.as_ref().map_or(&desk.list, |(buffer, _)| buffer);
    own.extend(
        added.into_iter().chain([&desk.state, footprints].map(|it| Given::object(it.handle))),
    );
    Ok(own)
}

/// A buffer's size, the accesses that it denies, and where its marks and its footprint start.
fn facts_of(binding: &Binding, Memory { range, flags, .. }: &Memory) -> [u64; 4] {
    let denied = if flags & READ_ONLY != 0 {
        WRITES
    } else if flags & WRITE_ONLY != 0 {
        READS
    } else {
        0
    };
    let marks = binding.shadow.as_ref().map_or(NONE, |_| (range.start / GRANULE) as u64);
    [
        range.len() as u64,
        denied,
        marks,
        binding.footprint.as_ref().map_or(NONE, |words| words.start as u64),
    ]
}

impl Binding {
    /// Whether the argument is floating-point numbers, and one of them is a NaN or an infinity.
    pub fn is_not_finite(&self, passed: Passed) -> bool {
        let Setting::Value(bytes) = &self.setting else { return false };
        match passed {
            Passed::Halves => {
                bytes.as_chunks().0.iter().any(|it| u16::from_ne_bytes(*it) & 0x7c00 == 0x7c00)
            }
            Passed::Floats => {
                bytes.as_chunks().0.iter().any(|it| !f32::from_ne_bytes(*it).is_finite())
            }
            Passed::Doubles => {
                bytes.as_chunks().0.iter().any(|it| !f64::from_ne_bytes(*it).is_finite())
            }
            _ => false,
        }
    }
}
