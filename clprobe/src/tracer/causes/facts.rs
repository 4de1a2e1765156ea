//! What the layer has gathered about a failed call. `hooks/refused.rs` in the layer writes it.

use std::collections::BTreeMap;

use crate::tracer::reader::{Texts, text_of};

#[derive(Clone, Default)]
pub struct Facts {
    /// The call's arguments under their names in the table of calls, and facts such as `buffer.bytes`.
    values: BTreeMap<String, String>,
    /// The type and the name of each of the kernel's parameters, if the driver tells them.
    pub parameters: Vec<(String, String)>,
}

impl Facts {
    pub fn read([values, parameters, ..]: &Texts) -> Self {
        let pairs = |text, separator| {
            let pair = |line: &str| {
                line.split_once(separator).map(|(one, other)| (one.into(), other.into()))
            };
            Vec::from_iter(text_of(text).lines().filter_map(pair))
        };
        Self {
            values: pairs(values, '=').into_iter().collect(),
            parameters: pairs(parameters, '\t'),
        }
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        let value = self.values.get(name)?.trim_matches(['[', ']']);
        value
            .strip_prefix("0x")
            .map_or(value.parse(), |digits| u64::from_str_radix(digits, 16))
            .ok()
    }

    /// The numbers that a pointer leads to, or `None` if it is null.
    pub fn list(&self, name: &str) -> Option<Vec<u64>> {
        let items = self.values.get(name)?.strip_prefix('[')?.strip_suffix(']')?;
        items.split_terminator(", ").map(|item| item.parse().ok()).collect()
    }

    /// A string, in which special characters are escaped.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.values.get(name)?.strip_prefix('"')?.strip_suffix('"')
    }

    /// Whether the call has a pointer of that name, and it is null.
    pub fn is_null(&self, name: &str) -> bool {
        self.values.get(name).is_some_and(|value| value == "0")
    }
}
