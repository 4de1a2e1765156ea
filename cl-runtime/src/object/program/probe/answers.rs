//! Builds a probe, unless this process has built the same one before. Each wrapper of another
//! binding's program is a new `Program`, and must not cost another run of the compiler.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::question::Answer;
use crate::fault::Fault;
use crate::object::program::unit::Unit;
use crate::object::{Context, Program};
use crate::sync::{Mutex, Rank};

const MAX_PROBES: usize = 1024;

type Answers = Arc<Vec<Answer>>;

/// Earlier answers, by a hash of all that the probe depends on, with the latest at the back.
static EARLIER: Mutex<VecDeque<(u64, Answers)>> = Mutex::new(Rank::Leaf, VecDeque::new());

/// `source` is the probe of `unit`. `None` if the unit cannot be compiled as it once was.
pub(super) fn answers_of(context: &Context, unit: &Unit, source: &str) -> Option<Answers> {
    let key = key_of(context, unit, source);
    if let Some((_, answers)) = EARLIER.lock().iter().find(|(other, _)| *other == key) {
        return Some(answers.clone());
    }
    let answers = unit.is_current().then(|| run_compiler(context, unit, source))?;
    // A header may also change while the compiler runs.
    let answers = answers.filter(|_| unit.is_current())?;

    let mut earlier = EARLIER.lock();
    if earlier.len() == MAX_PROBES {
        earlier.pop_front();
    }
    earlier.push_back((key, answers.clone()));
    Some(answers)
}

fn key_of(context: &Context, unit: &Unit, source: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    (context.platform().raw.0, unit, source).hash(&mut hasher);
    context.devices().iter().for_each(|device| device.label().hash(&mut hasher));
    hasher.finish()
}

fn run_compiler(context: &Context, unit: &Unit, source: &str) -> Option<Answers> {
    // A pragma silences the probe's warnings. After one `-w`, NVIDIA gives none for the rest of the process.
    let options = &unit.options;
    // The driver's own cache serves only a build, so that is preferred where it waits for nothing.
    let order = context.order();
    let build_waits = order.faults().has(Fault::BuildWaitsForKernels) && order.may_be_busy();
    let probe = if unit.headers.is_empty() && !build_waits {
        Program::build(context, source, options)
    } else {
        let headers = Vec::from_iter(unit.headers.iter().map(|(name, text)| (&**name, &**text)));
        let object = Program::compile(context, source, &headers, options).ok()?;
        if build_waits && let Some(answers) = answers_in_bitcode(object.binaries().ok()?.first()?) {
            return Some(answers);
        }
        Program::link(context, &[&object], "")
    };
    let kernels = probe.ok()?.read_signatures();
    let mut answers = Vec::new();
    for (_, parameters) in &kernels {
        parameters.iter().for_each(|it| answers.extend(Answer::parse(&it.type_name)));
    }
    (!kernels.is_empty()).then(|| Arc::new(answers))
}

/// LLVM's bitcode holds the names of the parameters' types as plain text, one right after another.
/// `None` if there are no answers, as in another format.
fn answers_in_bitcode(object: &[u8]) -> Option<Answers> {
    let mut answers = Vec::new();
    for up_to_star in String::from_utf8_lossy(object).split('*') {
        answers
            .extend(up_to_star.rsplit_once("char").and_then(|(_, bounds)| Answer::parse(bounds)));
    }
    (!answers.is_empty()).then(|| Arc::new(answers))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_are_found_between_other_bytes() {
        let object =
            b"BC\xc0\xde[*none__global char [1][50][1][5]*char*__global char [3][1][1][13]*\0";
        let answers = answers_in_bitcode(object).unwrap();
        assert_eq!(Vec::from_iter(answers.iter().map(|answer| answer.id)), [0, 2]);
        assert!(answers_in_bitcode(b"BC\xc0\xde__global char [4]*").is_none());
    }
}
