//! What the preprocessor keeps when it must read a source exactly as one device's compiler does.

use std::collections::{BTreeMap, HashSet};

use crate::declarations::text::{Place, Token};

/// No macro of the device is assumed. A condition that depends on one becomes a question, which
/// only the device's compiler can answer.
#[derive(Default)]
pub struct Device<'a> {
    /// Whether each condition holds that the compiler has been asked about.
    pub answers: BTreeMap<String, bool>,
    /// The conditions that have no answer, in the order in which they were met.
    pub questions: Vec<String>,
    /// The names that an `#undef` has removed, so that the device's own macros no longer count.
    pub undefined: HashSet<&'a str>,
    /// For the row after each `#line`, the place that the directive gives to that row.
    renumbered: BTreeMap<(&'a str, usize), Place<'a>>,
}

impl<'a> Device<'a> {
    /// The compiler's answer to `condition`. Without one, this notes the question and gives `None`.
    ///
    /// After the first question the reading is a guess, and may reach a condition that the compiler
    /// would refuse. So a later one is noted only if it `is_always_valid`.
    pub fn ask(&mut self, condition: String, is_always_valid: bool) -> Option<bool> {
        let answer = self.answers.get(&condition).copied();
        let may_ask = is_always_valid || self.questions.is_empty();
        if answer.is_none() && may_ask && !self.questions.contains(&condition) {
            self.questions.push(condition);
        }
        answer
    }

    /// Obeys a `#line` with these operands, which ends before the row `next`.
    pub fn renumber(&mut self, next: Place<'a>, operands: &[Token<'a>]) {
        let Some(line) = operands.first().and_then(|number| number.text.parse::<u32>().ok()) else {
            return;
        };
        let named = operands.get(1).map(|name| name.text.trim_matches('"'));
        let file = named.unwrap_or(self.logged(next).file);
        self.renumbered.insert((next.file, next.line), Place { file, line: line as usize });
    }

    /// A row's place as the compiler's log would give it.
    pub fn logged(&self, row: Place<'a>) -> Place<'a> {
        let latest = self.renumbered.range((row.file, 0)..=(row.file, row.line)).next_back();
        latest.map_or(row, |((_, from), to)| Place { line: to.line + (row.line - from), ..*to })
    }
}
