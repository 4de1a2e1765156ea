//! The programs that a worker has been given. Each is built once, and read only if a launch differs.

use std::collections::{HashMap, HashSet};

use anyhow::{Context as _, Result, anyhow};
use cl_runtime::types::FilterMode;
use cl_runtime::{Context, Kernel, Program};
use cl_source::rewrite::{self, Needs, Shown};

use crate::capture::{Given, Image, Manifest};
use crate::isolate::channel::compiling;
use crate::isolate::jobs::replay::program;
use crate::replay::{Experiment, Habits, Local, Parameter, Recipe};

/// Past this many, all builds are forgotten, so that a program which builds without end does not grow.
const MOST_BUILT: usize = 1024;

#[derive(Default)]
pub struct Codes {
    recipes: HashMap<u64, Recipe>,
    built: HashMap<u64, Result<Code, String>>,
}

pub struct Code {
    recipe: Recipe,
    program: Program,
    kernels: HashMap<String, Kernel>,
    /// What has run: the address of a program, one of its kernels, and a local size.
    pub launched: HashSet<(usize, String, Local)>,
    parameters: Vec<(Signature, Vec<Parameter>)>,
    rewritten: Option<Option<rewrite::Program>>,
    experiments: HashMap<Experiment, Option<Program>>,
}

/// What a kernel's parameters depend on: its name, and for each argument whether it has memory, and its image.
type Signature = (String, Vec<(bool, Option<Image>)>);

impl Codes {
    pub fn add(&mut self, id: u64, recipe: Option<Recipe>) {
        self.recipes.extend(recipe.map(|recipe| (id, recipe)));
    }

    pub fn get(&mut self, context: &Context, id: u64) -> Result<&mut Code> {
        if self.built.len() >= MOST_BUILT && !self.built.contains_key(&id) {
            self.built.clear();
        }
        let recipe = self.recipes.get(&id).context("its code was lost")?;
        let built = self.built.entry(id).or_insert_with(|| Code::build(context, recipe));
        built.as_mut().map_err(|cause| anyhow!("{cause}"))
    }
}

impl Code {
    fn build(context: &Context, recipe: &Recipe) -> Result<Self, String> {
        compiling("building the kernel");
        let built = program::build_anywhere(context, recipe);
        let (program, recipe) = built.map_err(|error| {
            format!("it does not build there: {}", program::first_error(&error))
        })?;
        let (kernels, launched, parameters, experiments) = Default::default();
        Ok(Self { recipe, program, kernels, launched, parameters, rewritten: None, experiments })
    }

    pub fn kernel(&mut self, name: &str) -> Result<Kernel> {
        if !self.kernels.contains_key(name) {
            self.kernels.insert(name.to_owned(), program::kernel(&self.program, name)?);
        }
        Ok(self.kernels[name].clone())
    }

    /// `None` if the kernel does not build in that form.
    pub fn kernel_for(&mut self, experiment: Experiment, name: &str) -> Option<Kernel> {
        compiling("building the kernel");
        let build = || {
            program::build(self.program.context(), &self.recipe.for_experiment(experiment)?).ok()
        };
        program::kernel(self.experiments.entry(experiment).or_insert_with(build).as_ref()?, name)
            .ok()
    }

    pub fn parameters(&mut self, kernel: &Kernel, manifest: &Manifest) -> Vec<Parameter> {
        let kinds = manifest.arguments.iter().map(|it| match &it.given {
            Given::Image { image, .. } => (true, Some(Image { size: Vec::new(), ..image.clone() })),
            other => (other.place().is_some(), None),
        });
        let signature = (manifest.kernel.clone(), kinds.collect());
        if let Some((_, known)) = self.parameters.iter().find(|(own, _)| *own == signature) {
            return known.clone();
        }
        compiling("reading the kernel's parameters");
        let parameters = program::parameters(kernel, &self.recipe, manifest);
        self.parameters.push((signature, parameters.clone()));
        parameters
    }

    /// The rewriter expands the macros and leaves out what the kernel does not call. If it cannot, the
    /// words of the whole source count.
    pub fn habits(&mut self, manifest: &Manifest) -> Habits {
        let options = manifest.code.options().into_iter().fold(String::new(), |all, it| all + it);
        let Recipe::Source { sources, .. } = &self.recipe else { return Habits::unknown(&options) };
        let rewritten = self.rewritten.get_or_insert_with(|| {
            program::rewritten(self.program.context(), &sources[0], Shown::Values).ok()
        });
        let (code, needs) = match rewritten.as_ref().and_then(|it| it.kernel(&manifest.kernel)) {
            Some(Ok(kernel)) => (kernel.source, kernel.needs),
            _ => {
                let texts = sources.iter().flat_map(|it| [&*it.text, "\n", &it.options, "\n"]);
                (texts.collect(), Needs { local_memory: true, ..Needs::default() })
            }
        };
        let is_linear =
            |given: &Given| matches!(given, Given::Sampler { filter: FilterMode::LINEAR, .. });
        let has_linear_sampler = manifest.arguments.iter().any(|it| is_linear(&it.given));
        Habits::of(&code, &(options + &sources[0].options), has_linear_sampler, needs)
    }
}
