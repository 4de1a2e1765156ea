//! Each `.icd` file, its library, and that library's dependencies.

use anyhow::Result;

use super::system::{self, CHECK_THE_HARDWARE, INSTALL_A_DRIVER, SEARCH_PATH};
use super::unloadable::Unloadable;
use super::{Finding, environment};
use crate::drivers::{Family, Listed, Loader, Source, VENDORS};
use crate::isolate::{Inspection, Job, NoAnswer, Supervisor};
use crate::survey::{DRIVERS_AT_ONCE, Survey, in_parallel};

/// A driver that loads without the loader, and how many platforms it then has.
pub struct Loadable<'a> {
    pub listed: &'a Listed,
    pub platforms: u32,
}

/// A driver that loads: its real path and how many platforms it has.
type Working = (String, u32);

/// Checks each listed driver. Returns the drivers that load, each once.
pub fn examine<'a>(survey: &'a Survey, findings: &mut Vec<Finding>) -> Result<Vec<Loadable<'a>>> {
    let Survey { listed, loader, .. } = survey;
    if listed.is_empty() && survey.report.platforms.is_empty() && loader.family != Family::Other {
        findings.push(no_icd_file(loader));
    }

    let supervisor = Supervisor { restriction: None, ..survey.supervisor() };
    let outcomes =
        in_parallel(listed, DRIVERS_AT_ONCE, |driver| inspect(driver, loader, supervisor))?;
    let mut working = Vec::<(String, Loadable<'_>)>::new();
    for (outcome, driver) in outcomes.into_iter().zip(listed) {
        findings.push(match outcome {
            Err(finding) => finding,
            Ok((path, platforms)) => match working.iter().find(|(other, _)| *other == path) {
                Some((_, earlier)) => listed_twice(driver, earlier.listed, loader),
                None => {
                    working.push((path, Loadable { listed: driver, platforms }));
                    loaded(driver, platforms)
                }
            },
        });
    }
    Ok(working.into_iter().map(|(_, driver)| driver).collect())
}

fn no_icd_file(loader: &Loader) -> Finding {
    if loader.family == Family::Windows {
        let cause = format!(
            "no driver is registered, by a display adapter or in {}. The loader also asks the graphics \
             kernel (DXGK), as for a virtual machine's GPU, and clprobe cannot tell whether a driver \
             from there has failed to load",
            Source::Registry
        );
        return Finding::problem("no-icd-file", cause, INSTALL_A_DRIVER);
    }
    if environment::misread(loader).is_some() {
        let cause = format!("{} finds no .icd file through {VENDORS}", loader.name());
        return Finding::problem("no-icd-file", cause, "start with the first warning above");
    }
    let folder = loader.setting(VENDORS).unwrap_or_else(|| loader.default_folder());
    let cause = match std::fs::read_dir(&folder) {
        Ok(_) => format!("no driver is registered: {} has no .icd file", folder.display()),
        Err(error) => format!("no .icd file can be read: {}: {error}", folder.display()),
    };
    Finding::problem("no-icd-file", cause, INSTALL_A_DRIVER)
}

fn listed_twice(driver: &Listed, earlier: &Listed, loader: &Loader) -> Finding {
    let fact = format!("{driver} is the same driver as {earlier}");
    if loader.family != Family::OclIcd {
        return Finding::ok("driver", format!("{fact}, and is loaded once"));
    }
    let cause = format!("{fact}, so its devices appear twice");
    Finding::warning("listed-twice", cause, removal(driver))
}

fn loaded(driver: &Listed, platforms: u32) -> Finding {
    if platforms > 0 {
        return Finding::ok("driver", format!("{driver} loads"));
    }
    let cure = format!("if the machine has this vendor's hardware, {CHECK_THE_HARDWARE}");
    Finding::warning("no-platform", format!("{driver} loads, but offers no platform"), cure)
}

pub fn removal(driver: &Listed) -> String {
    match &driver.source {
        Source::File(file) => format!("remove {}", file.display()),
        Source::Variable(name) => {
            format!("take {} out of {name}", driver.library.as_deref().unwrap_or("it"))
        }
        Source::Registry => format!("remove its value from {}", driver.source),
        Source::Adapter(name) => format!("disable {name} in Device Manager"),
        Source::Package => format!("uninstall {}", driver.source),
    }
}

fn inspect(
    driver: &Listed,
    loader: &Loader,
    supervisor: Supervisor<'_>,
) -> Result<Result<Working, Finding>> {
    let problem = |code, cause: &str, cure: &str| {
        let cure = format!("{cure}, or {}", removal(driver));
        Ok(Err(Finding::problem(code, format!("{driver} {cause}"), cure)))
    };
    let library = match &driver.library {
        Ok(library) => library,
        Err(error) => {
            let cause = format!("cannot be read: {error}");
            return problem("bad-icd-file", &cause, "make it readable");
        }
    };
    // On Windows the name comes from the registry, so the checks of an `.icd` file's lines do not
    // apply.
    if let Some((cause, cure)) = flaw_in(library).filter(|_| loader.family != Family::Windows) {
        return problem("bad-icd-file", cause, cure);
    }

    match supervisor.ask(&Job::Inspect { library: library.clone(), loader: loader.clone() })? {
        Ok(Inspection::Driver { path, platforms }) => Ok(Ok((path, platforms))),
        Ok(Inspection::NotADriver) => {
            let cause = "does not provide clIcdGetPlatformIDsKHR";
            problem("not-a-driver", cause, "name the driver's own library")
        }
        Ok(Inspection::Unloadable(error)) => match system::why_unloadable(library, &error) {
            Some(Unloadable::IsFor(theirs)) => problem(
                "wrong-architecture",
                &format!("is for {theirs}, and this program for {}", std::env::consts::ARCH),
                "install the driver's build for this architecture",
            ),
            Some(Unloadable::IsMissing) => {
                problem("missing-library", "does not exist", "install the driver again")
            }
            Some(Unloadable::Needs(name)) => {
                let cure = format!("install {name} or add its folder to {SEARCH_PATH}");
                problem("missing-dependency", &format!("needs {name}, which is not found"), &cure)
            }
            None => {
                let cause = format!("cannot be loaded: {error}");
                problem("unloadable-library", &cause, "install a build for this system")
            }
        },
        Err(NoAnswer::Failed(how) | NoAnswer::Lost(how)) => {
            problem("driver-fault", &how, "update the driver")
        }
    }
}

/// What is wrong with the text of an `.icd` file, and the cure.
fn flaw_in(text: &str) -> Option<(&'static str, &'static str)> {
    if text.contains('\n') && !text.contains('\r') {
        let cause = "has a second line, which Khronos's loader takes as part of the name even if it is blank";
        return Some((cause, "save the library's name alone, with one LF after it"));
    }
    let is_odd = |it: char| it.is_control() || matches!(it, '\u{feff}' | '\u{fffd}');
    (text.is_empty() || text != text.trim() || text.contains(is_odd)).then_some((
        "is not one plain line, and loaders take spaces, CRLF and a byte-order mark as part of the name",
        "save the library's name alone, as UTF-8 with LF",
    ))
}
