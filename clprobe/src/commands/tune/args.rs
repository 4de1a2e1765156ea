//! The options of `clprobe tune`.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use crate::commands::options::{DeviceChoice, time};
use crate::commands::replay::checking::Checking;
use crate::tuning::Axis;

const AFTER_HELP: &str = "\
Examples:
  clprobe tune relax --local all
  clprobe tune gemm --define TILE=8,16,32 --define PER_ITEM=1,2,4 --where 'TILE*TILE/PER_ITEM <= 256' \\
      --local TILE/PER_ITEM,TILE --global G0/PER_ITEM,G1 --out gemm.json
  clprobe trace --with gemm.json -- ./program

An expression is C on whole numbers. It can use the defines, and the captured sizes G0 to G2 and L0 to L2.
Exit status: 0 if any variant is right, 1 if none is, and 2 if results cannot be checked or the launch could not run.";

/// Find the fastest variant of a captured launch that gives the right results
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The folder that `clprobe capture` made
    pub folder: PathBuf,
    #[command(flatten)]
    pub device: DeviceChoice,
    /// Try these values of a macro, in the place of the captured one. May be given several times
    #[arg(long = "define", short = 'D', value_name = "NAME=A,B,..", value_parser = axis)]
    pub defines: Vec<Axis>,
    /// The local size of each variant, or `all` to search it too [default: the captured one, or `all` without --define]
    #[arg(long, value_name = "EXPRESSIONS")]
    pub local: Option<String>,
    /// The global size of each variant [default: the captured one]
    #[arg(long, value_name = "EXPRESSIONS")]
    pub global: Option<String>,
    /// Try only the variants that meet this condition. May be given several times
    #[arg(long = "where", value_name = "CONDITION", allow_hyphen_values = true)]
    pub conditions: Vec<String>,
    /// Start no trial after this time, such as 90s or 10min [default: none for up to 500 variants, and otherwise 5min]
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub budget: Option<Duration>,
    #[command(flatten)]
    pub checking: Checking,
    /// Let a variant win by its results alone, if it cannot be checked for stray accesses and races
    #[arg(long)]
    pub allow_unchecked: bool,
    /// Keep the trials in this file, and go on from those that it has
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

fn axis(text: &str) -> Result<Axis, &'static str> {
    const MOST_VALUES: usize = 10_000;
    let (name, values) = text.split_once('=').ok_or("write a name and its values: TILE=8,16,32")?;
    let (name, mut seen) = (name.trim(), HashSet::new());
    let values = Vec::from_iter(
        values.split(',').map(str::trim).filter(|it| seen.insert(*it)).map(String::from),
    );
    let is_name = name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
        && name.starts_with(|it: char| !it.is_ascii_digit());
    // A value becomes a part of the build's options, where a space or a quote would start another.
    let is_word = |value: &String| {
        !value.is_empty()
            && !value
                .contains(|it: char| it.is_whitespace() || it.is_control() || "\"'\\".contains(it))
    };
    match () {
        () if !is_name => Err("a macro's name has only letters, digits and underscores"),
        () if !values.iter().all(is_word) => Err("each value is one word, without quotes"),
        () if values.len() > MOST_VALUES => Err("a macro may have 10,000 values"),
        () => Ok(Axis { name: name.to_owned(), values }),
    }
}
