//! What the layer tells the tool by creating an empty file, which needs no shared memory and no room
//! on the disk. The file's name is one of these constants, followed by any detail.

/// A loader has loaded the layer.
pub const LOADED: &str = "loaded";
/// This file is not empty: it lists a process's libraries as a loader takes the layer in. The detail is the
/// list's digest, so that a thousand processes of one program leave one file.
pub const LIBRARIES: &str = "libraries-";
/// A loader will call a driver in a way that the layer cannot hook.
pub const BYPASSED: &str = "bypassed";
/// A process has no shared memory. The detail is the system's error number.
pub const NO_MEMORY: &str = "no-memory-";
/// The program has a function whose commands the layer does not see. The detail is the function's name.
pub const UNTRACED: &str = "untraced-";
/// There are more drivers than the layer has hooks for.
pub const TOO_MANY_DRIVERS: &str = "too-many-drivers";
/// A write could not be compared with the device's memory.
pub const NOT_COMPARED: &str = "not-compared";
