//! Explains why a trace is empty.

use clprobe_layer::protocol::{DRIVERS_VARIABLE, LAYERS_VARIABLE};

use super::inspect::{self, Libraries};
use super::layer_folder::LayerFolder;
use super::unloaded_drivers;

pub const NO_COMMANDS: &str =
    "the program used OpenCL, but enqueued no command of a kind that is recorded";

pub const NONE_IN_WINDOW: &str =
    "the program used OpenCL, but enqueued no recorded command between --since and --until";

/// What `/proc` showed of the program while it ran without the layer.
#[derive(Default)]
pub struct Clues {
    looks: u32,
    /// The libraries of the latest process that was seen to have OpenCL's.
    pub libraries: Option<Libraries>,
    lost_the_variables: bool,
}

impl Clues {
    pub fn gather(
        &mut self,
        pid: u32,
        descendants: impl Iterator<Item = u32>,
        folder: &LayerFolder,
    ) {
        // A launcher may run for days, so later looks are rarer.
        self.looks = self.looks.wrapping_add(1);
        if !self.looks.is_multiple_of((self.looks / 256).next_power_of_two().min(256)) {
            return;
        }
        let with_opencl = [pid]
            .into_iter()
            .chain(descendants)
            .filter_map(Libraries::of)
            .find(|it| it.opencl().is_some());
        self.libraries = with_opencl.or(self.libraries.take());
        let count = inspect::variables_naming(pid, &folder.layer());
        // A process that has just ended has no variables, and no libraries either.
        if Libraries::of(pid).is_some_and(|it| !it.is_empty()) {
            self.lost_the_variables = count.map_or(self.lost_the_variables, |count| count == 0);
        }
    }

    /// Whether the program was seen with a driver. A loader alone proves nothing, because a program may
    /// link it and never call it.
    pub fn has_used_opencl(&self) -> bool {
        self.libraries.as_ref().is_some_and(unloaded_drivers::has_any_driver)
    }

    pub fn why_the_layer_never_loaded(&self) -> String {
        let variables = format!("{LAYERS_VARIABLE} and {DRIVERS_VARIABLE}");
        let cause = match (
            self.libraries.as_ref().and_then(Libraries::opencl),
            self.lost_the_variables,
        ) {
            (_, true) => format!(
                "the program was started without {variables}, which name the layer: pass those variables on to it"
            ),
            (Some(library), false) => format!(
                "the program has {library}, and either made no OpenCL call, or that library has no driver or reads neither of {variables}"
            ),
            (None, false) => format!(
                "the program made no OpenCL call, or made it in a process that lacks {variables}, is setuid, is of another architecture or has no ICD loader"
            ),
        };
        format!("nothing was traced, because the layer never loaded: {cause}")
    }
}
