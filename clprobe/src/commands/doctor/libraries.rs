//! Each `.icd` file, its library, and that library's dependencies.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::{Finding, environment};
use crate::drivers::{Family, Listed, Loader, Source, VENDORS};
use crate::isolate::{Inspection, Job, Message, Supervisor};
use crate::survey::{Survey, in_parallel};

const INSTALL: &str = "install your GPU vendor's OpenCL driver, or PoCL for the CPU: on Debian or Ubuntu, \
                       nvidia-opencl-icd, intel-opencl-icd, mesa-opencl-icd or pocl-opencl-icd";

/// A driver that loads without the loader, and how many platforms it then has.
pub struct Loadable<'a> {
    pub listed: &'a Listed,
    pub platforms: u32,
}

/// A driver that loads: its real path and how many platforms it has.
type Working = (String, u32);

/// Also returns the drivers that load, each once.
pub fn examine(survey: &Survey, timeout: Duration) -> Result<(Vec<Loadable<'_>>, Vec<Finding>)> {
    let Survey { listed, loader, .. } = survey;
    if listed.is_empty() && survey.report.platforms.is_empty() && loader.family != Family::Other {
        return Ok((Vec::new(), vec![no_icd_file(loader)]));
    }

    let supervisor = Supervisor { timeout, restriction: None };
    let outcomes = in_parallel(listed, |driver| inspect(driver, loader, supervisor))?;
    let (mut findings, mut working) = (Vec::new(), Vec::<(String, Loadable<'_>)>::new());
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
    Ok((working.into_iter().map(|(_, driver)| driver).collect(), findings))
}

fn no_icd_file(loader: &Loader) -> Finding {
    if environment::misread(loader).is_some() {
        let cause = format!("{} finds no .icd file through {VENDORS}", loader.name());
        return Finding::problem("no-icd-file", cause, "start with the first warning above");
    }
    let folder = loader.setting(VENDORS).unwrap_or_else(|| loader.default_folder());
    let cause = match std::fs::read_dir(&folder) {
        Ok(_) => format!("no driver is registered: {} has no .icd file", folder.display()),
        Err(error) => format!("no .icd file can be read: {}: {error}", folder.display()),
    };
    Finding::problem("no-icd-file", cause, INSTALL)
}

fn listed_twice(driver: &Listed, earlier: &Listed, loader: &Loader) -> Finding {
    let fact = format!("{driver} is the same driver as {earlier}");
    if loader.family == Family::Khronos {
        return Finding::ok("driver", format!("{fact}, and is loaded once"));
    }
    Finding::warning(
        "listed-twice",
        format!("{fact}, so its devices appear twice"),
        removal(driver),
    )
}

fn loaded(driver: &Listed, platforms: u32) -> Finding {
    if platforms > 0 {
        return Finding::ok("driver", format!("{driver} loads"));
    }
    let cure = "if the machine has this vendor's hardware, check that its kernel module is loaded and is of \
                the same version as the library; a container must be given the device";
    Finding::warning("no-platform", format!("{driver} loads, but offers no platform"), cure)
}

pub fn removal(driver: &Listed) -> String {
    match &driver.source {
        Source::File(file) => format!("remove {}", file.display()),
        Source::Variable(name) => {
            format!("take {} out of {name}", driver.library.as_deref().unwrap_or("it"))
        }
    }
}

fn inspect(
    driver: &Listed,
    loader: &Loader,
    supervisor: Supervisor<'_>,
) -> Result<Result<Working, Finding>> {
    let problem = |code, cause: String, cure: &str| {
        Ok(Err(Finding::problem(
            code,
            format!("{driver} {cause}"),
            format!("{cure}, or {}", removal(driver)),
        )))
    };
    let library = match &driver.library {
        Err(error) => {
            return problem("bad-icd-file", format!("cannot be read: {error}"), "make it readable");
        }
        Ok(library) if library.contains('\n') && !library.contains('\r') => {
            return problem(
                "bad-icd-file",
                "has a second line, which Khronos's loader takes as part of the name even if it is blank".to_owned(),
                "save the library's name alone, with one LF after it",
            );
        }
        Ok(library) if !is_one_clean_line(library) => {
            let cause = "is not one plain line, and loaders take spaces, CRLF and a byte-order mark as part of the name";
            return problem(
                "bad-icd-file",
                cause.to_owned(),
                "save the library's name alone, as UTF-8 with LF",
            );
        }
        Ok(library) => library,
    };

    let mut run =
        supervisor.run(&Job::Inspect { library: library.clone(), loader: loader.clone() })?;
    match (run.fault, run.messages.pop()) {
        (_, Some(Message::Inspected(Inspection::Driver { path, platforms }))) => {
            Ok(Ok((path, platforms)))
        }
        (_, Some(Message::Inspected(Inspection::Unloadable(error)))) => {
            let missing =
                error.split_once(": cannot open shared object file: No such").map(|(name, _)| name);
            match (other_architecture(library), missing) {
                (Some(theirs), _) if missing.is_none_or(|name| name == library) => problem(
                    "wrong-architecture",
                    format!("is for {theirs}, and this program for {}", std::env::consts::ARCH),
                    "install the driver's build for this architecture",
                ),
                (_, Some(name)) if name == library => problem(
                    "missing-library",
                    "does not exist".to_owned(),
                    "install the driver again",
                ),
                (_, Some(name)) => problem(
                    "missing-dependency",
                    format!("needs {name}, which is not found"),
                    &format!("install {name} or add its folder to LD_LIBRARY_PATH"),
                ),
                _ => problem(
                    "unloadable-library",
                    format!("cannot be loaded: {error}"),
                    "install a build for this system",
                ),
            }
        }
        (Some(fault), _) => problem("driver-fault", fault.to_string(), "update the driver"),
        _ => problem(
            "not-a-driver",
            "hands out no clIcdGetPlatformIDsKHR".to_owned(),
            "name the driver's own library",
        ),
    }
}

fn is_one_clean_line(library: &str) -> bool {
    let is_odd =
        |character: char| character.is_control() || matches!(character, '\u{feff}' | '\u{fffd}');
    !library.is_empty() && library == library.trim() && !library.contains(is_odd)
}

/// The system's loader passes such a file over in silence, and then says that there is none.
fn other_architecture(library: &str) -> Option<String> {
    let ours = architecture(&std::env::current_exe().ok()?)?;
    let search_path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let multiarch =
        std::fs::read_dir("/usr/lib").into_iter().flatten().flatten().map(|entry| entry.path());
    let folders = std::env::split_paths(&search_path)
        .chain(["/usr/lib", "/usr/lib32"].map(PathBuf::from))
        .chain(multiarch);
    let found: Vec<_> = folders.filter_map(|folder| architecture(&folder.join(library))).collect();
    found.first().filter(|_| !found.contains(&ours)).cloned()
}

/// From the class and the machine in an ELF header.
fn architecture(path: &Path) -> Option<String> {
    let mut header = [0; 20];
    path.is_file().then(|| File::open(path))?.ok()?.read_exact(&mut header).ok()?;
    let [0x7f, b'E', b'L', b'F', class, .., low, high] = header else { return None };
    let machine = match u16::from_le_bytes([low, high]) {
        3 | 62 => "x86".to_owned(),
        40 | 183 => "Arm".to_owned(),
        243 => "RISC-V".to_owned(),
        other => format!("ELF machine {other}"),
    };
    Some(format!("{}-bit {machine}", 32 * u32::from(class)))
}
