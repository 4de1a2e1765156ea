//! The report's two text forms.

use std::fmt::{self, Display, Formatter};

use super::units::with_unit;
use super::{PlatformReport, Report};
use crate::info::{self, Unit};
use crate::macro_support::Sections;
use crate::text::Printable;
use crate::{Device, Entry, PropertyMap, Value};

/// Values start in this column, unless their key is longer.
const VALUE_COLUMN: usize = 52;

/// A longer list is shown one item to a line.
const MAX_LIST_WIDTH: usize = 64;

impl Report {
    /// Plain `KEY: value` lines, under a `#` heading for the host, each platform and each device.
    pub fn raw(&self) -> impl Display {
        Raw(self)
    }
}

struct Raw<'a>(&'a Report);

impl Display for Raw<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Report { host, platforms, problems } = self.0;
        write!(f, "# host\n{host}")?;
        for (p, PlatformReport { properties, devices }) in platforms.iter().enumerate() {
            write!(f, "\n# platform {p}\n{properties}")?;
            for (d, device) in devices.iter().enumerate() {
                write!(f, "\n# device {p}.{d}\n{device}")?;
            }
        }
        if !problems.is_empty() {
            writeln!(f, "\n# problems")?;
        }
        problems.iter().try_for_each(|problem| writeln!(f, "PROBLEM: {}", Printable(problem)))
    }
}

/// Sections, rows labelled with their keys, and numbers with their units.
impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Host")?;
        rows(f, 2, self.host.iter())?;
        for (p, PlatformReport { properties, devices }) in self.platforms.iter().enumerate() {
            writeln!(f, "\nPlatform {p}{}", named(properties, "CL_PLATFORM_NAME"))?;
            rows(f, 2, properties.iter())?;
            if devices.is_empty() {
                writeln!(f, "\n  This platform has no devices.")?;
            }
            for (d, device) in devices.iter().enumerate() {
                writeln!(f, "\nDevice {p}.{d}{}", named(device, "CL_DEVICE_NAME"))?;
                sections(f, device)?;
            }
        }
        if !self.problems.is_empty() {
            writeln!(f, "\nProblems")?;
        }
        self.problems.iter().try_for_each(|problem| writeln!(f, "  {}", Printable(problem)))
    }
}

fn named(map: &PropertyMap, key: &str) -> String {
    map.get(key).map(|name| format!(": {name}")).unwrap_or_default()
}

fn sections(f: &mut Formatter<'_>, device: &PropertyMap) -> fmt::Result {
    for section in Device::SECTIONS {
        let entries = section.keys.iter().filter_map(|key| Some((*key, device.entry(key)?)));
        titled(f, section.title, entries)?;
    }
    // A file from a later release may hold keys that this one does not know.
    let is_known = |key| Device::SECTIONS.iter().any(|section| section.keys.contains(&key));
    titled(f, "Other", device.iter().filter(|(key, _)| !is_known(key)))
}

fn titled<'a>(
    f: &mut Formatter<'_>,
    title: &str,
    entries: impl Iterator<Item = (&'a str, &'a Entry)>,
) -> fmt::Result {
    let mut shown = entries.filter(|(_, entry)| **entry != Entry::Unsupported).peekable();
    if shown.peek().is_some() {
        writeln!(f, "  {title}")?;
    }
    rows(f, 4, shown)
}

fn rows<'a>(
    f: &mut Formatter<'_>,
    indent: usize,
    entries: impl Iterator<Item = (&'a str, &'a Entry)>,
) -> fmt::Result {
    for (key, entry) in entries {
        let lines = match entry {
            Entry::Value(value) => lines(value, info::find(key).and_then(|query| query.unit)),
            Entry::Error(error) => vec![format!("<error: {}>", Printable(error.brief(key)))],
            Entry::Unsupported => continue,
        };
        let label = format!("{:indent$}{}  ", "", Printable(key));
        for (label, line) in [label.as_str()].into_iter().chain(std::iter::repeat("")).zip(lines) {
            writeln!(f, "{label:VALUE_COLUMN$}{line}")?;
        }
    }
    Ok(())
}

fn lines(value: &Value, unit: Option<Unit>) -> Vec<String> {
    let items: Vec<String> = match (value, value.as_list()) {
        (_, Some(items)) => items.iter().map(|item| scalar(item, unit)).collect(),
        (Value::Record(fields), _) => {
            fields.iter().map(|(name, field)| format!("{}: {field}", Printable(name))).collect()
        }
        _ => return vec![scalar(value, unit)],
    };
    match items.join(", ") {
        line if line.is_empty() => vec!["(none)".to_owned()],
        line if line.len() <= MAX_LIST_WIDTH => vec![line],
        _ => items,
    }
}

fn scalar(value: &Value, unit: Option<Unit>) -> String {
    let number = value.as_u64().map(i128::from).or(value.as_i64().map(i128::from));
    if let (Some(number), Some(unit)) = (number, unit) {
        with_unit(number, unit)
    } else if let (Some(name), Some(version)) = (value.field("name"), value.field("version")) {
        format!("{name} {version}")
    } else if *value == Value::Null || value.as_str() == Some("") {
        "(none)".to_owned()
    } else {
        value.to_string()
    }
}
