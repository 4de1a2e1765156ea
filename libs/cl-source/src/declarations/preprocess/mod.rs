//! The C preprocessor.

// Each module imports only from those above it.
mod definition;
mod device;
mod strays;

mod macros;

mod substitution;

mod expansion;

mod bundle;
mod condition;
mod guard;
mod pragma;
mod prelude;
mod values;

mod open_file;

mod reader;

use std::collections::BTreeSet;
use std::rc::Rc;

#[cfg(feature = "rewrite")]
pub use self::device::Device;
use self::expansion::Expansion;
use self::macros::Macros;
pub use self::prelude::Prelude;
use self::reader::Reader;
pub use self::strays::Strays;
pub use self::values::MacroValue;
use self::values::macro_values;
use super::text::{File, Files, Problem, Result, Token};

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
    accept: impl FnMut(Token<'a>) -> Result<()>,
) -> Result<(Preprocessed<'a>, Vec<MacroValue<'a>>)> {
    let mut macros = prelude.predefined(files.arena)?;
    roots.insert(0, prelude.file(files.arena, true)?);
    let bundle = expand_all(Reader::new(files, roots), &mut macros, accept)?;
    let overridden = macros.overridden.take();
    let source = Preprocessed { bundle, macros: macros.names().collect(), overridden };
    Ok((source, macro_values(&mut macros)))
}

/// Reads `root` as the compiler of one device does. The device's own macros stay in the result, which
/// is only a guess if `device` has questions afterwards.
#[cfg(feature = "rewrite")]
pub fn preprocess_for<'a>(
    device: &mut Device<'a>,
    files: &mut Files<'a>,
    prelude: &Prelude,
    root: Rc<File<'a>>,
) -> Result<Vec<Token<'a>>> {
    let roots = vec![prelude.file(files.arena, false)?, root];
    let (mut macros, mut tokens) = (Macros::new(files.arena, Strays::default()), Vec::new());
    macros.device = Some(std::mem::take(device));
    let accept = |token| {
        tokens.push(token);
        Ok(())
    };
    let outcome = expand_all(Reader::new(files, roots), &mut macros, accept);
    *device = macros.device.unwrap_or_default();
    outcome.map(|_| tokens)
}

/// Hands each token to `accept`, and gives the bundle.
fn expand_all<'a>(
    mut reader: Reader<'_, 'a>,
    macros: &mut Macros<'a>,
    mut accept: impl FnMut(Token<'a>) -> Result<()>,
) -> Result<String> {
    let mut expansion = Expansion::new(macros, &mut reader);
    while let Some(token) = expansion.next()? {
        if token.text != "_Pragma" {
            accept(token)?;
        } else if let Some(pragma) = pragma::obey_operator(token, &mut expansion)? {
            accept(pragma)?;
        }
    }
    drop(expansion);
    Ok(reader.bundle.text)
}
