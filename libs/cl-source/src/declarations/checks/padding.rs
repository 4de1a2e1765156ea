//! The check that a struct has no further field, where sizes and offsets cannot tell: in its padding.
//!
//! C cannot ask whether a field is absent. But a compiler can refuse a list that initialises too few
//! fields, and then names the next one.

use super::check::Inquiry;
use crate::declarations::model::{Body, Field, Record, Type, Types};

/// The code and its inquiry for the struct `ty`. `id` makes the code's names unique. `None` if the
/// struct has no padding, or has a field that no list can initialise.
pub fn no_further_field<'a>(
    ty: &str,
    record: &Record<'a>,
    types: &Types<'a>,
    id: usize,
) -> Option<(String, Inquiry<'a>)> {
    let values: Vec<_> =
        record.fields.iter().map(|it| any_value(it, types)).collect::<Option<_>>()?;
    let starts = record.fields.iter().skip(1).map(|it| it.offset).chain([record.layout.size]);
    let is_padded = record.fields.iter().zip(starts).map(|(it, next)| it.offset + it.size < next);
    let before_gaps = Vec::from_iter(is_padded.zip(1..).filter(|it| it.0).map(|it| it.1));
    before_gaps.first()?;
    let lists = |counts: &[usize]| {
        let list = |&count: &usize| {
            let list = values[..count].join(", ");
            format!("typedef char cl_kernels_fields_{id}_{count}[sizeof(({ty}){{ {list} }})];\n")
        };
        format!(
            "#pragma clang diagnostic push\n\
             #pragma clang diagnostic error \"-Wmissing-field-initializers\"\n\
             {}#pragma clang diagnostic pop",
            String::from_iter(counts.iter().map(list))
        )
    };
    let known = record.fields.iter().filter_map(|it| it.name).collect();
    Some((lists(&[values.len()]), Inquiry { code: lists(&before_gaps), known }))
}

/// A value for the field other than `0`, since C takes `{ 0 }` to initialise a whole struct.
fn any_value<'a>(field: &Field<'a>, types: &Types<'a>) -> Option<String> {
    match types.resolve(&field.ty) {
        _ if field.size == 0 => None,
        Type::Number(number) if number.name.starts_with("atomic_") => None,
        Type::Number(number) if number.numeric.lanes > 1 => Some(format!("({})(1)", number.name)),
        Type::Number(_) => Some("1".to_owned()),
        Type::Defined(id) if matches!(types[*id].body, Body::Enum(_)) => Some("1".to_owned()),
        _ => Some("{}".to_owned()),
    }
}
