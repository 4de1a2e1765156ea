//! The report as it is saved.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{PlatformReport, Report};
use crate::{Entry, PropertyMap, Value};
use cl_profile::file_format::Version;

#[derive(Serialize, Deserialize)]
#[serde(expecting = "a report: an object with \"format\", \"host\" and \"platforms\"")]
struct Saved<'a> {
    format: Version,
    host: IndexMap<Cow<'a, str>, Cow<'a, Value>>,
    /// Whether the host's map is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    partial: bool,
    platforms: Cow<'a, [PlatformReport]>,
    #[serde(default)]
    problems: Cow<'a, [String]>,
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let host = self.host.values().map(|(key, value)| (key.into(), Cow::Borrowed(value)));
        let (platforms, problems) = ((&self.platforms).into(), (&self.problems).into());
        let (host, partial) = (host.collect(), self.host.is_partial());
        Saved { format: Version, host, partial, platforms, problems }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Report {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved { format: Version, host, partial, platforms, problems } =
            Saved::deserialize(deserializer)?;
        let host = host.into_iter().map(|(key, value)| (key, Entry::Value(value.into_owned())));
        let mut host = PropertyMap::from_iter(host);
        host.is_partial = partial;
        Ok(Self { host, platforms: platforms.into(), problems: problems.into() })
    }
}
