use std::ops::{Index, IndexMut};

use super::Number;
use crate::built_in::Scalar;
use crate::declarations::text::Problem;

#[derive(Clone, Debug, PartialEq)]
pub enum Type<'a> {
    Void,
    Number(Number<'a>),
    Defined(Id),
    Array(Box<Self>, u64),
    Pointer(Box<Self>, Space),
    Image(&'a str),
    Sampler,
    Pipe(Box<Self>),
    /// Such as `size_t`: each device has its own idea of it.
    Unportable(&'a str),
}

/// `global`, `constant` or `local`, if the source says one of them.
pub type Space = Option<&'static str>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(usize);

/// A struct, a union, an enum or a typedef.
pub struct Definition<'a> {
    pub keyword: &'a str,
    pub name: Option<&'a str>,
    pub doc: Option<&'a str>,
    pub body: Body<'a>,
}

pub enum Body<'a> {
    Incomplete,
    /// This is only an error once a kernel needs the type.
    Unreadable(Problem),
    Alias {
        target: Type<'a>,
        space: Space,
        align: Option<u64>,
    },
    Record(Record<'a>),
    Enum(Enum<'a>),
}

pub struct Record<'a> {
    pub fields: Vec<Field<'a>>,
    pub layout: Layout,
    /// Whether some field is less aligned than its type would be.
    pub is_packed: bool,
}

pub struct Field<'a> {
    /// `None` for a struct or a union whose fields count as the outer one's.
    pub name: Option<&'a str>,
    pub doc: Option<&'a str>,
    pub ty: Type<'a>,
    pub offset: u64,
    pub size: u64,
}

pub struct Enum<'a> {
    pub enumerators: Vec<Enumerator<'a>>,
    pub integer: Scalar,
}

pub struct Enumerator<'a> {
    pub name: &'a str,
    pub doc: Option<&'a str>,
    pub value: i128,
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub size: u64,
    pub align: u64,
    /// Without the `aligned` of a typedef, which an alias in Rust cannot have.
    pub own_align: u64,
    /// How many types it is made of, one inside the other.
    pub depth: usize,
}

impl Definition<'_> {
    /// How C refers to it.
    pub fn spelling(&self) -> Option<String> {
        let name = self.name?;
        Some(if self.keyword == "typedef" {
            name.to_owned()
        } else {
            format!("{} {name}", self.keyword)
        })
    }
}

#[derive(Default)]
pub struct Types<'a>(Vec<Definition<'a>>);

impl<'a> Types<'a> {
    pub fn add(&mut self, definition: Definition<'a>) -> Id {
        self.0.push(definition);
        Id(self.0.len() - 1)
    }

    /// What a typedef stands for, or the type itself.
    pub fn resolve<'t>(&'t self, mut ty: &'t Type<'a>) -> &'t Type<'a> {
        while let Some(target) = self.target(ty) {
            ty = target;
        }
        ty
    }

    /// The type that a typedef, an array, a pointer or a pipe is made from.
    pub fn inner<'t>(&'t self, ty: &'t Type<'a>) -> Option<&'t Type<'a>> {
        match ty {
            Type::Array(inner, _) | Type::Pointer(inner, _) | Type::Pipe(inner) => Some(inner),
            _ => self.target(ty),
        }
    }

    fn target(&self, ty: &Type<'a>) -> Option<&Type<'a>> {
        let Type::Defined(id) = ty else { return None };
        if let Body::Alias { target, .. } = &self[*id].body { Some(target) } else { None }
    }

    /// As a driver names it in `CL_KERNEL_ARG_TYPE_NAME`.
    pub fn spell(&self, ty: &Type<'a>) -> String {
        match ty {
            Type::Void => "void".to_owned(),
            Type::Sampler => "sampler_t".to_owned(),
            Type::Number(Number { name, .. }) | Type::Image(name) | Type::Unportable(name) => {
                (*name).to_owned()
            }
            Type::Defined(id) => {
                self[*id].spelling().unwrap_or_else(|| self[*id].keyword.to_owned())
            }
            Type::Array(item, length) => {
                let mut name = self.spell(item);
                name.insert_str(name.find('[').unwrap_or(name.len()), &format!("[{length}]"));
                name
            }
            Type::Pointer(target, _) => self.spell(target) + "*",
            Type::Pipe(packet) => self.spell(packet),
        }
    }
}

impl<'a> Index<Id> for Types<'a> {
    type Output = Definition<'a>;

    fn index(&self, id: Id) -> &Definition<'a> {
        &self.0[id.0]
    }
}

impl IndexMut<Id> for Types<'_> {
    fn index_mut(&mut self, id: Id) -> &mut Self::Output {
        &mut self.0[id.0]
    }
}
