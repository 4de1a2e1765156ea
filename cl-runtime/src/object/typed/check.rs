//! Builds a source, and lets the device judge what the macro made of it.

use super::description::{Check, Description};
use super::log::with_users_places;
use super::signature::{self, BUILT_IN_PREFIX};
use crate::error::{Error, Result};
use crate::object::{Kernel, Program};

pub(super) fn checked(
    description: &Description,
    build: &dyn Fn(&str) -> Result<Program>,
) -> Result<(Program, Vec<Kernel>)> {
    let build = |text: &str| build(text).map_err(|error| with_users_places(error, text));
    let error = match build(&description.text_with_checks()) {
        Ok(program) => return Ok((program.clone(), compare(description, &program, &[])?)),
        Err(error) => error,
    };
    let Error::Build { logs, .. } = &error else { return Err(error) };
    let failed = Vec::from_iter(logs.iter().flat_map(|one| description.failed_checks(&one.log)));
    if !failed.is_empty() {
        // Alone, the source either shows its own errors, or lets the driver describe its kernels.
        compare(description, &build(description.text)?, &failed)?;
    }
    Err(error)
}

/// The kernels, unless one has failed a check or differs from the driver's account of it.
fn compare(description: &Description, program: &Program, failed: &[&Check]) -> Result<Vec<Kernel>> {
    let (mut kernels, mut differences) = (Vec::new(), Vec::new());
    for (name, ours) in description.names.iter().zip(description.signatures) {
        let failed = failed.iter().filter(|(kernel, ..)| kernel == name);
        let prototype = failed.clone().find(|(.., failure)| failure.is_empty());
        let assertion = failed.map(|(.., failure)| *failure).find(|failure| !failure.is_empty());
        let difference = match kernel_named(program, name) {
            Ok(kernel) => {
                let difference = signature::difference(&kernel, ours, prototype.is_some());
                kernels.push(kernel);
                let of_prototype =
                    prototype.map(|(_, code, _)| format!("on the device it is not `{code}`"));
                difference.or(assertion.map(str::to_owned)).or(of_prototype)
            }
            Err(Error::UnknownKernel { .. }) => Some("the device does not have it".to_owned()),
            Err(error) => return Err(error),
        };
        differences.extend(difference.map(|difference| format!("kernel `{name}`: {difference}")));
    }
    if differences.is_empty() { Ok(kernels) } else { Err(Error::KernelsDiffer { differences }) }
}

fn kernel_named(program: &Program, name: &str) -> Result<Kernel> {
    let prefixed = |error| program.kernel(&format!("{BUILT_IN_PREFIX}{name}")).or(Err(error));
    program.kernel(name).or_else(prefixed)
}
