//! The `"format"` field of every file that we save.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const CURRENT: u32 = 1;

/// Writes the current version, and refuses to read one that this release does not know.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Format;

impl Serialize for Format {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(CURRENT)
    }
}

impl<'de> Deserialize<'de> for Format {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            CURRENT => Ok(Self),
            0 => Err(de::Error::custom("there is no format 0")),
            newer => Err(de::Error::custom(format_args!(
                "format {newer} is newer than this release, which reads format {CURRENT}: upgrade it"
            ))),
        }
    }
}
