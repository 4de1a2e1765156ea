//! All that a driver is told when it allocates memory.

use crate::ffi::Raw;
use crate::object::action::{Area, Form};
use crate::types::{ImageFormat, MemFlags, MemObjectType};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::object) struct Recipe {
    pub size: usize,
    pub flags: MemFlags,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::object) enum Shape {
    Buffer,
    Svm,
    /// With its size in pixels.
    Image(MemObjectType, ImageFormat, [usize; 3]),
    /// Memory that one device's staged transfers go through.
    Scratch {
        device: Raw,
        is_svm: bool,
    },
}

impl Recipe {
    pub fn is_svm(&self) -> bool {
        matches!(self.shape, Shape::Svm | Shape::Scratch { is_svm: true, .. })
    }

    /// All of the memory that was made from this recipe.
    pub fn area(&self, memory: Raw) -> Area {
        let range = Area::range(memory, 0, self.size);
        match self.shape {
            Shape::Image(_, _, size) => Area { form: Form::Image, size, ..range },
            _ if self.is_svm() => Area { form: Form::Svm, ..range },
            _ => range,
        }
    }
}
