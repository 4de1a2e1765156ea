//! One `#define`.

use std::cell::Cell;

use crate::declarations::text::{Basis, Cursor, Line, Result, Token};

pub struct Macro<'a> {
    pub name: Token<'a>,
    pub doc: Option<&'a str>,
    /// `None` if the macro is used without brackets.
    pub parameters: Option<Vec<&'a str>>,
    /// Whether the last parameter takes all further arguments.
    pub is_variadic: bool,
    /// Whether the macro is one of the prelude.
    pub is_given: bool,
    pub is_expanding: Cell<bool>,
    /// What decides that the name still has this definition.
    pub basis: Cell<Basis>,
    /// The body without and with the contents of its `__VA_OPT__(...)`.
    bodies: [Vec<Token<'a>>; 2],
}

impl<'a> Macro<'a> {
    /// Reads a line that is a `#define`.
    pub fn parse(line: &Line<'a>, basis: Basis) -> Result<Self> {
        let (place, operands) = (line.tokens[0].place, line.directive().unwrap_or_default().1);
        let mut cursor = Cursor::new(operands, place);
        let name = *cursor.expect_name()?;
        let (mut parameters, mut is_variadic) = (None, false);
        if cursor.rest.first().is_some_and(|next| !next.follows_space) && cursor.eat("(") {
            let names: &mut Vec<_> = parameters.insert(Vec::new());
            while !is_variadic && cursor.peek() != ")" {
                if !names.is_empty() {
                    cursor.expect(",")?;
                }
                let is_unnamed = cursor.peek() == "...";
                names.push(if is_unnamed { "__VA_ARGS__" } else { cursor.expect_name()?.text });
                is_variadic = cursor.eat("...");
            }
            cursor.expect(")")?;
        }
        if [cursor.rest.first(), cursor.rest.last()].iter().flatten().any(|end| end.text == "##") {
            return Err(place.problem("`##` needs a token on each side"));
        }
        let doc = line.tokens.iter().find_map(|token| token.doc);
        let (bodies, is_expanding, basis) = (bodies(cursor), Cell::new(false), Cell::new(basis));
        Ok(Self {
            name,
            doc,
            parameters,
            is_variadic,
            is_given: false,
            is_expanding,
            basis,
            bodies,
        })
    }

    pub fn body(&self, has_further_arguments: bool) -> &[Token<'a>] {
        &self.bodies[usize::from(has_further_arguments)]
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        let words = |it: &Self| Vec::from_iter(it.body(true).iter().map(|token| token.text));
        self.parameters == other.parameters && words(self) == words(other)
    }

    /// Notes that a build with this basis may redefine or remove the macro.
    pub fn doubt(&self, basis: Basis) {
        self.basis.set(self.basis.get().max(basis));
    }
}

fn bodies<'a>(mut cursor: Cursor<'_, 'a>) -> [Vec<Token<'a>>; 2] {
    let [mut without, mut with] = [Vec::new(), Vec::new()];
    while let Some(token) = cursor.advance() {
        if token.text == "__VA_OPT__" && cursor.peek() == "(" {
            let start = cursor.clone();
            cursor.skip_group();
            if let [_, inside @ .., _] = cursor.since(&start) {
                with.extend(inside);
            }
        } else {
            without.push(*token);
            with.push(*token);
        }
    }
    [without, with]
}
