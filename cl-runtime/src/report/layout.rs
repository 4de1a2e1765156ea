//! The report's two text forms.

use std::fmt::{self, Display, Formatter};

use super::names::device_label;
use super::{PlatformReport, Report};
use crate::info::{self, Unit};
use crate::macro_support::Sections;
use crate::{Device, Entry, PropertyMap, Value};
use cl_profile::text::Printable;

/// Values start in this column, unless their key is longer.
const VALUE_COLUMN: usize = 52;

/// A longer list is shown one item to a line.
const MAX_LIST_WIDTH: usize = 64;

impl Report {
    /// Plain `KEY: value` lines, under a `#` heading for the host, each platform and each device.
    pub fn raw(&self) -> impl Display {
        Layout { is_raw: true, ..Layout::whole(self) }
    }
}

/// Sections, rows labelled with their keys, and numbers with their units.
impl Display for Report {
    #[inline]
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Layout::whole(self).fmt(f)
    }
}

/// A report, or a part of one, as text. Platforms and devices keep their numbers.
#[allow(missing_debug_implementations, reason = "it holds a closure")]
pub struct Layout<'a> {
    /// The whole report.
    pub report: &'a Report,
    /// Gives `KEY: value` lines instead of sections.
    pub is_raw: bool,
    /// The devices to show, if not all, each by its platform's index and its own.
    pub devices: Option<&'a [(usize, usize)]>,
    /// Which keys to show.
    pub shows_key: &'a dyn Fn(&str) -> bool,
}

impl Display for Layout<'_> {
    #[inline]
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Report { host, platforms, problems } = self.report;
        let mut blocks = Vec::new();
        if host.is_partial() && !self.is_raw {
            blocks.push(
                "This was read from clinfo's output. What it does not show is unknown.\n".into(),
            );
        }
        if self.devices.is_none() {
            blocks.push(self.block("Host", None, host, flat));
        }
        for (p, PlatformReport { properties, devices }) in platforms.iter().enumerate() {
            let is_shown = |d: &usize| self.devices.is_none_or(|shown| shown.contains(&(p, *d)));
            if self.devices.is_none() || (0..devices.len()).any(|d| is_shown(&d)) {
                let name = properties.get("CL_PLATFORM_NAME");
                let mut block = self.block(&format!("Platform {p}"), name, properties, flat);
                if devices.is_empty() && !self.is_raw && !block.is_empty() {
                    block += "\n  This platform has no devices.\n";
                }
                blocks.push(block);
            }
            for (d, device) in devices.iter().enumerate().filter(|(d, _)| is_shown(d)) {
                let name = device_label(device).map(Value::from);
                blocks.push(self.block(
                    &format!("Device {p}.{d}"),
                    name.as_ref(),
                    device,
                    sections,
                ));
            }
        }
        if !problems.is_empty() {
            let (heading, lead) =
                if self.is_raw { ("# problems", "PROBLEM: ") } else { ("Problems", "  ") };
            let lines = problems.iter().map(|problem| format!("{lead}{}\n", Printable(problem)));
            blocks.push(format!("{heading}\n{}", lines.collect::<String>()));
        }
        blocks.retain(|block| !block.is_empty());
        f.write_str(&blocks.join("\n"))
    }
}

impl<'a> Layout<'a> {
    fn whole(report: &'a Report) -> Self {
        Self { report, is_raw: false, devices: None, shows_key: &|_| true }
    }

    /// One object under its heading, or nothing if it has no key to show.
    #[inline]
    fn block(
        &self,
        heading: &str,
        name: Option<&Value>,
        map: &PropertyMap,
        body: fn(&PropertyMap) -> String,
    ) -> String {
        let mut map = map.clone();
        map.retain(|key, entry| *entry != Entry::Unsupported && (self.shows_key)(key));
        let name = name.map(|name| format!(": {name}")).unwrap_or_default();
        match (map.is_empty(), self.is_raw) {
            (true, _) => String::new(),
            (_, true) => format!("# {}\n{map}", heading.to_lowercase()),
            (_, false) => format!("{heading}{name}\n{}", body(&map)),
        }
    }
}

#[inline]
fn flat(map: &PropertyMap) -> String {
    rows(2, map.iter())
}

#[inline]
fn sections(device: &PropertyMap) -> String {
    let mut text = String::new();
    for section in Device::SECTIONS {
        let entries = section.keys.iter().filter_map(|key| Some((*key, device.entry(key)?)));
        text += &titled(section.title, entries);
    }
    // A file from a later release may hold keys that this one does not know.
    let is_known = |key| Device::SECTIONS.iter().any(|section| section.keys.contains(&key));
    text + &titled("Other", device.iter().filter(|(key, _)| !is_known(key)))
}

fn titled<'a>(title: &str, entries: impl Iterator<Item = (&'a str, &'a Entry)>) -> String {
    let rows = rows(4, entries);
    if rows.is_empty() { rows } else { format!("  {title}\n{rows}") }
}

fn rows<'a>(indent: usize, entries: impl Iterator<Item = (&'a str, &'a Entry)>) -> String {
    let mut text = String::new();
    for (key, entry) in entries {
        let lines = match entry {
            Entry::Value(value) => lines(value, info::find(key).and_then(|query| query.unit)),
            Entry::Error(error) => vec![format!("<error: {}>", Printable(error.brief(key)))],
            Entry::Unsupported => continue,
        };
        let label = format!("{:indent$}{}  ", "", Printable(key));
        for (label, line) in [label.as_str()].into_iter().chain(std::iter::repeat("")).zip(lines) {
            text += &format!("{label:VALUE_COLUMN$}{line}\n");
        }
    }
    text
}

#[inline]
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

#[inline]
fn scalar(value: &Value, unit: Option<Unit>) -> String {
    let number = value.as_u64().map(i128::from).or(value.as_i64().map(i128::from));
    if let (Some(number), Some(unit)) = (number, unit) {
        unit.show(number)
    } else if let (Some(name), Some(version)) = (value.field("name"), value.field("version")) {
        format!("{name} {version}")
    } else if *value == Value::Null || value.as_text().is_some_and(|text| text.is_empty()) {
        "(none)".to_owned()
    } else {
        value.to_string()
    }
}
