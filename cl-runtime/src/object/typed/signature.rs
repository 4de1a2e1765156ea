//! Compares a kernel's signature with the driver's account of it.

use super::description::Declared;
use crate::object::Kernel;
use crate::object::program::Declaration;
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
    let theirs = kernel.declarations(kernel.args().len() as u32);
    let names: Option<Vec<_>> = theirs.iter().map(|it| name_of(it.as_ref()?)).collect();
    if let Some(missing) = names.and_then(|names| missing_name(ours, &names)) {
        return Some(missing);
    }
    if theirs.len() != ours.len() {
        let (ours, theirs) = (ours.len(), theirs.len());
        return Some(format!("it has {ours} arguments, and {theirs} on the device"));
    }
    ours.iter().zip(theirs).zip(kernel.args()).find_map(|((&(space, ty, name), theirs), shown)| {
        let theirs = theirs?;
        let differs = name_of(&theirs).is_some_and(|theirs| theirs != name)
            || (!space.is_empty() && space_of(&theirs) != space)
            || (has_other_types && bare(&theirs.type_name) != bare(ty));
        let ours = || format!("{space} {ty} {name}");
        differs.then(|| {
            format!("argument `{name}` is `{}`, and `{shown:?}` on the device", ours().trim())
        })
    })
}

fn missing_name(ours: &[Declared], theirs: &[&str]) -> Option<String> {
    let ours = Vec::from_iter(ours.iter().map(|(.., name)| *name));
    let only_ours = ours.iter().find(|name| !theirs.contains(name));
    let only_theirs = theirs.iter().find(|name| !ours.contains(name));
    only_ours
        .map(|name| format!("the device has no argument `{name}`"))
        .or(only_theirs.map(|name| format!("only the device has the argument `{name}`")))
}

fn name_of(Declaration { name, .. }: &Declaration) -> Option<&str> {
    Some(name.strip_prefix(BUILT_IN_PREFIX).unwrap_or(name)).filter(|name| !name.is_empty())
}

fn space_of(declaration: &Declaration) -> &'static str {
    match AddressQualifier::from_code(declaration.space_code) {
        AddressQualifier::GLOBAL => "global",
        AddressQualifier::CONSTANT => "constant",
        AddressQualifier::LOCAL => "local",
        _ => "private",
    }
}

/// A type's last word, with its brackets and its star.
fn bare(type_name: &str) -> String {
    let name = type_name.replace("unsigned ", "u").replace(" *", "*").replace(" [", "[");
    name.rsplit(' ').next().unwrap_or_default().to_owned()
}
