//! The names in a declaration's constant expressions: enumerators, variables, `sizeof` and casts.

use super::parser::Parser;
use crate::built_in::{Numeric, Scalar};
use crate::declarations::constant::{Integer, Operand, Scope};
use crate::declarations::model::{Number, Type};
use crate::declarations::text::{Cursor, Problem, Result, Token};

impl<'a> Scope<'a> for Parser<'a> {
    const INT_BITS: u32 = 32;

    fn named(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Operand> {
        let name = cursor.expect_name()?;
        match name.text {
            "sizeof" | "_Alignof" | "__alignof" | "__alignof__" => {
                cursor.expect("(")?;
                let ty = self.type_in_brackets(cursor)?;
                let layout = self.types.layout(&ty, name.place)?;
                let bytes = if name.text == "sizeof" { layout.size } else { layout.align };
                Ok(Operand::Integer(Integer::of(Scalar::Ulong, bytes.into())))
            }
            "true" | "false" => Ok(Operand::truth(name.text == "true", Self::INT_BITS)),
            text => self.values.get(text).copied().ok_or_else(|| self.unknown_value(name)),
        }
    }

    fn cast(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Option<Scalar>> {
        if !self.starts_type(cursor.peek()) {
            return Ok(None);
        }
        let (place, ty) = (cursor.place(), self.type_in_brackets(cursor)?);
        let unknown = || place.problem("only a cast to a number is understood here");
        self.scalar(&ty).ok_or_else(unknown).map(Some)
    }
}

impl<'a> Parser<'a> {
    /// The type, if it is a single number that C computes with. A `size_t` counts as a `ulong`.
    pub fn scalar(&self, ty: &Type<'a>) -> Option<Scalar> {
        match *self.types.resolve(ty) {
            Type::Number(Number { name, numeric: Numeric { scalar, lanes: 1 } }) => {
                (name != "bool" && !name.starts_with("atomic_")).then_some(scalar)
            }
            Type::Unportable("size_t") => Some(Scalar::Ulong),
            _ => None,
        }
    }

    fn unknown_value(&mut self, name: &Token<'a>) -> Problem {
        self.missed = self.strays.basis_of(name.text);
        self.missed.and_then(|basis| self.strays.problem(basis, name.place)).unwrap_or_else(|| {
            let cure = "if it is a macro, give it in `define(...)`";
            name.problem(format!("`{}` is not a known constant: {cure}", name.text))
        })
    }

    /// Reads what follows the `(`.
    pub fn type_in_brackets(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Type<'a>> {
        let base = self.specifiers(cursor)?;
        let ty = self.declarator(cursor, &base)?.ty;
        cursor.expect(")").map(|()| ty)
    }
}
