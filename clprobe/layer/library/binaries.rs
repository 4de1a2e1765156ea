//! Devices' binaries, and what the layer knows of where each came from.

use std::fmt;

use cl_profile::collect::digest;

use crate::driver::Handle;

/// Identifies a binary by its bytes, in every process alike.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct BinaryId {
    digest: u64,
    len: usize,
}

impl BinaryId {
    pub fn of(binary: &[u8]) -> Self {
        Self { digest: digest([binary]), len: binary.len() }
    }
}

impl fmt::Display for BinaryId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:016x}-{}", self.digest, self.len)
    }
}

/// How one device's code was built from source, as a capture saves it.
#[derive(Clone, PartialEq, Eq)]
pub struct Recipe {
    /// The ids under which the tool has the sources.
    pub units: Vec<u64>,
    /// The options of the build's last step.
    pub options: Vec<u8>,
    pub is_linked: bool,
}

/// A program that was made from binaries.
pub struct Loaded {
    /// The digest of all its binaries together.
    pub digest: u64,
    /// The id of the build in this process that gave all the binaries, if there was one.
    pub original_build: Option<u64>,
    /// During a capture, each device with the recipe of its binary, where that is known.
    pub recipes: Vec<(Handle, Option<Recipe>)>,
}

impl Loaded {
    /// A device that is not listed is a sub-device, and runs one of the listed devices' binaries.
    pub fn recipe_for(&self, device: Handle) -> Option<&Recipe> {
        match self.recipes.iter().find(|(listed, _)| *listed == device) {
            Some((_, recipe)) => recipe.as_ref(),
            None => self.common_recipe(),
        }
    }

    /// The recipe of the binaries, if they all have the same.
    pub fn common_recipe(&self) -> Option<&Recipe> {
        let (_, first) = self.recipes.first()?;
        first.as_ref().filter(|_| self.recipes.iter().all(|(_, recipe)| recipe == first))
    }
}
