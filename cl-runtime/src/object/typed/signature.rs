//! Compares a kernel's signature with the driver's account of it.

use super::description::Declared;
use crate::object::{Kernel, KernelArgInfo};
use crate::types::AddressQualifier;

// Fault::BuiltInNameIsPrefixed
pub(super) const BUILT_IN_PREFIX: &str = "_cl_";

/// The first difference, as far as the driver tells.
///
/// Drivers spell one type in many ways, so types are the compiler's to judge, by the prototype. Their
/// names serve to find the argument once `has_other_types` is known.
pub(super) fn difference(
    kernel: &Kernel,
    ours: &[Declared],
    has_other_types: bool,
) -> Option<String> {
    let theirs = Vec::from_iter(kernel.args());
    let names = Vec::from_iter(theirs.iter().filter_map(name_of));
    if names.len() == theirs.len() {
        if let Some((.., name)) = ours.iter().find(|(.., name)| !names.iter().any(|it| it == name))
        {
            return Some(format!("the device has no argument `{name}`"));
        }
        if let Some(name) = names.iter().find(|it| !ours.iter().any(|(.., name)| it == &name)) {
            return Some(format!("only the device has the argument `{name}`"));
        }
    }
    if theirs.len() != ours.len() {
        return Some(format!(
            "it has {} arguments, and {} on the device",
            ours.len(),
            theirs.len()
        ));
    }
    ours.iter().zip(theirs).find_map(|(&(space, ty, name), info)| {
        let differs = name_of(&info).is_some_and(|theirs| theirs != name)
            || (!space.is_empty() && space_of(&info).is_some_and(|theirs| theirs != space))
            || (has_other_types
                && info.arg_type_name().is_ok_and(|theirs| bare(&theirs) != bare(ty)));
        let declaration = format!("{space} {ty} {name}");
        differs.then(|| {
            format!("argument `{name}` is `{}`, and `{info:?}` on the device", declaration.trim())
        })
    })
}

fn name_of(info: &KernelArgInfo<'_>) -> Option<String> {
    let name = info.arg_name().ok().filter(|name| !name.is_empty())?;
    Some(name.strip_prefix(BUILT_IN_PREFIX).map_or(name.clone(), str::to_owned))
}

fn space_of(info: &KernelArgInfo<'_>) -> Option<&'static str> {
    Some(match info.arg_address_qualifier().ok()? {
        AddressQualifier::GLOBAL => "global",
        AddressQualifier::CONSTANT => "constant",
        AddressQualifier::LOCAL => "local",
        _ => "private",
    })
}

/// A type's last word, with its brackets and its star.
fn bare(type_name: &str) -> String {
    let name = type_name.replace("unsigned ", "u").replace(" *", "*").replace(" [", "[");
    name.rsplit(' ').next().unwrap_or_default().to_owned()
}
