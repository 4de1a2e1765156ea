//! `#pragma pack`.

use crate::declarations::text::{Result, Token};

#[derive(Default)]
pub struct Pack {
    /// The most that a field is aligned to.
    pub limit: Option<u64>,
    pushed: Vec<Option<u64>>,
}

impl Pack {
    pub fn obey(&mut self, pragma: &Token<'_>) -> Result<()> {
        let words = pragma.text.split(['(', ',', ')', ' ']).filter(|word| !word.is_empty());
        let words = Vec::from_iter(words.skip(1));
        if words.is_empty() {
            self.limit = None;
        }
        for word in words {
            match word {
                "push" => self.pushed.push(self.limit),
                "pop" => self.limit = self.pushed.pop().unwrap_or(self.limit),
                "1" | "2" | "4" | "8" | "16" => self.limit = word.parse().ok(),
                _ => {
                    let message =
                        format!("expected `push`, `pop`, 1, 2, 4, 8 or 16, found `{word}`");
                    return Err(pragma.problem(message));
                }
            }
        }
        Ok(())
    }
}
