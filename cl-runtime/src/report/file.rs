//! The report as it is saved.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{PlatformReport, Report};
use crate::file_format::Format;
use crate::{Entry, PropertyMap, Value};

#[derive(Serialize, Deserialize)]
#[serde(expecting = "a report: an object with \"format\", \"host\" and \"platforms\"")]
struct Saved<'a> {
    format: Format,
    host: IndexMap<Cow<'a, str>, Cow<'a, Value>>,
    /// Whether the host's map is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    partial: bool,
    platforms: Cow<'a, [PlatformReport]>,
    #[serde(default)]
    problems: Cow<'a, [String]>,
}

#[cfg(feature = "files")]
impl Report {
    /// Reads a report that was saved as JSON, of up to 256 MiB.
    ///
    /// It also reads clinfo's text, `--raw` and `--json` output, from anywhere in a file of up to
    /// 16 MiB. Those maps are [partial](PropertyMap::is_partial).
    pub fn open(path: impl AsRef<std::path::Path>) -> crate::Result<Self> {
        report_in(crate::files::Saved::open(path.as_ref())?)
    }
}

/// The report that a file holds, whoever wrote it.
#[cfg(feature = "files")]
pub fn report_in(mut saved: crate::files::Saved) -> crate::Result<Report> {
    let Some(dump) = saved.dump.take() else { return saved.parse(crate::files::Contents::Report) };
    let platforms = dump.platforms.into_iter();
    let platforms =
        platforms.map(|it| PlatformReport { properties: it.properties, devices: it.devices });
    Ok(Report {
        host: PropertyMap::partial(),
        platforms: platforms.collect(),
        problems: dump.problems,
    })
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let host = self.host.values().map(|(key, value)| (key.into(), Cow::Borrowed(value)));
        let (platforms, problems) = ((&self.platforms).into(), (&self.problems).into());
        let (host, partial) = (host.collect(), self.host.is_partial());
        Saved { format: Format, host, partial, platforms, problems }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Report {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved { format: Format, host, partial, platforms, problems } =
            Saved::deserialize(deserializer)?;
        let host = host.into_iter().map(|(key, value)| (key, Entry::Value(value.into_owned())));
        let mut host = PropertyMap::from_iter(host);
        host.is_partial = partial;
        Ok(Self { host, platforms: platforms.into(), problems: problems.into() })
    }
}
