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
    tolerances: Vec<Tolerance>,
}

impl Judge {
    pub fn new(
        standard: &Standard,
        arguments: &[Argument],
        parameters: &[Parameter],
    ) -> Result<Self> {
        let mut subjects = Vec::new();
        for (index, (argument, parameter)) in arguments.iter().zip(parameters).enumerate() {
            let Some(place) = argument.given.place() else { continue };
            let mut it =
                Subject { index, place, parameter: parameter.clone(), tolerances: Vec::new() };
            let asked = standard.types.iter().rfind(|(word, _)| it.is_called(word));
            if let Some(element) = asked.and_then(|(_, name)| Element::named(name)) {
                it.parameter.element = element;
            }
            // A tolerance for this argument comes last, and so wins over one for all.
            let (for_all, named): (Vec<_>, Vec<_>) =
                standard.tolerances.iter().partition(|(word, _)| word.is_none());
            let own =
                named.into_iter().filter(|(word, _)| word.iter().any(|word| it.is_called(word)));
            it.tolerances = for_all.into_iter().chain(own).map(|(_, size)| *size).collect();
            subjects.push(it);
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
        word.parse() == Ok(self.index) || self.parameter.name.as_deref() == Some(word)
    }
}
