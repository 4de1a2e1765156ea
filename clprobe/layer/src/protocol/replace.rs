//! Which launches `clprobe trace --with` replaces. The layer asks for their code as for any
//! [substitute](super::substitute), and an empty refusal means that the tool has no other kernel of that name.

use std::fmt;
use std::ops::Range;

use super::substitute::{numbers, spaced};

/// `Display` gives the line in the plan.
#[derive(Clone, Debug, PartialEq)]
pub enum Replacing {
    /// Every launch of each kernel that an edited source has.
    Edited,
    /// The launches of one kernel that have the tuned shape.
    Tuned {
        /// The kernel's name, which holds no control character.
        kernel: String,
        /// The shape of the launch that was tuned.
        shape: Box<Shape>,
        /// The global size to use instead.
        global: Vec<u64>,
        /// The local size to use instead, or none to leave it to the driver.
        local: Vec<u64>,
    },
}

/// What launches must have in common for a variant that suits one to suit the others.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// The global size.
    pub global: Vec<u64>,
    /// The local size, or none if the driver chooses it.
    pub local: Vec<u64>,
    /// The global offset, with a number for each dimension.
    pub offset: Vec<u64>,
    /// What each argument must be like.
    pub arguments: Vec<Likeness>,
}

/// What a variant may rely on in one argument. Only those of the same parameter can be compared.
#[derive(Clone, Debug, PartialEq)]
pub struct Likeness(Vec<u64>);

/// The memory that an argument reaches. A variant may rely on how that overlaps another's, or that it does not.
#[derive(Clone, Debug)]
pub struct Extent {
    /// Any number that tells one launch's allocations apart.
    pub storage: usize,
    /// The argument's part of that allocation.
    pub bytes: Range<usize>,
}

impl Likeness {
    /// Admits every argument.
    pub const ANY: Self = Self(Vec::new());

    /// A value with these bytes.
    pub fn value(bytes: &[u8]) -> Self {
        Self(bytes.iter().map(|byte| u64::from(*byte)).collect())
    }

    /// A size without a value. With the size of a pointer, it may be a null pointer.
    pub fn room(bytes: usize) -> Self {
        if bytes == size_of::<usize>() { Self(vec![0; bytes]) } else { Self(vec![bytes as u64]) }
    }

    /// The buffer that is argument `index`, among the `extents` of all arguments.
    pub fn buffer(index: usize, extents: &[Option<Extent>]) -> Self {
        let Some(Some(own)) = extents.get(index) else { return Self::ANY };
        let overlaps = |it: &&Extent| {
            it.storage == own.storage
                && it.bytes.start < own.bytes.end
                && own.bytes.start < it.bytes.end
        };
        let shifts = extents[..index].iter().enumerate().filter_map(|(index, other)| {
            Some([
                index,
                other.as_ref().filter(overlaps)?.bytes.start.wrapping_sub(own.bytes.start),
            ])
        });
        Self([own.bytes.len()].into_iter().chain(shifts.flatten()).map(|it| it as u64).collect())
    }

    /// As a buffer, but with its `sides` in pixels, and its channels' order and type as `format`.
    pub fn image(
        index: usize,
        extents: &[Option<Extent>],
        sides: &[usize],
        format: [u32; 2],
    ) -> Self {
        let (Self(memory), sides) =
            (Self::buffer(index, extents), sides.iter().map(|side| *side as u64));
        Self(sides.chain(format.map(u64::from)).chain(memory).collect())
    }

    /// A sampler with these modes.
    pub fn sampler(is_normalized: bool, addressing: u32, filter: u32) -> Self {
        Self(vec![is_normalized.into(), addressing.into(), filter.into()])
    }

    /// Whether an argument that is like `other` may stand where this one did.
    pub fn admits(&self, other: &Self) -> bool {
        *self == Self::ANY || self == other
    }
}

impl Replacing {
    pub(super) fn parse(line: &str) -> Option<Self> {
        let (kernel, lists) = line.split_once('\t')?;
        let lists = lists.split('\t').map(numbers).collect::<Option<Vec<_>>>()?;
        let Some((sizes, arguments)) = lists.split_first_chunk() else { return Some(Self::Edited) };
        let [global, local, own_global, own_local, offset] = sizes.clone();
        let arguments = arguments.iter().cloned().map(Likeness).collect();
        let shape = Shape { global: own_global, local: own_local, offset, arguments };
        Some(Self::Tuned { kernel: kernel.to_owned(), shape: shape.into(), global, local })
    }
}

impl fmt::Display for Replacing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Tuned { kernel, shape, global, local } = self else { return f.write_str("\t") };
        f.write_str(kernel)?;
        let sizes = [global, local, &shape.global, &shape.local, &shape.offset];
        let mut lists = sizes.into_iter().chain(shape.arguments.iter().map(|it| &it.0));
        lists.try_for_each(|list| write!(f, "\t{}", spaced(list)))
    }
}
