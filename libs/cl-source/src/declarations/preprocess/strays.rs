//! Names in the prelude's values that may be Rust's constants, as in `define(WG = TILE)`.

use crate::declarations::text::{Basis, Place, Problem};

/// How the names of OpenCL C's own macros and enumerators start.
const RESERVED: [&str; 8] =
    ["ATOMIC_", "CL_", "CLK_", "FP_", "HALF_", "HUGE_VAL", "INFINITY", "NAN"];

/// Each such name, with the macro whose value has it. A name is a mistake only once a value is
/// needed of it and the source has given it none.
#[derive(Clone, Default)]
pub struct Strays(Vec<(String, String)>);

impl Strays {
    /// Notes the names in `value`, which the prelude gives to the macro `owner`.
    pub fn note(&mut self, owner: &str, value: &str) {
        let words = value.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let names = words.filter(|word| {
            word.starts_with(|letter: char| letter.is_uppercase())
                && !word.contains(char::is_lowercase)
                && !RESERVED.iter().any(|start| word.starts_with(start))
        });
        self.0.extend(names.map(|name| (name.to_owned(), owner.to_owned())));
    }

    /// Stops suspecting a name that the source uses by itself, such as a local variable's.
    pub fn clear(&mut self, name: &str) {
        self.0.iter_mut().filter(|(own, _)| own == name).for_each(|(_, owner)| owner.clear());
    }

    /// The basis of whatever depends on `name`, if that is one of these names.
    pub fn basis_of(&self, name: &str) -> Option<Basis> {
        let index = self.0.iter().position(|(own, owner)| own == name && !owner.is_empty())?;
        u8::try_from(index).ok().map(Basis::Stray)
    }

    /// The error for something at `place` that has this basis.
    pub fn problem(&self, basis: Basis, place: Place<'_>) -> Option<Problem> {
        let Basis::Stray(index) = basis else { return None };
        let (name, owner) = self.0.get(usize::from(index)).filter(|it| !it.1.is_empty())?;
        Some(place.problem(format!(
            "`{owner}` is defined with `{name}`, which OpenCL C does not know\n\
             `define(...)` cannot see Rust's constants: write the number, or `#define {owner}` in \
             the file and use `consts::{owner}` in Rust"
        )))
    }
}
