//! How a device's compiler is asked about the conditions that depend on its own macros.

use std::collections::BTreeMap;
use std::fmt::Write;

/// What one compiler, with one set of options, has said so far.
#[derive(Clone, Debug, Default)]
pub struct Answers(pub(super) BTreeMap<String, bool>);

/// Conditions to put to the compiler.
#[derive(Debug)]
pub struct Probe(pub(super) Vec<String>);

impl Probe {
    /// A program that has a kernel for each condition that holds. It need only be built, with
    /// [`Source::options`](super::Source::options).
    pub fn source(&self) -> String {
        // Some drivers refuse a program without a kernel.
        let mut source = "kernel void probe(void) {}\n".to_owned();
        for (index, condition) in self.0.iter().enumerate() {
            let _ =
                writeln!(source, "#if {condition}\nkernel void holds_{index}(void) {{}}\n#endif");
        }
        source
    }
}

impl Answers {
    /// Takes the answers from the built probe's `CL_PROGRAM_KERNEL_NAMES`.
    pub fn learn(&mut self, probe: Probe, kernel_names: &str) {
        for (index, condition) in probe.0.into_iter().enumerate() {
            let name = format!("holds_{index}");
            self.0.insert(condition, kernel_names.split(';').any(|kernel| kernel == name));
        }
    }
}
