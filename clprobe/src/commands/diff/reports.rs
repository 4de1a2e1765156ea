//! Compares two device reports property by property.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt::Display;
use std::process::ExitCode;

use anstyle::AnsiColor;
use anyhow::{Result, ensure};
use cl_profile::text::Printable;
use cl_runtime::{Entry, PropertyMap, Report, Value, info};
use serde::Serialize;

use crate::{inventory, output};

/// These properties change between two reads of one machine, as handles do.
const VOLATILE: [&str; 5] = [
    "CL_DEVICE_REFERENCE_COUNT",
    "CL_DEVICE_REFERENCE_COUNT_EXT",
    "CL_DEVICE_GLOBAL_FREE_MEMORY_AMD",
    "CL_DEVICE_PROFILING_TIMER_OFFSET_AMD",
    "CL_DEVICE_CORE_TEMPERATURE_ALTERA",
];

/// CPU drivers derive these from the clock and the free memory of the moment.
const VOLATILE_ON_ONE_CPU: [&str; 3] =
    ["CL_DEVICE_MAX_CLOCK_FREQUENCY", "CL_DEVICE_GLOBAL_MEM_SIZE", "CL_DEVICE_MAX_MEM_ALLOC_SIZE"];

#[derive(Serialize)]
struct Difference {
    /// The object's name in each report. An object that is in only one report has no changes.
    before: Option<String>,
    after: Option<String>,
    changes: Vec<Change>,
}

#[derive(Serialize)]
struct Change {
    key: String,
    #[serde(flatten)]
    how: How,
}

#[derive(Serialize)]
#[serde(untagged)]
enum How {
    Members {
        removed: Vec<Value>,
        added: Vec<Value>,
    },
    /// `None` is unsupported, and an error is `{"error": ...}`.
    Whole {
        before: Option<Value>,
        after: Option<Value>,
    },
}

struct Object<'a> {
    label: String,
    name: String,
    is_cpu: bool,
    map: &'a PropertyMap,
}

pub fn compare(
    before: &Report,
    after: &Report,
    shows_volatile: bool,
    is_json: bool,
) -> Result<ExitCode> {
    let problems = [before, after].map(|report| {
        // The problems of a report from clinfo are about parsing its text, so they cannot be
        // compared with ours.
        let is_comparable = !before.host.is_partial() && !after.host.is_partial();
        if !is_comparable {
            report.problems.iter().for_each(output::note);
        }
        let problems = ("problems", Entry::Value(report.problems.clone().into()));
        PropertyMap::from_iter(is_comparable.then_some(problems))
    });
    let (ours, theirs) = (objects(before, &problems[0]), objects(after, &problems[1]));
    let pairs = ours.into_iter().zip(theirs).flat_map(|(ours, theirs)| pair(ours, theirs));
    let mut differences = Vec::new();
    for (ours, theirs) in pairs {
        let both = ours.as_ref().zip(theirs.as_ref());
        let changes =
            both.map_or(Vec::new(), |(ours, theirs)| changes(ours, theirs, shows_volatile));
        // What a dump has left out may be on its machine all the same.
        let is_gone = ours.is_none() && !before.may_lack_devices()
            || theirs.is_none() && !after.may_lack_devices();
        if is_gone || !changes.is_empty() {
            let [before, after] = [ours, theirs].map(|object| Some(object?.label));
            differences.push(Difference { before, after, changes });
        }
    }
    output::print_either(is_json, &differences, || {
        differences.iter().map(text).collect::<Vec<_>>().join("\n")
    })?;
    ensure!(
        !differences.is_empty() || !(before.is_cut_short() || after.is_cut_short()),
        "cannot tell: the reports agree as far as the dump goes, but it is cut short"
    );
    Ok(output::answer(differences.is_empty()))
}

/// The host, the platforms, the devices and the problems.
fn objects<'a>(report: &'a Report, problems: &'a PropertyMap) -> [Vec<Object<'a>>; 4] {
    let plain = |label: &str, map| {
        vec![Object { label: label.to_owned(), name: String::new(), is_cpu: false, map }]
    };
    let platforms = report.platforms.iter().enumerate().map(|(index, platform)| {
        let map = &platform.properties;
        let name = map.get("CL_PLATFORM_NAME").map(Value::to_string).unwrap_or_default();
        Object { label: format!("platform {index} {name}"), name, is_cpu: false, map }
    });
    let devices = inventory::devices(report).into_iter().map(|device| Object {
        label: format!("device {}", device.label()),
        name: device.text("CL_DEVICE_NAME"),
        is_cpu: device.is_of_type("cpu"),
        map: device.properties,
    });
    let (host, problems) = (plain("host", &report.host), plain("the report", problems));
    [host, platforms.collect(), devices.collect(), problems]
}

/// Pairs objects by name where possible, and the rest in their order.
fn pair<'a>(
    before: Vec<Object<'a>>,
    after: Vec<Object<'a>>,
) -> Vec<(Option<Object<'a>>, Option<Object<'a>>)> {
    let mut places: HashMap<String, VecDeque<usize>> = HashMap::new();
    after.iter().enumerate().for_each(|(index, object)| {
        places.entry(object.name.clone()).or_default().push_back(index)
    });
    let mut after: Vec<_> = after.into_iter().map(Some).collect();
    let by_name = |object: Object<'a>| {
        let namesake = places.get_mut(&object.name).and_then(VecDeque::pop_front);
        (Some(object), namesake.and_then(|index| after[index].take()))
    };
    let mut pairs: Vec<_> = before.into_iter().map(by_name).collect();
    let mut rest = after.into_iter().flatten();
    for (_, partner) in pairs.iter_mut().filter(|(_, partner)| partner.is_none()) {
        *partner = rest.next();
    }
    pairs.extend(rest.map(|object| (None, Some(object))));
    pairs
}

fn changes(before: &Object<'_>, after: &Object<'_>, shows_volatile: bool) -> Vec<Change> {
    let is_one_cpu = before.is_cpu && before.name == after.name;
    let is_volatile = |key: &&str| {
        VOLATILE.contains(key)
            || info::find(key).is_some_and(|query| query.holds_handles())
            || (is_one_cpu && VOLATILE_ON_ONE_CPU.contains(key))
    };
    let mut seen = HashSet::new();
    let keys = before.map.keys().chain(after.map.keys()).filter(|key| seen.insert(*key));
    let [ours, theirs]: [HashMap<_, _>; 2] = [before, after].map(|it| it.map.iter().collect());
    let is_known = |key: &&str| {
        (!before.map.is_partial() || ours.contains_key(key))
            && (!after.map.is_partial() || theirs.contains_key(key))
    };
    let compared = keys.filter(is_known).filter(|key| shows_volatile || !is_volatile(key));
    let changes = compared.filter_map(|key| {
        let [before, after] = [&ours, &theirs].map(|entries| shown(entries.get(key)?));
        Some(Change { key: key.to_owned(), how: change(before, after)? })
    });
    changes.collect()
}

fn shown(entry: &Entry) -> Option<Value> {
    match entry {
        Entry::Value(value) => Some(value.clone()),
        Entry::Error(error) => {
            Some(Value::Record(vec![("error".to_owned(), error.to_string().into())]))
        }
        Entry::Unsupported => None,
    }
}

/// Describes how a value has changed. In a list of numbers the order matters, so such a list is
/// compared whole.
fn change(before: Option<Value>, after: Option<Value>) -> Option<How> {
    let members = |value: &Option<Value>| {
        let items = value.as_ref()?.as_list()?.into_owned();
        items.iter().all(|item| item.as_i64().is_none() && item.as_u64().is_none()).then_some(items)
    };
    let Some((ours, theirs)) = members(&before).zip(members(&after)) else {
        return (before != after).then_some(How::Whole { before, after });
    };
    let only_in = |list: &[Value], other: &[Value]| -> Vec<Value> {
        let other: HashSet<String> = other.iter().map(Value::to_string).collect();
        list.iter().filter(|item| !other.contains(&item.to_string())).cloned().collect()
    };
    let (removed, added) = (only_in(&ours, &theirs), only_in(&theirs, &ours));
    (!removed.is_empty() || !added.is_empty()).then_some(How::Members { removed, added })
}

fn text(Difference { before, after, changes }: &Difference) -> String {
    let removed = |text: &dyn Display| output::paint(AnsiColor::Red, format_args!("- {text}"));
    let added = |text: &dyn Display| output::paint(AnsiColor::Green, format_args!("+ {text}"));
    let mut lines = Vec::from_iter(match (before, after) {
        (Some(before), Some(after)) if before == after => Some(Printable(before).to_string()),
        (Some(before), Some(after)) => Some(Printable(format!("{before} -> {after}")).to_string()),
        (Some(before), None) => Some(removed(before)),
        (None, after) => after.as_ref().map(|after| added(after)),
    });
    for Change { key, how } in changes {
        match how {
            How::Whole { before, after } => {
                let [before, after] = [before, after]
                    .map(|value| value.as_ref().map_or("(unsupported)".into(), Value::to_string));
                lines.push(format!("  {}: {before} -> {after}", Printable(key)));
            }
            How::Members { removed: gone, added: new } => {
                lines.push(format!("  {}:", Printable(key)));
                lines.extend(gone.iter().map(|item| format!("    {}", removed(item))));
                lines.extend(new.iter().map(|item| format!("    {}", added(item))));
            }
        }
    }
    lines.join("\n") + "\n"
}
