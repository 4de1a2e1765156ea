//! The files through which the layer hands one launch to the tool. All but the memory are in the
//! layer's folder.

/// The launch that the tool asks for.
#[derive(Clone)]
pub struct Wanted {
    pub kernel: String,
    /// Among that kernel's launches in one process, from 1.
    pub launch: u64,
}

/// As in the source. PoCL puts this before the name of a built-in function, such as `step`.
pub fn plain_name(kernel: &str) -> &str {
    kernel.strip_prefix("_cl_").unwrap_or(kernel)
}

/// A link to the folder that takes the memory.
pub const MEMORY_FOLDER: &str = "memory";
/// In that folder, for a program that is not captured as source.
pub const IL_FILE: &str = "program.spv";
pub const BINARY_FILE: &str = "program.bin";

/// Starts the name of a source that is about to be built, as JSON. Its id follows. The layer waits
/// until the tool has copied the headers and removed the file.
pub const UNIT: &str = "unit-";
/// The same for the tool's answer that it cannot tell which headers a source has.
pub const NEEDS_BINARY: &str = "needs-binary-";

/// Made by the one process that captures.
pub const CLAIM: &str = "claim";
/// Why the launch cannot be captured.
pub const REFUSAL: &str = "refusal";
/// A user event has failed while the launch may have been waiting for it.
pub const GATE_FAILED: &str = "gate-failed";
/// The launch, as JSON.
pub const LAUNCH: &str = "launch";
/// A byte for each [`Stage`], which the device sets. So no thread of the program need live to see it.
pub const STAGES: &str = "stages";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    InputsSaved,
    LaunchEnded,
    OutputsSaved,
}

impl Stage {
    pub const COUNT: usize = 3;
}

#[derive(Clone, Copy, Debug)]
pub enum Moment {
    Before,
    After,
}

impl Moment {
    pub fn file_of(self, block: usize) -> String {
        match self {
            Self::Before => format!("memory-{block}.before"),
            Self::After => format!("memory-{block}.after"),
        }
    }
}
