//! What saved reports and profiles share: a version, a size limit, and a way to tell them apart.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The size of the largest report or profile that is opened, in MiB.
pub const MAX_SAVED_MIB: u64 = 256;

const CURRENT: u32 = 1;

/// The type of a file's `"format"` field. It serialises as the current version, and refuses to
/// deserialise from a version that this release does not know.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Version;

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(CURRENT)
    }
}

impl<'de> Deserialize<'de> for Version {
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

/// What a saved file holds.
#[cfg(feature = "files")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    /// A device report, as `clprobe info --json` saves it.
    Report,
    /// A [`Profile`](crate::Profile).
    Profile,
    /// Some other text or JSON.
    Other,
}

#[cfg(feature = "files")]
impl Contents {
    /// Tells what a file holds from the top-level fields of its `text`.
    ///
    /// # Errors
    /// Gives words for [`Error::file`](crate::Error::file) if the text is empty, is broken JSON, has
    /// a newer format, or is a timeline for Perfetto, which is easily mistaken for a profile.
    pub fn of(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Outline {
            format: Option<Version>,
            platforms: Option<de::IgnoredAny>,
            commands: Option<de::IgnoredAny>,
            #[serde(rename = "traceEvents")]
            trace_events: Option<de::IgnoredAny>,
        }

        match text.trim_start().chars().next() {
            None => Err("it is empty".to_owned()),
            Some('{') => match crate::json::parse_json(text)? {
                Outline { format: Some(_), platforms: Some(_), .. } => Ok(Self::Report),
                Outline { format: Some(_), commands: Some(_), .. } => Ok(Self::Profile),
                Outline { trace_events: Some(_), .. } => {
                    Err("it is a timeline for Perfetto, not a profile: `--json` saves a profile"
                        .to_owned())
                }
                _ => Ok(Self::Other),
            },
            Some(_) => Ok(Self::Other),
        }
    }
}
