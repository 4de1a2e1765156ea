//! Runs the macro's parser again, while the program runs.

use std::collections::HashSet;
use std::path::Path;

use cl_source::declarations::{Arena, Constant, File, Files, Prelude, Unit, parse};

use super::description::{Description, Origin};
use crate::error::{Error, Result};
use crate::object::Device;

/// The bundle of the files as they are now, and the `#undef`s that its checks need.
pub(super) fn from_disk(origin: &Origin, description: &Description) -> Result<(String, String)> {
    let refused =
        |cause: String| Error::InvalidInput(format!("cannot reload the kernels: {cause}"));
    let owned = |texts: &[&str]| texts.iter().map(|text| (*text).to_owned()).collect();
    let prelude = Prelude {
        defines: owned(description.defines),
        undefines: owned(origin.undefines),
        options: description.options.to_owned(),
    };
    let (arena, root) = (Arena::default(), Path::new(origin.root));
    let mut files = Files::new(&arena, root, origin.include.iter().map(Into::into).collect());
    let mut roots = Vec::new();
    for (name, text) in origin.sources {
        let unreadable = |error| refused(format!("{}: {error}", root.join(name).display()));
        let file = match text {
            Some(text) => File::new(name, text, &arena),
            None => files.open(name).map_err(unreadable)?,
        };
        roots.push(file.map_err(|problem| refused(problem.message))?);
    }
    let Unit { source, constants, .. } =
        parse(&mut files, &prelude, roots).map_err(|it| refused(it.message))?;
    // The device confirms only a constant's last value, and not its type.
    let constants = HashSet::<String>::from_iter(constants.iter().map(Constant::declaration));
    if let Some(old) = description.constants.iter().find(|old| !constants.contains(**old)) {
        return Err(refused(format!("Rust has the constant `{old}`, and the files no longer do")));
    }
    let undefines = source.undefines(description.checks.iter().map(|check| check.code));
    source.overridden.map_or(Ok((source.bundle, undefines)), |it| Err(refused(it.message)))
}

/// Each kernel with the names of its parameters, as `device` reads `bundle` after the macros `given`.
pub(super) fn parameter_names(
    bundle: &str,
    given: &Prelude,
    device: &Device,
) -> Vec<(String, Vec<String>)> {
    let versions = [(3, 0), (2, 2), (2, 1), (2, 0), (1, 2), (1, 1)];
    let version =
        versions.into_iter().find(|&(major, minor)| device.facts().is_at_least(major, minor));
    let (major, minor) = version.unwrap_or((1, 0));
    let mut prelude = given.clone();
    prelude.undefines.push("cl_khr_fp64".to_owned());
    prelude.defines.extend(device.extensions().unwrap_or_default());
    prelude.defines.push(format!("__OPENCL_VERSION__={major}{minor}0"));

    let arena = Arena::default();
    let mut files = Files::new(&arena, Path::new(""), Vec::new());
    let unit =
        File::new("", bundle, &arena).and_then(|file| parse(&mut files, &prelude, vec![file]));
    let kernels = unit.into_iter().flat_map(|unit| unit.kernels).filter_map(|it| it.kernel.ok());
    Vec::from_iter(kernels.map(|kernel| {
        (kernel.name.to_owned(), kernel.parameters.iter().map(|it| it.name.to_owned()).collect())
    }))
}
