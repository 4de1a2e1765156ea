//! What the layer says that it could not trace.

use std::io;

use clprobe_layer::protocol::{Segment, note};

use super::layer_folder::LayerFolder;

const BYPASSED: &str = "the loader ignores layers and has a driver of cl_khr_icd 2.0, whose \
    commands cannot be seen: put a loader with layers, such as ocl-icd, first in LD_LIBRARY_PATH";

const TOO_MANY_DRIVERS: &str = "only the first eight drivers are traced, and there are more: name fewer drivers in OCL_ICD_VENDORS";

const NOT_COMPARED: &str = "--deep could not compare some writes: the host may not read their buffers, or a user event or a callback was waiting";

/// The warnings about what was not traced. Call this once every process has been read.
pub fn warnings(folder: &LayerFolder) -> Vec<String> {
    let noted = [
        (note::BYPASSED, BYPASSED),
        (note::TOO_MANY_DRIVERS, TOO_MANY_DRIVERS),
        (note::NOT_COMPARED, NOT_COMPARED),
    ];
    let noted = noted
        .into_iter()
        .filter(|(note, _)| folder.has_note(note))
        .map(|(_, warning)| warning.to_owned());
    noted.chain(without_memory(folder)).chain(untraced_functions(folder)).collect()
}

fn without_memory(folder: &LayerFolder) -> Option<String> {
    let errors = folder.notes(note::NO_MEMORY);
    let count = folder.segment_files().count().max(errors.len());
    let causes =
        errors.iter().filter_map(|number| number.parse().ok()).map(|number| match number {
            libc::EFBIG => {
                let mebibytes = size_of::<Segment>().div_ceil(1 << 20);
                format!(": that memory is a file of {mebibytes} MiB, so raise `ulimit -f`")
            }
            _ => format!(": {}", io::Error::from_raw_os_error(number)),
        });
    let causes = String::from_iter(causes);
    (count > 0).then(|| {
        format!(
            "processes that could not set up their shared memory ({count}) are left out{causes}"
        )
    })
}

fn untraced_functions(folder: &LayerFolder) -> Option<String> {
    let names = Vec::from_iter(folder.notes(note::UNTRACED)).join(", ");
    (!names.is_empty()).then(|| {
        format!("the program looked up {names}: such commands are not traced, and their time counts as idle")
    })
}
