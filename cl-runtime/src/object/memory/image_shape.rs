use opencl_sys::cl_image_desc;

use crate::types::MemObjectType;

/// An image's dimensions in pixels. `[width, height]` and the like convert to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageShape {
    /// A width.
    Line(usize),
    /// A width and a height.
    Plane([usize; 2]),
    /// A width, a height and a depth.
    Volume([usize; 3]),
    /// A width and a number of layers.
    LineArray([usize; 2]),
    /// A width, a height and a number of layers.
    PlaneArray([usize; 3]),
}

impl From<usize> for ImageShape {
    fn from(width: usize) -> Self {
        Self::Line(width)
    }
}

impl From<[usize; 2]> for ImageShape {
    fn from(size: [usize; 2]) -> Self {
        Self::Plane(size)
    }
}

impl From<[usize; 3]> for ImageShape {
    fn from(size: [usize; 3]) -> Self {
        Self::Volume(size)
    }
}

impl ImageShape {
    pub(in crate::object) fn size(self) -> [usize; 3] {
        match self {
            Self::Line(width) => [width, 1, 1],
            Self::Plane([x, y]) | Self::LineArray([x, y]) => [x, y, 1],
            Self::Volume(size) | Self::PlaneArray(size) => size,
        }
    }

    pub(super) fn pixels(self) -> Option<usize> {
        self.size().into_iter().try_fold(1, usize::checked_mul)
    }

    /// The object type, and its name in OpenCL C.
    pub(super) fn types(self) -> (MemObjectType, &'static str) {
        match self {
            Self::Line(_) => (MemObjectType::IMAGE1D, "image1d_t"),
            Self::Plane(_) => (MemObjectType::IMAGE2D, "image2d_t"),
            Self::Volume(_) => (MemObjectType::IMAGE3D, "image3d_t"),
            Self::LineArray(_) => (MemObjectType::IMAGE1D_ARRAY, "image1d_array_t"),
            Self::PlaneArray(_) => (MemObjectType::IMAGE2D_ARRAY, "image2d_array_t"),
        }
    }

    pub(super) fn descriptor(self) -> cl_image_desc {
        // SAFETY: the struct holds only numbers and a pointer, for all of which zero is "unused".
        let mut image: cl_image_desc = unsafe { std::mem::zeroed() };
        (image.image_type, image.image_width) = (self.types().0.code(), self.size()[0]);
        (image.image_height, image.image_depth, image.image_array_size) = match self {
            Self::Line(_) => (0, 0, 0),
            Self::Plane([_, height]) => (height, 0, 0),
            Self::Volume([_, height, depth]) => (height, depth, 0),
            Self::LineArray([_, layers]) => (0, 0, layers),
            Self::PlaneArray([_, height, layers]) => (height, 0, layers),
        };
        image
    }
}
