//! Where OpenCL C puts each field.

use super::{Body, Field, Layout, Record, Type, Types};
use crate::declarations::text::{MAX_DEPTH, Place, Result};

/// What Rust allows a type on every target.
const MAX_SIZE: u64 = i32::MAX as u64;

/// What attributes ask of a field or a record.
#[derive(Clone, Copy, Default)]
pub struct Alignment {
    pub is_packed: bool,
    pub at_least: Option<u64>,
}

/// A field that has no offset yet.
pub struct Member<'a> {
    pub name: Option<&'a str>,
    pub doc: Option<&'a str>,
    pub place: Place<'a>,
    pub ty: Type<'a>,
    pub alignment: Alignment,
}

impl<'a> Types<'a> {
    /// The size and alignment of `ty`. An error names `place`, where the type is used.
    ///
    /// # Errors
    /// Fails if the host cannot hold the type: it is no data, is undefined or unreadable, has a size
    /// that depends on the device, is over 2 GiB, or nests too deep.
    pub fn layout(&self, ty: &Type<'a>, place: Place<'_>) -> Result<Layout> {
        let refuse = |why: &str| Err(place.problem(format!("`{}` {why}", self.spell(ty))));
        let plain = |size| Layout { size, align: size, own_align: size, depth: 0 };
        let layout = match ty {
            Type::Number(number) => plain(number.size()),
            Type::Array(item, length) => {
                let item = self.layout(item, place)?;
                if !item.size.is_multiple_of(item.align) {
                    return refuse("has items that are aligned to more than their size");
                }
                Layout { size: item.size.saturating_mul(*length), ..item }
            }
            Type::Defined(id) => match &self[*id].body {
                Body::Incomplete => return refuse("is not defined"),
                Body::Unreadable(problem) => return Err(problem.clone()),
                Body::Alias { target, align, .. } => {
                    let target = self.layout(target, place)?;
                    Layout { align: align.unwrap_or(target.align), ..target }
                }
                Body::Record(record) => record.layout,
                Body::Enum(definition) => plain(definition.integer.size() as u64),
            },
            Type::Pointer(..) | Type::Unportable(_) => {
                return refuse("has a size that depends on the device");
            }
            Type::Void | Type::Image(_) | Type::Sampler | Type::Pipe(_) => {
                return refuse("is not data");
            }
        };
        if layout.size > MAX_SIZE {
            return refuse("is over 2 GiB");
        }
        if layout.depth == MAX_DEPTH {
            return refuse(&format!("nests more than {MAX_DEPTH} deep"));
        }
        Ok(Layout { depth: layout.depth + 1, ..layout })
    }

    /// Lays out a struct or a union. `pack` is the limit of a `#pragma pack`.
    pub(crate) fn record(
        &self,
        members: Vec<Member<'a>>,
        is_union: bool,
        alignment: Alignment,
        pack: Option<u64>,
    ) -> Result<Record<'a>> {
        let (mut end, mut align, mut depth) = (0, alignment.at_least.unwrap_or(1), 0);
        let (mut fields, mut widest, mut is_packed) = (Vec::new(), 1, false);
        for Member { name, doc, place, ty, alignment: asked } in members {
            let layout = self.layout(&ty, place)?;
            let usual = if alignment.is_packed || asked.is_packed { 1 } else { layout.align };
            let field_align = usual.max(asked.at_least.unwrap_or(1)).min(pack.unwrap_or(u64::MAX));
            let offset = if is_union { 0 } else { u64::next_multiple_of(end, field_align) };
            end = u64::max(end, offset + layout.size);
            (align, depth) = (align.max(field_align), layout.depth.max(depth));
            widest = layout.own_align.max(widest);
            is_packed |= !offset.is_multiple_of(layout.own_align);
            fields.push(Field { name, doc, ty, offset, size: layout.size });
        }
        let layout = Layout { size: end.next_multiple_of(align), align, own_align: align, depth };
        Ok(Record { fields, layout, is_packed: is_packed || align < widest })
    }
}
