//! What a profiler records, as a value or as a config file.

use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::{CommandKind, TimeUnit, Timeline};

/// What a profiler records. Build the settings with the methods, or parse the text of a config
/// file:
///
/// ```
/// use cl_profile::{CommandKind, Settings, TimeUnit};
///
/// let settings: Settings = "
///     record = kernel, write
///     sample = 100   # time about one launch in 100
///     unit = us
/// ".parse()?;
/// let kinds = [CommandKind::Kernel, CommandKind::Write];
/// assert_eq!(settings, Settings::default().record(kinds).sample(100).unit(TimeUnit::Microseconds));
/// # Ok::<(), cl_profile::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct Settings {
    /// The kinds of command to record. By default, all but markers and barriers.
    pub record: Vec<CommandKind>,
    /// Only about one kernel launch in this many is timed, and always the first of each variant.
    /// The default, 1, times every launch.
    pub sample: u32,
    /// The most spans on the timeline, at 40 bytes each. By default 250,000, and at most
    /// [`Timeline::MAX_SPANS`].
    pub timeline: usize,
    /// The unit of the table, the CSV and the key-value text.
    pub unit: Option<TimeUnit>,
    /// If set, the profiler records nothing until its `start` or `recording` is called.
    pub paused: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let record = CommandKind::ALL.into_iter().filter(|kind| *kind != CommandKind::Sync);
        Self { record: record.collect(), sample: 1, timeline: 250_000, unit: None, paused: false }
    }
}

impl Settings {
    /// Sets [`record`](field@Self::record).
    pub fn record(self, kinds: impl IntoIterator<Item = CommandKind>) -> Self {
        Self { record: kinds.into_iter().collect(), ..self }
    }

    /// Sets [`sample`](field@Self::sample).
    pub fn sample(self, one_in: u32) -> Self {
        Self { sample: one_in, ..self }
    }

    /// Sets [`timeline`](field@Self::timeline).
    pub fn timeline(self, most_spans: usize) -> Self {
        Self { timeline: most_spans, ..self }
    }

    /// Sets [`unit`](field@Self::unit).
    pub fn unit(self, unit: TimeUnit) -> Self {
        Self { unit: Some(unit), ..self }
    }

    /// Sets [`paused`](field@Self::paused).
    pub fn paused(self, paused: bool) -> Self {
        Self { paused, ..self }
    }

    /// The environment variable that names a config file.
    pub const VARIABLE: &str = "CL_RUNTIME_PROFILE_CONFIG";

    /// Reads the config file that `CL_RUNTIME_PROFILE_CONFIG` names. Gives `None` if it is not set.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    #[cfg(feature = "files")]
    pub fn from_env() -> Result<Option<Self>> {
        let named = std::env::var_os(Self::VARIABLE).filter(|path| !path.is_empty());
        named.map(Self::open).transpose()
    }

    /// Reads a config file.
    ///
    /// # Errors
    /// [`Error::File`] if the file cannot be read, is over 1 MiB, or has a line that is not a valid
    /// setting.
    #[cfg(feature = "files")]
    pub fn open(path: impl AsRef<std::path::Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = crate::files::read_text(path, 1)?;
        text.parse().map_err(|error| Error::file(path, error))
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        match name {
            "record" => self.record = kinds(value)?,
            "sample" => self.sample = number(value, 1..=u32::MAX)?,
            "timeline" => self.timeline = number(value, 0..=Timeline::MAX_SPANS as u32)? as usize,
            "unit" => self.unit = Some(value.parse().map_err(|error: Error| error.to_string())?),
            "paused" => {
                self.paused =
                    value.parse().map_err(|_| format!("{value:?} is not true or false"))?;
            }
            _ => {
                let known = "record, sample, timeline, unit and paused";
                return Err(format!("unknown setting \"{name:.40}\": the settings are {known}"));
            }
        }
        Ok(())
    }
}

impl FromStr for Settings {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (mut settings, mut seen) = (Self::default(), Vec::new());
        for (line, number) in text.replace("\r\n", "\n").split(['\n', '\r']).zip(1..) {
            let line = line.split('#').next().unwrap_or_default().trim().to_lowercase();
            if line.is_empty() {
                continue;
            }
            let refuse = |problem| Error::InvalidInput(format!("line {number}: {problem}"));
            let (name, value) = line
                .split_once('=')
                .ok_or_else(|| refuse(format!("expected `name = value`, found `{line:.40}`")))?;
            let name = name.trim().to_owned();
            settings.set(&name, unquoted(value)).map_err(refuse)?;
            if let Some((_, earlier)) = seen.iter().find(|(other, _)| *other == name) {
                return Err(refuse(format!("`{name}` is set on line {earlier} too: remove one")));
            }
            seen.push((name, number));
        }
        Ok(settings)
    }
}

fn unquoted(value: &str) -> &str {
    value.trim().trim_matches(['"', '\''])
}

fn number(value: &str, range: RangeInclusive<u32>) -> Result<u32, String> {
    let number = value.replace('_', "").parse().ok().filter(|number| range.contains(number));
    let (least, most) = range.into_inner();
    number
        .ok_or_else(|| format!("{value:?} is not a number from {least} to {most}, in plain digits"))
}

fn kinds(list: &str) -> Result<Vec<CommandKind>, String> {
    let unknown = |word: &str| {
        let known = CommandKind::ALL.map(CommandKind::name).join(", ");
        format!("{word:?} is not a kind of command: choose from {known}, or all")
    };
    let mut kinds = Vec::new();
    for word in list.split([',', ' ', '\t']).map(unquoted).filter(|word| !word.is_empty()) {
        match CommandKind::ALL.into_iter().find(|kind| kind.name() == word) {
            Some(kind) => kinds.push(kind),
            None if word == "all" => kinds.extend(CommandKind::ALL),
            None => return Err(unknown(word)),
        }
    }
    if kinds.is_empty() { Err(unknown("")) } else { Ok(kinds) }
}
