//! Finding devices and keys in a report, by what a person typed.

use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use cl_profile::text::Printable;
use cl_runtime::report::device_label;
use cl_runtime::{Entry, PropertyMap, Report, Selector, Value, info};

use crate::isolate::Position;
use crate::output;

#[derive(Clone, Copy)]
pub struct Device<'a> {
    pub position: Position,
    pub properties: &'a PropertyMap,
    pub platform: &'a PropertyMap,
    pub host: &'a PropertyMap,
}

pub fn devices(report: &Report) -> Vec<Device<'_>> {
    let mut devices = Vec::new();
    for (p, platform) in report.platforms.iter().enumerate() {
        devices.extend(platform.devices.iter().enumerate().map(|(d, properties)| Device {
            position: Position { platform: p, device: d },
            properties,
            platform: &platform.properties,
            host: &report.host,
        }));
    }
    devices
}

/// The properties of the host, of each device and of each platform.
pub fn maps(report: &Report) -> impl Iterator<Item = &PropertyMap> {
    let platforms =
        report.platforms.iter().flat_map(|it| it.devices.iter().chain([&it.properties]));
    [&report.host].into_iter().chain(platforms)
}

/// The devices that `words`, the value of `-d`, describe, or all devices without it. Finding no
/// device is an error.
pub fn matching<'a>(report: &'a Report, words: Option<&str>) -> Result<Vec<Device<'a>>, String> {
    let all = devices(report);
    let selector = words.into_iter().fold(Selector::default(), Selector::matching);
    let fits =
        |it: &Device<'_>| selector.accepts_in(report, it.position.platform, it.position.device);
    let fitting = Vec::from_iter(all.iter().copied().filter(fits));
    match (words, fitting.is_empty()) {
        (_, false) => Ok(fitting),
        (Some(words), _) if !all.is_empty() => {
            let all: Vec<_> = all.iter().map(Device::label).collect();
            Err(format!("no device fits {words:?}: there are {}", all.join(", ")))
        }
        _ => Err("there is no OpenCL device: `clprobe doctor` says why".to_owned()),
    }
}

/// Answers no, because no device fits for the reason `why`. A dump that is cut short cannot show
/// that, since the device or its type may be in the missing part.
pub fn none_fits(report: &Report, why: String) -> Result<ExitCode> {
    let is_untyped = devices(report).iter().any(|device| device.is_unknown("CL_DEVICE_TYPE"));
    ensure!(
        !report.may_lack_devices() && !is_untyped,
        "cannot tell: no device fits in the part that the dump shows"
    );
    Ok(output::no(why))
}

/// The first GPU among the devices that `words` describe, or else the first of those devices.
pub fn one<'a>(report: &'a Report, words: Option<&str>) -> Result<Device<'a>, String> {
    Ok(preferred(&matching(report, words)?))
}

/// The first GPU, or else the first device. `devices` must not be empty.
pub fn preferred<'a>(devices: &[Device<'a>]) -> Device<'a> {
    *devices.iter().find(|device| device.is_of_type("gpu")).unwrap_or(&devices[0])
}

impl<'a> Device<'a> {
    /// The device's entry, or its platform's, or the host's.
    pub fn entry(&self, key: &str) -> Option<&'a Entry> {
        [self.properties, self.platform, self.host].into_iter().find_map(|map| map.entry(key))
    }

    pub fn value(&self, key: &str) -> Option<&'a Value> {
        if let Entry::Value(value) = self.entry(key)? { Some(value) } else { None }
    }

    pub fn text(&self, key: &str) -> String {
        self.value(key).map(Value::to_string).unwrap_or_default()
    }

    /// Whether the report is a clinfo dump that does not show this key, so that the device may or
    /// may not have it.
    pub fn is_unknown(&self, key: &str) -> bool {
        self.properties.is_partial() && self.entry(key).is_none()
    }

    /// The device's name, with AMD's board name if that differs.
    pub fn name(&self) -> String {
        Printable(device_label(self.properties).unwrap_or_default()).to_string()
    }

    /// The device's position and name, such as `0.1 NVIDIA H200`.
    pub fn label(&self) -> String {
        format!("{} {}", self.position, self.name()).trim_end().to_owned()
    }

    /// The device's types in short form, such as `gpu`.
    pub fn types(&self) -> Vec<String> {
        let flags = self.value("CL_DEVICE_TYPE").and_then(Value::as_list).unwrap_or_default();
        let short = flags
            .iter()
            .map(|flag| flag.to_string().trim_start_matches("CL_DEVICE_TYPE_").to_lowercase());
        short.filter(|name| name != "default").collect()
    }

    pub fn is_of_type(&self, name: &str) -> bool {
        self.types().iter().any(|own| own == name)
    }
}

/// The full name of the key that the user typed, in any letter case and with or without
/// `CL_DEVICE_`. The error suggests the nearest key.
pub fn resolve_key(typed: &str, report: &Report) -> Result<String> {
    const PREFIXES: [&str; 3] = ["", "CL_DEVICE_", "CL_"];

    let is_about_devices = |key: &&str| {
        ["CL_DEVICE_", "CL_DRIVER_", "CL_PLATFORM_"].iter().any(|own| key.starts_with(own))
    };
    let spellings = info::all().flat_map(|query| query.aliases.iter().chain([&query.key])).copied();
    let in_report = maps(report).flat_map(PropertyMap::keys);
    let known: Vec<&str> = spellings.filter(is_about_devices).chain(in_report).collect();

    let name = typed.trim().to_uppercase().replace(['-', ' '], "_");
    let guesses = PREFIXES.map(|prefix| format!("{prefix}{name}"));
    if let Some(key) = guesses.iter().find(|guess| known.contains(&guess.as_str())) {
        return Ok(info::find(key).map_or(key.as_str(), |query| query.key).to_owned());
    }
    let distance =
        |key: &&&str| guesses.iter().map(|guess| strsim::damerau_levenshtein(guess, key)).min();
    let containing = known.iter().filter(|key| name.len() > 3 && key.contains(&name));
    let containing = containing.min_by_key(|key| key.len());
    let nearest = known.iter().filter(|_| name.len() < 200).min_by_key(distance);
    match nearest.filter(|key| distance(key) <= Some(2)).or(containing).or(nearest) {
        Some(nearest) => bail!("there is no key {typed:?}: did you mean {nearest}?"),
        None => bail!("there is no key {typed:.60?}"),
    }
}
