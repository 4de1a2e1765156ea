use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use cl_profile::table::{Align, table};
use cl_runtime::Value;
use serde::Serialize;

use super::options::Lookup;
use crate::inventory::{self, Device};
use crate::output;

/// Show a line for each device
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  clprobe list\n  clprobe list --from report.json -d gpu --json"
)]
pub struct Args {
    #[command(flatten)]
    lookup: Lookup,
}

#[derive(Serialize)]
struct Line<'a> {
    position: String,
    name: Option<&'a Value>,
    /// AMD's name for the card.
    board: Option<&'a Value>,
    #[serde(skip)]
    label: String,
    #[serde(rename = "type")]
    types: Vec<String>,
    compute_units: Option<&'a Value>,
    memory_bytes: Option<&'a Value>,
    version: Option<&'a Value>,
    driver: Option<&'a Value>,
    platform: Option<&'a Value>,
}

pub fn run(args: Args, timeout: Duration) -> Result<ExitCode> {
    let report = args.lookup.report(timeout)?;
    let devices = inventory::matching(&report, args.lookup.words());
    let lines: Vec<_> = devices.iter().flatten().map(Line::of).collect();
    output::print_either(args.lookup.json, &lines, || {
        if lines.is_empty() { String::new() } else { text(&lines) }
    })?;
    devices.map_or_else(|why| inventory::none_fits(&report, why), |_| Ok(ExitCode::SUCCESS))
}

impl<'a> Line<'a> {
    fn of(device: &Device<'a>) -> Self {
        Self {
            position: device.position.to_string(),
            name: device.value("CL_DEVICE_NAME"),
            board: device.value("CL_DEVICE_BOARD_NAME_AMD"),
            label: device.name(),
            types: device.types(),
            compute_units: device.value("CL_DEVICE_MAX_COMPUTE_UNITS"),
            memory_bytes: device.value("CL_DEVICE_GLOBAL_MEM_SIZE"),
            version: device.value("CL_DEVICE_VERSION"),
            driver: device.value("CL_DRIVER_VERSION"),
            platform: device.value("CL_PLATFORM_NAME"),
        }
    }
}

fn text(lines: &[Line<'_>]) -> String {
    let shown = |value: Option<&Value>| value.map_or("-".to_owned(), Value::to_string);
    let cells = |line: &Line<'_>| {
        let bytes = line.memory_bytes.and_then(Value::as_u64);
        let gibibytes = bytes.map(|bytes| bytes as f64 / f64::from(1 << 30));
        let version =
            line.version.and_then(|text| cl_runtime::types::Version::from_text(&text.as_text()?));
        [
            line.position.clone(),
            if line.label.is_empty() { shown(line.name) } else { line.label.clone() },
            line.types.join("+"),
            shown(line.compute_units),
            gibibytes.map_or("-".to_owned(), |size| format!("{size:.1} GiB")),
            version.map_or(shown(line.version), |it| format!("{}.{}", it.major, it.minor)),
            shown(line.driver),
            shown(line.platform),
        ]
    };
    let headings = ["device", "name", "type", "units", "memory", "OpenCL", "driver", "platform"];
    let align =
        |heading| if matches!(heading, "units" | "memory") { Align::Right } else { Align::Left };
    table(headings.map(|heading| (heading, align(heading))), lines.iter().map(cells))
}
