//! Holds a launch's results against the right ones, argument by argument.

use std::cell::LazyCell;

use anyhow::{Result, ensure};

use crate::capture::{Argument, Given};
use crate::isolate::job_data::Criteria;
use crate::replay::{Comparison, Difference, Element, Parameter};

pub struct Judge<'a> {
    criteria: &'a Criteria,
    arguments: &'a [Argument],
    /// Finding the parameters' types may take a build, which equal bytes do not need.
    parameters: LazyCell<Vec<Parameter>, Box<dyn FnOnce() -> Vec<Parameter> + 'a>>,
}

impl Criteria {
    fn type_of(&self, index: usize, parameter: &Parameter) -> Option<&String> {
        self.types.iter().rfind(|(word, _)| is_called(word, index, parameter)).map(|(_, name)| name)
    }
}

fn is_called(word: &str, index: usize, parameter: &Parameter) -> bool {
    word.parse() == Ok(index) || parameter.name.as_deref() == Some(word)
}

impl<'a> Judge<'a> {
    pub fn new(
        criteria: &'a Criteria,
        arguments: &'a [Argument],
        mut parameters: Vec<Parameter>,
        resolve: impl FnOnce(&mut [Parameter]) + 'a,
    ) -> Result<Self> {
        for (word, _) in &criteria.types {
            let mut each = arguments.iter().zip(&parameters).enumerate();
            let is_known = each.any(|(index, (argument, parameter))| {
                matches!(argument.given, Given::Buffer(_)) && is_called(word, index, parameter)
            });
            ensure!(
                is_known,
                "--type names {word}, which is not the name or the index of a buffer argument"
            );
        }
        let resolved = move || {
            resolve(&mut parameters);
            parameters
        };
        Ok(Self { criteria, arguments, parameters: LazyCell::new(Box::new(resolved)) })
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// `whole` is all of one block.
    pub fn differences(&self, block: usize, whole: &Comparison<'_>) -> Vec<Difference> {
        let mut differences = Vec::new();
        for (index, Argument { given, .. }) in self.arguments.iter().enumerate() {
            let Some(range) = given.place().filter(|it| it.memory == block).map(|it| it.range())
            else {
                continue;
            };
            let [before, expected, found] =
                [whole.before, whole.expected, whole.found].map(|it| &it[range.clone()]);
            if expected == found {
                continue;
            }
            let parameter = self.parameters.get(index).cloned().unwrap_or_default();
            let name = self.criteria.type_of(index, &parameter).or(parameter.element.as_ref());
            let element = match given {
                Given::Image { image, .. } => Element::pixel_of(image),
                _ => name.and_then(|name| Element::named(name)).unwrap_or_else(Element::byte),
            };
            let difference =
                Comparison { before, expected, found }.run(&element, self.criteria.tolerance);
            differences.extend(difference.map(|it| Difference {
                argument: index,
                name: parameter.name,
                ..it
            }));
        }
        differences
    }
}
