//! `#pragma pack`.

use crate::declarations::text::{Result, Token};

/// The most that a field is aligned to, or why that is not known.
type Limit = Option<Result<u64>>;

#[derive(Default)]
pub struct Pack {
    limit: Limit,
    /// What each `push` has saved, with its label.
    pushed: Vec<(Option<String>, Limit)>,
}

impl Pack {
    /// The most that a field is aligned to. A pragma that was not understood fails only here.
    pub fn limit(&self) -> Result<Option<u64>> {
        self.limit.clone().transpose()
    }

    pub fn obey(&mut self, pragma: &Token<'_>) {
        let words = pragma.text.split(['(', ',', ')', ' ']).filter(|word| !word.is_empty());
        let words = Vec::from_iter(words.skip(1));
        let is_label = |word: &&str| !word.starts_with(|letter: char| letter.is_ascii_digit());
        let label = words.get(1).copied().filter(is_label).map(str::to_owned);
        let after_action = &words[words.len().min(1 + usize::from(label.is_some()))..];
        let number = match words[..] {
            [] => Some(&"0"),
            ["show"] => None,
            ["push", ..] => {
                self.pushed.push((label, self.limit.clone()));
                after_action.first()
            }
            ["pop", ..] => {
                if let Some(index) =
                    self.pushed.iter().rposition(|it| label.is_none() || it.0 == label)
                {
                    self.limit = self.pushed.drain(index..).next().and_then(|(_, saved)| saved);
                }
                after_action.first()
            }
            _ => words.first(),
        };
        if let Some(word) = number {
            let unknown = || pragma.problem(format!("`pack` takes 1, 2, 4, 8 or 16, not `{word}`"));
            let bytes = word.parse().ok().filter(|bytes| [1, 2, 4, 8, 16].contains(bytes));
            self.limit = (*word != "0").then(|| bytes.ok_or_else(unknown));
        }
    }
}
