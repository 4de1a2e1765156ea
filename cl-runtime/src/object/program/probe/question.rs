//! What to ask the compiler about a parameter's type, and how to read the answer.
//!
//! An answer is the type of a parameter of the probe, `char[ID][BUILT_IN][ENUM][SIZE]*`, whose name the
//! driver tells like any other. Each bound is one more than its number, because none may be zero.

use std::fmt::Write;

use cl_source::built_in::{IMAGE_TYPES, Numeric, Scalar};

use crate::object::program::signatures::{Declaration, ImageAccess};
use crate::object::program::type_name::{Meaning, Named, OTHER_BUILT_INS};

/// Asks what a name means to one kernel.
#[derive(PartialEq)]
pub(super) struct Question<'a> {
    pub kernel: &'a str,
    pub name: String,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Value,
    /// What a pointer points to, which may be an incomplete type.
    Element,
    /// An image with its access qualifier, which is part of the type.
    Image(&'static str),
}

/// What the compiler has said to one question.
pub(super) struct Answer {
    /// The question's index among those of the probe.
    pub id: usize,
    /// The type's position among the built-in types that the question allows, or 0.
    position: usize,
    is_enum: bool,
    size: usize,
}

impl Answer {
    /// `None` if the name is not that of an answer.
    pub fn parse(type_name: &str) -> Option<Self> {
        let number = |bound: &str| bound.split_once(']')?.0.parse::<usize>().ok()?.checked_sub(1);
        let mut bounds = type_name.split('[').skip(1);
        let mut next = || number(bounds.next()?);
        let (id, position, is_enum, size) = (next()?, next()?, next()?, next()?);
        bounds.next().is_none().then_some(Self { id, position, is_enum: is_enum == 1, size })
    }
}

/// The extensions without which some built-in types cannot be named.
pub(super) const EXTENSIONS: [&str; 5] = [
    "cl_khr_fp64",
    "cl_khr_fp16",
    "cl_khr_3d_image_writes",
    "cl_khr_depth_images",
    "cl_khr_gl_msaa_sharing",
];

/// The built-in types but images. An answer names one by its position, from 1.
pub(super) fn built_ins() -> Vec<String> {
    let mut names = Vec::new();
    for scalar in Scalar::ALL {
        for (suffix, _) in Numeric::SUFFIXES {
            names.push(format!("{}{suffix}", scalar.name()));
        }
    }
    OTHER_BUILT_INS.iter().for_each(|name| names.push((*name).to_owned()));
    names
}

/// An expression for the position of `subject` among the candidates, or for 0.
pub(super) fn position_among(subject: &str, candidates: &[String]) -> String {
    let mut sum = "(0".to_owned();
    for (index, candidate) in candidates.iter().enumerate() {
        let term = format!("{} * __cl_runtime_is({subject}, {candidate})", index + 1);
        _ = match extension_for(candidate) {
            Some(extension) => write!(sum, " + __cl_runtime_with_{extension}({term})"),
            None => write!(sum, " + {term}"),
        };
    }
    sum + ")"
}

fn extension_for(built_in: &str) -> Option<&'static str> {
    let [doubles, halves, volume_writes, depth, multisampling] = EXTENSIONS;
    match built_in {
        "half" => None,
        "__write_only image3d_t" | "__read_write image3d_t" => Some(volume_writes),
        _ if built_in.starts_with("double") => Some(doubles),
        _ if built_in.starts_with("half") => Some(halves),
        _ if built_in.ends_with("msaa_t") || built_in.ends_with("msaa_depth_t") => {
            Some(multisampling)
        }
        _ if built_in.ends_with("depth_t") => Some(depth),
        _ => None,
    }
}

impl<'a> Question<'a> {
    /// `None` if the driver's name for the type says all that can be known.
    pub fn about(kernel: &'a str, parameter: &Declaration) -> Option<Self> {
        let Named::Declared(name) = Named::parse(&parameter.type_name) else { return None };
        // A tag that first appears among the parameters is incomplete everywhere else.
        let may_be_incomplete = parameter.type_name.ends_with('*') || name.contains(' ');
        let role = match parameter.access {
            _ if may_be_incomplete || parameter.is_pipe() => Role::Element,
            ImageAccess::None => Role::Value,
            ImageAccess::ReadOnly => Role::Image("__read_only"),
            ImageAccess::WriteOnly => Role::Image("__write_only"),
            ImageAccess::ReadWrite => Role::Image("__read_write"),
            ImageAccess::Untold => return None,
        };
        Some(Self { kernel, name, role })
    }

    /// The name without the keyword of a tag.
    pub fn identifier(&self) -> &str {
        self.name.rsplit(' ').next().unwrap_or_default()
    }

    /// The declarations that the answer needs, and the bounds of its array.
    pub fn in_opencl_c(&self, id: usize) -> (String, String) {
        let name = &self.name;
        let with_size = |size: &str| {
            format!(
                "[1 + {id}][1 + __cl_runtime_built_in({name})]\
                 [1 + __cl_runtime_is_enum({name})][1 + {size}]"
            )
        };
        match self.role {
            Role::Value => (String::new(), with_size(&format!("sizeof({name})"))),
            Role::Element => {
                let size = format!("__cl_runtime_size_{id}");
                let measure = format!("__cl_runtime_measure({name}, __cl_runtime_{id}, {size})");
                (measure, with_size(&size))
            }
            Role::Image(access) => {
                let images = IMAGE_TYPES.map(|image| format!("{access} {image}"));
                (String::new(), format!("[1 + {id}][1 + {}][1][1]", position_among(name, &images)))
            }
        }
    }

    /// `None` for an image of a type that has no name here.
    pub fn meaning_of(&self, &Answer { position, is_enum, size, .. }: &Answer) -> Option<Meaning> {
        Some(match (self.role, position.checked_sub(1)) {
            (Role::Image(_), index) => Meaning::BuiltIn((*IMAGE_TYPES.get(index?)?).to_owned()),
            _ if is_enum => Meaning::Enum,
            (_, Some(index)) => Meaning::BuiltIn(built_ins().get(index)?.clone()),
            _ if size == 0 => Meaning::Incomplete,
            _ => Meaning::Sized(size),
        })
    }
}
