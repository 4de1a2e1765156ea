//! The names in a declaration's constant expressions: enumerators, `sizeof` and casts.

use super::parser::Parser;
use crate::built_in::Numeric;
use crate::declarations::constant::{Integer, Scope};
use crate::declarations::model::{Number, Type};
use crate::declarations::text::{Cursor, Result};

impl<'a> Scope<'a> for Parser<'a> {
    const INT_BITS: u32 = 32;

    fn named(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Integer> {
        let name = cursor.expect_name()?;
        match name.text {
            "sizeof" | "_Alignof" | "__alignof" | "__alignof__" => {
                cursor.expect("(")?;
                let ty = self.type_in_brackets(cursor)?;
                let layout = self.types.layout(&ty, name.place)?;
                let bytes = if name.text == "sizeof" { layout.size } else { layout.align };
                Ok(Integer::new(bytes.into(), 64, false))
            }
            "true" | "false" => Ok(Integer::new((name.text == "true").into(), 32, true)),
            text => self.enumerators.get(text).copied().ok_or_else(|| {
                let cure = "if it is a macro, give it in `define(...)`";
                name.problem(format!("`{text}` is not a known constant: {cure}"))
            }),
        }
    }

    fn cast(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Option<(u32, bool)>> {
        if !self.starts_type(cursor.peek()) {
            return Ok(None);
        }
        let (place, ty) = (cursor.place(), self.type_in_brackets(cursor)?);
        match *self.types.resolve(&ty) {
            Type::Number(Number { name, numeric: Numeric { scalar, lanes: 1 } })
                if !scalar.is_float() && name != "bool" =>
            {
                Ok(Some((scalar.size() as u32 * 8, scalar.is_signed_integer())))
            }
            _ => Err(place.problem("only a cast to an integer is understood here")),
        }
    }
}

impl<'a> Parser<'a> {
    /// Reads what follows the `(`.
    fn type_in_brackets(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Type<'a>> {
        let base = self.specifiers(cursor)?;
        let ty = self.declarator(cursor, &base)?.ty;
        cursor.expect(")").map(|()| ty)
    }
}
