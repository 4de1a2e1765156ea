//! `clprobe info --json` against the real clinfo.

use cl_property_tests::programs::{clprobe, command, stdout_of};
use cl_runtime::types::Version;
use cl_runtime::{PropertyMap, Report, Value, info};

/// These change between two reads, so they are compared by presence.
const VOLATILE: [&str; 4] = [
    "CL_DEVICE_GLOBAL_MEM_SIZE",
    "CL_DEVICE_MAX_MEM_ALLOC_SIZE",
    "CL_DEVICE_MAX_CLOCK_FREQUENCY",
    "CL_DEVICE_GLOBAL_FREE_MEMORY_AMD",
];

#[test]
fn every_value_that_clinfo_reads_is_in_our_report_and_equal() {
    let report: Report =
        serde_json::from_str(&stdout_of(&mut clprobe(&["info", "--json"]))).unwrap();
    let theirs = stdout_of(command("clinfo").arg("--raw"));
    let (mut differences, mut compared) = (Vec::new(), 0);
    for (map, key, text) in rows(&theirs, &report) {
        compared += 1;
        // clinfo has a name for this bit in single precision only.
        let mut ours = map.get(key).cloned();
        if let (Some(Value::List(flags)), false) = (&mut ours, key == "CL_DEVICE_SINGLE_FP_CONFIG")
        {
            flags.retain(|flag| {
                flag.as_text().as_deref() != Some("CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT")
            });
        }
        match &ours {
            // NVIDIA leaves a LUID that is not valid unwritten, and clinfo shows what its buffer held.
            Some(_)
                if key == "CL_DEVICE_LUID_KHR"
                    && map.get("CL_DEVICE_LUID_VALID_KHR") == Some(&false.into()) => {}
            Some(value) if VOLATILE.contains(&key) || is_equal(value, text) => {}
            _ => differences
                .push(format!("{key}: clinfo has {text:?}, we have {:?}", map.entry(key))),
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(compared >= 60 * crate::devices().len(), "only {compared} values were compared");
}

#[test]
fn each_form_of_clinfos_output_opens_and_agrees_with_our_report() {
    let save = |text: String| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        file
    };
    let raw = stdout_of(command("clinfo").arg("--raw"));
    let ours = save(stdout_of(&mut clprobe(&["info", "--json"])));
    for form in ["--raw", "--json", "--human"] {
        let theirs = save(stdout_of(command("clinfo").arg(form)));
        let diff = clprobe(&["diff"]).args([ours.path(), theirs.path()]).output().unwrap();
        assert!(diff.status.success(), "{form}: {}", String::from_utf8_lossy(&diff.stdout));

        let dump = Report::open(&theirs).unwrap();
        let shown = rows(&raw, &dump);
        let missing = shown.iter().filter(|(map, key, _)| map.get(key).is_none());
        let missing = Vec::from_iter(
            missing.map(|(_, key, _)| *key).filter(|key| *key != "CL_DEVICE_LUID_KHR"),
        );
        let allowed = if form == "--human" { shown.len() / 10 } else { 0 };
        assert!(missing.len() <= allowed && shown.len() >= 60, "{form} lacks {missing:?}");
    }
}

/// Each value that clinfo could read, with our map of the same object.
fn rows<'a>(clinfo: &'a str, report: &'a Report) -> Vec<(&'a PropertyMap, &'a str, &'a str)> {
    // clinfo lists the platforms, and then again with their devices.
    let mut platforms = report.platforms.iter().cycle();
    let (mut platform, mut rows) = (None, Vec::new());
    for line in clinfo.lines() {
        let tagged = line.strip_prefix('[').and_then(|line| line.split_once(']'));
        let (tag, row) = tagged.unwrap_or(("", line));
        let (key, text) = row.trim().split_once(' ').unwrap_or((row.trim(), ""));
        let is_ours =
            ["CL_PLATFORM_", "CL_DEVICE_", "CL_DRIVER_"].iter().any(|p| key.starts_with(p));
        if key == "CL_PLATFORM_NAME" {
            platform = platforms.next();
        }
        if is_ours && !text.trim().starts_with('<') {
            let platform = platform.unwrap();
            let device = tag.split_once('/').and_then(|(_, index)| index.parse::<usize>().ok());
            let map = device.map_or(&platform.properties, |index| &platform.devices[index]);
            rows.push((map, info::find(key).map_or(key, |query| query.key), text.trim()));
        }
    }
    rows
}

/// Compares as words, because clinfo separates lists in three ways.
fn is_equal(ours: &Value, theirs: &str) -> bool {
    let words = |text: &str| -> Vec<String> {
        let words = text.split([' ', ';', '|']).filter(|word| !word.is_empty());
        let mut words: Vec<_> = words.map(in_our_spelling).collect();
        // Flags are a set, and clinfo lists a device's types backwards.
        if theirs.contains('|') {
            words.sort();
        }
        words
    };
    ours.as_text().as_deref() == Some(theirs)
        || words(&spelled_out(ours)) == words(theirs)
        || (ours.as_list().is_some_and(|items| items.is_empty()) && theirs == "CL_NONE")
        || ours.as_text().is_some_and(|ours| ours == theirs.replace('-', "").to_lowercase())
        || ours.as_text().is_some_and(|ours| theirs.strip_prefix("PCI-E, ") == Some(&ours))
}

/// Our value as clinfo lays it out.
fn spelled_out(value: &Value) -> String {
    match value {
        Value::List(items) => items.iter().map(spelled_out).collect::<Vec<_>>().join(" "),
        Value::Record(fields) => {
            let separator = if value.field("version").is_some() { ":" } else { " " };
            fields.iter().map(|(_, field)| spelled_out(field)).collect::<Vec<_>>().join(separator)
        }
        Value::Text(text) if text.matches('.').count() == 2 => packed(text).unwrap_or(text.clone()),
        _ => value.to_string(),
    }
}

fn packed(version: &str) -> Option<String> {
    let (rest, patch) = version.rsplit_once('.')?;
    let Version { major, minor, .. } = Version::from_text(&format!("OpenCL {rest}"))?;
    Some(format!(
        "{:#x}",
        u32::from(major) << 22 | u32::from(minor) << 12 | patch.parse::<u32>().ok()?
    ))
}

fn in_our_spelling(word: &str) -> String {
    let number = word.strip_prefix("0x").and_then(|hex| u64::from_str_radix(hex, 16).ok());
    match (word, number) {
        ("CL_TRUE", _) => "true".to_owned(),
        ("CL_FALSE", _) => "false".to_owned(),
        // clinfo predates this name.
        ("CL_COMMAND_BUFFER_CAPABILITY_MULTIPLE_QUEUE_KHR", _) => 0x10.to_string(),
        (_, Some(number)) => number.to_string(),
        // printf's `%#x` gives 0 no prefix.
        _ => word.strip_suffix(":0x0").map_or(word.to_owned(), |name| format!("{name}:0")),
    }
}
