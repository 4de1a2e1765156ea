//! A program's code: its sources as they are built, and what a launch has run.

use std::sync::atomic::Ordering::Relaxed;
use std::{env, io};

use clprobe_layer::protocol::capture::{BINARY_FILE, IL_FILE, NEEDS_BINARY, UNIT};
use clprobe_layer::protocol::{Function, HostNs};

use super::json;
use super::recipes::recipe_of;
use super::refusal::{Refusal, ask};
use crate::driver::{self, Handle, Table};
use crate::hooks::argument::{Text, bytes_of};
use crate::hooks::arguments::*;
use crate::inventory::{Build, Origin};
use crate::objects::objects;
use crate::session::Session;
use crate::{folder, system};

/// The tool answers within milliseconds, unless it has been stopped.
const ANSWER_NS: HostNs = 60_000_000_000;

pub const PROGRAM_BINARIES: u32 = 0x1166;

/// Keeps the IL or the binary of a program that has no source, under the name of its file in a capture.
pub type SaveCode<'a> = &'a mut dyn FnMut(&str, &[u8]) -> io::Result<()>;

/// The headers that `clCompileProgram` is given, and their names.
pub struct Embedded<'a>(pub &'a [Handle], pub &'a [Text]);

/// Hands a build's source to the tool before the driver has the call, because the call's callback
/// may launch a kernel or remove the headers.
pub unsafe fn begin_build(
    session: &Session,
    program: Handle,
    mut build: Build,
    embedded: Embedded<'_>,
) {
    let made_by = objects().inventory.programs.get(&program).map(|origin| origin.made_by);
    if made_by == Some(Function::clCreateProgramWithSource) {
        // SAFETY: the driver is about to read the same program and headers.
        let unit = unsafe { describe_unit(program, &build.options, embedded) };
        build.units.extend(unit.and_then(|unit| system::uncancelled(|| hand_over(session, &unit))));
    }
    if let Some(origin) = objects().inventory.programs.get_mut(&program) {
        origin.builds.push(build);
    }
}

/// Forgets a build that the driver has refused, so that the program's earlier build stands.
pub fn undo_build(program: Handle) {
    objects().inventory.programs.get_mut(&program).map(|origin| origin.builds.pop());
}

pub fn origin_of_link(mut build: Build, inputs: &[Handle]) -> Origin {
    let objects = objects();
    let units_of = |input| {
        if let Some(loaded) = objects.binaries.get(input) {
            return loaded.common_recipe().map(|recipe| recipe.units.clone());
        }
        // An input with several builds may differ by device, and the capture cannot tell those
        // apart.
        let [only] = &objects.inventory.programs.get(input)?.builds[..] else { return None };
        (!only.units.is_empty()).then(|| only.units.clone())
    };
    let units: Option<Vec<_>> = inputs.iter().map(units_of).collect();
    build.units = units.unwrap_or_default().concat();
    Origin { made_by: Function::clLinkProgram, is_specialized: false, builds: vec![build] }
}

unsafe fn describe_unit(program: Handle, options: &[u8], embedded: Embedded<'_>) -> Option<String> {
    // SAFETY: the caller vouches for the programs and the names.
    unsafe {
        let source = |program| Some(json::numbers(&driver::of(program).source_of(program)?));
        let header = |(header, name): (&Handle, &Text)| {
            Some(json::list([json::numbers(bytes_of(*name)), source(*header)?]))
        };
        let embedded: Option<Vec<_>> = embedded.0.iter().zip(embedded.1).map(header).collect();
        // The current folder may have been removed, and then it holds no header.
        let folder = env::current_dir().unwrap_or_else(|_| folder::path(""));
        Some(json::object(&[
            ("source", &source(program)?),
            ("options", &json::numbers(options)),
            ("embedded", &json::list(embedded?)),
            ("folder", &json::numbers(folder.as_os_str().as_encoded_bytes())),
        ]))
    }
}

/// Hands a unit of source to the tool, and gives its id once the tool has taken it.
fn hand_over(session: &Session, unit: &str) -> Option<u64> {
    let id = system::unique_id();
    let name = format!("{UNIT}{id}");
    folder::leave_file(&name, unit.as_bytes()).ok()?;
    let is_taken = || !folder::path(&name).exists();
    system::poll(ANSWER_NS, || is_taken() || session.segment.is_closed.load(Relaxed) != 0);
    is_taken().then_some(id)
}

/// Describes a program's code as JSON: the source if the tool has all of it, or else the IL, or
/// else the device's binary.
pub unsafe fn describe(
    driver: &Table,
    program: Handle,
    device: Handle,
    save: SaveCode<'_>,
) -> Result<String, Refusal> {
    use Function::*;
    let (made_by, is_specialized, build) = match objects().inventory.programs.get(&program) {
        Some(it) => (Some(it.made_by), it.is_specialized, it.build_for(device).cloned()),
        None => (None, false, None),
    };
    let is_whole = |id: &u64| !folder::path(&format!("{NEEDS_BINARY}{id}")).exists();
    let recipe = recipe_of(program, device);
    let units = recipe.as_ref().map(|recipe| recipe.units.clone()).unwrap_or_default();
    let source = recipe.filter(|recipe| recipe.units.iter().all(is_whole));
    let is_il = matches!(made_by, Some(clCreateProgramWithIL | clCreateProgramWithILKHR));
    // SAFETY: the caller vouches for the program.
    let il = || unsafe { driver.bytes(program, driver::PROGRAM_IL) }.filter(|il| !il.is_empty());
    let mut save = |name, code: Vec<u8>| save(name, &code).map_err(Refusal::unwritten);
    let kind = if made_by == Some(clCreateProgramWithBuiltInKernels) {
        return Err("it is a built-in kernel, which has no code to save".into());
    } else if source.is_some() {
        "source"
    } else if let Some(il) = (is_il && !is_specialized).then(il).flatten() {
        save(IL_FILE, il).map(|()| "il")?
    } else {
        // SAFETY: the caller vouches for the program.
        let binary = unsafe { binary_for(driver, program, device) };
        save(BINARY_FILE, binary.ok_or("the driver gives no binary of its program")?)
            .map(|()| "binary")?
    };
    // A source is built as it first was, even if the program has since been loaded from its binary.
    let (options, is_linked) = match source {
        Some(recipe) => (recipe.options, recipe.is_linked),
        None => (build.map(|it| it.options).unwrap_or_default(), made_by == Some(clLinkProgram)),
    };
    Ok(json::object(&[
        ("kind", &json::text(kind)),
        ("units", &json::numbers(&units)),
        ("options", &json::text(&String::from_utf8_lossy(&options))),
        ("is_linked", &is_linked),
        ("is_loaded", &(made_by == Some(clCreateProgramWithBinary))),
    ]))
}

unsafe fn binary_for(driver: &Table, program: Handle, device: Handle) -> Option<Vec<u8>> {
    // SAFETY: each place has the room that the driver asked for. Some drivers take no null for a
    // device.
    unsafe {
        let (sizes, devices) = (driver.binary_sizes(program)?, driver.devices_of(program));
        let index = devices.iter().position(|own| *own == device);
        let index = index.or((devices.len() == 1).then_some(0))?;
        let mut binaries = Vec::from_iter(sizes.into_iter().map(|size| vec![0u8; size]));
        let mut places = Vec::from_iter(binaries.iter_mut().map(Vec::as_mut_ptr));
        let (size, value) = (size_of_val(&places[..]), places.as_mut_ptr().cast());
        let (query, size_out) = (PROGRAM_BINARIES, std::ptr::null_mut());
        ask(driver, clGetProgramInfo { program, query, size, value, size_out }).ok()?;
        binaries.into_iter().nth(index).filter(|binary| !binary.is_empty())
    }
}
