//! Runs one launch under `clprobe sanitize`, since a bad read is the usual cause of a difference.

use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::devices::Found;
use super::runner::Runner;
use crate::isolate::{Purpose, Rerun};
use crate::replay::Recipe;

/// A wrong kernel may have a stray access on every line.
const MOST_LISTED: usize = 3;

/// An error as the sanitizer's JSON has it.
#[derive(Clone, Deserialize, Serialize)]
pub struct Finding {
    pub code: String,
    pub message: String,
    /// The name of the header that has the line, if the source itself does not.
    pub file: Option<String>,
    pub line: Option<u64>,
    pub text: Option<String>,
}

impl Finding {
    pub fn is_stray(&self) -> bool {
        self.code == "out-of-bounds"
    }
}

/// The launch's stray accesses and unwritten reads. A launch that cannot be checked has none.
pub fn findings(
    device: Found<'_>,
    rerun: &Rerun,
    recipe: &Recipe,
    further: Duration,
    folder: &Path,
) -> Result<Vec<Finding>> {
    #[derive(Default, Deserialize)]
    struct Report {
        errors: Vec<Finding>,
    }

    let json = folder.join("sanitized.json");
    let _ = fs::remove_file(&json);
    let tool = [
        env::current_exe()?.into(),
        "sanitize".into(),
        "--json".into(),
        json.clone().into(),
        "--".into(),
    ];
    let mut runner = Runner::new(device, tool.into());
    // The checks are built inside the launch.
    let further = further + 12 * device.supervisor.timeout;
    let _ = runner.ask(&Rerun { purpose: Purpose::Show, ..rerun.clone() }, recipe, further)?;
    runner.finish();
    let report = fs::read(json).ok().and_then(|json| serde_json::from_slice::<Report>(&json).ok());
    let errors = report.unwrap_or_default().errors.into_iter();
    let bad_reads =
        errors.filter(|it| it.is_stray() || it.code == "unwritten-read").take(MOST_LISTED);
    // The files are copies, of which only a header has a name that the user knows.
    let is_source =
        |path: &&Path| rerun.manifest.code.units().iter().any(|it| path.ends_with(&it.file));
    let name = |file: &str| {
        Some(Path::new(file)).filter(|it| !is_source(it))?.file_name()?.to_str().map(String::from)
    };
    Ok(bad_reads.map(|it| Finding { file: it.file.as_deref().and_then(name), ..it }).collect())
}
