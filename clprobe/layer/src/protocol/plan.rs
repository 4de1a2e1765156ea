//! What the tool asks the layer for.

use std::fmt;
use std::ops::Range;

use super::capture::Wanted;
use super::compare::Chosen;
use super::records::HostNs;
use super::replace::Replacing;
use super::sanitize::Checks;

/// The name of the plan's file, in the layer's folder.
pub const PLAN_FILE: &str = "plan";

/// The settings of one run. `Display` gives the text of their file, which has a line for each field.
#[derive(Debug)]
pub struct Plan {
    /// One launch in this many is timed.
    pub one_launch_in: u32,
    /// Calls and commands that begin outside this time are passed over. `None` is the whole run.
    pub window: Option<Range<HostNs>>,
    /// Whether each call's record comes with its arguments and result.
    pub logs_calls: bool,
    /// Whether writes are compared with what the device already has, for `--deep`.
    pub compares_uploads: bool,
    /// The launch to capture.
    pub capture: Option<Wanted>,
    /// The checks of `clprobe sanitize`.
    pub sanitize: Option<Checks>,
    /// The kernels whose launches `clprobe compare` wants.
    pub compare: Option<Chosen>,
    /// The launches that `--with` replaces.
    pub replace: Option<Replacing>,
    /// The kinds of command to record.
    pub kinds: Vec<String>,
    /// `OCL_ICD_FILENAMES` as the user set it.
    pub drivers: String,
}

impl Plan {
    /// Reads the text that `Display` gives. Other text gives `None`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut lines = text.lines();
        let range = |(from, until): (&str, &str)| Some(from.parse().ok()?..until.parse().ok()?);
        Some(Self {
            one_launch_in: lines.next()?.parse().ok()?,
            window: lines.next()?.split_once("..").and_then(range),
            logs_calls: lines.next()?.parse().ok()?,
            compares_uploads: lines.next()?.parse().ok()?,
            capture: Wanted::parse(lines.next()?),
            sanitize: Checks::parse(lines.next()?),
            compare: Chosen::parse(lines.next()?),
            replace: Replacing::parse(lines.next()?),
            kinds: lines.next()?.split(' ').map(String::from).collect(),
            drivers: lines.next()?.to_owned(),
        })
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            one_launch_in,
            window,
            logs_calls,
            compares_uploads,
            capture,
            kinds,
            drivers,
            ..
        } = self;
        let checks = self.sanitize.as_ref().map(Checks::to_string).unwrap_or_default();
        let chosen = self.compare.as_ref().map(Chosen::to_string).unwrap_or_default();
        let replacing = self.replace.as_ref().map(Replacing::to_string).unwrap_or_default();
        let window = window.as_ref().map(|window| format!("{window:?}")).unwrap_or_default();
        let capture = capture.as_ref().map(|it| format!("{} {}", it.launch, it.kernel));
        let (capture, kinds) = (capture.unwrap_or_default(), kinds.join(" "));
        writeln!(
            f,
            "{one_launch_in}\n{window}\n{logs_calls}\n{compares_uploads}\n{capture}\n{checks}\n{chosen}\n{replacing}\n{kinds}\n{drivers}"
        )
    }
}
