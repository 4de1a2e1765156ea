//! Each driver alone behind the loader, compared with all of them together.

use anyhow::Result;
use serde::de::DeserializeOwned;

use super::Finding;
use super::libraries::{self, Loadable, removal};
use crate::drivers::{Family, Listed, Restriction, VENDORS, in_words, narrow_down};
use crate::isolate::{Job, NoAnswer, PlatformCount, PlatformIdentity, Position, Supervisor, Trial};
use crate::survey::{DRIVERS_AT_ONCE, LeftOut, Survey, in_parallel};

/// A driver that works alone, with what the loader then shows.
struct Driver<'a> {
    listed: &'a Listed,
    platforms: Vec<PlatformCount>,
}

pub struct Clashes<'a> {
    survey: &'a Survey,
    drivers: Vec<Driver<'a>>,
    /// The platforms that the loader shows with no driver listed. Some builds bring their own.
    built_in: Vec<PlatformIdentity>,
    /// The platforms of drivers that clash, if they have devices alone.
    harmed: Vec<PlatformIdentity>,
}

impl<'a> Clashes<'a> {
    /// Checks each listed driver alone, and then those that load beside each other.
    pub fn examine(survey: &'a Survey, findings: &mut Vec<Finding>) -> Result<Self> {
        let loadable = libraries::examine(survey, findings)?;
        let mut clashes =
            Self { survey, drivers: Vec::new(), built_in: Vec::new(), harmed: Vec::new() };
        if survey.loader_error.is_some() || !survey.loader.reads(VENDORS) {
            return Ok(clashes);
        }
        let mut in_use = Vec::new();
        for driver in &loadable {
            match survey.left_out.iter().find(|out| out.driver == *driver.listed) {
                Some(out) => findings.push(failed_on_load(out)),
                None => in_use.push(driver),
            }
        }
        let built_in = clashes.count(&[])?.unwrap_or_default();
        clashes.built_in = built_in.into_iter().map(|platform| platform.identity).collect();
        let alone =
            in_parallel(&in_use, DRIVERS_AT_ONCE, |driver| clashes.count(&[driver.listed]))?;
        for (driver, platforms) in in_use.into_iter().zip(alone) {
            // The survey has already reported a driver that fails alone.
            let Ok(platforms) = platforms else { continue };
            if platforms.len() < driver.platforms as usize {
                findings.push(refused_by_loader(survey, driver, platforms.len()));
            }
            clashes.drivers.push(Driver { listed: driver.listed, platforms });
        }
        clashes.harmed = clashes.lost_devices(findings)?;
        Ok(clashes)
    }

    pub fn has_harmed(&self, platform: usize) -> bool {
        self.harmed.contains(&self.survey.identity_of(platform))
    }

    /// For a device that cannot run a kernel, finds the drivers that clash with its driver, if the
    /// kernel does run when that driver is alone.
    pub fn explain_failed_kernel(&self, device: Position, label: &str) -> Result<Option<Finding>> {
        let identity = self.survey.identity_of(device.platform);
        let is_its_platform = |platform: &PlatformCount| platform.identity == identity;
        let owner = self.drivers.iter().find(|driver| driver.platforms.iter().any(is_its_platform));
        let Some(owner) = owner.filter(|_| self.drivers.len() > 1) else { return Ok(None) };

        let failure_of = |drivers: &[&Listed]| -> Result<Option<String>> {
            // A platform's position depends on which other drivers are loaded.
            let platforms = self.count(drivers)?.unwrap_or_default();
            let Some(platform) = platforms.iter().position(is_its_platform) else {
                return Ok(None);
            };
            let job = Job::Exercise { device: Position { platform, ..device } };
            Ok(self.ask::<Trial>(drivers, &job)?.err())
        };
        if failure_of(&[owner.listed])?.is_some() {
            return Ok(None);
        }
        let all: Vec<_> = self.drivers.iter().map(|driver| driver.listed).collect();
        let Some(failure) = failure_of(&all)? else { return Ok(None) };
        let (pair, failure) = narrow_down(all, failure, failure_of)?;
        Ok(Some(clash(&pair, &format!("{label} cannot run a kernel: {failure}"))))
    }

    /// Returns the platforms that are harmed.
    fn lost_devices(&self, findings: &mut Vec<Finding>) -> Result<Vec<PlatformIdentity>> {
        let mut harmed = Vec::new();
        let mut rest = Vec::from_iter(&self.drivers);
        while rest.len() > 1
            && let Some(loss) = self.loss_among(&rest)?
        {
            let (pair, loss) = narrow_down(rest.clone(), loss, |some| self.loss_among(some))?;
            let platforms = pair.iter().flat_map(|driver| &driver.platforms);
            harmed.extend(platforms.filter(|one| one.devices > 0).map(|one| one.identity.clone()));
            let pair: Vec<_> = pair.iter().map(|driver| driver.listed).collect();
            findings.push(clash(&pair, &loss));
            rest.retain(|driver| Some(&driver.listed) != pair.last());
        }
        Ok(harmed)
    }

    /// What is lost when these drivers are loaded together, if anything.
    fn loss_among(&self, drivers: &[&Driver<'_>]) -> Result<Option<String>> {
        let listed: Vec<_> = drivers.iter().map(|driver| driver.listed).collect();
        let mut together = match self.count(&listed)? {
            Ok(platforms) => platforms,
            Err(fault) => return Ok(Some(fault)),
        };
        let is_listed = |platform: &PlatformCount| !self.built_in.contains(&platform.identity);
        together.retain(is_listed);
        let alone = || {
            drivers.iter().flat_map(|driver| {
                driver.platforms.iter().filter(|one| is_listed(one)).map(|one| (driver.listed, one))
            })
        };
        // The totals decide whether anything is lost. The platforms' names only tell which driver
        // lost it.
        if together.len() >= alone().count()
            && together.iter().map(|one| one.devices).sum::<usize>()
                >= alone().map(|(_, one)| one.devices).sum()
        {
            return Ok(None);
        }
        Ok(alone().find_map(|(driver, alone)| {
            let found = together.iter().position(|one| one.identity == alone.identity);
            Some(match found.map(|index| together.remove(index).devices) {
                None => format!("the platform of {driver} is gone"),
                Some(devices) if devices >= alone.devices => return None,
                Some(0) => format!("{driver} shows no device"),
                Some(devices) => format!("{driver} shows {devices} of {} devices", alone.devices),
            })
        }))
    }

    /// What the loader shows with only these drivers, or why it shows nothing.
    fn count(&self, drivers: &[&Listed]) -> Result<Result<Vec<PlatformCount>, String>> {
        self.ask(drivers, &Job::Count)
    }

    fn ask<T: DeserializeOwned>(
        &self,
        drivers: &[&Listed],
        job: &Job,
    ) -> Result<Result<T, String>> {
        let restriction = Restriction::to(drivers)?;
        let supervisor = Supervisor { restriction: Some(&restriction), ..self.survey.supervisor() };
        Ok(supervisor.ask(job)?.map_err(|why| match why {
            NoAnswer::Failed(error) => error,
            NoAnswer::Lost(how) => format!("a driver {how}"),
        }))
    }
}

fn clash(drivers: &[&Listed], loss: &str) -> Finding {
    let cause = format!("{} each work alone, but together {loss}", in_words(drivers));
    Finding::problem("driver-clash", cause, cure_for_clash(drivers.iter().copied()))
}

fn cure_for_clash<'a>(drivers: impl Iterator<Item = &'a Listed>) -> String {
    let removals: Vec<_> = drivers.map(removal).collect();
    format!("{}, or give each a folder and choose one with {VENDORS}", removals.join(", or "))
}

fn failed_on_load(LeftOut { driver, beside, problem }: &LeftOut) -> Finding {
    if beside.is_empty() {
        let cure = format!("update the driver, or {}", removal(driver));
        return Finding::problem("driver-fault", problem, cure);
    }
    Finding::problem("driver-clash", problem, cure_for_clash(beside.iter().chain([driver])))
}

fn refused_by_loader(survey: &Survey, driver: &Loadable<'_>, shown: usize) -> Finding {
    let (loader, Loadable { listed, platforms }) = (survey.loader.name(), driver);
    let cure = match survey.loader.family {
        Family::OclIcd => {
            "update the driver; if it only fails to list cl_khr_icd, set OCL_ICD_ASSUME_ICD_EXTENSION=1"
        }
        _ => "update the driver or the loader",
    };
    let cause = format!("{loader} accepts {shown} of the {platforms} platforms of {listed}");
    Finding::warning("left-out-by-loader", cause, cure)
}
