//! Which launches `clprobe trace --with` replaces. The layer asks for their code as for any
//! [substitute](super::substitute), and an empty refusal means that the tool has no other kernel of that name.

use std::fmt;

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
    /// The size of each argument that is a buffer.
    pub buffer_bytes: Vec<u64>,
    /// The sizes in pixels of the arguments that are images, one after another.
    pub image_sizes: Vec<u64>,
    /// The indices of the arguments whose values may be sizes.
    pub value_indices: Vec<u64>,
    /// The bytes of those values, one after another.
    pub value_bytes: Vec<u64>,
}

impl Replacing {
    pub(super) fn parse(line: &str) -> Option<Self> {
        let (kernel, lists) = line.split_once('\t')?;
        let lists = lists.split('\t').map(numbers).collect::<Option<Vec<_>>>()?;
        let Ok(
            [
                own_global,
                own_local,
                offset,
                buffer_bytes,
                image_sizes,
                value_indices,
                value_bytes,
                global,
                local,
            ],
        ) = <[_; 9]>::try_from(lists)
        else {
            return Some(Self::Edited);
        };
        let shape = Shape {
            global: own_global,
            local: own_local,
            offset,
            buffer_bytes,
            image_sizes,
            value_indices,
            value_bytes,
        };
        Some(Self::Tuned { kernel: kernel.to_owned(), shape: shape.into(), global, local })
    }
}

impl fmt::Display for Replacing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Tuned { kernel, shape, global, local } = self else { return f.write_str("\t") };
        f.write_str(kernel)?;
        let lists = [
            &shape.global,
            &shape.local,
            &shape.offset,
            &shape.buffer_bytes,
            &shape.image_sizes,
            &shape.value_indices,
            &shape.value_bytes,
            global,
            local,
        ];
        lists.into_iter().try_for_each(|list| write!(f, "\t{}", spaced(list)))
    }
}
