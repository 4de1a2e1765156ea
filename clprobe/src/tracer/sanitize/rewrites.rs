//! Answers the layer's questions for rewritten kernels.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use cl_source::rewrite::{self, Answers, Probe, Program, Shown, Source, Space, Stop, how};
use clprobe_layer::protocol::substitute::{Answer, Code, Passed, Question};

use crate::checks::{Reports, checked_source};
use crate::tracer::capture::Told;

/// A device, and the options that it builds with. Together they decide which macros are defined.
type Compiler = (String, String);

#[derive(Default)]
pub struct Rewrites {
    finds_nan: bool,
    by_unit: HashMap<u64, Rc<Source>>,
    /// A program may build the same source without end.
    distinct: HashSet<Rc<Source>>,
    answers: HashMap<Compiler, Answers>,
    /// The probes that the layer is building, by the ids of the questions that led to them.
    probes: HashMap<u64, (Compiler, Probe)>,
    /// For each source and device, the index of the rewritten program, or why there is none.
    outcomes: HashMap<(*const Source, String), Result<usize, String>>,
    /// The rewritten programs. The layer's records name them by their indices.
    pub programs: Vec<Program>,
    /// The parameters' names of each kernel that was handed out, by its program and its name.
    pub parameters: HashMap<(u64, String), Vec<String>>,
}

impl Rewrites {
    pub fn new(finds_nan: bool) -> Self {
        Self { finds_nan, ..Self::default() }
    }

    /// Takes in a source that the program is about to build, while its headers are as the driver sees them.
    pub fn add_unit(&mut self, id: u64, told: &Told) {
        let options = String::from_utf8_lossy(&told.options);
        let source = Source::gather(told.source(), &options, &told.embedded, told.folder());
        let source = self.distinct.get(&source).cloned().unwrap_or(source.into());
        self.distinct.insert(Rc::clone(&source));
        self.by_unit.insert(id, source);
    }

    pub fn answer(
        &mut self,
        id: u64,
        Question { device, units, kernel, variant, probed, .. }: Question,
    ) -> Answer {
        if let Some(((compiler, probe), names)) =
            probed.and_then(|(id, names)| Some((self.probes.remove(&id)?, names)))
        {
            self.answers.entry(compiler).or_default().learn(probe, &names);
        }
        let mut cause = "its source has no kernel of that name that can be read".to_owned();
        for source in
            Vec::from_iter(units.iter().filter_map(|unit| self.by_unit.get(unit).cloned()))
        {
            let options = source.options();
            let index = match self.rewritten(&source, &device) {
                Ok(Ok(index)) => index,
                Ok(Err(problem)) => {
                    cause = problem;
                    continue;
                }
                Err(probe) => {
                    let code = Code { id, options: options.clone(), source: probe.source() };
                    self.probes.insert(id, ((device, options), probe));
                    return Answer::Probe(code);
                }
            };
            match self.programs[index].kernel(&kernel) {
                None => continue,
                Some(Err(problem)) => return Answer::Refusal(problem.message),
                Some(Ok(found)) => {
                    let reports = if self.finds_nan {
                        Reports::EveryFaultAndNan
                    } else {
                        Reports::EveryFault
                    };
                    let (id, source) = (index as u64, checked_source(&found, variant, reports));
                    self.parameters.insert(
                        (id, kernel),
                        found.parameters.iter().map(|it| it.name.clone()).collect(),
                    );
                    let parameters =
                        found.parameters.into_iter().map(|it| (it.name, passed(it.passed)));
                    return Answer::Kernel(Code { id, options, source }, parameters.collect());
                }
            }
        }
        Answer::Refusal(cause)
    }

    /// The outcome of rewriting a source for a device, unless its compiler must be asked first.
    fn rewritten(
        &mut self,
        source: &Rc<Source>,
        device: &str,
    ) -> Result<Result<usize, String>, Probe> {
        let key = (Rc::as_ptr(source), device.to_owned());
        if let Some(known) = self.outcomes.get(&key) {
            return Ok(known.clone());
        }
        let answers = self.answers.entry((device.to_owned(), source.options())).or_default();
        let outcome = match source
            .rewrite(answers, if self.finds_nan { Shown::Values } else { Shown::Accesses })
        {
            Err(Stop::Asks(probe)) => return Err(probe),
            Err(Stop::Problem(problem)) => Err(problem.message),
            Ok(program) => {
                self.programs.push(program);
                Ok(self.programs.len() - 1)
            }
        };
        self.outcomes.insert(key, outcome.clone());
        Ok(outcome)
    }
}

fn passed(passed: rewrite::Passed) -> Passed {
    match passed {
        rewrite::Passed::Pointer(Space::Local) => Passed::Local,
        rewrite::Passed::Pointer(_) => Passed::Buffer,
        rewrite::Passed::Image(how::READS) => Passed::ReadImage,
        rewrite::Passed::Image(_) => Passed::WriteImage,
        rewrite::Passed::Value(2) => Passed::Halves,
        rewrite::Passed::Value(4) => Passed::Floats,
        rewrite::Passed::Value(8) => Passed::Doubles,
        rewrite::Passed::Value(_) => Passed::Other,
    }
}
