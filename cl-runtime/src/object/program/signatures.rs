//! What kernels' sources say of their parameters, as plain data that outlasts the driver's memory
//! of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Program;
use super::options::c_string;
use crate::ffi;
use crate::object::Context;
use crate::object::handle::Owned;
use crate::object::view::view_source;
use crate::types::AccessQualifier;
use crate::{InfoSource, Query, info, kind};

/// The most parameters that we believe a kernel has.
pub(in crate::object) const MAX_PARAMETERS: u32 = 65_536;

/// The parameters of each kernel that the driver described in full, by its name.
pub(super) type Signatures = BTreeMap<String, Vec<Declaration>>;

/// One parameter.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "cache", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::object) struct Declaration {
    pub space_code: u32,
    pub qualifier_bits: u64,
    pub access: Access,
    pub type_name: String,
    pub name: String,
}

/// The access qualifier of an image or a pipe. Saved programs hold these by their position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cache", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::object) enum Access {
    None,
    /// The parameter has a qualifier, but which one is not known.
    Untold,
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

impl Declaration {
    /// `None` if the driver does not even tell the address space.
    pub fn read(argument: &impl InfoSource<kind::KernelArg>) -> Option<Self> {
        Some(Self {
            space_code: info::CL_KERNEL_ARG_ADDRESS_QUALIFIER::read(argument).ok()?.code(),
            qualifier_bits: info::CL_KERNEL_ARG_TYPE_QUALIFIER::read(argument)
                .map_or(0, |qualifiers| qualifiers.bits()),
            access: match info::CL_KERNEL_ARG_ACCESS_QUALIFIER::read(argument) {
                Ok(AccessQualifier::NONE) | Err(_) => Access::None,
                Ok(AccessQualifier::READ_ONLY) => Access::ReadOnly,
                Ok(AccessQualifier::WRITE_ONLY) => Access::WriteOnly,
                Ok(AccessQualifier::READ_WRITE) => Access::ReadWrite,
                Ok(_) => Access::Untold,
            },
            type_name: info::CL_KERNEL_ARG_TYPE_NAME::read(argument).unwrap_or_default(),
            name: info::CL_KERNEL_ARG_NAME::read(argument).unwrap_or_default(),
        })
    }
}

impl Program {
    /// A kernel's parameters, if they are known without asking the driver.
    pub(in crate::object) fn stored_signature(&self, kernel: &str) -> Option<&[Declaration]> {
        Some(self.0.signatures.get()?.get(kernel)?)
    }

    /// The stored signatures, or else the driver's.
    pub(super) fn signatures(&self) -> &Arc<Signatures> {
        self.0.signatures.get_or_init(|| Arc::new(self.read_signatures()))
    }

    /// For a new program, whose kernels are those of another that the driver did describe.
    pub(super) fn with_signatures(self, signatures: Option<Arc<Signatures>>) -> Self {
        if let Some(signatures) = signatures {
            self.0.signatures.get_or_init(|| signatures);
        }
        self
    }

    pub(super) fn read_signatures(&self) -> Signatures {
        let names = self.context().can_call(1, 2).then(|| self.kernel_names().ok());
        let signature = |name: String| self.read_signature(&name).map(|read| (name, read));
        names.flatten().into_iter().flatten().filter_map(signature).collect()
    }

    fn read_signature(&self, name: &str) -> Option<Vec<Declaration>> {
        let name = c_string("a kernel's name", name).ok()?;
        // SAFETY: the program is alive, and we own the new reference.
        let handle = unsafe {
            Owned::new(ffi::clCreateKernel(self.raw(), name.as_ptr()).ok()?, ffi::clReleaseKernel)
        };
        let kernel = &Specimen { handle, context: self.context() };
        let count = info::CL_KERNEL_NUM_ARGS::read(kernel).ok();
        (0..count.filter(|count| *count <= MAX_PARAMETERS)?)
            .map(|index| Declaration::read(&SpecimenArgument { kernel, index }))
            .collect()
    }
}

/// A kernel that is made only to be asked, on OpenCL 1.2 or later.
struct Specimen<'a> {
    handle: Owned,
    context: &'a Context,
}

raw_handle!(Kernel for Specimen<'_>, |kernel, query| kernel.handle.raw, kernel.context.support(query));

struct SpecimenArgument<'a> {
    kernel: &'a Specimen<'a>,
    index: u32,
}

view_source! {
    KernelArg for SpecimenArgument<'_>, clGetKernelArgInfo,
    |argument| (argument.kernel.handle.raw, argument.index) (), None,
    |query| argument.kernel.context.support(query)
}
