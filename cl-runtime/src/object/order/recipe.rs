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
}

impl Recipe {
    pub fn is_svm(&self) -> bool {
        self.shape == Shape::Svm
    }

    /// All of the memory that was made from this recipe.
    pub fn area(&self, memory: Raw) -> Area {
        let range = Area::range(memory, 0, self.size);
        match self.shape {
            Shape::Buffer => range,
            Shape::Svm => Area { form: Form::Svm, ..range },
            Shape::Image(_, _, size) => Area { form: Form::Image, size, ..range },
        }
    }
}
