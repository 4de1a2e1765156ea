//! The macros that exist before the first line.

use std::rc::Rc;

use super::macros::Macros;
use super::strays::Strays;
use crate::declarations::text::{Arena, Basis, File, Result};
use crate::options::{BuildOptions, Word};

/// The macros to define or remove before the first line of the source.
#[derive(Clone, Debug, Default)]
pub struct Prelude {
    /// Each macro as it would follow `-D`: `NAME`, `NAME=value` or `NAME(x)=value`.
    pub defines: Vec<String>,
    /// The names of predefined macros to remove, such as `cl_khr_fp64`.
    pub undefines: Vec<String>,
    /// The compiler's options. Only `-cl-std` and `-cl-fast-relaxed-math` are read, for their macros.
    pub options: String,
}

impl Prelude {
    /// The name that messages and the bundle give the prelude's text.
    pub const FILE_NAME: &str = "<cl_kernels>";

    /// The macros that a build with these options starts from.
    pub fn of(options: &BuildOptions<'_>) -> Self {
        let mut prelude = Self { options: options.without_folders(), ..Self::default() };
        let mut words = options.words.iter().filter(|word| !word.is_folder).map(|word| &*word.text);
        while let Some(word) = words.next() {
            let Some((flag @ ("-D" | "-U"), attached)) = word.split_at_checked(2) else { continue };
            let value =
                if attached.is_empty() { words.next().unwrap_or_default() } else { attached };
            prelude.defines.retain(|earlier| name_of(earlier) != name_of(value));
            let list = if flag == "-D" { &mut prelude.defines } else { &mut prelude.undefines };
            list.push(value.to_owned());
        }
        prelude
    }

    /// The name and the value of each macro in `defines`.
    pub fn macros(&self) -> impl Iterator<Item = (&str, &str)> {
        self.defines.iter().map(|define| (name_of(define), head_and_value(define).1))
    }

    pub(crate) fn strays(&self) -> Strays {
        let mut strays = Strays::default();
        self.macros().for_each(|(name, value)| strays.note(name, value));
        strays
    }

    /// The macros that the driver is assumed to define, apart from those in `defines`.
    pub(crate) fn predefined<'a>(&self, arena: &'a Arena) -> Result<Macros<'a>> {
        let mut assumed = include_str!("assumed.h").to_owned();
        for Word { text: option, .. } in
            BuildOptions::parse(&self.options).unwrap_or_default().words
        {
            if let Some(version) = option.strip_prefix("-cl-std=CL") {
                assumed += &format!("#define __OPENCL_C_VERSION__ {}0\n", version.replace('.', ""));
            } else if option == "-cl-fast-relaxed-math" {
                assumed += "#define __FAST_RELAXED_MATH__ 1\n";
            }
        }
        let mut macros = Macros::new(arena, self.strays());
        for (text, basis) in
            [(include_str!("predefined.h"), Basis::Files), (&assumed, Basis::Guess)]
        {
            for line in &File::new(Self::FILE_NAME, text, arena)?.lines {
                macros.predefine(line, basis)?;
            }
        }
        self.defines.iter().for_each(|define| macros.undefine(name_of(define)));
        Ok(macros)
    }

    /// The directives that both this preprocessor and the driver read first. If `yields`, a `-D` at
    /// run time wins over them.
    pub(crate) fn file<'a>(&self, arena: &'a Arena, yields: bool) -> Result<Rc<File<'a>>> {
        let undefines = self.undefines.iter().map(|name| format!("#undef {name}\n"));
        let defines = self.defines.iter().map(|define| {
            let (head, value) = head_and_value(define);
            let value = value.replace(['\n', '\r'], " ");
            let line = format!("#define {head} {value}\n");
            if yields { format!("#ifndef {}\n{line}#endif\n", name_of(define)) } else { line }
        });
        File::new(Self::FILE_NAME, &String::from_iter(undefines.chain(defines)), arena)
    }
}

fn name_of(define: &str) -> &str {
    define.split(['=', '(']).next().unwrap_or_default().trim()
}

fn head_and_value(define: &str) -> (&str, &str) {
    define.split_once('=').unwrap_or((define, "1"))
}
