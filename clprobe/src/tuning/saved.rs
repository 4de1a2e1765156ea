//! The file of a search, from which it is resumed and which `trace --with` reads.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use cl_profile::files::read_text;
use cl_profile::json::parse_json;
use cl_source::built_in::Numeric;
use serde::{Deserialize, Serialize};

use super::space::Setting;
use crate::capture::{Capture, Given, Unit};
use crate::replay::{Local, Recipe, Verdict};

pub const FORMAT: u32 = 1;

const MOST_MIB: u64 = 256;

#[derive(Clone, Serialize, Deserialize)]
pub struct Saved {
    format: u32,
    #[serde(flatten)]
    pub subject: Subject,
    /// How many variants the latest search had to choose from.
    pub variants: usize,
    pub baseline_ns: Option<u64>,
    /// There is none until a search has ended.
    pub best: Option<Best>,
    pub trials: Vec<Trial>,
}

/// What was tuned.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub kernel: String,
    pub device: String,
    /// The captured launch's sizes.
    pub global: Vec<usize>,
    pub local: Local,
    pub offset: Vec<usize>,
    /// `None` stands for a floating-point number, which cannot be a size.
    pub arguments: Vec<Option<Given>>,
    /// The hash of the source with its headers and options.
    pub code: String,
    /// The hash of the arguments, their memory, and the tolerances.
    pub inputs: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Trial {
    #[serde(flatten)]
    pub setting: Setting,
    pub verdict: Verdict,
    pub median_ns: Option<u64>,
    /// What was wrong, or why the trial failed.
    pub cause: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Best {
    #[serde(flatten)]
    pub setting: Setting,
    pub median_ns: u64,
    /// The time as a share of the captured launch's, with its interval. Null if no variant has beaten that
    /// launch, which is then the best itself.
    pub ratio: Option<[f64; 3]>,
    /// The fastest variant that could not get a winner's checks. It is the best only if the user allows that.
    pub unchecked: Option<Unchecked>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Unchecked {
    #[serde(flatten)]
    pub setting: Setting,
    pub cause: String,
}

impl Saved {
    pub fn new(subject: Subject, variants: usize) -> Self {
        Self {
            format: FORMAT,
            subject,
            variants,
            baseline_ns: None,
            best: None,
            trials: Vec::new(),
        }
    }

    pub fn open(file: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Outline {
            format: u32,
        }

        let text = read_text(file, MOST_MIB)?;
        let read = || {
            let format = parse_json::<Outline>(&text).map_err(anyhow::Error::msg)?.format;
            ensure!(
                format <= FORMAT,
                "format {format} is newer than this release, which reads format {FORMAT}"
            );
            parse_json(&text).map_err(anyhow::Error::msg)
        };
        read().with_context(|| format!("{} is not a file of `clprobe tune`", file.display()))
    }
}

impl Subject {
    /// `checking` is any text that tells two ways of judging results apart.
    pub fn of(capture: &Capture, device: String, checking: &str) -> Result<Self> {
        let manifest = &capture.manifest;
        let inputs = serde_json::to_vec(&(&manifest.arguments, &manifest.memory, checking))?;
        let parameters = Recipe::as_captured(capture)?.parameters_of(&manifest.kernel);
        let arguments = manifest.arguments.iter().enumerate().map(|(index, it)| {
            let number = parameters.get(index).and_then(|it| Numeric::named(&it.kind));
            number.is_none_or(|it| !it.scalar.is_float()).then(|| it.given.clone())
        });
        Ok(Self {
            kernel: manifest.kernel.clone(),
            device,
            global: manifest.global.clone(),
            local: manifest.local.clone(),
            offset: manifest.offset.clone().unwrap_or(vec![0; manifest.global.len()]),
            arguments: arguments.collect(),
            code: code_hash(manifest.code.units(), capture.folder())?,
            inputs: blake3::hash(&inputs).to_string(),
        })
    }
}

/// The hash of sources that are saved in `folder`. It does not depend on where their headers were.
pub fn code_hash(units: &[Unit], folder: &Path) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    for unit in units {
        hasher.update(unit.options.as_bytes());
        for name in unit.headers.iter().chain([&unit.file]) {
            hasher.update(blake3::hash(&std::fs::read(folder.join(name))?).as_bytes());
        }
    }
    Ok(hasher.finalize().to_string())
}
