//! Holds a launch's results against the right ones, argument by argument.

use anyhow::{Result, ensure};

use crate::capture::{Argument, Given, Place};
use crate::isolate::job_data::Standard;
use crate::replay::{Difference, Element, Expectation, Parameter, Tolerance};

pub struct Judge {
    /// The arguments that are compared, in order.
    pub subjects: Vec<Subject>,
}

/// An argument that has memory.
pub struct Subject {
    pub index: usize,
    pub place: Place,
    pub parameter: Parameter,
    pub tolerances: Vec<Tolerance>,
}

impl Judge {
    /// Fails if the standard names an argument that the kernel lacks.
    pub fn new(
        standard: &Standard,
        arguments: &[Argument],
        parameters: &[Parameter],
    ) -> Result<Self> {
        let Self { mut subjects } = Self::with(&standard.tolerances, arguments, parameters);
        for it in &mut subjects {
            let asked = standard.types.iter().rfind(|(word, _)| it.is_called(word));
            if let Some(element) = asked.and_then(|(_, name)| Element::named(name)) {
                it.parameter.element = element;
            }
        }
        for (word, _) in &standard.types {
            let is_buffer =
                |it: &Subject| matches!(arguments[it.index].given, Given::Buffer { .. });
            ensure!(
                subjects.iter().any(|it| it.is_called(word) && is_buffer(it)),
                "--type names {word}, which is not the name or the index of a buffer argument"
            );
        }
        for word in standard.tolerances.iter().filter_map(|(word, _)| word.as_ref()) {
            ensure!(
                subjects.iter().any(|it| it.is_called(word)),
                "--tolerance names {word}, which is not the name or the index of a buffer or an image"
            );
        }
        subjects.retain(|it| !standard.unsteady.contains(&it.index));
        Ok(Self { subjects })
    }

    /// Passes over each tolerance that is for an argument of another kernel.
    pub fn with(
        tolerances: &[(Option<String>, Tolerance)],
        arguments: &[Argument],
        parameters: &[Parameter],
    ) -> Self {
        let mut subjects = Vec::new();
        for (index, (argument, parameter)) in arguments.iter().zip(parameters).enumerate() {
            let Some(place) = argument.given.place() else { continue };
            let tolerances = parameter.tolerances_among(index, tolerances);
            subjects.push(Subject { index, place, parameter: parameter.clone(), tolerances });
        }
        Self { subjects }
    }

    /// Whether a kernel that does nothing would fail. The slices have each block of memory.
    pub fn has_evidence<Bytes: AsRef<[u8]>>(&self, start: &[Bytes], expected: &[Bytes]) -> bool {
        self.subjects.iter().any(|it| {
            let [start, expected] =
                [start, expected].map(|blocks| blocks[it.place.memory].as_ref());
            it.expectation(start, expected).has_changes()
        })
    }

    /// The differences of the arguments in one block of memory. Each slice is all of that block.
    pub fn differences(
        &self,
        block: usize,
        [start, expected, found]: [&[u8]; 3],
    ) -> impl Iterator<Item = Difference> {
        self.subjects.iter().filter(move |it| it.place.memory == block).filter_map(|it| {
            let difference =
                it.expectation(start, expected).difference(&found[it.place.range()])?;
            Some(Difference { argument: it.index, name: it.parameter.name.clone(), ..difference })
        })
    }
}

impl Subject {
    /// `start` and `expected` are all of the argument's block of memory.
    pub fn expectation<'a>(&'a self, start: &'a [u8], expected: &'a [u8]) -> Expectation<'a> {
        let [start, expected] = [start, expected].map(|block| &block[self.place.range()]);
        let (element, tolerances) = (&self.parameter.element, &self.tolerances);
        Expectation { element, tolerances, start, expected }
    }

    fn is_called(&self, word: &str) -> bool {
        self.parameter.is_called(self.index, word)
    }
}
