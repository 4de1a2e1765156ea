//! The C preprocessor.

// Each module imports only from those above it.
mod definition;
mod strays;

mod macros;

mod substitution;

mod expansion;

mod bundle;
mod condition;
mod guard;
mod prelude;
mod values;

mod open_file;

mod reader;

use std::collections::BTreeSet;
use std::rc::Rc;

use self::expansion::Expansion;
pub use self::prelude::Prelude;
use self::reader::Reader;
pub use self::strays::Strays;
pub use self::values::MacroValue;
use self::values::macro_values;
use super::text::{File, Files, Kind, Problem, Result, Token};

/// What the preprocessor leaves besides the declarations.
#[derive(Debug)]
pub struct Preprocessed<'a> {
    /// One source for the driver: the user's own text, with each header in the place of its `#include`.
    pub bundle: String,
    /// The macros that the source leaves defined.
    pub macros: BTreeSet<&'a str>,
    /// The first `#define` that gives a macro of the prelude another value, without an `#undef`.
    pub overridden: Option<Problem>,
}

impl Preprocessed<'_> {
    /// The `#undef`s after which `code` can follow the bundle, though a macro has taken one of its names.
    pub fn undefines<'c>(&self, code: impl Iterator<Item = &'c str>) -> String {
        let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '_';
        let lines = code.flat_map(str::lines).filter(|line| !line.starts_with('#'));
        let words = lines.flat_map(|line| line.split(is_separator));
        let taken = BTreeSet::from_iter(words.filter(|word| self.macros.contains(word)));
        taken.into_iter().flat_map(|name| ["#undef ", name, "\n"]).collect()
    }
}

/// Reads `roots` as one source, and hands each token of the result to `accept`.
pub fn preprocess<'a>(
    files: &mut Files<'a>,
    prelude: &Prelude,
    mut roots: Vec<Rc<File<'a>>>,
    mut accept: impl FnMut(Token<'a>) -> Result<()>,
) -> Result<(Preprocessed<'a>, Vec<MacroValue<'a>>)> {
    let mut macros = prelude.predefined(files.arena)?;
    roots.insert(0, prelude.file(files.arena)?);
    let mut reader = Reader::new(files, roots);
    let mut expansion = Expansion::new(&mut macros, &mut reader);
    while let Some(token) = expansion.next()? {
        if token.text != "_Pragma" {
            accept(token)?;
        } else if let Some(pack) = pragma_operator(token, &mut expansion)? {
            accept(pack)?;
        }
    }
    drop(expansion);
    let (bundle, overridden) = (reader.bundle.text, macros.overridden.take());
    let source = Preprocessed { bundle, macros: macros.names().collect(), overridden };
    Ok((source, macro_values(&mut macros)))
}

/// Reads the rest of `_Pragma("...")`. Only `pack` matters to a declaration.
fn pragma_operator<'a>(word: Token<'a>, rest: &mut Expansion<'_, 'a>) -> Result<Option<Token<'a>>> {
    match [rest.next()?, rest.next()?, rest.next()?].map(|token| token.map_or("", |it| it.text)) {
        ["(", quoted, ")"] => {
            let text = quoted.trim_matches(['"', ' ']);
            Ok(text.starts_with("pack").then_some(Token { kind: Kind::Pack, text, ..word }))
        }
        _ => Err(word.problem("expected `_Pragma(\"...\")`")),
    }
}
