//! Builds a probe, unless this process has built the same one before. Each wrapper of another
//! binding's program is a new `Program`, and must not cost another run of the compiler.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::text::kernel_name;
use crate::error::Result;
use crate::object::program::unit::Unit;
use crate::object::{Context, Program};
use crate::sync::{Mutex, Rank};

const MAX_PROBES: usize = 1024;

/// The type's name of each parameter of a probe's kernels, in order.
type Replies = Arc<[String]>;

/// By a hash of all that the probe depends on, with the latest at the back.
static EARLIER: Mutex<VecDeque<(u64, Replies)>> = Mutex::new(Rank::Leaf, VecDeque::new());

/// `source` is the probe of `unit`. `None` if the unit cannot be compiled as it once was.
pub(super) fn replies_to(context: &Context, unit: &Unit, source: &str) -> Option<Replies> {
    let key = key_of(context, unit, source);
    if let Some((_, replies)) = EARLIER.lock().iter().find(|(other, _)| *other == key) {
        return Some(replies.clone());
    }
    let probe = unit.is_current().then(|| build(context, unit, source))?;
    // A header may also change while the compiler runs.
    let probe = probe.ok().filter(|_| unit.is_current())?;
    let kernels =
        (0..probe.num_kernels().ok()?).map_while(|it| probe.read_signature(&kernel_name(it)));
    let replies = Replies::from_iter(kernels.flatten().map(|parameter| parameter.type_name));

    let mut earlier = EARLIER.lock();
    if earlier.len() == MAX_PROBES {
        earlier.pop_front();
    }
    earlier.push_back((key, replies.clone()));
    Some(replies)
}

fn key_of(context: &Context, unit: &Unit, source: &str) -> u64 {
    let devices = Vec::from_iter(context.devices().iter().map(|device| device.label()));
    let mut hasher = DefaultHasher::new();
    (context.platform().raw.0, devices, unit, source).hash(&mut hasher);
    hasher.finish()
}

fn build(context: &Context, unit: &Unit, source: &str) -> Result<Program> {
    let options = format!("-w {}", unit.options);
    if unit.headers.is_empty() {
        return Program::build(context, source, &options);
    }
    let headers = Vec::from_iter(unit.headers.iter().map(|(name, text)| (&**name, &**text)));
    Program::link(context, &[&Program::compile(context, source, &headers, &options)?], "")
}
