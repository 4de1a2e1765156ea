//! Puts what a kernel's checks have recorded into the words of its source.

use cl_source::rewrite::{self, Program, Space};
use clprobe_layer::protocol::records::KernelFault;
use clprobe_layer::protocol::sanitize::Code;
use clprobe_layer::protocol::substitute::*;

pub struct Finding<'a> {
    pub code: Code,
    /// The rest of a sentence that starts with the kernel's name.
    pub what: String,
    /// The parameter or the variable that the access was meant for.
    pub name: Option<&'a String>,
}

impl<'a> Finding<'a> {
    /// `parameters` are the names of the kernel's parameters, and `access` is the one that has the fault.
    pub fn new(
        record: &KernelFault,
        program: &'a Program,
        parameters: &'a [String],
        access: &rewrite::Access,
    ) -> Self {
        let parameter = parameters.get(record.object as usize);
        let variable = record
            .object
            .checked_sub(FIRST_VARIABLE)
            .and_then(|it| program.variables.get(it as usize));
        let object = match (parameter, variable) {
            (Some(name), _) => Some(format!("`{name}`")),
            (_, Some(it)) => Some(format!("the {} `{}`", kind_of(it.space), it.name)),
            _ => None,
        };
        let (code, what) = describe(record, access, object);
        Self { code, what, name: parameter.or(variable.map(|it| &it.name)) }
    }
}

fn kind_of(space: Space) -> &'static str {
    match space {
        Space::Local => "local variable",
        Space::Plain => "private variable",
        Space::Global | Space::Constant => "constant",
    }
}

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

/// Why an access at this `place` could not be checked.
pub fn why_unfollowed(expression: &str, place: impl std::fmt::Display) -> String {
    format!("the pointer of `{expression}` on {place} leads to no memory that is known")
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
