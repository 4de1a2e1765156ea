//! The macros that are defined, and the work that expanding them may still take.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::declarations::text::{Arena, Cursor, Place, Result, Token};

/// The tokens that one use of a macro may make, and that all uses together may.
const ONE_USE: usize = 1 << 20;
const ALL_USES: usize = 1 << 24;

pub struct Macro<'a> {
    /// `None` if the macro is used without brackets.
    pub parameters: Option<Vec<&'a str>>,
    /// Whether the last parameter takes all further arguments.
    pub is_variadic: bool,
    pub is_expanding: Cell<bool>,
    /// The body without and with the contents of its `__VA_OPT__(...)`.
    bodies: [Vec<Token<'a>>; 2],
}

impl<'a> Macro<'a> {
    pub fn body(&self, has_further_arguments: bool) -> &[Token<'a>] {
        &self.bodies[usize::from(has_further_arguments)]
    }
}

pub struct Macros<'a> {
    pub arena: &'a Arena,
    by_name: HashMap<&'a str, Rc<Macro<'a>>>,
    counter: usize,
    /// The use that is being expanded, and how much had been spent before it.
    current_use: Option<(Token<'a>, usize)>,
    spent: usize,
}

impl<'a> Macros<'a> {
    pub fn new(arena: &'a Arena) -> Self {
        Self { arena, by_name: HashMap::new(), counter: 0, current_use: None, spent: 0 }
    }

    pub fn get(&self, name: &str) -> Option<Rc<Macro<'a>>> {
        self.by_name.get(name).cloned()
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.by_name.contains_key(name) || matches!(name, "__FILE__" | "__LINE__" | "__COUNTER__")
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.by_name.keys().copied()
    }

    /// Reads what follows `#define`.
    pub fn define(&mut self, operands: &[Token<'a>], place: Place<'a>) -> Result<()> {
        let mut cursor = Cursor::new(operands, place);
        let name = cursor.expect_name()?.text;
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
        let (bodies, is_expanding) = (bodies(cursor), Cell::new(false));
        self.by_name.insert(name, Rc::new(Macro { parameters, is_variadic, is_expanding, bodies }));
        Ok(())
    }

    pub fn undefine(&mut self, name: &str) {
        self.by_name.remove(name);
    }

    /// The next value of `__COUNTER__`.
    pub fn count(&mut self) -> usize {
        self.counter += 1;
        self.counter - 1
    }

    /// Notes a macro that the source itself uses, and not another macro.
    pub fn start_use(&mut self, name: Token<'a>) {
        self.current_use = Some((name, self.spent));
    }

    pub fn spend(&mut self, tokens: usize) -> Result<()> {
        self.spent += tokens;
        let Some((name, before)) = &self.current_use else { return Ok(()) };
        let (whose, limit) = match self.spent - before {
            ..=ONE_USE if self.spent <= ALL_USES => return Ok(()),
            ..=ONE_USE => ("the macros up to", ALL_USES),
            _ => ("the macros in", ONE_USE),
        };
        Err(name
            .problem(format!("{whose} `{}` run away: they make over {limit} tokens", name.text)))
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
