use std::ops::{Index, IndexMut};

use super::Number;
use crate::built_in::Scalar;
use crate::declarations::text::Problem;

/// A type of OpenCL C.
#[derive(Clone, Debug, PartialEq)]
pub enum Type<'a> {
    /// `void`.
    Void,
    /// A built-in scalar or vector.
    Number(Number<'a>),
    /// A struct, a union, an enum or a typedef, which [`Types`] holds.
    Defined(Id),
    /// An array, with the type of its items and its length.
    Array(Box<Self>, u64),
    /// A pointer, with the type and the address space that it points to.
    Pointer(Box<Self>, Space),
    /// An image, with the name of its type.
    Image(&'a str),
    /// `sampler_t`.
    Sampler,
    /// A pipe, with the type of its packets.
    Pipe(Box<Self>),
    /// A type whose size depends on the device, such as `size_t`.
    Unportable(&'a str),
}

/// `global`, `constant` or `local`, if the source says one of them.
pub type Space = Option<&'static str>;

/// The index of a [`Definition`] in its [`Types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(usize);

/// A struct, a union, an enum or a typedef.
#[derive(Debug)]
pub struct Definition<'a> {
    /// `struct`, `union`, `enum` or `typedef`.
    pub keyword: &'a str,
    /// The tag or the typedef's name, if there is one.
    pub name: Option<&'a str>,
    /// The text of the definition's doc comment.
    pub doc: Option<&'a str>,
    /// What the type consists of.
    pub body: Body<'a>,
}

/// What a defined type consists of.
#[derive(Debug)]
pub enum Body<'a> {
    /// A tag that is declared and never defined.
    Incomplete,
    /// A definition that cannot be understood, which is an error only once a kernel needs the type.
    Unreadable(Problem),
    /// A typedef.
    Alias {
        /// The type that the name stands for.
        target: Type<'a>,
        /// The address space, if the typedef has one.
        space: Space,
        /// The alignment that an `aligned` attribute asks for.
        align: Option<u64>,
    },
    /// A struct or a union.
    Record(Record<'a>),
    /// An enum.
    Enum(Enum<'a>),
}

/// A struct or a union, laid out as on the device.
#[derive(Debug)]
pub struct Record<'a> {
    /// The fields, in order.
    pub fields: Vec<Field<'a>>,
    /// The size and alignment of the whole.
    pub layout: Layout,
    /// Whether some field is less aligned than its type would be.
    pub is_packed: bool,
}

/// One field of a struct or a union.
#[derive(Debug)]
pub struct Field<'a> {
    /// The field's name. `None` for a struct or a union whose fields count as the outer one's.
    pub name: Option<&'a str>,
    /// The text of the field's doc comment.
    pub doc: Option<&'a str>,
    /// The field's type.
    pub ty: Type<'a>,
    /// The bytes from the record's start to the field.
    pub offset: u64,
    /// The field's size in bytes.
    pub size: u64,
}

/// The constants of an enum, and its integer type.
#[derive(Debug)]
pub struct Enum<'a> {
    /// The constants, in order.
    pub enumerators: Vec<Enumerator<'a>>,
    /// The integer type that holds every constant.
    pub integer: Scalar,
}

/// One constant of an enum.
#[derive(Debug)]
pub struct Enumerator<'a> {
    /// The constant's name.
    pub name: &'a str,
    /// The text of the constant's doc comment.
    pub doc: Option<&'a str>,
    /// The constant's value.
    pub value: i128,
    /// Whether the files alone decide the value.
    pub is_fixed: bool,
}

/// The size and alignment of a type on the device.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The size in bytes.
    pub size: u64,
    /// The alignment in bytes.
    pub align: u64,
    /// The alignment without the `aligned` of a typedef, which an alias in Rust cannot have.
    pub own_align: u64,
    /// How many types are nested in this one.
    pub(crate) depth: usize,
}

impl Definition<'_> {
    /// How C refers to the type, such as `struct point`. `None` if the type has no name.
    pub fn spelling(&self) -> Option<String> {
        match self.keyword {
            "typedef" => self.name.map(str::to_owned),
            keyword => self.name.map(|name| format!("{keyword} {name}")),
        }
    }
}

/// The types that a source defines. Index it with an [`Id`].
#[derive(Debug, Default)]
pub struct Types<'a>(Vec<Definition<'a>>);

impl<'a> Types<'a> {
    pub(crate) fn add(&mut self, definition: Definition<'a>) -> Id {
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

    /// The name that a driver gives the type in `CL_KERNEL_ARG_TYPE_NAME`.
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
