//! The files through which the layer hands one launch to the tool. They are in the layer's folder,
//! except for those in [`MEMORY_FOLDER`].

/// The launch that the tool asks for.
#[derive(Clone, Debug)]
pub struct Wanted {
    /// The kernel's name, as its source has it.
    pub kernel: String,
    /// Which of that kernel's launches in one process, counted from 1.
    pub launch: u64,
}

impl Wanted {
    /// Reads the launch's number, a space and the kernel's name.
    pub fn parse(text: &str) -> Option<Self> {
        let (launch, kernel) = text.split_once(' ')?;
        Some(Self { kernel: kernel.to_owned(), launch: launch.parse().ok()? })
    }
}

/// A kernel's name as its source has it. PoCL puts `_cl_` before a name that a built-in function has
/// too, such as `step`.
pub fn plain_name(kernel: &str) -> &str {
    kernel.strip_prefix("_cl_").unwrap_or(kernel)
}

/// A link to the folder that takes the memory.
pub const MEMORY_FOLDER: &str = "memory";
/// The program's IL, in the memory's folder, if the program is not captured as source.
pub const IL_FILE: &str = "program.spv";
/// The device's binary, in the memory's folder, if the program is captured neither as source nor as IL.
pub const BINARY_FILE: &str = "program.bin";

/// Starts the name of a JSON file with a source that is about to be built. The source's id follows.
/// The layer waits until the tool has copied the headers and removed the file.
pub const UNIT: &str = "unit-";
/// Starts the name of the file by which the tool answers that it cannot tell which headers a source
/// has. The source's id follows.
pub const NEEDS_BINARY: &str = "needs-binary-";

/// The folder in which the layer notes the sources of each binary that a process has asked for. The
/// tool only creates it.
pub const RECIPES_FOLDER: &str = "recipes";

/// The process that creates this file is the one that captures.
pub const CLAIM: &str = "claim";
/// Under `sanitize`, the number and the kernel of the launch that was captured for its error.
pub const FAULTY: &str = "faulty";
/// Why the launch cannot be captured.
pub const REFUSAL: &str = "refusal";
/// A user event has failed while the launch may have been waiting for it. Under `compare`, the time of
/// the failure follows this name.
pub const GATE_FAILED: &str = "gate-failed";
/// The launch, as JSON.
pub const LAUNCH: &str = "launch";
/// A byte for each [`Stage`]. The device sets them, so no thread of the program need live to see the end.
pub const STAGES: &str = "stages";

/// How far a capture has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The memory has been copied before the launch.
    InputsSaved,
    /// The kernel has run.
    LaunchEnded,
    /// The memory has been copied after the launch.
    OutputsSaved,
}

impl Stage {
    /// The number of stages.
    pub const COUNT: usize = 3;
}

/// When a copy of the memory is taken.
#[derive(Clone, Copy, Debug)]
pub enum Moment {
    /// Before the launch.
    Before,
    /// After the launch.
    After,
}

impl Moment {
    /// The name of the file that holds this copy of a block of memory.
    pub fn file_of(self, block: usize) -> String {
        match self {
            Self::Before => format!("memory-{block}.before"),
            Self::After => format!("memory-{block}.after"),
        }
    }
}
