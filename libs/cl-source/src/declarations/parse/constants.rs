//! The numbers that have names: macros, variables that cannot change, and enumerators.

use std::collections::HashSet;

use super::parser::Parser;
use super::specifiers::Specifiers;
use crate::built_in::Scalar;
use crate::declarations::constant::{Float, Operand, evaluate};
use crate::declarations::model::{Constant, Value};
use crate::declarations::preprocess::MacroValue;
use crate::declarations::text::{Basis, Cursor, Kind, Result, Token};

/// A number with what decides it.
#[derive(Clone, Copy)]
pub struct Reckoned {
    pub value: Operand,
    pub basis: Basis,
    pub needs_doubles: bool,
}

impl<'a> Parser<'a> {
    /// Evaluates all of `expression`, which is there for the reason `basis`.
    pub fn reckon(&mut self, mut expression: Cursor<'_, 'a>, basis: Basis) -> Result<Reckoned> {
        let (tokens, place) = (expression.rest, expression.place());
        self.missed = None;
        let value =
            evaluate(&mut expression, self).and_then(|it| expression.expect_end().map(|()| it));
        let basis = match value {
            Ok(value) if width_may_matter(tokens, value) => basis.max(Basis::Guess),
            Ok(_) => basis.max(self.basis_of(tokens)),
            Err(_) => self.missed.unwrap_or_default(),
        };
        if self.stray.is_none() {
            self.stray = self.strays.problem(basis, place);
        }
        let needs_doubles = tokens.iter().any(|token| self.involves_double(token));
        Ok(Reckoned { value: value?, basis, needs_doubles })
    }

    fn involves_double(&self, token: &Token<'a>) -> bool {
        match token.kind {
            Kind::Number => Float::parse(token.text).is_some_and(|it| it.is_double),
            _ => token.text.starts_with("double") || self.with_doubles.contains(token.text),
        }
    }

    /// Gives an enumerator or a variable its value, which has the type `scalar`.
    pub fn name_value(
        &mut self,
        name: &'a str,
        doc: Option<&'a str>,
        scalar: Scalar,
        it: Reckoned,
    ) {
        self.values.insert(name, it.value);
        self.set_basis(name, it.basis);
        self.with_doubles.extend(it.needs_doubles.then_some(name));
        self.constants.extend(constant(name, doc, scalar, it));
    }

    /// Reads the declarators of a declaration that says `const` or `constant`.
    pub fn constant_variables(
        &mut self,
        cursor: &mut Cursor<'_, 'a>,
        base: &Specifiers<'a>,
        of_base: Basis,
    ) {
        while !cursor.rest.is_empty() {
            let mut item = cursor.item();
            cursor.advance();
            let basis = of_base.max(self.basis_of(item.rest));
            if let Ok((name, declarator)) = self.named_declarator(&mut item, base)
                && let Some(scalar) = self.scalar(&declarator.ty)
                && declarator.attributes.alignment().is_ok()
                && item.eat("=")
                && let Ok(initial) = self.reckon(item, basis)
                && let Some(value) = initial.value.cast(scalar)
            {
                self.name_value(name, declarator.doc, scalar, Reckoned { value, ..initial });
            }
        }
    }

    /// Every constant of the source, once its macros are known.
    pub fn all_constants(&mut self, macros: Vec<MacroValue<'a>>) -> Vec<Constant<'a>> {
        let (mut all, mut hiding) = (Vec::new(), HashSet::new());
        for MacroValue { name, doc, tokens, basis } in macros {
            let reckoned = self.reckon(Cursor::new(&tokens, name.place), basis).ok();
            if let Some(declared) = self.values.get(name.text) {
                hiding.extend(reckoned.is_none_or(|it| it.value != *declared).then_some(name.text));
            } else if let Some(it) = reckoned {
                let is_float =
                    |it: &Token<'a>| matches!(self.values.get(it.text), Some(Operand::Float(_)));
                let has_float_variable = tokens.iter().any(is_float);
                let found = constant(name.text, doc, it.value.scalar(), it);
                all.extend(found.map(|it| Constant { is_macro: true, has_float_variable, ..it }));
            }
        }
        // A name that a macro gives a second value has no single one.
        all.extend(self.constants.drain(..).filter(|it| !hiding.contains(it.name)));
        all
    }
}

fn constant<'a>(
    name: &'a str,
    doc: Option<&'a str>,
    scalar: Scalar,
    Reckoned { value, basis, needs_doubles }: Reckoned,
) -> Option<Constant<'a>> {
    let value = match value {
        // A device that computes with `float` instead may round to another integer.
        Operand::Integer(_) if needs_doubles => return None,
        Operand::Integer(integer) => Value::Integer(integer.value),
        Operand::Float(float) => Value::Float(float.value),
    };
    let (is_macro, has_float_variable) = (false, scalar.is_float());
    let constant =
        Constant { name, doc, scalar, value, is_macro, needs_doubles, has_float_variable };
    (basis == Basis::Files).then_some(constant)
}

/// A `size_t` has 32 bits on some devices. A `long long` may have 128, and only a few operators keep
/// those out of the low 64.
fn width_may_matter(tokens: &[Token<'_>], value: Operand) -> bool {
    let is_large = matches!(value, Operand::Integer(it) if it.value > u32::MAX.into());
    let has_size = tokens.iter().any(|token| matches!(token.text, "size_t" | "sizeof"));
    let is_long_long = |token: &Token<'_>| {
        token.kind == Kind::Number && token.text.to_ascii_lowercase().contains("ll")
    };
    let is_harmless = |token: &Token<'_>| match token.kind {
        Kind::Number => Float::parse(token.text).is_none(),
        _ => matches!(token.text, "(" | ")" | "+" | "-" | "*" | "<<" | "&" | "|" | "^" | "~"),
    };
    is_large && has_size || tokens.iter().any(is_long_long) && !tokens.iter().all(is_harmless)
}
