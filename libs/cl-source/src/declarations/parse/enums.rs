//! The body of an enum.

use super::attributes::Attributes;
use super::constants::Reckoned;
use super::parser::Parser;
use crate::built_in::Scalar;
use crate::declarations::constant::{Integer, Operand};
use crate::declarations::model::{Alignment, Enum, Enumerator};
use crate::declarations::text::{Basis, Cursor, Result};

impl<'a> Parser<'a> {
    /// Reads what follows the `{`. An enumerator without a value fails the enum, but not its neighbours.
    pub fn enumerators(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Vec<Enumerator<'a>>> {
        let before_first = Operand::Integer(Integer::of(Scalar::Int, -1));
        let mut last =
            Ok(Reckoned { value: before_first, basis: Basis::Files, needs_doubles: false });
        let mut enumerators = Vec::new();
        while !cursor.eat("}") {
            let mut item = cursor.item();
            let (tokens, name) = (item.rest, item.expect_name()?);
            self.attributes(&mut item, &mut Attributes::default())?;
            let mut basis = self.basis_of(tokens);
            if cursor.peek() != "}" {
                basis = cursor.rest.first().map_or(basis, |comma| basis.max(comma.gap));
                cursor.expect(",")?;
            }
            let (from, step) = match item.eat("=") {
                true => (self.reckon(item, basis), 0),
                false => {
                    basis = basis.max(name.gap);
                    (item.expect_end().and(last), 1)
                }
            };
            let doc = tokens.iter().find_map(|token| token.doc);
            let valued = from.and_then(|from| {
                let integer = match from.value {
                    Operand::Integer(integer) => Integer::fitting(integer.value + step),
                    Operand::Float(_) => None,
                };
                let integer = integer
                    .ok_or_else(|| name.problem("the enumerator is no integer of up to 64 bits"))?;
                let basis = basis.max(from.basis);
                let own = Reckoned { value: Operand::Integer(integer), basis, ..from };
                self.name_value(name.text, doc, integer.scalar(), own);
                let is_fixed = basis == Basis::Files;
                Ok((own, Enumerator { name: name.text, doc, value: integer.value, is_fixed }))
            });
            last = valued.as_ref().map(|(own, _)| *own).map_err(Clone::clone);
            enumerators.push(valued.map(|(_, enumerator)| enumerator));
        }
        // Compilers disagree on the enumerators' types if one of them is too large for an `int`.
        if enumerators.iter().flatten().any(|it| i32::try_from(it.value).is_err()) {
            for Enumerator { name, .. } in enumerators.iter().flatten() {
                self.set_basis(name, Basis::Guess);
            }
        }
        enumerators.into_iter().collect()
    }
}

/// Chooses the first integer that holds every value: from `int` up, or if packed from `char` up.
pub fn enumeration<'a>(
    enumerators: Vec<Enumerator<'a>>,
    alignment: Alignment,
    end: &Cursor<'_, 'a>,
) -> Result<Enum<'a>> {
    if alignment.at_least.is_some() {
        return Err(end.place().problem("`aligned` is not understood on an enum"));
    }
    let mut integers = Scalar::ALL.into_iter().filter(|scalar| !scalar.is_float());
    let integer = integers.find(|integer| {
        (alignment.is_packed || integer.size() >= 4)
            && enumerators.iter().all(|it| Integer::of(*integer, it.value).value == it.value)
    });
    let integer =
        integer.ok_or_else(|| end.place().problem("no integer holds this enum's values"))?;
    Ok(Enum { enumerators, integer })
}
