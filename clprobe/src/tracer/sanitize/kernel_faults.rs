//! Makes errors of the faults that kernels' checks have recorded.

use clprobe_layer::protocol::sanitize::Access;
use clprobe_layer::protocol::substitute::UNFOLLOWED;

use super::rewrites::Rewrites;
use crate::checks::{Finding, why_unfollowed};
use crate::tracer::faults::{Error, Faults, Unchecked};

/// Gives each error of a kernel its code, its line and its message. An access that could not be
/// checked makes its kernel unchecked.
pub fn explain(faults: Faults, rewrites: &Rewrites) -> Faults {
    let mut explained = Faults::default();
    explained.unlisted = faults.unlisted;
    let (errors, unchecked) = faults.into_lists();
    unchecked.into_iter().for_each(|it| explained.add_unchecked(it));
    for mut error in errors {
        let Some(record) = error.record.take() else {
            explained.add(error);
            continue;
        };
        let kernel = error.kernel.clone().unwrap_or_default();
        let program = rewrites.programs.get(record.program as usize);
        let access = program.and_then(|it| it.accesses.get(record.access as usize));
        let Some((program, access)) = program.zip(access) else {
            // Only a stray write that no check has seen could do this.
            let cause = "its record of faults was overwritten".to_owned();
            explained.add_unchecked(Unchecked { kernel, cause, count: 1, site: error.site });
            continue;
        };
        if record.fault >> 1 == UNFOLLOWED {
            let cause = why_unfollowed(&access.expression, format_args!("line {}", access.line));
            explained.add_unchecked(Unchecked {
                kernel,
                cause,
                count: error.launches,
                site: error.site,
            });
            continue;
        }
        let names = rewrites.parameters.get(&(record.program, kernel.clone()));
        let Finding { code, what, name } =
            Finding::new(&record, program, names.map_or(&[], Vec::as_slice), access);
        explained.add(Error {
            code,
            message: format!("`{kernel}` {what}"),
            argument: name.cloned(),
            access: Some(if record.fault & 1 == 1 { Access::Write } else { Access::Read }),
            line: access.line.try_into().ok(),
            file: access.file.clone(),
            text: Some(access.text.clone()),
            work_item: Some(record.work_item),
            ..error
        });
    }
    explained
}
