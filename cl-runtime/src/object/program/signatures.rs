//! What kernels' sources say of their parameters, as plain data that outlasts the driver's memory
//! of it.

use std::ffi::{CStr, CString};
use std::sync::{Arc, OnceLock};

use super::Program;
use super::type_name::{ByName, Meanings, Named, find};
use super::unit::{Unit, Units};
use crate::object::Context;
use crate::object::handle::{Borrowed, Owned};
use crate::object::view::view_source;
use crate::query::read::once;
use crate::types::{AccessQualifier, TypeQualifier};
use crate::{InfoSource, Result, ffi, info, kind};

/// The most parameters that we believe a kernel has.
pub(in crate::object) const MAX_PARAMETERS: u32 = 65_536;

/// The parameters of each kernel that the driver described in full, by its name.
pub(super) type Kernels = ByName<Vec<Declaration>>;

/// All that is known of a program's kernels. A program that is made from its binaries shares this.
#[derive(Default)]
pub(super) struct Signatures {
    pub kernels: Kernels,
    /// What the compiler can be asked about. Empty if there is nothing to ask.
    pub units: Units,
    /// Set once the compiler has been asked, to `None` if that was in vain.
    pub meanings: OnceLock<Option<Meanings>>,
}

impl Signatures {
    /// `units` is called only if a parameter's type has a name that the source declares.
    pub fn new(kernels: Kernels, units: impl FnOnce() -> Units) -> Self {
        let is_declared =
            |it: &Declaration| matches!(Named::parse(&it.type_name), Named::Declared(_));
        let needs_units = kernels.iter().any(|(_, parameters)| parameters.iter().any(is_declared));
        let units = if needs_units { units() } else { Units::new() };
        Self { kernels, units, meanings: OnceLock::new() }
    }
}

/// One parameter of a kernel, as the driver describes it.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "cache", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::object) struct Declaration {
    pub space_code: u32,
    pub qualifier_bits: u64,
    pub access: ImageAccess,
    pub type_name: String,
    pub name: String,
}

/// The access qualifier of an image or a pipe. Saved programs hold these by their position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cache", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::object) enum ImageAccess {
    None,
    /// The parameter has a qualifier, but which one is not known.
    Untold,
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

impl Declaration {
    // Fault::BuiltInNameIsPrefixed
    pub const BUILT_IN_PREFIX: &str = "_cl_";

    /// `None` if the driver does not even tell the address space.
    pub fn read(argument: &dyn InfoSource<kind::KernelArg>) -> Option<Self> {
        Some(Self {
            space_code: once(info::CL_KERNEL_ARG_ADDRESS_QUALIFIER, argument).ok()?.code(),
            qualifier_bits: once(info::CL_KERNEL_ARG_TYPE_QUALIFIER, argument)
                .map_or(0, |qualifiers| qualifiers.bits()),
            access: match once(info::CL_KERNEL_ARG_ACCESS_QUALIFIER, argument) {
                Ok(AccessQualifier::NONE) | Err(_) => ImageAccess::None,
                Ok(AccessQualifier::READ_ONLY) => ImageAccess::ReadOnly,
                Ok(AccessQualifier::WRITE_ONLY) => ImageAccess::WriteOnly,
                Ok(AccessQualifier::READ_WRITE) => ImageAccess::ReadWrite,
                Ok(_) => ImageAccess::Untold,
            },
            type_name: once(info::CL_KERNEL_ARG_TYPE_NAME, argument).unwrap_or_default(),
            name: once(info::CL_KERNEL_ARG_NAME, argument).unwrap_or_default(),
        })
    }

    /// `None` if the driver does not tell the name.
    pub fn name_in_source(&self) -> Option<&str> {
        let name = self.name.strip_prefix(Self::BUILT_IN_PREFIX).unwrap_or(&self.name);
        (!name.is_empty()).then_some(name)
    }

    pub fn qualifiers(&self) -> TypeQualifier {
        TypeQualifier::from_bits_retain(self.qualifier_bits)
    }

    pub fn is_pipe(&self) -> bool {
        self.qualifiers().contains(TypeQualifier::PIPE)
    }
}

impl Program {
    /// A kernel's parameters, if they are known without asking the driver.
    pub(in crate::object) fn stored_signature(&self, kernel: &str) -> Option<&[Declaration]> {
        Some(find(&self.0.signatures.get()?.kernels, kernel)?)
    }

    /// The stored signatures, or else the driver's.
    pub(super) fn signatures(&self) -> &Arc<Signatures> {
        let read = || Arc::new(Signatures::new(self.read_signatures(), || self.units().clone()));
        self.0.signatures.get_or_init(read)
    }

    /// The sources that the program was made of. For another binding's program, the driver is asked.
    pub(super) fn units(&self) -> &Units {
        let from_driver = || {
            let options =
                |device| once(info::CL_PROGRAM_BUILD_OPTIONS, &self.build_info(device).ok()?).ok();
            let mut each = self.context().devices().iter().map(options);
            let options = each.next()?.filter(|first| each.all(|it| it.as_ref() == Some(first)))?;
            Unit::of_earlier_build(&once(info::CL_PROGRAM_SOURCE, self).ok()?, &options)
        };
        self.0.units.get_or_init(|| Units::from_iter(from_driver()))
    }

    /// Records the sources of a new program. Only the first call counts.
    pub(super) fn made_of(self, units: impl IntoIterator<Item = Arc<Unit>>) -> Self {
        self.0.units.get_or_init(|| Units::from_iter(units));
        self
    }

    /// Gives a new program the signatures of an equal one that the driver did describe.
    pub(super) fn with_signatures(self, signatures: Option<Arc<Signatures>>) -> Self {
        if let Some(signatures) = signatures {
            self.0.signatures.get_or_init(|| signatures);
        }
        // A driver may find a source inside a binary, but not the options that it was built with.
        self.made_of([])
    }

    pub(super) fn read_signatures(&self) -> Kernels {
        let mut kernels = Kernels::new();
        if self.context().can_call(1, 2) {
            for name in once(info::CL_PROGRAM_KERNEL_NAMES, self).unwrap_or_default() {
                kernels.extend(self.read_signature(&name).map(|signature| (name, signature)));
            }
        }
        kernels
    }

    fn read_signature(&self, name: &str) -> Option<Vec<Declaration>> {
        let (kernel, context) =
            (&self.create_kernel(&CString::new(name).ok()?).ok()?, self.context());
        // SAFETY: `kernel` keeps the handle alive.
        let borrowed = unsafe { Borrowed::<kind::Kernel>::unchecked(kernel.raw) };
        let count = once(info::CL_KERNEL_NUM_ARGS, &borrowed).ok();
        (0..count.filter(|count| *count <= MAX_PARAMETERS)?)
            .map(|index| Declaration::read(&SpecimenArgument { kernel, context, index }))
            .collect()
    }

    pub(in crate::object) fn create_kernel(&self, name: &CStr) -> Result<Owned> {
        // SAFETY: the program is alive, and we own the new reference.
        unsafe {
            Ok(Owned::new(ffi::clCreateKernel(self.raw(), name.as_ptr())?, ffi::clReleaseKernel))
        }
    }
}

/// An argument of a kernel that is made only to be asked, on OpenCL 1.2 or later.
struct SpecimenArgument<'a> {
    kernel: &'a Owned,
    context: &'a Context,
    index: u32,
}

view_source! {
    KernelArg for SpecimenArgument<'_>, clGetKernelArgInfo,
    |argument| (argument.kernel.raw, argument.index) (), None,
    |query| argument.context.support(query)
}
