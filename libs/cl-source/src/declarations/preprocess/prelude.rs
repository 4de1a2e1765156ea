//! The macros that exist before the first line.

use std::rc::Rc;

use super::macros::Macros;
use crate::declarations::text::{Arena, File, Result};
use crate::options::{BuildOptions, Word};

/// The name that messages give the text of `define(...)`.
const NAME: &str = "<cl_kernels>";

/// What the attribute says about macros.
#[derive(Default)]
pub struct Prelude {
    /// Each as after `-D`: `NAME`, `NAME=value` or `NAME(x)=value`.
    pub defines: Vec<String>,
    pub undefines: Vec<String>,
    /// The compiler's options, of which some define a macro.
    pub options: String,
}

impl Prelude {
    /// What we take the driver to define, unless the attribute says otherwise.
    pub fn predefined<'a>(&self, arena: &'a Arena) -> Result<Macros<'a>> {
        let mut text = include_str!("predefined.h").to_owned();
        for Word { text: option, .. } in
            BuildOptions::parse(&self.options).unwrap_or_default().words
        {
            if let Some(version) = option.strip_prefix("-cl-std=CL") {
                text += &format!("#define __OPENCL_C_VERSION__ {}0\n", version.replace('.', ""));
            } else if option == "-cl-fast-relaxed-math" {
                text += "#define __FAST_RELAXED_MATH__ 1\n";
            }
        }
        let mut macros = Macros::new(arena);
        for line in &File::new(NAME, &text, arena)?.lines {
            macros.define(line.directive().unwrap_or_default().1, line.tokens[0].place)?;
        }
        self.defines.iter().for_each(|define| macros.undefine(name_of(define)));
        Ok(macros)
    }

    /// What both we and the driver read first. A `-D` at run time wins over it.
    pub fn file<'a>(&self, arena: &'a Arena) -> Result<Rc<File<'a>>> {
        let undefines = self.undefines.iter().map(|name| format!("#undef {name}\n"));
        let defines = self.defines.iter().map(|define| {
            let (head, value) = define.split_once('=').unwrap_or((define, "1"));
            let value = value.replace(['\n', '\r'], " ");
            format!("#ifndef {}\n#define {head} {value}\n#endif\n", name_of(define))
        });
        File::new(NAME, &String::from_iter(undefines.chain(defines)), arena)
    }
}

fn name_of(define: &str) -> &str {
    define.split(['=', '(']).next().unwrap_or_default().trim()
}
