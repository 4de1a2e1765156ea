//! Turns a cell, the text that clinfo prints for one query, into the value that the query would
//! have given us.
//!
//! Each way to read the text is tried until the query's own decoder accepts one, so no table has to
//! repeat the queries' types.

use super::labels::{CONSTANTS, INTEROPS};
use crate::info::QueryInfo;
use crate::types::{FixedSize, PciAddress, Version};
use crate::{Entry, Status, Value};

const UNITS: [&str; 8] = ["", "bytes", "bits", "pixels", "images", "mhz", "ns", "c"];

/// The entry for a cell, or `None` if the cell cannot be read, which leaves its key unknown.
pub(super) fn entry(query: &'static QueryInfo, text: &str) -> Option<Entry> {
    let text = text.trim();
    if text.starts_with('<') && text.ends_with('>') && text.contains(" : ") {
        let status = Status::new(text.trim_end_matches('>').rsplit_once("error ")?.1.parse().ok()?);
        // clinfo also asks optional queries that `properties()` would skip as unsupported, so their
        // refusal is not an error.
        let is_fault = status != Status::INVALID_VALUE || query.is_universal();
        return is_fault.then(|| Entry::Error(query.refusal(status)));
    }
    let text = if text == "(n/a)" { "" } else { text };
    READINGS.iter().find_map(|read| typed(query, &read(text)?))
}

/// The value as the query's own decoder gives it, if it is of that type.
pub(super) fn typed(query: &QueryInfo, value: &Value) -> Option<Entry> {
    (query.codec.decode)(&(query.codec.reply_for)(value)?).map(Entry::Value)
}

const READINGS: &[fn(&str) -> Option<Value>] = &[
    |text| Some(text.into()),
    |text| Some(constant(text).into()),
    |text| number(text).map(Value::from),
    |text| truth(text).map(Value::from),
    |text| version(number(text)?),
    // The decoder of a separated list splits the text itself.
    |text| Some(vec![text].into()),
    |text| Some(constants(text)),
    |text| numbers(text).map(Value::from),
    |text| Some(text.replace('-', "").into()),
    |text| pci_address(text).map(Value::from),
    names_and_versions,
    queue_families,
    interops,
];

/// Reads a number such as `0x10de`, `1002h`, `65536 (64KiB)` or `1410MHz`.
pub(super) fn number(text: &str) -> Option<u64> {
    let text = text.split('(').next()?.trim();
    if let Some(hex) = text.strip_prefix("0x").or(text.strip_suffix('h')) {
        return u64::from_str_radix(hex, 16).ok();
    }
    let unit = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let is_unit = UNITS.iter().any(|known| known.eq_ignore_ascii_case(unit.trim()));
    text.strip_suffix(unit).filter(|_| is_unit)?.parse().ok()
}

/// Reads a list of numbers such as `1024x1024x64 pixels`, `8, 16` or `4160 (4MiB) 3904 (3.8MiB)`.
pub(super) fn numbers(text: &str) -> Option<Vec<u64>> {
    let outside_brackets = text.split(['(', ')']).step_by(2);
    let words = outside_brackets.flat_map(|part| part.split([' ', '\t', ',', '/', '|', '[', ']']));
    let words = words.filter(|word| !UNITS.contains(word));
    let is_pointer =
        |word: &str| word.starts_with("0x") && word.len() > 8 && !word[2..].contains('x');
    let parts = words.flat_map(|word| word.split(if is_pointer(word) { ' ' } else { 'x' }));
    parts.map(number).collect()
}

pub(super) fn truth(text: &str) -> Option<bool> {
    match text {
        "Yes" | "CL_TRUE" | "1" | "Little" | "Little-Endian" => Some(true),
        "No" | "CL_FALSE" | "0" | "Big" | "Big-Endian" => Some(false),
        _ => None,
    }
}

pub(super) fn version(packed: u64) -> Option<Value> {
    Version::from_bytes(&packed.to_ne_bytes()).map(Value::from)
}

fn constant(word: &str) -> &str {
    let known = CONSTANTS.iter().find(|(shown, _)| shown.eq_ignore_ascii_case(word));
    known.map_or(word, |(_, name)| name)
}

fn constants(text: &str) -> Value {
    let names = text.split(['|', ',']).map(|word| constant(word.trim()));
    Vec::from_iter(names.filter(|name| !["", "CL_NONE"].contains(name))).into()
}

/// Reads `PCI-E, 0000:01:00.0`, with or without the domain, or AMD's `PCI[ B#1, D#0, F#0 ]`.
fn pci_address(text: &str) -> Option<PciAddress> {
    let parts: Vec<u32> = if let Some(address) = text.strip_prefix("PCI-E, ") {
        let parts = address.split([':', '.']).map(|part| u32::from_str_radix(part, 16).ok());
        parts.collect::<Option<_>>()?
    } else {
        // AMD's program prints each number as a signed byte.
        let byte = |part: &str| Some(part.split_once('#')?.1.trim().parse::<i16>().ok()? as u8);
        let parts = text.strip_prefix("PCI[")?.strip_suffix(']')?.split(',');
        parts.map(|part| byte(part).map(u32::from)).collect::<Option<_>>()?
    };
    match parts[..] {
        [bus, device, function] => Some(PciAddress { domain: 0, bus, device, function }),
        [domain, bus, device, function] => Some(PciAddress { domain, bus, device, function }),
        _ => None,
    }
}

pub(super) fn record<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Record(fields.map(|(name, value)| (name.to_owned(), value)).into())
}

/// Reads names with packed versions, as in `OpenCL C:0x400000 OpenCL C:0x401000`.
fn names_and_versions(mut text: &str) -> Option<Value> {
    let mut items = Vec::new();
    while !text.is_empty() {
        let (name, rest) = text.split_once(':')?;
        let (packed, rest) = rest.split_once(' ').unwrap_or((rest, ""));
        items.push(record([("name", name.into()), ("version", version(number(packed)?)?)]));
        text = rest;
    }
    Some(Value::List(items))
}

/// Reads Intel's queue families, each as `NAME:COUNT:PROPERTY | PROPERTY:CAPABILITY`, with spaces
/// between the families.
fn queue_families(text: &str) -> Option<Value> {
    let joined = text.replace(" | ", "|");
    let (mut text, mut families) = (joined.as_str(), Vec::new());
    while !text.is_empty() {
        let [name, count, properties, rest] = Vec::from_iter(text.splitn(4, ':'))[..] else {
            return None;
        };
        let (capabilities, rest) = rest.split_once(' ').unwrap_or((rest, ""));
        families.push(record([
            ("name", name.into()),
            ("count", number(count)?.into()),
            ("properties", constants(properties)),
            ("capabilities", constants(capabilities)),
        ]));
        text = rest;
    }
    Some(Value::List(families))
}

/// Reads Intel's simultaneous interops: groups of names, separated by `|`. In the driver's reply,
/// each group ends with a zero.
fn interops(text: &str) -> Option<Value> {
    let code = |word| INTEROPS.iter().find(|it| it.0 == word).map(|it| it.1).or(number(word));
    let groups = text.split('|').map(|group| group.split_whitespace().map(code).chain([Some(0)]));
    groups.flatten().collect::<Option<Vec<_>>>().filter(|_| text.contains("CL_")).map(Value::from)
}
