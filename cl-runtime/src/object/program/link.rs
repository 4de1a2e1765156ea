//! Linking.

use std::ptr::null;
use std::slice;

use super::Program;
use super::options::Options;
use super::unit::Units;
use crate::error::Result;
use crate::ffi::{self, Raw};
use crate::info;
use crate::object::Context;
use crate::query::read::once;

impl Program {
    /// Links objects from [`compile`](Self::compile), and libraries, into a program whose kernels can run.
    ///
    /// With the option `-create-library`, the result is a library for a later link.
    ///
    /// # Errors
    /// - [`Error::Unsupported`](crate::Error::Unsupported) before OpenCL 1.2.
    /// - [`Error::InvalidInput`](crate::Error::InvalidInput) if `parts` is empty, a part belongs to
    ///   another context, or the options would crash a driver.
    /// - [`Error::Build`](crate::Error::Build), with each device's log, if the linker fails. Some
    ///   drivers keep no log of a failed link, and give [`Error::Call`](crate::Error::Call).
    #[inline]
    pub fn link(context: &Context, parts: &[&Program], options: &str) -> Result<Self> {
        context.require_version("linking", 1, 2)?;
        ensure!(!parts.is_empty(), "there is nothing to link: pass at least one compiled program");
        ensure!(
            parts.iter().all(|part| part.context() == context),
            "a program to link belongs to another context"
        );
        let linked = Self::link_once(context, parts, options)?;
        #[cfg(feature = "profiler")]
        linked.0.origin.get_or_init(|| {
            let hash_of = |part: &&Program| super::HasFingerprint::fingerprint(*part).hash;
            parts.iter().map(hash_of).flat_map(u64::to_le_bytes).collect()
        });
        let objects = parts.iter().flat_map(|part| part.objects());
        if options.contains("-create-library") {
            linked.0.objects.get_or_init(|| objects.cloned().collect());
            return Ok(linked);
        }
        // Fault::LibraryForgetsArguments
        let has_library = parts.iter().any(|part| part.0.objects.get().is_some());
        let describes_each_kernel =
            || once(info::CL_PROGRAM_NUM_KERNELS, &linked) == Ok(linked.read_signatures().len());
        let of_objects = (has_library && !describes_each_kernel())
            .then(|| Self::link_once(context, &Vec::from_iter(objects), options).ok());
        Ok(linked.with_signatures(of_objects.flatten().map(|twin| twin.signatures().clone())))
    }

    /// The objects that a library was made of, or else the program itself.
    #[inline]
    fn objects(&self) -> &[Program] {
        self.0.objects.get().map_or(slice::from_ref(self), Vec::as_slice)
    }

    #[inline]
    fn link_once(context: &Context, parts: &[&Program], options: &str) -> Result<Self> {
        let link = ffi::function!(clLinkProgram)?;
        let options = Options::new(options)?.for_second_step(context).for_driver(context)?;
        let handles: Vec<Raw> = parts.iter().map(|part| part.raw()).collect();
        let (count, mut code) = (handles.len() as u32, 0);
        // SAFETY: the programs are alive.
        let raw = unsafe {
            let _turn = ffi::turn_for(context.raw());
            let (options, parts) = (options.as_ptr(), handles.as_ptr());
            link(context.raw(), 0, null(), options, count, parts, null(), null(), &mut code)
        };
        let linked = match ffi::created("clLinkProgram", raw, code) {
            Err(error) if raw == Raw::NULL => return Err(error),
            linked => linked.map(drop),
        };
        // SAFETY: we own the new reference, which a failure may give too.
        let program = unsafe { Self::from_parts(raw, context) };
        program.made_of(units_of(parts)).or_logs(linked)?.with_kernels_tried()
    }
}

/// A part whose source is not known might be the one that defines any of the kernels.
#[inline]
fn units_of(parts: &[&Program]) -> Units {
    let are_known = parts.iter().all(|part| !part.units().is_empty());
    parts.iter().filter(|_| are_known).flat_map(|part| part.units()).cloned().collect()
}
