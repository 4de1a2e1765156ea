//! The report of this machine, whatever its drivers do.
//!
//! One worker reads everything through the loader. If a query takes it down, the next one passes
//! that query over. If a driver does so on load, each is started alone to find which, and the next
//! worker's loader is shown only the others.

use std::thread;
use std::time::Duration;

use anyhow::Result;
use cl_runtime::__tool::host_facts;
use cl_runtime::{Error, PlatformReport, Report};

use crate::drivers::{self, Listed, Restriction};
use crate::isolate::{Fault, Job, Message, Object, Run, Skip, Step, Supervisor};

/// After this many, the rest of an object's queries are not asked.
const MAX_CRASHES: usize = 16;
const MAX_HANGS: usize = 2;

/// A driver that fails at another place each time would never let us finish.
const MAX_RESTARTS: usize = 200;

pub struct Survey {
    pub report: Report,
    /// Why there is no loader, if there is none.
    pub loader_error: Option<String>,
    /// Those of the report's problems that came after the drivers had loaded.
    pub query_problems: Vec<String>,
    timeout: Duration,
    /// Hides the drivers that fail on load.
    restriction: Option<Restriction>,
}

impl Survey {
    pub fn take(timeout: Duration) -> Result<Self> {
        let listed = drivers::listed();
        let (report, query_problems) = (Report::default(), Vec::new());
        let mut survey =
            Self { report, loader_error: None, query_problems, timeout, restriction: None };
        let mut healthy: Vec<&Listed> = listed.iter().collect();
        while let Some(fault) = survey.read(&healthy)? {
            if fault.step == Step::Loader || healthy.is_empty() {
                survey.report.problems.push(format!("the loader or a driver {fault}"));
                survey.loader_error = Some(format!("the loader or a driver {fault}"));
                break;
            }
            healthy = survey.leave_out_the_faulty(healthy, &fault)?;
            survey.restriction = Some(Restriction::to(&healthy)?);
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

    /// For work on the devices of this survey, under their positions in it.
    pub fn supervisor(&self) -> Supervisor<'_> {
        Supervisor { timeout: self.timeout, restriction: self.restriction.as_ref() }
    }

    /// Returns a fault on load, which no skip can get past.
    fn read(&mut self, listed: &[&Listed]) -> Result<Option<Fault>> {
        let libraries: Vec<String> =
            listed.iter().flat_map(|driver| driver.library.clone()).collect();
        let mut faults: Vec<Fault> = Vec::new();
        loop {
            let skips = (1..=faults.len()).map(|count| skip_for_last(&faults[..count])).collect();
            let Run { messages, fault } =
                self.supervisor().run(&Job::Report { skips, libraries: libraries.clone() })?;
            let is_last = faults.len() == MAX_RESTARTS;
            match fault {
                Some(fault) if matches!(fault.step, Step::Loader | Step::Drivers) => {
                    self.take_in(messages, listed, &[]);
                    return Ok(Some(fault));
                }
                Some(fault) if !matches!(fault.step, Step::Doing { .. }) && !is_last => {
                    faults.push(fault)
                }
                last => {
                    faults.extend(last);
                    self.take_in(messages, listed, &faults);
                    return Ok(None);
                }
            }
        }
    }

    fn take_in(&mut self, messages: Vec<Message>, listed: &[&Listed], faults: &[Fault]) {
        let Report { host, platforms, problems, .. } = &mut self.report;
        let (mut libraries, mut refusals) = (Vec::new(), Vec::new());
        for message in messages {
            match message {
                Message::Host(facts) => *host = facts,
                Message::Platforms(found) => {
                    *platforms = vec![PlatformReport::default(); found.len()];
                    libraries = found;
                }
                Message::Properties(object, map) => {
                    match (object, platforms.get_mut(object.platform())) {
                        (Object::Platform(_), Some(platform)) => platform.properties = map,
                        (Object::Device(_), Some(platform)) => platform.devices.push(map),
                        (_, None) => {}
                    }
                }
                Message::DevicesRefused { platform, error } => refusals.push((platform, error)),
                Message::NotLoaded { library, error } => {
                    let driver =
                        listed.iter().find(|driver| driver.library.as_ref() == Ok(&library));
                    problems.extend(
                        driver.map(|driver| format!("the driver {driver} failed to load: {error}")),
                    );
                }
                Message::Failed(error) => problems.push(self.loader_error.insert(error).clone()),
                _ => {}
            }
        }

        let driver = |platform: usize| {
            let name =
                platforms.get(platform).and_then(|one| one.properties.get("CL_PLATFORM_NAME"));
            let library = libraries.get(platform).cloned().flatten();
            let parts = [name.map(ToString::to_string), library.map(|path| format!("({path})"))];
            parts
                .into_iter()
                .flatten()
                .fold("the driver".to_owned(), |text, part| format!("{text} {part}"))
        };
        for (platform, error) in refusals {
            self.query_problems
                .push(format!("{} cannot list its devices: {error}", driver(platform)));
        }
        self.query_problems.extend(faults.iter().map(|fault| match fault.step {
            Step::Devices { platform } => format!("{} {fault}", driver(platform)),
            Step::Query { object, .. } => format!("{} {fault}", driver(object.platform())),
            _ => format!("a driver {fault}"),
        }));
    }

    /// Returns fewer drivers than it is given.
    fn leave_out_the_faulty<'a>(
        &mut self,
        listed: Vec<&'a Listed>,
        fault: &Fault,
    ) -> Result<Vec<&'a Listed>> {
        let timeout = self.timeout;
        let start = |drivers: &[&Listed]| -> Result<Option<Fault>> {
            let restriction = Restriction::to(drivers)?;
            Ok(Supervisor { timeout, restriction: Some(&restriction) }.run(&Job::Load)?.fault)
        };
        let alone = match listed[..] {
            [_] => vec![Some(fault.clone())],
            _ => in_parallel(&listed, |driver| start(&[driver]))?,
        };

        let (problems, mut healthy) = (&mut self.report.problems, Vec::new());
        let do_they_clash = alone.iter().all(Option::is_none);
        for (index, (driver, alone)) in listed.iter().zip(alone).enumerate() {
            healthy.push(*driver);
            let problem = match alone {
                Some(fault) => Some(format!("the driver {driver} {fault}")),
                None if !do_they_clash || index == 0 => None,
                // All of them together are known to fail.
                None => if healthy.len() == listed.len() {
                    Some(fault.clone())
                } else {
                    start(&healthy)?
                }
                .map(|fault| {
                    format!("the driver {driver} works alone, but beside the others {fault}")
                }),
            };
            if let Some(problem) = problem {
                problems.push(problem);
                healthy.pop();
            }
        }
        Ok(healthy)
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

/// Several at a time, so that hangs are waited out together.
pub fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    const AT_ONCE: usize = 8;

    let mut results = Vec::new();
    for some in items.chunks(AT_ONCE) {
        thread::scope(|scope| {
            let threads: Vec<_> = some.iter().map(|item| scope.spawn(|| work(item))).collect();
            let failed = |_| Err(Error::Other("a thread panicked".into()).into());
            results.extend(threads.into_iter().map(|thread| thread.join().unwrap_or_else(failed)));
        });
    }
    results.into_iter().collect()
}
