use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use cl_runtime::report::{host_facts, watch_queries};
use cl_runtime::{Error, Properties};

use super::devices::platforms;
use super::inspect;
use crate::drivers::Loader;
use crate::isolate::channel::{doing, send};
use crate::isolate::job_data::Position;
use crate::isolate::protocol::{Message, Object, Skip, Step};

/// The object whose map is being read, and whether it has been given up on.
type Reading = Arc<Mutex<(Object, bool)>>;

/// Sends each object as soon as it is read, so that a later crash does not lose it.
pub fn read(skips: Vec<Skip>) -> Result<()> {
    let host = host_facts(true);
    let path = host.get("CL_BINDING_LOADER").map(ToString::to_string);
    let loader = path.map_or_else(Loader::default, |path| Loader::at(&path));
    // The drivers are listed before the loader starts, because CUDA's loader truncates
    // `OCL_ICD_FILENAMES` in place.
    let libraries: Vec<String> =
        loader.drivers().into_iter().flat_map(|driver| driver.library).collect();
    send(Message::Host(host));
    send(Message::Loader(loader.clone()));
    let platforms = platforms()?;
    let has_icd_loader = !libraries.is_empty();
    send(Message::Platforms(
        platforms.iter().map(|one| has_icd_loader.then(|| one.driver_file())?).collect(),
    ));

    let reading = watch(skips.clone());
    let read = |object: Object, source: &dyn Properties| {
        *reading.lock().unwrap_or_else(PoisonError::into_inner) = (object, false);
        send(Message::Properties(object, source.properties()));
    };
    for (index, platform) in platforms.iter().enumerate() {
        read(Object::Platform(index), platform);
        let step = Step::Devices { platform: index };
        if skips.iter().any(|skip| skip.step == step) {
            continue;
        }
        send(Message::Step(step));
        match platform.devices() {
            Ok(devices) => (0..).zip(&devices).for_each(|(device, source)| {
                read(Object::Device(Position { platform: index, device }), source);
            }),
            Err(error) => {
                send(Message::DevicesRefused { platform: index, error: error.to_string() })
            }
        }
    }

    // Loaders do not report a driver that they cannot load, so each library is opened here to get
    // its error.
    doing("looking for drivers that were not loaded");
    for library in libraries {
        if let Err(error) = inspect::open(&library, &loader) {
            send(Message::NotLoaded { library, error });
        }
    }
    Ok(())
}

fn watch(skips: Vec<Skip>) -> Reading {
    let reading = Arc::new(Mutex::new((Object::Platform(0), false)));
    let shared = Arc::clone(&reading);
    watch_queries(move |id| {
        let (object, is_given_up) = &mut *shared.lock().unwrap_or_else(PoisonError::into_inner);
        let step = Step::Query { object: *object, id };
        if let Some(skip) = skips.iter().find(|skip| skip.step == step) {
            *is_given_up |= skip.is_final;
            return Err(Error::Other(skip.reason.clone()));
        }
        if *is_given_up {
            return Err(Error::Other("not asked, after too many crashes or hangs".to_owned()));
        }
        send(Message::Step(step));
        Ok(())
    });
    reading
}
