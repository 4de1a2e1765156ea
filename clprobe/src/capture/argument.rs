//! What a kernel was given.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use cl_runtime::types::{AddressingMode, ChannelOrder, ChannelType, FilterMode, ImageFormat};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Argument {
    /// Most drivers tell a parameter's name and type only if the program asks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    #[serde(flatten)]
    pub given: Given,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Given {
    Value {
        #[serde(with = "hex")]
        hex: Vec<u8>,
    },
    Buffer {
        #[serde(flatten)]
        place: Place,
        #[serde(default)]
        access: Access,
    },
    Image {
        #[serde(flatten)]
        place: Place,
        image: Image,
    },
    Sampler {
        normalized: bool,
        addressing: AddressingMode,
        filter: FilterMode,
    },
    Local {
        bytes: usize,
    },
    Null,
    /// A pointer's size without a value. Only the parameter's declaration tells which is meant.
    LocalOrNull {
        bytes: usize,
    },
}

/// A part of one block of memory.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub memory: usize,
    pub offset: usize,
    pub bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub shape: Shape,
    /// The size in pixels along each axis, and then the number of an array's layers.
    pub size: Vec<usize>,
    pub order: ChannelOrder,
    pub channel_type: ChannelType,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Image1d,
    Image1dBuffer,
    Image1dArray,
    Image2d,
    Image2dArray,
    Image3d,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    ReadOnly,
    WriteOnly,
    #[default]
    ReadWrite,
}

impl Given {
    pub fn place(&self) -> Option<Place> {
        match *self {
            Self::Buffer { place, .. } | Self::Image { place, .. } => Some(place),
            _ => None,
        }
    }

    /// `blocks` are the sizes of the capture's blocks of memory.
    pub(super) fn check(&self, blocks: &[usize]) -> Result<()> {
        if let Some(Place { memory, offset, bytes }) = self.place() {
            let size =
                blocks.get(memory).with_context(|| format!("there is no memory {memory}"))?;
            let is_inside = offset.checked_add(bytes).is_some_and(|end| end <= *size);
            ensure!(bytes > 0 && is_inside, "{bytes} bytes at {offset} are not in memory {memory}");
        }
        match self {
            Self::Value { hex } => ensure!(!hex.is_empty(), "its value is empty"),
            Self::Image { place, image } => image.check(place.bytes)?,
            _ => {}
        }
        Ok(())
    }
}

impl Place {
    pub fn range(self) -> Range<usize> {
        self.offset..self.offset + self.bytes
    }
}

impl Image {
    pub fn format(&self) -> ImageFormat {
        ImageFormat::new(self.order, self.channel_type)
    }

    pub fn pixel_size(&self) -> Result<usize> {
        let Self { order, channel_type, .. } = self;
        let unknown = || format!("an image of {order} and {channel_type} cannot be replayed");
        self.format().pixel_size().with_context(unknown)
    }

    fn check(&self, bytes: usize) -> Result<()> {
        let Self { shape, size, .. } = self;
        let dimensions = match shape {
            Shape::Image1d | Shape::Image1dBuffer => 1,
            Shape::Image1dArray | Shape::Image2d => 2,
            Shape::Image2dArray | Shape::Image3d => 3,
        };
        ensure!(size.len() == dimensions, "the size of its image needs {dimensions} numbers");
        let needed = size.iter().copied().try_fold(self.pixel_size()?, usize::checked_mul);
        ensure!(needed == Some(bytes), "{bytes} bytes are not an image of {size:?} pixels");
        Ok(())
    }
}
