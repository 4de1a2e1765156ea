//! Finds the program's device and its reference, among drivers that may not work in one process.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

use crate::inventory::{self, Device};
use crate::isolate::Supervisor;
use crate::output;
use crate::survey::Survey;

pub struct Devices {
    /// The first has the drivers that load together, and each further one has a driver by itself.
    surveys: Vec<Survey>,
    /// The value of `-d`.
    words: Option<String>,
    has_options: bool,
}

/// A device, and how to start a worker that sees it.
#[derive(Clone, Copy)]
pub struct Found<'a> {
    pub device: Device<'a>,
    pub supervisor: Supervisor<'a>,
}

/// What tells a device apart from one process to the next.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Identity {
    pub name: String,
    pub driver: String,
}

impl Found<'_> {
    pub fn identity(&self) -> Identity {
        Identity {
            name: self.device.text("CL_DEVICE_NAME"),
            driver: self.device.text("CL_DRIVER_VERSION"),
        }
    }

    /// Two versions of one driver count as two.
    fn driver(&self) -> [String; 2] {
        ["CL_PLATFORM_NAME", "CL_PLATFORM_VERSION"].map(|key| self.device.text(key))
    }
}

impl Devices {
    /// Fails now if no run of the program could have a reference.
    pub fn survey(words: Option<String>, has_options: bool, timeout: Duration) -> Result<Self> {
        let together = Survey::take(timeout)?;
        let alone = together.of_each_driver()?;
        let devices =
            Self { surveys: [together].into_iter().chain(alone).collect(), words, has_options };
        let fitting = devices
            .fitting()
            .inspect_err(|_| devices.surveys[0].report.problems.iter().for_each(output::note))?;
        let first = fitting[0].identity();
        ensure!(
            has_options
                || devices.words.is_some()
                || fitting.iter().any(|it| it.identity() != first),
            "{} is the only device, so there is no reference: install a second driver, such as PoCL, or compare with another build: --options '{{captured}} -cl-opt-disable'",
            fitting[0].device.name()
        );
        Ok(devices)
    }

    /// The devices that `-d` describes, or all. There is at least one.
    fn fitting(&self) -> Result<Vec<Found<'_>>> {
        let words = self.words.as_deref();
        let together = matching(&self.surveys[0], words);
        // A position is one in `clprobe list`, which shows the first survey.
        let is_position =
            words.is_some_and(|it| it.trim().starts_with(|it: char| it.is_ascii_digit()));
        let alone = self.surveys[1..]
            .iter()
            .filter(|_| !is_position)
            .flat_map(|it| matching(it, words).unwrap_or_default());
        let all = Vec::from_iter(together.iter().flatten().copied().chain(alone));
        match together {
            Err(why) if all.is_empty() => Err(anyhow!(why)),
            _ => Ok(all),
        }
    }

    /// The program's device. The program may have been given drivers that the tool does not see.
    pub fn own(&self, identity: &Identity) -> Option<Found<'_>> {
        let mut all = self.surveys.iter().flat_map(|it| matching(it, None).unwrap_or_default());
        all.find(|it| it.identity() == *identity)
    }

    pub fn reference_for(&self, identity: &Identity) -> Result<Found<'_>> {
        let own = self.own(identity);
        if self.has_options && self.words.is_none() {
            return own.with_context(|| {
                format!("only the program sees {}: name the reference with -d", identity.name)
            });
        }
        let rank = |it: &Found<'_>| {
            let is_own_driver = own.is_some_and(|own| own.driver() == it.driver());
            // A simulator says that it is of every type.
            (
                it.identity() == *identity,
                is_own_driver,
                it.device.types() != ["cpu"],
                !it.device.is_of_type("gpu"),
            )
        };
        self.fitting()?.into_iter().min_by_key(rank).context("there is no reference")
    }
}

fn matching<'a>(survey: &'a Survey, words: Option<&str>) -> Result<Vec<Found<'a>>, String> {
    let devices = inventory::matching(&survey.report, words)?.into_iter();
    Ok(devices.map(|device| Found { device, supervisor: survey.supervisor() }).collect())
}
