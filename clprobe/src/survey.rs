//! The report of this machine, whatever its drivers do.
//!
//! One worker process reads everything through the loader. If a query crashes or hangs the worker,
//! the next worker skips that query. If a driver crashes or hangs while it loads, each driver is
//! started alone to find which one. The next worker's loader is then shown only the other drivers,
//! provided that it can be told which to load.

use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use cl_runtime::Report;
use cl_runtime::report::{PlatformReport, host_facts};

use crate::drivers::{Listed, Loader, Restriction, VENDORS, in_words, narrow_down};
use crate::isolate::{Fault, Job, Message, Object, PlatformIdentity, Run, Skip, Step, Supervisor};

/// After this many crashes or hangs in one object's queries, the rest of them are not asked.
const MAX_CRASHES: usize = 16;
const MAX_HANGS: usize = 2;

/// Without a limit on restarts, a driver that fails at a new place each time would never let us
/// finish.
const MAX_RESTARTS: usize = 200;

#[derive(Default)]
pub struct Survey {
    pub report: Report,
    pub loader: Loader,
    /// The error from loading the OpenCL library, if that failed.
    pub loader_error: Option<String>,
    /// The drivers that this loader finds.
    pub listed: Vec<Listed>,
    /// The listed drivers that crash or hang while they load.
    pub left_out: Vec<LeftOut>,
    /// The problems of the report that arose in queries, after the drivers had loaded.
    pub query_problems: Vec<String>,
    /// The path of each platform's driver library, where it can be found out.
    libraries: Vec<Option<String>>,
    timeout: Duration,
    /// Hides the drivers that are left out.
    restriction: Option<Restriction>,
}

pub struct LeftOut {
    pub driver: Listed,
    /// The drivers that this one clashes with. Empty if it also fails alone.
    pub beside: Vec<Listed>,
    pub problem: String,
}

impl Survey {
    pub fn take(timeout: Duration) -> Result<Self> {
        Self::within(None, timeout)
    }

    /// A survey of each listed driver by itself, if this one has not shown them all. Drivers that share a
    /// library such as LLVM can hide one another without any error.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    pub fn of_each_driver(&self) -> Result<Vec<Self>> {
        let shown = self.report.platforms.iter().filter(|it| !it.devices.is_empty()).count();
        if self.listed.len() <= shown.max(1) || !self.loader.reads(VENDORS) {
            return Ok(Vec::new());
        }
        in_parallel(&self.listed, DRIVERS_AT_ONCE, |driver| {
            Self::within(Some(Restriction::to(&[driver])?), self.timeout)
        })
    }

    fn within(restriction: Option<Restriction>, timeout: Duration) -> Result<Self> {
        let mut survey = Self { timeout, restriction, ..Self::default() };
        while let Some(fault) = survey.read()? {
            let can_leave_out = survey.loader.reads(VENDORS) && !survey.in_use().is_empty();
            if fault.step == Step::Loader || !can_leave_out {
                survey.give_up(&fault)?;
                break;
            }
            let faulty = survey.find_the_faulty(&fault)?;
            survey.report.problems.extend(faulty.iter().map(|out| out.problem.clone()));
            survey.left_out.extend(faulty);
            survey.restriction = Some(Restriction::to(&survey.in_use())?);
        }
        let Report { host, platforms, problems, .. } = &mut survey.report;
        if host.is_empty() {
            *host = host_facts(false);
        }
        problems.extend(survey.query_problems.iter().cloned());
        if platforms.is_empty() && problems.is_empty() {
            problems.push(
                "the loader found no OpenCL driver: `clprobe doctor` says what to install".into(),
            );
        }
        Ok(survey)
    }

    /// A supervisor whose workers see the same drivers as this survey, so that each device has the
    /// same position.
    pub fn supervisor(&self) -> Supervisor<'_> {
        Supervisor { timeout: self.timeout, restriction: self.restriction.as_ref() }
    }

    pub fn identity_of(&self, platform: usize) -> PlatformIdentity {
        let properties = self.report.platforms.get(platform).map(|one| &one.properties);
        let name = properties.and_then(|properties| properties.get("CL_PLATFORM_NAME"));
        PlatformIdentity {
            name: name.map(ToString::to_string).unwrap_or_default(),
            library: self.libraries.get(platform).cloned().flatten(),
        }
    }

    /// Whether the loader finds this driver's library, wherever it is listed.
    pub fn lists(&self, driver: &Listed) -> bool {
        self.listed.iter().any(|seen| seen.library == driver.library)
    }

    /// Lists in words the `drivers` that the loader does not find, if there are any.
    pub fn missing(&self, mut drivers: Vec<Listed>) -> Option<String> {
        drivers.retain(|driver| !self.lists(driver));
        (!drivers.is_empty()).then(|| in_words(drivers))
    }

    fn in_use(&self) -> Vec<&Listed> {
        let is_in_use = |driver: &&Listed| self.left_out.iter().all(|out| out.driver != **driver);
        self.listed.iter().filter(is_in_use).collect()
    }

    /// Reads the report, starting a new worker after each query that crashes or hangs. Returns the
    /// fault if a driver fails while it loads, since skipping a query cannot avoid that.
    fn read(&mut self) -> Result<Option<Fault>> {
        let mut faults: Vec<Fault> = Vec::new();
        loop {
            let skips = (1..=faults.len()).map(|count| skip_for_last(&faults[..count])).collect();
            let Run { messages, fault } = self.supervisor().run(&Job::Report { skips })?;
            let is_last = faults.len() == MAX_RESTARTS;
            match fault {
                Some(fault) if matches!(fault.step, Step::Loader | Step::Drivers) => {
                    self.take_in(messages, &[]);
                    return Ok(Some(fault));
                }
                Some(fault) if !matches!(fault.step, Step::Doing { .. }) && !is_last => {
                    faults.push(fault)
                }
                last => {
                    faults.extend(last);
                    self.take_in(messages, &faults);
                    return Ok(None);
                }
            }
        }
    }

    fn take_in(&mut self, messages: Vec<Message>, faults: &[Fault]) {
        for message in messages {
            let Report { host, platforms, problems, .. } = &mut self.report;
            match message {
                Message::Host(facts) => *host = facts,
                Message::Loader(loader) => (self.listed, self.loader) = (loader.drivers(), loader),
                Message::Platforms(found) => {
                    *platforms = vec![PlatformReport::default(); found.len()];
                    self.libraries = found;
                }
                Message::Properties(object, map) => {
                    match (object, platforms.get_mut(object.platform())) {
                        (Object::Platform(_), Some(platform)) => platform.properties = map,
                        (Object::Device(_), Some(platform)) => platform.devices.push(map),
                        (_, None) => {}
                    }
                }
                Message::DevicesRefused { platform, error } => {
                    let driver = self.driver_of(platform);
                    self.query_problems.push(format!("{driver} cannot list its devices: {error}"));
                }
                Message::NotLoaded { library, error } => {
                    let is_named = |driver: &&Listed| driver.library.as_ref() == Ok(&library);
                    if let Some(driver) = self.listed.iter().find(is_named) {
                        problems.push(format!("the driver {driver} failed to load: {error}"));
                    }
                }
                Message::Failed(error) => problems.push(self.loader_error.insert(error).clone()),
                _ => {}
            }
        }

        for fault in faults {
            let driver = match fault.step {
                Step::Devices { platform } => self.driver_of(platform),
                Step::Query { object, .. } => self.driver_of(object.platform()),
                _ => "a driver".to_owned(),
            };
            self.query_problems.push(format!("{driver} {fault}"));
        }
    }

    /// Names a platform's driver in a message, as far as it is known.
    fn driver_of(&self, platform: usize) -> String {
        let PlatformIdentity { name, library } = self.identity_of(platform);
        let library = library.map(|path| format!(" ({path})")).unwrap_or_default();
        format!("the driver {name}").trim_end().to_owned() + &library
    }

    /// Names the drivers that fail to load, for when the loader cannot be told to leave them out.
    fn give_up(&mut self, fault: &Fault) -> Result<()> {
        let fault_alone = |driver: &Listed| {
            let Ok(library) = driver.library.clone() else { return Ok(None) };
            let run =
                self.supervisor().run(&Job::Inspect { library, loader: self.loader.clone() })?;
            Ok(run.fault.map(|fault| format!("the driver {driver} {fault}")))
        };
        let named = Vec::from_iter(
            in_parallel(&self.listed, DRIVERS_AT_ONCE, fault_alone)?.into_iter().flatten(),
        );
        if named.is_empty() {
            let problem = format!("the loader or a driver {fault}");
            self.report.problems.push(self.loader_error.insert(problem).clone());
        }
        self.report.problems.extend(named);
        Ok(())
    }

    /// Finds at least one driver to leave out, among the drivers in use, which together gave
    /// `fault`.
    fn find_the_faulty(&self, fault: &Fault) -> Result<Vec<LeftOut>> {
        let (drivers, timeout) = (self.in_use(), self.timeout);
        let start = |drivers: &[&Listed]| -> Result<Option<Fault>> {
            let restriction = Restriction::to(drivers)?;
            Ok(Supervisor { timeout, restriction: Some(&restriction) }.run(&Job::Load)?.fault)
        };
        let alone = match drivers[..] {
            [_] => vec![Some(fault.clone())],
            _ => in_parallel(&drivers, DRIVERS_AT_ONCE, |driver| start(&[driver]))?,
        };
        let faulty = drivers.iter().zip(alone).filter_map(|(&driver, fault)| {
            let problem = format!("the driver {driver} {}", fault?);
            Some(LeftOut { driver: driver.clone(), beside: Vec::new(), problem })
        });
        let faulty: Vec<_> = faulty.collect();
        if !faulty.is_empty() {
            return Ok(faulty);
        }

        let (clashing, fault) = narrow_down(drivers, fault.clone(), start)?;
        let last = clashing.split_last().map(|(&driver, beside)| LeftOut {
            driver: driver.clone(),
            beside: beside.iter().copied().cloned().collect(),
            problem: format!(
                "the driver {driver} works alone, but beside {} {fault}",
                in_words(beside)
            ),
        });
        Ok(last.into_iter().collect())
    }
}

fn skip_for_last(faults: &[Fault]) -> Skip {
    let object = |fault: &Fault| {
        if let Step::Query { object, .. } = fault.step { Some(object) } else { None }
    };
    let last = &faults[faults.len() - 1];
    let alike = faults
        .iter()
        .filter(|fault| object(fault) == object(last) && fault.is_hang() == last.is_hang());
    let is_final = alike.count() >= if last.is_hang() { MAX_HANGS } else { MAX_CRASHES };
    Skip { step: last.step.clone(), reason: format!("the driver {}", last.verb()), is_final }
}

/// Drivers are asked this many at a time, so that their timeouts overlap if they hang.
pub const DRIVERS_AT_ONCE: usize = 8;

/// Runs `work` on several items at a time.
pub fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    at_once: usize,
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let mut results = Vec::new();
    for some in items.chunks(at_once) {
        thread::scope(|scope| {
            let threads: Vec<_> = some.iter().map(|item| scope.spawn(|| work(item))).collect();
            let failed = |_| Err(anyhow!("a thread panicked"));
            results.extend(threads.into_iter().map(|thread| thread.join().unwrap_or_else(failed)));
        });
    }
    results.into_iter().collect()
}
