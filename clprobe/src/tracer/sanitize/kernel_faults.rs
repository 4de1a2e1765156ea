//! Puts what a kernel's checks have recorded into the words of its source.

use cl_source::rewrite::{self, Space};
use clprobe_layer::protocol::records::KernelFault;
use clprobe_layer::protocol::sanitize::{Access, Code};
use clprobe_layer::protocol::substitute::*;

use super::rewrites::Rewrites;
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
        let Some(access) = program.and_then(|it| it.accesses.get(record.access as usize)) else {
            // Only a stray write that no check has seen could do this.
            let cause = "its record of faults was overwritten".to_owned();
            explained.add_unchecked(Unchecked { kernel, cause, count: 1, site: error.site });
            continue;
        };
        if record.fault >> 1 == UNFOLLOWED {
            let rewrite::Access { line, expression, .. } = access;
            let cause = format!(
                "the pointer of `{expression}` on line {line} leads to no memory that is known"
            );
            explained.add_unchecked(Unchecked {
                kernel,
                cause,
                count: error.launches,
                site: error.site,
            });
            continue;
        }
        let names = rewrites.parameters.get(&(record.program, kernel.clone()));
        let parameter = names.and_then(|names| names.get(record.object as usize));
        let variable = record
            .object
            .checked_sub(FIRST_VARIABLE)
            .and_then(|it| program?.variables.get(it as usize));
        let object = match (parameter, variable) {
            (Some(name), _) => Some(format!("`{name}`")),
            (_, Some(it)) => Some(format!("the {} `{}`", kind_of(it.space), it.name)),
            _ => None,
        };
        let (code, what) = describe(&record, access, object);
        explained.add(Error {
            code,
            message: format!("`{kernel}` {what}"),
            argument: parameter.or(variable.map(|it| &it.name)).cloned(),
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

fn kind_of(space: Space) -> &'static str {
    match space {
        Space::Local => "local variable",
        Space::Plain => "private variable",
        Space::Global | Space::Constant => "constant",
    }
}

/// The error's code, and the rest of a sentence that starts with the kernel's name.
fn describe(
    record: &KernelFault,
    access: &rewrite::Access,
    object: Option<String>,
) -> (Code, String) {
    let (verb, expression) =
        (if record.fault & 1 == 1 { "writes" } else { "reads" }, &access.expression);
    let (part, whole) = extent(record);
    match (record.fault >> 1, object) {
        (OUTSIDE_FIELD, _) => {
            let (index, length) = (record.offset, record.size);
            (Code::OutOfBounds, format!("{verb} `{expression}` at index {index} of {length}"))
        }
        (NOT_FINITE, object) => {
            let place =
                object.map_or("an image".to_owned(), |object| format!("{part} of {object}"));
            (Code::NotFinite, format!("writes a NaN or an infinity to {place}, and has read none"))
        }
        (UNWRITTEN, Some(object)) => {
            (Code::UnwrittenRead, format!("reads {part} of {object}, which nothing has written"))
        }
        (DENIED, Some(object)) => {
            let flag = if record.fault & 1 == 1 { "CL_MEM_READ_ONLY" } else { "CL_MEM_WRITE_ONLY" };
            (Code::WrongAccess, format!("{verb} {part} of {object}, whose buffer is {flag}"))
        }
        (_, Some(object)) if record.size == 0 => {
            (Code::OutOfBounds, format!("{verb} {part} of {object}, which is null"))
        }
        (_, Some(object)) => {
            (Code::OutOfBounds, format!("{verb} {part} of {object}, which has {whole}"))
        }
        (_, None) if record.object == ID_NULL => {
            (Code::OutOfBounds, format!("{verb} `{expression}` through a null pointer"))
        }
        (_, None) => (
            Code::OutOfBounds,
            format!("{verb} `{expression}`, which is in none of its buffers and variables"),
        ),
    }
}

/// The bytes of the access, and the size of its object. Both are in elements where that is exact.
fn extent(&KernelFault { offset, bytes, size, unit, .. }: &KernelFault) -> (String, String) {
    // A lone struct is no array, and an access to one of its fields is no whole element.
    let unit = if size == u64::from(unit) && bytes < size { 1 } else { unit };
    let (unit, word) =
        if unit > 1 && size % u64::from(unit) == 0 { (unit, "element") } else { (1, "byte") };
    let last = i128::from(offset) + i128::from(bytes.max(1)) - 1;
    let part = match [offset.into(), last].map(|byte: i128| byte.div_euclid(unit.into())) {
        [first, last] if first == last => format!("{word} {first}"),
        [first, last] => format!("{word}s {first} to {last}"),
    };
    let count = size / u64::from(unit);
    (part, format!("{count} {word}{}", if count == 1 { "" } else { "s" }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_access_is_told_in_elements_if_they_fill_its_object() {
        let told = |offset, bytes, size, unit| {
            let (part, whole) =
                extent(&KernelFault { offset, bytes, size, unit, ..KernelFault::default() });
            format!("{part} of {whole}")
        };
        assert_eq!(told(400, 4, 400, 4), "element 100 of 100 elements");
        assert_eq!(told(-4, 16, 4, 4), "elements -1 to 2 of 1 element");
        assert_eq!(told(-4, 4, 20, 20), "bytes -4 to -1 of 20 bytes");
        assert_eq!(told(8, 4, 10, 4), "bytes 8 to 11 of 10 bytes");
    }
}
