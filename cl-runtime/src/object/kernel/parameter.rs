//! One parameter of a kernel: what the driver tells of it, and what the compiler adds when asked.

use std::fmt;
use std::sync::OnceLock;

use super::argument::{Argument, Payload};
use super::expects::Expects;
use crate::fault::Fault;
use crate::object::Program;
use crate::object::program::{Declaration, ImageAccess, Meaning, Named};
use crate::types::{AddressQualifier, MemFlags, TypeQualifier};

pub(super) struct Parameter {
    /// By the driver's account alone.
    pub as_told: Expects,
    /// With the type's name resolved. Empty until the compiler has been asked, if it must be.
    as_learned: OnceLock<Expects>,
    /// The flags of memory that the parameter's qualifiers contradict.
    refused_flags: MemFlags,
    /// The qualifiers as a source has them, such as `global const`.
    qualifiers: &'static str,
    declared: Option<Declaration>,
    named: Named,
}

impl Parameter {
    pub fn new(declared: Option<Declaration>) -> Self {
        let named = declared.as_ref().map_or(Named::Nameless, |it| Named::parse(&it.type_name));
        let meaning = if let Named::Known(meaning) = &named { Some(meaning) } else { None };
        let as_told = declared.as_ref().map_or(Expects::Anything, |it| Expects::new(it, meaning));
        let as_learned =
            if let Named::Declared(_) = named { OnceLock::new() } else { as_told.into() };
        let (qualifiers, refused_flags) =
            declared.as_ref().map_or(("", MemFlags::empty()), |it| qualifiers_of(it, as_told));
        Self { as_told, as_learned, refused_flags, qualifiers, declared, named }
    }

    /// The name in the source, if the driver tells it.
    pub fn name(&self) -> Option<&str> {
        self.declared.as_ref()?.name_in_source()
    }

    /// What the parameter expects, with typedefs seen through. The first call may run the compiler.
    #[inline(always)]
    pub fn as_learned(&self, program: &Program, kernel: &str) -> &Expects {
        self.as_learned.get_or_init(|| self.learn(program, kernel))
    }

    #[cold]
    fn learn(&self, program: &Program, kernel: &str) -> Expects {
        let learned = |declared| Expects::new(declared, self.meaning(program, kernel));
        self.declared.as_ref().map_or(self.as_told, learned)
    }

    /// What the value's type is, or that of the elements behind the pointer.
    pub fn meaning<'a>(&'a self, program: &'a Program, kernel: &str) -> Option<&'a Meaning> {
        match &self.named {
            Named::Known(meaning) => Some(meaning),
            Named::Declared(name) => program.meaning(kernel, name),
            Named::Nameless => None,
        }
    }

    /// Whether every check of an argument can be made.
    pub fn is_fully_known(&self, program: &Program, kernel: &str) -> bool {
        let lacks_qualifier =
            matches!(self.as_told, Expects::Image(_)) && self.qualifiers.is_empty();
        !lacks_qualifier && self.as_learned(program, kernel).is_exact()
    }

    /// The flag of the argument's memory that forbids what the parameter's qualifier declares.
    #[inline(always)]
    pub fn contradicted_flag(&self, argument: &Argument<'_>) -> Option<MemFlags> {
        Some(argument.memory()?.access_limit & self.refused_flags).filter(|it| !it.is_empty())
    }

    /// The built-in type of a sampler or an image, if a typedef hides it from a driver that needs to see it.
    #[inline(always)]
    pub fn hidden_type(&self, argument: &Argument<'_>, program: &Program) -> Option<&'static str> {
        let (fault, built_in) = match argument.payload {
            Payload::Sampler(_) => (Fault::TypedefHidesSampler, "sampler_t"),
            Payload::Image(_, shape) => (Fault::TypedefHidesImage, shape),
            _ => return None,
        };
        let is_typedef = matches!(self.named, Named::Declared(_));
        (is_typedef && program.context().order().faults().has(fault)).then_some(built_in)
    }

    /// Says what the compiler has told of the type's name, such as "`real` is `float`".
    pub fn what_was_learned(&self, program: &Program, kernel: &str) -> Option<String> {
        let (Named::Declared(name), Some(_)) = (&self.named, self.as_learned.get()) else {
            return None;
        };
        match program.meaning(kernel, name)? {
            Meaning::BuiltIn(built_in) => Some(format!("`{name}` is `{built_in}`")),
            Meaning::Enum => Some(format!("`{name}` is an enumeration of 4 bytes")),
            Meaning::Sized(size) => Some(format!("`{name}` has {size} bytes")),
            Meaning::Incomplete => None,
        }
    }
}

/// The qualifiers as a source has them, and the flags of memory that they contradict.
fn qualifiers_of(declared: &Declaration, expects: Expects) -> (&'static str, MemFlags) {
    let is_constant = declared.space_code == AddressQualifier::CONSTANT.code();
    let is_const = declared.qualifiers().contains(TypeQualifier::CONST);
    match (expects, declared.access) {
        (Expects::Buffer(_), _) if is_constant => ("constant", MemFlags::WRITE_ONLY),
        (Expects::Buffer(_), _) if is_const => ("global const", MemFlags::WRITE_ONLY),
        (Expects::Buffer(_), _) => ("global", MemFlags::empty()),
        (Expects::Local(_), _) => ("local", MemFlags::empty()),
        (Expects::Pipe(_), _) => ("pipe", MemFlags::empty()),
        (Expects::Image(_), ImageAccess::ReadOnly) => ("read_only", MemFlags::WRITE_ONLY),
        (Expects::Image(_), ImageAccess::WriteOnly) => ("write_only", MemFlags::READ_ONLY),
        (Expects::Image(_), ImageAccess::ReadWrite) => {
            ("read_write", MemFlags::READ_ONLY | MemFlags::WRITE_ONLY)
        }
        _ => ("", MemFlags::empty()),
    }
}

/// Shows the parameter as a source has it, such as `global const float* x`.
impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Declaration { type_name, name, .. }) = &self.declared else {
            return f.write_str("?");
        };
        // Fault::QualifierInImageType
        let has_them = type_name.contains(&format!("{} image", self.qualifiers));
        let words = [if has_them { "" } else { self.qualifiers }, type_name, name].join(" ");
        f.write_str(&Vec::from_iter(words.split_whitespace()).join(" "))
    }
}
