//! The macros that are defined, and the work that expanding them may still take.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::definition::Macro;
use super::device::Device;
use super::strays::Strays;
use crate::declarations::text::{Arena, Basis, Line, Problem, Result, Token};

/// The tokens that one use of a macro may make, and that all uses together may.
const ONE_USE: usize = 1 << 20;
const ALL_USES: usize = 1 << 24;

/// The questions that an `#if` can ask clang, on which every OpenCL C compiler is built.
const QUESTIONS: [&str; 5] =
    ["__has_attribute", "__has_builtin", "__has_extension", "__has_feature", "__has_include"];

pub struct Macros<'a> {
    pub arena: &'a Arena,
    by_name: HashMap<&'a str, Rc<Macro<'a>>>,
    /// Every definition in the branches that were taken, in order.
    pub history: Vec<Rc<Macro<'a>>>,
    /// What each `#pragma push_macro` has saved.
    pushed: Vec<(&'a str, Option<Rc<Macro<'a>>>)>,
    /// The first `#define` that has replaced a macro of the prelude without an `#undef`.
    pub overridden: Option<Problem>,
    /// The names that a branch defines which we have guessed is not taken.
    pub missed: HashSet<&'a str>,
    strays: Strays,
    /// What the macros that were looked up depend on, since this was last reset.
    pub consulted: Basis,
    counter: usize,
    /// The use that is being expanded, and how much had been spent before it.
    current_use: Option<(Token<'a>, usize)>,
    spent: usize,
    /// The most tokens that one use may make.
    pub use_limit: usize,
    /// Present if the source is read for one device, whose macros are asked for and not assumed.
    pub device: Option<Device<'a>>,
}

impl<'a> Macros<'a> {
    pub fn new(arena: &'a Arena, strays: Strays) -> Self {
        Self {
            arena,
            by_name: HashMap::new(),
            history: Vec::new(),
            pushed: Vec::new(),
            overridden: None,
            missed: HashSet::new(),
            strays,
            consulted: Basis::Files,
            counter: 0,
            current_use: None,
            spent: 0,
            use_limit: ONE_USE,
            device: None,
        }
    }

    pub fn get(&self, name: &str) -> Option<Rc<Macro<'a>>> {
        self.by_name.get(name).cloned()
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
            || matches!(name, "__FILE__" | "__LINE__" | "__COUNTER__")
            || QUESTIONS.contains(&name)
    }

    /// Whether only the device's compiler can tell what `name` stands for.
    pub fn is_up_to_device(&self, name: &str) -> bool {
        let is_open = |device: &Device<'a>| !device.undefined.contains(name);
        !self.by_name.contains_key(name) && self.device.as_ref().is_some_and(is_open)
    }

    /// Fails if `#` or `##` is given a macro of the device's, whose value we do not know. Only names that
    /// look like one are asked about, because each question may cost a build.
    pub fn expect_spelling(&mut self, token: &Token<'a>) -> Result<()> {
        let name = token.text;
        let is_likely =
            name.starts_with("__") || (name.contains('_') && !name.contains(char::is_lowercase));
        let is_asked = token.is_name() && is_likely && self.is_up_to_device(name);
        let device = self.device.as_mut().filter(|_| is_asked);
        match device.and_then(|device| device.ask(format!("defined {name}"), true)) {
            Some(true) => {
                Err(token
                    .problem(format!("`#` or `##` on the device's `{name}` cannot be followed")))
            }
            _ => Ok(()),
        }
    }

    /// Answers a condition that asks whether `name` is defined.
    pub fn ask_whether_defined(&mut self, name: &str) -> bool {
        self.consult(self.by_name.get(name).map_or(Basis::Guess, |it| it.basis.get()));
        self.is_defined(name)
    }

    /// Notes that a condition has needed the value of `name`, which has none.
    pub fn miss(&mut self, name: &str) {
        self.consult(self.strays.basis_of(name).unwrap_or(Basis::Guess));
    }

    pub fn consult(&mut self, basis: Basis) {
        self.consulted = self.consulted.max(basis);
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.by_name.keys().copied()
    }

    /// Adds a macro that the compiler has by itself.
    pub fn predefine(&mut self, line: &Line<'a>, basis: Basis) -> Result<()> {
        let new = Macro::parse(line, basis)?;
        self.by_name.insert(new.name.text, Rc::new(new));
        Ok(())
    }

    /// Adds a macro of the prelude or of a file.
    pub fn define(&mut self, new: Macro<'a>) {
        let (name, new) = (new.name, Rc::new(new));
        if let Some(old) = self.by_name.insert(name.text, new.clone())
            && old.is_given
            && !old.is_same_as(&new)
        {
            let message = format!(
                "this `#define` overrides the `{0}` that was given: put `#ifndef {0}` around it",
                name.text
            );
            self.overridden.get_or_insert(name.problem(message));
        }
        self.history.push(new);
    }

    pub fn undefine(&mut self, name: &str) {
        self.by_name.remove(name);
    }

    pub fn push(&mut self, name: &'a str) {
        self.pushed.push((name, self.get(name)));
    }

    pub fn pop(&mut self, name: &'a str) {
        if let Some(index) = self.pushed.iter().rposition(|(pushed, _)| *pushed == name) {
            self.undefine(name);
            self.by_name.extend(self.pushed.remove(index).1.map(|saved| (name, saved)));
        }
    }

    /// The next value of `__COUNTER__`.
    pub fn count(&mut self) -> usize {
        self.counter += 1;
        self.counter - 1
    }

    /// Notes a macro that the source itself uses, and not another macro.
    pub fn start_use(&mut self, name: Token<'a>) {
        self.current_use = Some((name, self.spent));
    }

    pub fn spend(&mut self, tokens: usize) -> Result<()> {
        self.spent += tokens;
        let Some((name, before)) = &self.current_use else { return Ok(()) };
        let (whose, limit) = match self.spent - before <= self.use_limit {
            true if self.spent <= ALL_USES => return Ok(()),
            true => ("the macros up to", ALL_USES),
            false => ("the macros in", self.use_limit),
        };
        Err(name
            .problem(format!("{whose} `{}` run away: they make over {limit} tokens", name.text)))
    }
}
