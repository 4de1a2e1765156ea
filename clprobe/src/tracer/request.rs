//! What a trace is asked to record.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use cl_profile::Settings;
use clprobe_layer::protocol::capture::Wanted;
use clprobe_layer::protocol::compare::Chosen;
use clprobe_layer::protocol::replace::Replacing;
use clprobe_layer::protocol::sanitize::Checks;
use clprobe_layer::protocol::{DRIVERS_VARIABLE, HostNs, Plan};

use crate::drivers::variable;

#[derive(Default)]
pub struct Request {
    pub settings: Settings,
    /// The time to record, measured from the program's start. `None` is the whole run.
    pub window: Option<Range<Duration>>,
    pub is_deep: bool,
    pub log: Option<PathBuf>,
    pub capture: Option<Wanted>,
    pub sanitize: Option<Checks>,
    pub compare: Option<Chosen>,
    pub replace: Option<Replacing>,
    /// Environment variables to set for the program.
    pub variables: Vec<(&'static str, &'static str)>,
}

impl Request {
    /// The time to record, for a program that starts at `start`.
    pub fn window_from(&self, start: HostNs) -> Range<HostNs> {
        let after = |time: Duration| {
            start.saturating_add(time.as_nanos().try_into().unwrap_or(HostNs::MAX))
        };
        self.window.as_ref().map_or(start..HostNs::MAX, |it| after(it.start)..after(it.end))
    }

    pub fn plan(&self, window: Range<HostNs>) -> Plan {
        Plan {
            one_launch_in: self.settings.sample,
            window: self.window.is_some().then_some(window),
            logs_calls: self.log.is_some(),
            compares_uploads: self.is_deep,
            capture: self.capture.clone(),
            sanitize: self.sanitize.clone(),
            compare: self.compare.clone(),
            replace: self.replace.clone(),
            kinds: self.settings.record.iter().map(|kind| kind.name().to_owned()).collect(),
            drivers: variable(DRIVERS_VARIABLE).unwrap_or_default().display().to_string(),
        }
    }
}
