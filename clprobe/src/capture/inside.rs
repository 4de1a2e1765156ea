//! The only kind of path that a manifest can hold.

use std::fmt;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

/// A path that leads only downwards from the capture's folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Inside(String);

impl TryFrom<String> for Inside {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_downward = |part| matches!(part, Component::Normal(_));
        // A backslash or a colon leads elsewhere on Windows.
        let is_portable = !name.is_empty() && !name.contains(['\\', ':', '\0']);
        match is_portable && Path::new(&name).components().all(is_downward) {
            true => Ok(Self(name)),
            false => Err(format!("{name:?} is not a path inside the capture")),
        }
    }
}

impl AsRef<Path> for Inside {
    fn as_ref(&self) -> &Path {
        self.0.as_ref()
    }
}

impl fmt::Display for Inside {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
