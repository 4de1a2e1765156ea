//! Reads the output of `clinfo --json`. That output repeats keys inside an object, so it is parsed
//! as a [`Value`], which keeps them all.

use serde::Deserialize;

use super::cell::{self, record};
use super::dump::{CUT_SHORT, DOES_NOT_SHOW, Dump, query_named};
use crate::info::QueryInfo;
use crate::{Entry, Value};

#[derive(Deserialize)]
struct Output {
    platforms: Vec<Value>,
    #[serde(default)]
    devices: Vec<Devices>,
}

#[derive(Deserialize)]
struct Devices {
    #[serde(default)]
    online: Vec<Value>,
}

pub(super) fn dump_in(text: &str) -> serde_json::Result<Option<Dump>> {
    let Some(start) = start_in(text) else { return Ok(None) };
    let parse = |text: &str| Output::deserialize(&mut serde_json::Deserializer::from_str(text));
    let (text, mut dump) = (text[start..].trim_end(), Dump::default());
    let Output { platforms, devices } = match parse(text) {
        Err(error) if error.is_eof() => {
            dump.problems = vec![CUT_SHORT.to_owned(), format!("{DOES_NOT_SHOW} any later device")];
            parse(&closed(text).ok_or(error)?)?
        }
        whole => whole?,
    };

    dump.announced_platforms = Some(platforms.len() as u64);
    for platform in &platforms {
        dump.begin_platform();
        entries(platform).for_each(|(query, entry)| dump.add_to_platform(query, entry));
    }
    for (index, Devices { online }) in devices.iter().enumerate().take(platforms.len()) {
        dump.choose_platform(index, Some(online.len() as u64));
        for device in online {
            dump.begin_device();
            // With `--list`, a device is only its name.
            device.as_text().inspect(|name| dump.add_cell("CL_DEVICE_NAME", name));
            entries(device).for_each(|(query, entry)| dump.add_to_device(query, entry));
        }
    }
    Ok(Some(dump))
}

/// Makes JSON of a text that is cut short: drops the property that it ends in, and closes the
/// brackets around that property. `None` if no property is complete.
fn closed(text: &str) -> Option<String> {
    /// The brackets around a device's properties.
    const DEEPEST: usize = 5;

    let (mut closers, mut property_depth, mut last_end) = (Vec::new(), None, None);
    let (mut is_in_string, mut is_escaped) = (false, false);
    for (at, letter) in text.char_indices() {
        match letter {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' => {
                is_in_string = !is_in_string;
                if is_in_string && text[at..].starts_with("\"CL_") {
                    property_depth.get_or_insert(closers.len());
                }
            }
            _ if is_in_string => {}
            '{' => closers.push('}'),
            '[' => closers.push(']'),
            ',' | '}' | ']' => {
                let depth = closers.len();
                if property_depth.is_none_or(|it| it == depth) && depth <= DEEPEST {
                    (property_depth, last_end) = (None, Some((at, closers.clone())));
                }
                closers.truncate(depth.saturating_sub(usize::from(letter != ',')));
            }
            _ => {}
        }
    }
    let (end, closers) = last_end?;
    Some(text[..end].chars().chain(closers.into_iter().rev()).collect())
}

/// Where clinfo's JSON starts in the text. Our own reports have `platforms` too, but with other
/// keys inside.
fn start_in(text: &str) -> Option<usize> {
    text.match_indices("\"platforms\"").find_map(|(at, key)| {
        let rest =
            text[at + key.len()..].trim_start_matches([' ', '\t', '\r', '\n', ':', '[', '{']);
        let before = text[..at].trim_end().strip_suffix('{')?;
        (rest.starts_with("\"CL_PLATFORM_") || rest.starts_with(']')).then_some(before.len())
    })
}

fn entries(object: &Value) -> impl Iterator<Item = (&'static QueryInfo, Entry)> {
    let fields = if let Value::Record(fields) = object { &fields[..] } else { &[] };
    fields.iter().filter_map(|(key, value)| {
        let query = query_named(key)?;
        Some((query, entry(query, value)?))
    })
}

fn entry(query: &'static QueryInfo, value: &Value) -> Option<Entry> {
    if let Some(number) = raw(value).or(value.as_u64()) {
        return cell::typed(query, &number.into())
            .or_else(|| cell::typed(query, &cell::version(number)?));
    }
    match value {
        Value::Text(text) => cell::entry(query, text),
        Value::List(items) => {
            let words = items.iter().map(Value::to_string);
            cell::entry(query, &Vec::from_iter(words).join(" | "))
        }
        Value::Record(items) => {
            let items = items.iter().map(|(name, details)| named_item(name, details));
            cell::typed(query, &Value::List(items.collect::<Option<_>>()?))
        }
        _ => cell::typed(query, value),
    }
}

/// The driver's raw number, which clinfo gives beside the names. Some versions spell the key `" raw
/// "`.
fn raw(value: &Value) -> Option<u64> {
    value.field("raw").or(value.field(" raw "))?.as_u64()
}

/// An extension with its version, or a family of queues.
fn named_item(name: &str, details: &Value) -> Option<Value> {
    if let Some(packed) = raw(details) {
        return Some(record([("name", name.into()), ("version", cell::version(packed)?)]));
    }
    let properties = details.field("proprerties").or(details.field("properties"))?;
    Some(record([
        ("name", name.into()),
        ("count", details.field("count")?.clone()),
        ("properties", raw(properties)?.into()),
        ("capabilities", raw(details.field("capabilities")?)?.into()),
    ]))
}
