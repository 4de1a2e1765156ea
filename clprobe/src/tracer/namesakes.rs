//! Tells which source an edited file stands for, where several have a kernel of one name.
//!
//! pyopencl, tinygrad and CLBlast generate many such sources, as for a sum and a maximum. The file is taken
//! for an edit of the one that it differs least from.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, ensure};

use crate::capture::Capture;
use crate::replay::Recipe;
use crate::source_file::SourceFile;

#[derive(Default)]
pub struct Namesakes {
    /// How far the file is from the source of the capture whose folder it is in.
    captured: Option<usize>,
    /// For each kernel that has been replaced, how far the file is from that kernel's source.
    replaced: HashMap<String, usize>,
    /// The kernels that were replaced in one source before a closer one appeared.
    mistaken: BTreeSet<String>,
}

impl Namesakes {
    pub fn of(file: &SourceFile) -> Self {
        let capture = file.path.parent().and_then(|folder| Capture::open(folder).ok());
        let original = capture.and_then(|it| Recipe::as_captured(&it).ok());
        Self { captured: original.and_then(|it| distance(file, &it)), ..Self::default() }
    }

    /// Notes that the kernel of `original` is about to be replaced. Fails if a closer source is known.
    pub fn admit(&mut self, file: &SourceFile, kernel: &str, original: &Recipe) -> Result<()> {
        let Some(own) = distance(file, original) else { return Ok(()) };
        let earlier = self.replaced.get(kernel).copied();
        ensure!(
            earlier.or(self.captured).is_none_or(|least| own <= least),
            "the file is closer to another source that has a kernel of this name"
        );
        if earlier.is_some_and(|it| own < it) {
            self.mistaken.insert(kernel.to_owned());
        }
        self.replaced.insert(kernel.to_owned(), own);
        Ok(())
    }

    /// Fails if a kernel has been replaced in a source that the file does not stand for.
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.mistaken.is_empty(),
            "do not trust this run: {} was replaced in one source before another appeared that is closer to the file. Put the file into the folder of its capture, which tells the right source",
            Vec::from_iter(self.mistaken.iter().map(String::as_str)).join(", ")
        );
        Ok(())
    }
}

/// The number of lines that only one of the two has.
fn distance(file: &SourceFile, original: &Recipe) -> Option<usize> {
    let Recipe::Source { sources, .. } = original else { return None };
    let mut balances = HashMap::<&str, isize>::new();
    for (text, weight) in [(&*file.text, 1), (sources.first()?.own_text(), -1)] {
        text.lines().for_each(|line| *balances.entry(line.trim()).or_default() += weight);
    }
    Some(balances.values().map(|it| it.unsigned_abs()).sum())
}
