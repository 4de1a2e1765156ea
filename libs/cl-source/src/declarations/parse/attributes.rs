//! `__attribute__((...))`.

use super::parser::Parser;
use super::splitter::is_attribute;
use crate::declarations::constant::evaluate_integer;
use crate::declarations::model::Alignment;
use crate::declarations::text::{Cursor, Problem, Result, Token};

/// The most that Rust can align a type to.
const MAX_ALIGN: u64 = 1 << 29;

/// The attributes that change no type.
const HINTS: [&str; 12] = [
    "used",
    "annotate",
    "nonnull",
    "noescape",
    "align_value",
    "unused",
    "maybe_unused",
    "deprecated",
    "may_alias",
    "nosvm",
    "max_constant_size",
    "sub_group_uniform",
];

#[derive(Clone, Default)]
pub struct Attributes {
    alignment: Alignment,
    /// The first attribute that may change a type in an unknown way. On a kernel it does not matter.
    unknown: Option<Problem>,
}

impl Attributes {
    pub fn alignment(&self) -> Result<Alignment> {
        self.unknown.clone().map_or(Ok(self.alignment), Err)
    }
}

impl<'a> Parser<'a> {
    /// Reads the attributes at the cursor into `found`.
    pub fn attributes(
        &mut self,
        cursor: &mut Cursor<'_, 'a>,
        found: &mut Attributes,
    ) -> Result<()> {
        while is_attribute(cursor.peek()) {
            cursor.advance();
            cursor.expect("(")?;
            cursor.expect("(")?;
            while !cursor.eat(")") {
                let mut attribute = cursor.clone();
                cursor.expect_name()?;
                if cursor.peek() == "(" {
                    cursor.skip_group();
                }
                if let Err(problem) = self.attribute(&mut attribute, &mut found.alignment) {
                    found.unknown.get_or_insert(problem);
                }
                cursor.eat(",");
            }
            cursor.expect(")")?;
        }
        Ok(())
    }

    /// Reads `_Alignas(16)` or `_Alignas(float4)`.
    pub fn align_as(&mut self, cursor: &mut Cursor<'_, 'a>, found: &mut Attributes) -> Result<()> {
        let keyword = cursor.expect_name()?;
        cursor.expect("(")?;
        let bytes = if self.starts_type(cursor.peek()) {
            let ty = self.type_in_brackets(cursor)?;
            self.types.layout(&ty, keyword.place)?.align.into()
        } else {
            let bytes = evaluate_integer(cursor, self)?.value;
            cursor.expect(")").map(|()| bytes)?
        };
        // C lets an alignment of zero ask for nothing.
        if bytes == 0 { Ok(()) } else { raise(&mut found.alignment, bytes, keyword) }
    }

    fn attribute(&mut self, cursor: &mut Cursor<'_, 'a>, alignment: &mut Alignment) -> Result<()> {
        let name = cursor.expect_name()?;
        match name.text.trim_matches('_') {
            "packed" => alignment.is_packed = true,
            "aligned" if cursor.eat("(") => {
                raise(alignment, evaluate_integer(cursor, self)?.value, name)?;
                cursor.expect(")")?;
            }
            "aligned" => {
                return Err(name.problem("`aligned` without a number depends on the device"));
            }
            hint if HINTS.contains(&hint) => {}
            other => {
                return Err(name.problem(format!("the attribute `{other}` is not understood")));
            }
        }
        Ok(())
    }
}

fn raise(alignment: &mut Alignment, bytes: i128, keyword: &Token<'_>) -> Result<()> {
    let bytes = u64::try_from(bytes).ok().filter(|it| it.is_power_of_two() && *it <= MAX_ALIGN);
    let wrong = || keyword.problem(format!("`{}` takes a power of two, up to 2^29", keyword.text));
    alignment.at_least = alignment.at_least.max(Some(bytes.ok_or_else(wrong)?));
    Ok(())
}
