//! The arguments of `#[cl_kernels]`.

mod generic;
mod source;

use cl_source::declarations::Prelude;
use cl_source::options::{BuildOptions, Word};
use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Ident, LitStr, Path, Result, Token};

pub use self::generic::{GenericArg, choices};
pub use self::source::{PathArg, SourceArg};
use crate::attr::{comma_separated, list, option_name, set_once, unknown};
use crate::runtime::Runtime;

/// The source is read once for each combination of the types in `generic(...)`.
const MAX_COMBINATIONS: usize = 64;

#[derive(Default)]
pub struct KernelsArgs {
    pub sources: Vec<SourceArg>,
    pub include: Vec<PathArg>,
    pub generics: Vec<GenericArg>,
    pub prelude: Prelude,
    pub skip: Vec<Ident>,
    pub nullable: Vec<NullableArg>,
    pub types: Vec<OwnType>,
    pub runtime: Runtime,
}

/// `parameter` of any kernel, or `kernel.parameter`.
pub struct NullableArg {
    pub kernel: Option<Ident>,
    pub parameter: Ident,
}

/// `c_name = RustType`
pub struct OwnType {
    pub name: Ident,
    pub rust: syn::Type,
}

impl Parse for KernelsArgs {
    fn parse(input: ParseStream) -> Result<Self> {
        let (start, mut args, mut options) = (input.span(), Self::default(), None);
        comma_separated(input, || {
            if PathArg::is_next(input) {
                args.sources.push(SourceArg { name: input.parse()?, text: None });
                return Ok(());
            }
            let option = option_name(input)?;
            match option.to_string().as_str() {
                "source" => {
                    let texts = args.sources.iter().filter(|it| it.text.is_some()).count();
                    args.sources.push(SourceArg::inline(&input.parse()?, texts + 1));
                }
                "generic" => args.generics.extend(list(input, GenericArg::parse)?),
                "define" => args.prelude.defines.extend(list(input, define)?),
                "undefine" => {
                    args.prelude.undefines.extend(list(input, name)?.iter().map(Ident::to_string))
                }
                "include" => args.include.extend(list(input, PathArg::parse)?),
                "skip" => args.skip.extend(list(input, name)?),
                "nullable" => args.nullable.extend(list(input, NullableArg::parse)?),
                "types" => args.types.extend(list(input, OwnType::parse)?),
                "options" => set_once(&mut options, &option, compiler_options(input)?)?,
                "crate" => {
                    set_once(&mut args.runtime.0, &option, input.call(Path::parse_mod_style)?)?
                }
                _ => {
                    let expected = "a file in quotes, `source`, `generic`, `define`, `undefine`, \
                                    `include`, `options`, `nullable`, `types`, `skip` or `crate`";
                    return Err(unknown(&option, expected));
                }
            }
            Ok(())
        })?;
        if args.sources.is_empty() {
            let message = "expected a file, as in `#[cl_kernels(\"kernels/sim.cl\")]`";
            return Err(Error::new(start, message));
        }
        args.prelude.options = options.unwrap_or_default();
        args.check_generics().map(|()| args)
    }
}

impl KernelsArgs {
    fn check_generics(&self) -> Result<()> {
        let mut combinations = 1;
        for (index, GenericArg { name, types }) in self.generics.iter().enumerate() {
            if self.generics[..index].iter().any(|earlier| earlier.name == *name)
                || self.prelude.macros().any(|(defined, _)| name == defined)
            {
                return Err(Error::new(
                    name.span(),
                    format!("`{name}` is given twice: remove one"),
                ));
            }
            combinations *= types.len();
            if combinations > MAX_COMBINATIONS {
                let message =
                    format!("`generic` has over {MAX_COMBINATIONS} combinations of types");
                return Err(Error::new(name.span(), message));
            }
        }
        Ok(())
    }
}

impl Parse for NullableArg {
    fn parse(input: ParseStream) -> Result<Self> {
        let first = name(input)?;
        Ok(match input.parse::<Option<Token![.]>>()? {
            Some(_) => Self { kernel: Some(first), parameter: name(input)? },
            None => Self { kernel: None, parameter: first },
        })
    }
}

impl NullableArg {
    pub fn covers(&self, kernel: &str, parameter: &str) -> bool {
        self.parameter == parameter && self.kernel.as_ref().is_none_or(|own| own == kernel)
    }
}

impl Parse for OwnType {
    fn parse(input: ParseStream) -> Result<Self> {
        let name = name(input)?;
        input.parse::<Token![=]>()?;
        Ok(Self { name, rust: input.parse()? })
    }
}

/// A name of C's, which may be a keyword of Rust's.
fn name(input: ParseStream) -> Result<Ident> {
    Ok(input.call(Ident::parse_any)?.unraw())
}

/// `NAME`, `NAME = tokens` or `NAME(x) = tokens`, or in quotes what would follow `-D`.
fn define(input: ParseStream) -> Result<String> {
    if input.peek(LitStr) {
        return Ok(input.parse::<LitStr>()?.value());
    }
    let mut text = name(input)?.to_string();
    if input.peek(syn::token::Paren) {
        text += &input.parse::<TokenTree>()?.to_string();
    }
    if input.is_empty() || input.peek(Token![,]) {
        return Ok(text);
    }
    input.parse::<Token![=]>()?;
    let mut value = TokenStream::new();
    while !input.is_empty() && !input.peek(Token![,]) {
        value.extend([input.parse::<TokenTree>()?]);
    }
    Ok(format!("{text}={value}"))
}

fn compiler_options(input: ParseStream) -> Result<String> {
    let literal = input.parse::<LitStr>()?;
    let options = literal.value();
    let has_own_argument = |word: &Word<'_>| {
        word.is_folder || word.text.starts_with("-D") || word.text.starts_with("-U")
    };
    // Only an `-I` can fail to parse.
    if BuildOptions::parse(&options).map_or(true, |it| it.words.iter().any(has_own_argument)) {
        let message =
            "write `-D`, `-U` and `-I` as `define(...)`, `undefine(...)` and `include(...)`";
        return Err(Error::new(literal.span(), message));
    }
    Ok(options)
}
