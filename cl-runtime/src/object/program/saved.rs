//! A program as bytes that check themselves: a mark, a hash, and what was hashed. That is the
//! `Body`, and then the `Meanings` of its types' names if those have been learned.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Program;
use super::signatures::{Kernels, Signatures};
use super::type_name::Meanings;
use super::unit::Units;
use crate::error::{Error, Result};
use crate::object::{Context, Device};
use cl_profile::text::Printable;

/// The number changes whenever earlier bytes would no longer be read rightly.
const MARK: &[u8] = b"cl-runtime program 1\n";

#[derive(Serialize, Deserialize)]
struct Body<'a> {
    targets: Vec<Target>,
    options: &'a str,
    kernels: Kernels,
    #[serde(borrow)]
    binaries: Vec<&'a [u8]>,
}

/// All of a `Body` but the binaries.
pub(super) struct Description {
    targets: Vec<Target>,
    options: String,
    kernels: Kernels,
}

impl Description {
    /// The saved program with these binaries.
    pub fn sealed(&self, binaries: &[&[u8]], meanings: Option<&Meanings>) -> Result<Vec<u8>> {
        let (targets, kernels) = (self.targets.clone(), self.kernels.clone());
        Body { targets, options: &self.options, kernels, binaries: binaries.to_vec() }
            .sealed(meanings)
    }
}

/// What a binary is made for.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Target {
    device: [String; 3],
    driver_version: String,
    platform: [String; 2],
    /// The source sees them as macros.
    extensions: Vec<String>,
}

impl Target {
    pub fn each_of(context: &Context) -> Result<Vec<Self>> {
        context.devices().iter().map(Self::of).collect()
    }

    fn of(device: &Device) -> Result<Self> {
        Ok(Self {
            device: [device.name()?, device.vendor()?, device.version()?],
            driver_version: device.driver_version()?,
            platform: [device.platform().name()?, device.platform().version()?],
            extensions: device.extensions()?,
        })
    }
}

impl Program {
    /// The program's binaries, options and kernel signatures, to save for [`from_bytes`](Self::from_bytes).
    ///
    /// The source is not saved. So this method first asks the compiler about the typedefs and structs
    /// among the kernels' parameters, unless a launch has done so.
    ///
    /// # Errors
    /// Fails as [`binaries`](Self::binaries) does, or if a device does not tell its name and version.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.saved_with(self.meanings())
    }

    pub(super) fn saved_with(&self, meanings: Option<&Meanings>) -> Result<Vec<u8>> {
        let binaries = self.binaries()?;
        self.description()?.sealed(&Vec::from_iter(binaries.iter().map(Vec::as_slice)), meanings)
    }

    pub(super) fn description(&self) -> Result<Description> {
        Ok(Description {
            targets: Target::each_of(self.context())?,
            options: self.0.options.written.to_string(),
            kernels: self.signatures().kernels.clone(),
        })
    }

    /// Loads a program that [`to_bytes`](Self::to_bytes) saved, in any process. Launches of its kernels
    /// still check their arguments.
    ///
    /// # Errors
    /// - [`Error::InvalidInput`] if the bytes are damaged, are no saved program, or were saved for
    ///   another device or driver.
    /// - [`Error::Call`] or [`Error::Build`] if the driver refuses the binaries.
    ///
    /// # Safety
    ///
    /// The bytes must not be forged. Their hash detects accidents, but anyone can compute it, and
    /// drivers trust the binaries inside.
    pub unsafe fn from_bytes(context: &Context, bytes: &[u8]) -> Result<Self> {
        // SAFETY: as the caller promises.
        unsafe { Self::from_saved(context, bytes, Units::new) }
    }

    /// `units` is called only if there are types that the bytes do not explain.
    ///
    /// # Safety
    /// As for `from_bytes`.
    pub(super) unsafe fn from_saved(
        context: &Context,
        bytes: &[u8],
        units: impl FnOnce() -> Units,
    ) -> Result<Self> {
        let (body, meanings) = Body::verified(bytes)?;
        ensure!(
            body.targets == Target::each_of(context)?,
            "the program was saved for other devices or drivers, so build it again: {}",
            Printable(body.described_targets())
        );
        let binaries = Vec::from_iter(body.binaries.into_iter().map(with_own_folder));
        // SAFETY: the binaries are whole and of this driver, unless they are forged.
        let program = unsafe { Self::load(context, &binaries, body.options) }?;
        let signatures = match meanings {
            Some(_) => {
                Signatures { kernels: body.kernels, units: Units::new(), meanings: meanings.into() }
            }
            None => Signatures::new(body.kernels, units),
        };
        Ok(program.with_signatures(Some(Arc::new(signatures))))
    }
}

/// The saved program, with these meanings in the place of any that it has.
pub(super) fn with_meanings(saved: &[u8], meanings: Option<&Meanings>) -> Result<Vec<u8>> {
    Body::verified(saved)?.0.sealed(meanings)
}

impl<'a> Body<'a> {
    fn sealed(&self, meanings: Option<&Meanings>) -> Result<Vec<u8>> {
        let contents = match meanings {
            Some(meanings) => postcard::to_stdvec(&(self, meanings)),
            None => postcard::to_stdvec(self),
        };
        let contents = contents.map_err(|error| Error::Other(error.to_string()))?;
        Ok([MARK, blake3::hash(&contents).as_bytes(), &contents].concat())
    }

    fn verified(bytes: &'a [u8]) -> Result<(Self, Option<Meanings>)> {
        let refusal = |problem: &str| Error::InvalidInput(problem.to_owned());
        let rest = bytes.strip_prefix(MARK).ok_or_else(|| {
            refusal("these bytes are not a program that this release's `to_bytes` saved")
        })?;
        rest.split_first_chunk::<{ blake3::OUT_LEN }>()
            .filter(|(hash, contents)| blake3::hash(contents) == **hash)
            .and_then(|(_, contents)| postcard::take_from_bytes(contents).ok())
            .map(|(body, rest)| (body, postcard::from_bytes(rest).ok()))
            .ok_or_else(|| refusal("the saved program is damaged or cut off, so build it again"))
    }

    fn described_targets(&self) -> String {
        let described =
            |target: &Target| format!("{} with driver {}", target.device[0], target.driver_version);
        Vec::from_iter(self.targets.iter().map(described)).join(", ")
    }
}

/// Gives a binary that PoCL did not cache a folder of its own. The binary's header names the folder.
// Fault::BinarySharesFolder
fn with_own_folder(binary: &[u8]) -> Vec<u8> {
    const HEADER_SIZE: usize = 80;
    const FOLDER: &[u8] = b"_UNCACHED_";

    let mut binary = binary.to_vec();
    if let Some(header) = binary.get_mut(..HEADER_SIZE).filter(|it| it.starts_with(b"poclbin"))
        && let Some(start) = header.windows(FOLDER.len()).position(|it| it == FOLDER)
        && let Some(letters) = header[start + FOLDER.len()..].first_chunk_mut::<6>()
    {
        let mut random = fastrand::Rng::with_seed(RandomState::new().hash_one(()));
        letters.fill_with(|| random.alphanumeric() as u8);
    }
    binary
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::object::program::ImageAccess;

    #[test]
    fn bytes_without_meanings_or_access_qualifiers_still_load() {
        let image = (0x119B_u32, 0u64, true, "image2d_t", "picture");
        let kernels = std::collections::BTreeMap::from([("paint", vec![image])]);
        let contents = (Vec::<Target>::new(), "-DA", kernels, vec![&b"binary"[..]]);
        let contents = postcard::to_stdvec(&contents).unwrap();
        let saved = [MARK, blake3::hash(&contents).as_bytes(), &contents].concat();

        let (body, meanings) = Body::verified(&saved).unwrap();
        assert_eq!((body.kernels[0].1[0].access, meanings), (ImageAccess::Untold, None));
        assert_eq!(body.binaries, [b"binary"]);
    }

    #[test]
    fn only_a_binary_that_pocl_did_not_cache_gets_another_folder() {
        let binary = |mark: &[u8], folder: &[u8]| [mark, &[0; 29], folder, &[0; 99]].concat();
        let uncached = binary(b"poclbin", b"_UNCACHED_abcdef");
        let [first, second] = [(); 2].map(|()| with_own_folder(&uncached));
        assert_ne!(first, second);
        assert_eq!((&first[..46], &first[52..]), (&uncached[..46], &uncached[52..]));
        for other in [binary(b"poclbin", b"AB/CDEF"), binary(b"another", b"_UNCACHED_abcdef")] {
            assert_eq!(with_own_folder(&other), other);
        }
    }
}
