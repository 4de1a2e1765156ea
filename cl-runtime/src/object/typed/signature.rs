//! Compares a kernel's signature with the driver's account of it.

use super::description::Declared;
use crate::object::Kernel;
use crate::object::program::Declaration;
use crate::types::AddressQualifier;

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
    let names: Option<Vec<_>> = theirs.iter().map(|it| it.as_ref()?.name_in_source()).collect();
    if let Some(missing) = names.and_then(|names| missing_name(ours, &names)) {
        return Some(missing);
    }
    if theirs.len() != ours.len() {
        let (ours, theirs) = (ours.len(), theirs.len());
        return Some(format!("it has {ours} arguments, and {theirs} on the device"));
    }
    ours.iter().zip(theirs).zip(kernel.args()).find_map(|((&(space, ty, name), theirs), shown)| {
        let theirs = theirs?;
        let differs = theirs.name_in_source().is_some_and(|theirs| theirs != name)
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

/// Whether the driver tells the name of each parameter.
pub(super) fn has_names(kernel: &Kernel) -> bool {
    let all = kernel.declarations(kernel.args().len() as u32);
    all.iter().all(|it| it.as_ref().and_then(Declaration::name_in_source).is_some())
}

pub(super) fn group_size_difference(kernel: &Kernel, ours: [usize; 3]) -> Option<String> {
    let of_device = |device| kernel.work_group_info(device).ok()?.compile_work_group_size().ok();
    let theirs = kernel.context().devices().iter().filter_map(of_device).find(|it| *it != ours)?;
    Some(format!("it requires work-groups of {ours:?}, and of {theirs:?} on the device"))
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
