//! For `clprobe trace --with`: launches a tuned or an edited kernel in the place of the program's own.

use std::ptr::null;
use std::sync::Arc;

use clprobe_layer::protocol::capture::plain_name;
use clprobe_layer::protocol::records::{Overhead, Replacement};
use clprobe_layer::protocol::replace::{Extent, Likeness, Replacing, Shape};
use clprobe_layer::protocol::substitute::{Answer, Code, Question, Variant};
use clprobe_layer::protocol::{Function, ObjectKind};

use super::argument::{Sizes, list};
use super::arguments::{clEnqueueNDRangeKernel, clReleaseContext};
use super::call::Call;
use super::capture::{Launch, Refusal, View, layout_of, recipe_of};
use super::commands;
use super::substitute::{Built, ByContext, Device, Given, ask_tool};
use crate::driver::{self, Handle, SUCCESS, Status, Table};
use crate::inventory::{Setting, Settings};
use crate::objects::objects;
use crate::system;
use crate::thread::Thread;

const INVALID_WORK_GROUP_SIZE: Status = -54;

/// A device, the ids of a program's sources, and one of its kernels.
type Key = (Handle, Vec<u64>, String);

/// The replacement of each kernel that has been launched, or why there is none.
static KNOWN: ByContext<Key, Result<Arc<Substitute>, String>> = ByContext::new();

struct Substitute {
    device: Device,
    built: Built,
}

#[cold]
pub unsafe fn launch<A: Launch>(it: A, call: &mut Call) -> Status {
    let range = it.as_range();
    // SAFETY: see the docs of `hooks`. The driver checks the kernel as it would the launch's.
    unsafe {
        let name = (1..=3)
            .contains(&range.dimensions)
            .then(|| driver::of(range.queue).text(range.kernel, driver::KERNEL_NAME));
        let replacing =
            call.thread.and_then(|thread| Some((thread, thread.session.plan.replace.as_ref()?)));
        let (Some((thread, replacing)), Some(Some(name))) = (replacing, name) else {
            return commands::run(it, call);
        };
        let name = plain_name(&name);
        let count = |cause: Option<&str>, change| {
            let record = Replacement { is_replaced: cause.is_none().into(), change };
            thread
                .writer
                .write_with(record, &[name.as_bytes(), cause.unwrap_or_default().as_bytes()]);
        };
        let outcome = match replacing {
            Replacing::Tuned { kernel, .. } if kernel != name => Err("".into()),
            Replacing::Tuned { global, .. }
                if A::FUNCTION == Function::clEnqueueTask && *global != [1] =>
            {
                Err("a task cannot take the tuned sizes".into())
            }
            _ => system::uncancelled(|| {
                replace(range, name, replacing, thread, |range| {
                    // The launch may crash the program before the call returns.
                    count(None, 1);
                    let status = commands::run(it.ordered_as(range), call);
                    if status != SUCCESS {
                        count(None, -1);
                    }
                    status
                })
            }),
        };
        let Err(Refusal(cause)) = outcome else { return SUCCESS };
        let status = commands::run(it, call);
        if status == SUCCESS && !cause.is_empty() {
            count(Some(&cause), 1);
        }
        status
    }
}

pub unsafe fn release_context(it: clReleaseContext, call: &mut Call) -> Status {
    if call.keeps_inventory() && objects().inventory.kind_of(it.object).is_none() {
        KNOWN.forget(it.object);
    }
    // SAFETY: see the docs of `hooks`.
    unsafe { call.pass(it) }
}

/// After a refusal nothing has been launched.
unsafe fn replace(
    mut it: clEnqueueNDRangeKernel,
    name: &str,
    replacing: &Replacing,
    thread: &Thread,
    send: impl FnOnce(clEnqueueNDRangeKernel) -> Status,
) -> Result<(), Refusal> {
    let settings = objects().inventory.kernels.get(&it.kernel).cloned().unwrap_or_default();
    let mut arguments = Vec::from_iter(settings.arguments.values().map(Given::of));
    let sizes: [Vec<usize>; 2];
    // SAFETY: see the docs of `hooks`. The program's arguments are alive, and the sizes outlive the launch.
    unsafe {
        if let Replacing::Tuned { shape, global, local, .. } = replacing {
            check_shape(it, &settings, shape)?;
            sizes = [global, local].map(|list| list.iter().map(|it| *it as usize).collect());
            (it.global, it.local) =
                (sizes[0].as_ptr(), if local.is_empty() { null() } else { sizes[1].as_ptr() });
            grow_local_arguments(&mut arguments, &shape.local, local);
        }
        let substitute = substitute_for(it, name, thread)?;
        // The driver must refuse such a launch, and our kernel may still have the arguments of an earlier one.
        if driver::of(it.queue).number(it.kernel, driver::KERNEL_NUM_ARGS)
            != arguments.len().try_into().ok()
        {
            return Err("an argument was set through an unknown function".into());
        }
        let has_addresses = settings.arguments.values().any(|it| matches!(it, Setting::Address(_)));
        if has_addresses || objects().inventory.further_reach(&settings).is_some() {
            return Err("it has pointers into SVM or USM".into());
        }
        let launch = |kernel| send(clEnqueueNDRangeKernel { kernel, ..it });
        match substitute.built.with_kernel(&substitute.device, (name, &arguments), launch)? {
            SUCCESS => Ok(()),
            INVALID_WORK_GROUP_SIZE => Err("its substitute does not take its local size".into()),
            status => Err(Refusal::failed("the launch of its substitute", status)),
        }
    }
}

/// As in a replay, each `local` argument grows with the number of work-items in a group.
fn grow_local_arguments(arguments: &mut [Given], from: &[u64], to: &[u64]) {
    let items = |size: &[u64]| size.iter().fold(1u64, |items, it| items.saturating_mul(*it)).max(1);
    let growth = if from.is_empty() { 1 } else { items(to).div_ceil(items(from)) as usize };
    for argument in arguments {
        if let Given::Room(size) = argument {
            *size = size.saturating_mul(growth);
        }
    }
}

unsafe fn check_shape(
    it: clEnqueueNDRangeKernel,
    settings: &Settings,
    tuned: &Shape,
) -> Result<(), Refusal> {
    let dimensions = it.dimensions as usize;
    let read = |sizes: Sizes| {
        // SAFETY: the driver is about to read the list.
        let sizes = unsafe { list(sizes, dimensions) }?;
        Some(Vec::from_iter(sizes.iter().map(|it| *it as u64)))
    };
    let has_its_sizes = read(it.global).unwrap_or_default() == tuned.global
        && read(it.local).unwrap_or_default() == tuned.local
        && read(it.offset).unwrap_or(vec![0; dimensions]) == tuned.offset;
    if !has_its_sizes {
        return Err("its sizes are not the tuned ones".into());
    }
    // SAFETY: the driver checks the queue as it would the launch's, and the settings are the launch's.
    let (driver, extents) = unsafe {
        let driver = driver::of(it.queue);
        (driver, Vec::from_iter(settings.arguments.values().map(|it| extent_of(driver, it))))
    };
    for (index, (wanted, setting)) in
        tuned.arguments.iter().zip(settings.arguments.values()).enumerate()
    {
        // SAFETY: as above.
        let own = unsafe { likeness_of(driver, setting, index, &extents) };
        if !own.is_some_and(|own| wanted.admits(&own)) {
            return Err(Refusal(format!("its argument {index} is not like the tuned one")));
        }
    }
    Ok(())
}

unsafe fn extent_of(driver: &Table, setting: &Setting) -> Option<Extent> {
    // SAFETY: the object is an argument of the launch.
    let view = unsafe {
        match *setting {
            Setting::Object(ObjectKind::Buffer, buffer) => View::of_buffer(driver, buffer)?,
            Setting::Object(ObjectKind::Image, image) => View::of_image(driver, image).ok()?.0,
            _ => return None,
        }
    };
    Some(Extent { storage: view.root.address(), bytes: view.range })
}

/// `None` for an argument that no capture has.
unsafe fn likeness_of(
    driver: &Table,
    setting: &Setting,
    index: usize,
    extents: &[Option<Extent>],
) -> Option<Likeness> {
    let (kind, object) = match *setting {
        Setting::Value(ref bytes) => return Some(Likeness::value(bytes)),
        Setting::Room(bytes) => return Some(Likeness::room(bytes)),
        Setting::Object(kind, object) => (kind, object),
        Setting::Address(_) => return None,
    };
    // SAFETY: the object is an argument of the launch.
    unsafe {
        let mode = |query| driver.number(object, query);
        Some(match kind {
            ObjectKind::Buffer => Likeness::buffer(index, extents),
            ObjectKind::Image => {
                let (_, sides) = layout_of(driver, object)?;
                Likeness::image(
                    index,
                    extents,
                    &sides,
                    driver.number(object, driver::IMAGE_FORMAT)?,
                )
            }
            ObjectKind::Sampler => Likeness::sampler(
                mode(driver::SAMPLER_NORMALIZED)? != 0,
                mode(driver::SAMPLER_ADDRESSING)?,
                mode(driver::SAMPLER_FILTER)?,
            ),
            _ => return None,
        })
    }
}

unsafe fn substitute_for(
    it: clEnqueueNDRangeKernel,
    name: &str,
    thread: &Thread,
) -> Result<Arc<Substitute>, Refusal> {
    // SAFETY: the driver checks the handles as it would the launch's, and the queue keeps its context alive.
    unsafe {
        let driver = driver::of(it.queue);
        let place = driver
            .handle(it.queue, driver::QUEUE_CONTEXT)
            .zip(driver.handle(it.queue, driver::QUEUE_DEVICE));
        let (context, id) = place.ok_or("the driver does not describe its queue")?;
        let program = driver.handle(it.kernel, driver::KERNEL_PROGRAM);
        let recipe = program.and_then(|it| recipe_of(it, id));
        let key = (id, recipe.map(|it| it.units).unwrap_or_default(), name.to_owned());
        if let Some(known) = KNOWN.get(context, &key) {
            return known.map_err(Refusal);
        }
        let began = system::now();
        let question = Question {
            device: driver.text(id, driver::DEVICE_NAME).unwrap_or_default(),
            units: key.1.clone(),
            kernel: name.into(),
            may_have_variables: program.is_some_and(|it| driver.has_global_variables(it, id)),
            variant: Variant::default(),
            probed: None,
        };
        let build = || match ask_tool(thread.session, &question) {
            Some(Answer::Kernel(Code { options, source, .. }, _)) => {
                let device = Device::new(driver, context, id)?;
                let built = Built::new(&device, &source, &options)?;
                // The profile counts its launches as the original program's, so that a diff pairs the two.
                let builds = &mut objects().builds;
                let original = program.and_then(|it| builds.get(&it).copied());
                builds.extend(original.map(|id| (built.program(), id)));
                Ok(Arc::new(Substitute { built, device }))
            }
            Some(Answer::Refusal(cause)) => Err(Refusal(cause)),
            _ => Err("the tool did not answer".into()),
        };
        let made = build().map_err(|Refusal(cause)| cause);
        thread.writer.write(Overhead { began, ended: system::now() });
        KNOWN.keep(context, key, &made).map_err(Refusal)
    }
}
