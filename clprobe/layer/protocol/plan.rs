//! What the tool asks the layer for.

use std::fmt;
use std::ops::Range;

use super::HostNs;

/// Its file has a line for each field.
pub struct Plan {
    pub one_launch_in: u32,
    /// The calls and commands that begin outside it are passed over. `None` is all the time.
    pub window: Option<Range<HostNs>>,
    pub logs_calls: bool,
    pub compares_uploads: bool,
    /// The kinds of command to record.
    pub kinds: Vec<String>,
    /// `OCL_ICD_FILENAMES` as the user set it.
    pub drivers: String,
}

impl Plan {
    pub fn parse(text: &str) -> Option<Self> {
        let mut lines = text.lines();
        let range = |(from, until): (&str, &str)| Some(from.parse().ok()?..until.parse().ok()?);
        Some(Self {
            one_launch_in: lines.next()?.parse().ok()?,
            window: lines.next()?.split_once("..").and_then(range),
            logs_calls: lines.next()?.parse().ok()?,
            compares_uploads: lines.next()?.parse().ok()?,
            kinds: lines.next()?.split(' ').map(String::from).collect(),
            drivers: lines.next()?.to_owned(),
        })
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { one_launch_in, window, logs_calls, compares_uploads, kinds, drivers } = self;
        let window = window.as_ref().map(|window| format!("{window:?}")).unwrap_or_default();
        let kinds = kinds.join(" ");
        writeln!(
            f,
            "{one_launch_in}\n{window}\n{logs_calls}\n{compares_uploads}\n{kinds}\n{drivers}"
        )
    }
}
