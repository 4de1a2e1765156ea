//! Each kind of region, and the elements that it covers.

use crate::case::Place;
use crate::memory::{Kind, LEN};

/// The method that names a part of some memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Slice,
    /// With the shape that the buffer is seen as.
    Rect([usize; 3]),
    Pixels,
}

/// `Row`, `Plane` and `Volume` have one number of elements, so each can be copied to a slice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    All,
    One,
    Row,
    Plane,
    Volume,
    Empty,
    /// A row that ends one element too late.
    Outside,
}

/// A box in an array that is laid out row after row.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub form: Form,
    pub shape: [usize; 3],
    pub origin: [usize; 3],
    pub size: [usize; 3],
}

impl Form {
    pub fn all_of(kind: Kind) -> impl Iterator<Item = Self> {
        let forms: &[Self] = match kind {
            Kind::Buffer(..) => &[Self::Slice, Self::Rect([16, 8, 4]), Self::Rect([13, 5, 7])],
            Kind::Svm => &[Self::Slice],
            _ => &[Self::Pixels],
        };
        forms.iter().copied()
    }
}

impl Place {
    fn shape(self) -> [usize; 3] {
        match self {
            Self(_, Form::Rect(shape)) => shape,
            Self(kind, _) => kind.shape().map_or([LEN, 1, 1], |shape| shape.size()),
        }
    }
}

impl Extent {
    pub const ALL: [Self; 7] =
        [Self::All, Self::One, Self::Row, Self::Plane, Self::Volume, Self::Empty, Self::Outside];

    fn size(self, place: Place) -> [usize; 3] {
        let size = match self {
            Self::All => place.shape(),
            Self::One => [1, 1, 1],
            Self::Row | Self::Outside => [12, 1, 1],
            Self::Plane => [4, 3, 1],
            Self::Volume => [2, 3, 2],
            Self::Empty => [0, 1, 1],
        };
        if place.1 == Form::Slice { [size.iter().product(), 1, 1] } else { size }
    }

    /// Whether the place has the dimensions for it.
    pub fn suits(self, place: Place) -> bool {
        self.size(place).into_iter().zip(place.shape()).all(|(size, room)| size <= room)
    }
}

impl Region {
    /// At a random origin.
    pub fn new(place: Place, extent: Extent, random: &mut fastrand::Rng) -> Self {
        let (shape, size) = (place.shape(), extent.size(place));
        let mut origin = [0, 1, 2].map(|axis| random.usize(..=shape[axis] - size[axis]));
        if extent == Extent::Outside {
            origin[0] = shape[0] - size[0] + 1;
        }
        Self { form: place.1, shape, origin, size }
    }

    /// As `new`, but of several tries the one that starts nearest to the element `target`.
    pub fn near(target: isize, place: Place, extent: Extent, random: &mut fastrand::Rng) -> Self {
        let tries = (0..40).map(|_| Self::new(place, extent, random));
        tries.min_by_key(|it| target.abs_diff(it.index(it.origin) as isize)).unwrap()
    }

    /// This box in the middle of a larger array.
    pub fn inset(self) -> Self {
        Self { shape: self.size.map(|size| size + 3), origin: [1, 2, 1], ..self }
    }

    pub fn len(&self) -> usize {
        self.size.iter().product()
    }

    pub fn is_inside(&self) -> bool {
        (0..3).all(|axis| self.origin[axis] + self.size[axis] <= self.shape[axis])
    }

    fn index(&self, [x, y, z]: [usize; 3]) -> usize {
        x + self.shape[0] * (y + self.shape[1] * z)
    }

    /// The position of each of its elements, in memory that starts at the element `start`.
    pub fn indices(&self, start: usize) -> Vec<usize> {
        let [xs, ys, zs] = [0, 1, 2].map(|it| self.origin[it]..self.origin[it] + self.size[it]);
        let rows = zs.flat_map(|z| ys.clone().map(move |y| (y, z)));
        rows.flat_map(|(y, z)| xs.clone().map(move |x| start + self.index([x, y, z]))).collect()
    }
}
