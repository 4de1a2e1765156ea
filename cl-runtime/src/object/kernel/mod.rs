mod argument;
mod data_type;
mod expects;
mod list;
mod parameter;
mod scalar;
mod shared;
mod views;
mod work_size;

use std::cell::Cell;
use std::ffi::CString;
use std::fmt;
use std::marker::PhantomData;

pub use self::argument::{Argument, KernelArg, KernelArgs, Local, Nullable, RawArg};
use self::expects::Expects;
pub use self::list::{ArgList, ListedArg};
use self::parameter::Parameter;
#[cfg(feature = "files")]
pub use self::scalar::{Numeric, Scalar};
pub use self::shared::SharedKernel;
pub use self::views::{KernelArgInfo, WorkGroupInfo};
use self::work_size::Limits;
pub use self::work_size::WorkSize;
use super::handle::Owned;
use super::order::Reference;
use super::program::{Declaration, MAX_PARAMETERS};
use super::{Context, Device, Program};
use crate::error::{Error, Result, Status};
use crate::ffi::{self, Raw};
use crate::types::Handle;
use crate::{cl_properties, cl_property};

/// A function of a [`Program`], to run with [`Queue::launch`](crate::Queue::launch).
///
/// It can move to another thread, but not be shared with one, because a launch sets its arguments
/// in the driver. Get another from [`Program::kernel`] for each thread, or make it a [`SharedKernel`].
pub struct Kernel {
    handle: Reference,
    program: Program,
    name: String,
    parameters: Vec<Parameter>,
    /// For each of the context's devices.
    limits: Vec<Limits>,
    not_sync: PhantomData<Cell<()>>,
}

impl Program {
    /// The kernel with this name.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.require_usable_name(name)?;
        let unknown =
            || Error::UnknownKernel { name: name.to_owned(), available: self.known_kernels() };
        let c_name = CString::new(name).map_err(|_| unknown())?;
        // SAFETY: the program is alive, and we own the new reference.
        match unsafe {
            ffi::clCreateKernel(self.raw(), c_name.as_ptr())
                .map(|raw| Owned::new(raw, ffi::clReleaseKernel))
        } {
            Ok(handle) => Kernel::reflect(handle, self.clone(), name.to_owned()),
            Err(error) if error.status() == Some(Status::INVALID_KERNEL_NAME) => Err(unknown()),
            Err(error) => Err(error),
        }
    }

    /// OpenCL 1.1 has no query for the names, though some of its drivers answer it.
    fn known_kernels(&self) -> Vec<String> {
        self.kernel_names().unwrap_or_default()
    }
}

impl Kernel {
    /// Reads everything that launches are checked against, once.
    pub(super) fn reflect(handle: Owned, program: Program, name: String) -> Result<Self> {
        let (handle, parameters, limits) =
            (program.context().reference(handle), Vec::new(), Vec::new());
        let mut kernel = Self { handle, program, name, parameters, limits, not_sync: PhantomData };
        let count = kernel.num_args()?;
        if count > MAX_PARAMETERS {
            return Err(Error::Other(format!(
                "the driver claims that a kernel has {count} parameters"
            )));
        }
        kernel.parameters = kernel.declarations(count).into_iter().map(Parameter::new).collect();
        let devices = kernel.context().devices().iter();
        kernel.limits =
            devices.map(|device| Limits::read(&WorkGroupInfo::new(&kernel, device))).collect();
        Ok(kernel)
    }

    /// What is known of each of `count` parameters, from the program's memory or the driver.
    pub(super) fn declarations(&self, count: u32) -> Vec<Option<Declaration>> {
        match self.program.stored_signature(&self.name) {
            Some(stored) if stored.len() == count as usize => {
                stored.iter().cloned().map(Some).collect()
            }
            _ => (0..count)
                .map(|index| Declaration::read(&KernelArgInfo::new(self, index)))
                .collect(),
        }
    }

    /// For another binding's kernel, whose local memory includes the arguments that it was given.
    pub(super) fn without_earlier_arguments(mut self) -> Self {
        match self.program.kernel(&self.name) {
            Ok(unused) => self.limits = unused.limits,
            Err(_) => self.limits.iter_mut().for_each(|limits| limits.own_local_bytes = 0),
        }
        self
    }

    /// The function's name.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether a launch checks each argument's kind and type, and not only how many there are.
    ///
    /// It cannot if the driver does not describe them: before OpenCL 1.2, and on some drivers for
    /// SPIR-V or a binary from elsewhere. A number that is passed for a pointer may then crash.
    ///
    /// A typedef or a struct among the parameters also needs the source, with its headers as they
    /// were at the build. To learn such types, this or the first launch runs the compiler once for
    /// the whole program.
    pub fn checks_arguments(&self) -> bool {
        self.parameters.iter().all(|parameter| parameter.is_fully_known(&self.program, &self.name))
    }

    /// The program that it comes from.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The context that it belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        self.program.context()
    }

    #[inline]
    pub(super) fn raw(&self) -> Raw {
        self.handle.raw()
    }

    #[inline]
    pub(super) fn limits_on(&self, context: &Context, device: &Device) -> Result<&Limits> {
        let limits = self.limits.iter().find(|limits| limits.device == *device);
        limits.filter(|_| context == self.context()).ok_or_else(|| {
            self.refusal("its program was built in another context than the queue's".to_owned())
        })
    }

    /// Checks and sets every argument.
    #[inline(always)]
    pub(super) fn set_arguments<A: KernelArgs>(&self, arguments: &A) -> Result<()> {
        if arguments.count() != self.parameters.len() {
            return Err(self.wrong_count(arguments.count()));
        }
        arguments.try_each(
            #[inline(always)]
            |index, argument| self.set_argument(index, argument, A::IS_TYPED),
        )
    }

    /// Inlined for each argument, so that the checks of other types than its own fall away.
    #[inline(always)]
    fn set_argument(&self, index: usize, argument: Argument<'_>, is_typed: bool) -> Result<()> {
        let parameter = &self.parameters[index];
        let expects = match is_typed || argument.suits_any_type() {
            true => &parameter.as_told,
            false => parameter.as_learned(&self.program, &self.name),
        };
        // No type tells an image's shape.
        let is_known_to_fit = is_typed && !argument.is_image();
        // A driver takes a number that is passed for a pointer as a handle, and follows it.
        if !(is_known_to_fit || expects.accepts(&argument))
            || parameter.contradicted_flag(&argument).is_some()
            || (argument.is_empty_local() && !self.takes_empty_locals())
            || argument.context().is_some_and(|own| own != self.context())
        {
            return Err(self.wrong_argument(index, expects, argument, None));
        }
        // SAFETY: the kernel is alive and not shared, and the argument has been checked.
        let set = unsafe { argument.set(self.raw(), index as u32, expects) };
        set.map_err(|error| self.wrong_argument(index, expects, argument, Some(error)))
    }

    #[cold]
    fn takes_empty_locals(&self) -> bool {
        self.context().devices().iter().all(|device| device.facts().is_at_least(3, 1))
    }

    #[cold]
    pub(super) fn refusal(&self, problem: String) -> Error {
        Error::Launch { kernel: self.name.clone(), problem }
    }

    #[cold]
    fn wrong_count(&self, given: usize) -> Error {
        let wanted = self.parameters.len();
        self.refusal(format!("it takes {wanted} arguments and was given {given}: {self:?}"))
    }

    #[cold]
    fn wrong_argument(
        &self,
        index: usize,
        expects: &Expects,
        argument: Argument<'_>,
        refused: Option<Error>,
    ) -> Error {
        let parameter = &self.parameters[index];
        let remark = match refused {
            Some(error) => format!(" ({error})"),
            None if !expects.accepts(&argument) => {
                expects.way_out(&argument).map(|way| format!(": {way}")).unwrap_or_default()
            }
            None if argument.is_empty_local() => ": before OpenCL 3.1 it needs one element".into(),
            None => match parameter.contradicted_flag(&argument) {
                Some(flag) => format!(" with the flag {flag}: create the memory without that flag"),
                None => " of another context".into(),
            },
        };
        let learned = parameter.what_was_learned(&self.program, &self.name);
        let learned = learned.map(|it| format!(", where {it}")).unwrap_or_default();
        self.refusal(format!(
            "argument {index} is `{parameter}`{learned}, but was given {argument}{remark}"
        ))
    }
}

#[cl_properties]
impl Kernel {
    /// The function's name, from the driver.
    #[cl_property("CL_KERNEL_FUNCTION_NAME")]
    pub fn function_name(&self) -> Result<String>;

    /// How many arguments it takes.
    #[cl_property("CL_KERNEL_NUM_ARGS")]
    pub fn num_args(&self) -> Result<u32>;

    /// The attributes in its source.
    #[cl_property("CL_KERNEL_ATTRIBUTES")]
    pub fn attributes(&self) -> Result<String>;

    /// The most warps of it that a compute unit runs at once.
    #[cl_property("CL_KERNEL_MAX_WARP_COUNT_ARM")]
    pub fn max_warp_count_arm(&self) -> Result<u32>;

    /// The program's address.
    #[cl_property("CL_KERNEL_PROGRAM")]
    pub fn program_handle(&self) -> Result<Handle>;

    /// The context's address.
    #[cl_property("CL_KERNEL_CONTEXT")]
    pub fn context_handle(&self) -> Result<Handle>;

    /// The driver's count of references. It is only good for finding leaks.
    #[cl_property("CL_KERNEL_REFERENCE_COUNT")]
    pub fn reference_count(&self) -> Result<u32>;
}

raw_handle!(Kernel for Kernel, |kernel, query| kernel.raw(), kernel.context().support(query));

/// The signature, as far as the driver tells it.
impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<_> = self.parameters.iter().map(Parameter::to_string).collect();
        write!(f, "kernel {}({})", self.name, parameters.join(", "))
    }
}
