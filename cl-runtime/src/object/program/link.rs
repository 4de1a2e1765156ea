//! Linking.

use std::ptr::null;
use std::slice;
use std::sync::Arc;

use super::Program;
use super::options::Options;
use super::signatures::Signatures;
use super::unit::Units;
use crate::error::{Error, Result};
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
    /// - [`Error::Unsupported`] before OpenCL 1.2.
    /// - [`Error::InvalidInput`] if `parts` is empty, a part belongs to another context, or the options
    ///   would crash a driver.
    /// - [`Error::Build`], with each device's log, if the linker fails. Some drivers keep no log of a
    ///   failed link, and give [`Error::Call`].
    #[inline]
    pub fn link(context: &Context, parts: &[&Program], options: &str) -> Result<Self> {
        context.require_version("linking", 1, 2)?;
        ensure!(!parts.is_empty(), "there is nothing to link: pass at least one compiled program");
        ensure!(
            parts.iter().all(|part| part.context() == context),
            "a program to link belongs to another context"
        );
        let linked = Self::link_once(context, parts, options)?;
        let objects = parts.iter().flat_map(|part| part.objects());
        if options.contains("-create-library") {
            linked.0.objects.get_or_init(|| objects.cloned().collect());
            return Ok(linked);
        }
        // Fault::LibraryForgetsArguments
        let has_library = parts.iter().any(|part| part.0.objects.get().is_some());
        let signatures = (has_library && !linked.describes_each_kernel())
            .then(|| Self::signatures_once_linked(context, &Vec::from_iter(objects), options));
        Ok(linked.with_signatures(signatures.flatten()))
    }

    /// The objects that a library was made of, or else the program itself.
    #[inline]
    fn objects(&self) -> &[Program] {
        self.0.objects.get().map_or(slice::from_ref(self), Vec::as_slice)
    }

    #[inline]
    fn describes_each_kernel(&self) -> bool {
        once(info::CL_PROGRAM_NUM_KERNELS, self) == Ok(self.read_signatures().len())
    }

    #[inline]
    fn signatures_once_linked(
        context: &Context,
        objects: &[&Program],
        options: &str,
    ) -> Option<Arc<Signatures>> {
        Some(Self::link_once(context, objects, options).ok()?.signatures().clone())
    }

    #[inline]
    fn link_once(context: &Context, parts: &[&Program], options: &str) -> Result<Self> {
        let link = ffi::function!(clLinkProgram)?;
        let options = Options::new(options)?.for_second_step(context).for_driver(context)?;
        let handles: Vec<Raw> = parts.iter().map(|part| part.raw()).collect();
        let (count, mut code) = (handles.len() as u32, 0);
        // SAFETY: the programs are alive. We own the new reference, which a failure may give too.
        let (raw, program) = unsafe {
            let (turn, options, parts) =
                (ffi::turn_for(context.raw()), options.as_ptr(), handles.as_ptr());
            let raw =
                link(context.raw(), 0, null(), options, count, parts, null(), null(), &mut code);
            drop(turn);
            (raw, (raw != Raw::NULL).then(|| Self::from_parts(raw, context)))
        };
        let linked = ffi::created("clLinkProgram", raw, code);
        match (program, linked) {
            (Some(program), linked) => {
                program.made_of(units_of(parts)).or_logs(linked.map(drop))?.with_kernels_tried()
            }
            (None, linked) => Err(linked.err().unwrap_or(Error::Other(
                "the driver reported a successful link, but returned no program".into(),
            ))),
        }
    }
}

/// A part whose source is not known might be the one that defines any of the kernels.
#[inline]
fn units_of(parts: &[&Program]) -> Units {
    let are_known = parts.iter().all(|part| !part.units().is_empty());
    parts.iter().filter(|_| are_known).flat_map(|part| part.units()).cloned().collect()
}
