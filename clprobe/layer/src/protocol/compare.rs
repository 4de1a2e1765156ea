//! How the layer hands every chosen launch to `clprobe compare`.
//!
//! Each process has a folder in [`MEMORY_FOLDER`](super::capture::MEMORY_FOLDER), named by its pid, a
//! dash and a number. There it leaves a *ticket* for each launch: a JSON file whose name is the next
//! number from 0. A ticket names the files that hold the launch's memory. The tool removes the ticket when
//! it needs those files no more, and the layer then uses them again.

use std::fmt;

/// The kernels whose launches are compared. `Display` gives their line in the plan.
#[derive(Clone, Debug, PartialEq)]
pub struct Chosen {
    /// Names, in which `*` stands for any letters and `?` for one. None holds a control character.
    pub patterns: Vec<String>,
}

impl Chosen {
    /// Whether any pattern fits this kernel's name.
    pub fn has(&self, kernel: &str) -> bool {
        self.patterns.iter().any(|pattern| fits(pattern, kernel))
    }

    pub(super) fn parse(line: &str) -> Option<Self> {
        (!line.is_empty()).then(|| Self { patterns: line.split('\t').map(String::from).collect() })
    }
}

impl fmt::Display for Chosen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.patterns.join("\t"))
    }
}

/// The layer has only std, and so no library for patterns.
fn fits(pattern: &str, name: &str) -> bool {
    // Each entry says whether the pattern so far fits that many letters of the name.
    let letters = Vec::from_iter(name.chars());
    let mut fitting = Vec::from_iter((0..=letters.len()).map(|count| count == 0));
    for wanted in pattern.chars() {
        let fits = |count: usize| match wanted {
            '*' => fitting[..=count].contains(&true),
            _ => count > 0 && fitting[count - 1] && ['?', letters[count - 1]].contains(&wanted),
        };
        fitting = (0..=letters.len()).map(fits).collect();
    }
    fitting[letters.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_fits_only_whole_names() {
        let patterns = ["blur", "blu", "*", "b*r", "*lur*", "bl?r", "blur?", "b*x"];
        let fitting = patterns.map(|pattern| fits(pattern, "blur"));
        assert_eq!(fitting, [true, false, true, true, true, true, false, false]);
    }
}
