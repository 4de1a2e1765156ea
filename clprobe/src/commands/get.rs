use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use cl_runtime::{Entry, Value};

use super::options::Lookup;
use crate::{inventory, output};

/// Print the value of one property: by default of the first GPU, or else of the first device
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  clprobe get name\n  clprobe get -d 0.1 CL_DEVICE_GLOBAL_MEM_SIZE\n  clprobe get extensions | grep fp64"
)]
pub struct Args {
    /// The property, in any letter case, with or without CL_DEVICE_. Keys of the platform and the host work too
    key: String,
    #[command(flatten)]
    lookup: Lookup,
}

pub fn run(args: Args, timeout: Duration) -> Result<ExitCode> {
    let report = args.lookup.report(timeout)?;
    let key = inventory::resolve_key(&args.key, &report)?;
    let (owner, entry) = match inventory::one(&report, args.lookup.words()) {
        Ok(device) => (format!("device {}", device.label()), device.entry(&key)),
        Err(why) => {
            let mut others =
                report.platforms.iter().map(|platform| &platform.properties).chain([&report.host]);
            match others.find_map(|map| map.entry(&key)).filter(|_| args.lookup.words().is_none()) {
                None => return inventory::none_fits(&report, why),
                entry => ("this machine".to_owned(), entry),
            }
        }
    };
    match entry {
        Some(Entry::Value(value)) => output::print_either(args.lookup.json, value, || bare(value))?,
        Some(Entry::Error(error)) => bail!("cannot read {key} of {owner}: {error}"),
        None if report.host.is_partial() => bail!("the dump does not show {key} of {owner}"),
        _ => return Ok(output::no(format_args!("{owner} does not have {key}"))),
    }
    Ok(ExitCode::SUCCESS)
}

/// The value as plain text, with one line for each item of a list.
fn bare(value: &Value) -> String {
    match (value.as_list(), value) {
        (Some(items), _) => items.iter().map(bare).collect(),
        (None, Value::Record(fields)) => {
            fields.iter().map(|(_, field)| field.to_string()).collect::<Vec<_>>().join(" ") + "\n"
        }
        (None, _) => format!("{value}\n"),
    }
}
