//! Asks the compiler what the typedefs and structs among kernels' parameters are.
//!
//! A driver tells only a type's name, such as `real`. A *probe* is the program's source once more,
//! with kernels added whose signatures spell out the answers. A probe is built and never launched,
//! so it waits for no queue. It is written so that it compiles whenever the source does, because
//! some drivers print to stderr when a build fails.

// Each module imports only from those above it.
mod question;

mod text;

mod answers;

use self::answers::answers_of;
use self::question::Question;
use self::text::probe_source;
use super::Program;
use super::signatures::Signatures;
use super::type_name::{Meaning, Meanings, find};
use super::unit::Unit;

impl Program {
    /// What a kernel's source means by a type's name. The first call may run the compiler.
    pub(in crate::object) fn meaning(&self, kernel: &str, name: &str) -> Option<&Meaning> {
        find(find(self.meanings()?, kernel)?, name)
    }

    /// What each declared type among the kernels' parameters stands for. `None` if that cannot be learned.
    pub(super) fn meanings(&self) -> Option<&Meanings> {
        let signatures = self.signatures();
        let learn = || {
            let meanings = self.ask_each_unit(signatures)?;
            #[cfg(feature = "cache")]
            self.keep_in_cache(&meanings);
            Some(meanings)
        };
        signatures.meanings.get_or_init(learn).as_ref()
    }

    fn ask_each_unit(&self, Signatures { kernels, units, .. }: &Signatures) -> Option<Meanings> {
        let mut questions = Vec::new();
        for (kernel, parameters) in kernels {
            for question in parameters.iter().filter_map(|it| Question::about(kernel, it)) {
                if !questions.contains(&question) {
                    questions.push(question);
                }
            }
        }
        // C++ has neither the built-in function that compares types, nor one scope for all names.
        let is_cpp = |unit: &Unit| unit.options.to_ascii_lowercase().contains("clc++");
        if units.is_empty() || units.iter().any(|unit| is_cpp(unit)) {
            return None;
        }

        // What each unit has said to each question. The questions come kernel by kernel.
        let mut answered = Vec::new();
        answered.resize_with(questions.len(), Vec::new);
        for unit in units {
            let (mut asked, mut indices) = (Vec::new(), Vec::new());
            for (index, question) in questions.iter().enumerate() {
                if units.len() == 1 || unit.may_have(question.identifier()) {
                    asked.push(question);
                    indices.push(index);
                }
            }
            if asked.is_empty() {
                continue;
            }
            let source = probe_source(&unit.source, &asked, units.len() > 1);
            for answer in &*answers_of(self.context(), unit, &source)? {
                let index = *indices.get(answer.id)?;
                answered[index].extend(questions[index].meaning_of(answer));
            }
        }

        let (mut meanings, mut disputed) = (Meanings::new(), Vec::new());
        for (Question { kernel, name, .. }, mut of_units) in questions.into_iter().zip(answered) {
            let Some(meaning) = of_units.pop() else { continue };
            if of_units.iter().any(|other| *other != meaning) {
                disputed.push(kernel);
            }
            match meanings.last_mut() {
                Some((last, known)) if last == kernel => known.push((name, meaning)),
                _ => meanings.push((kernel.to_owned(), vec![(name, meaning)])),
            }
        }
        meanings.retain(|(kernel, _)| !disputed.contains(&&**kernel));
        Some(meanings)
    }
}
