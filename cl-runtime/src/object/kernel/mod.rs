mod argument;
mod data_type;
mod expects;
mod limits;
mod list;
mod parameter;
mod views;
mod work_size;

use std::ffi::CString;
use std::fmt;
use std::ops::DerefMut;
use std::sync::{Arc, OnceLock};

use self::argument::Payload;
pub use self::argument::{Argument, KernelArg, KernelArgs, Local, Nullable, RawArg};
use self::data_type::DataType;
use self::expects::Expects;
pub use self::limits::LaunchLimits;
pub use self::list::{ArgList, ListedArg};
use self::parameter::Parameter;
pub use self::views::{KernelArgInfo, WorkGroupInfo};
pub use self::work_size::WorkSize;
use super::handle::Owned;
use super::order::Reference;
use super::program::{Declaration, MAX_PARAMETERS};
use super::{Context, Device, Program};
use crate::error::{Error, Result, Status};
use crate::fault::Fault;
use crate::ffi::{self, Raw};
use crate::info;
use crate::query::read::once;
use crate::sync::{Mutex, Rank};
use crate::types::Handle;
use crate::{cl_properties, cl_property};

/// A `kernel` function of a [`Program`], to run with [`Queue::launch`](crate::Queue::launch).
///
/// Clones refer to the same kernel, and any number of threads may launch it at once. Each launch has
/// the kernel to itself only while its arguments are set and its command is enqueued.
///
/// ```
/// use cl_runtime::{Buffer, Context, Device, Program, Queue};
///
/// let device = Device::best()?;
/// let context = Context::new(&device)?;
/// let queue = Queue::new(&context, &device)?;
/// let source = "kernel void scale(global float* x, float by) { x[get_global_id(0)] *= by; }";
/// let scale = Program::build(&context, source, "")?.kernel("scale")?;
///
/// let x = Buffer::from_slice(&context, &[1.0f32, 2.0])?;
/// // SAFETY: each work-item uses one element of `x`.
/// unsafe { queue.launch(&scale, x.len(), (&x, 3.0f32)) }.enqueue()?;
/// assert_eq!(queue.read_to_vec(&x)?, [3.0, 6.0]);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Kernel(Arc<Shared>);

struct Shared {
    handle: Reference,
    program: Program,
    name: String,
    parameters: Vec<Parameter>,
    /// The kernel's limits on each of the context's devices.
    limits: Vec<LaunchLimits>,
    /// The driver keeps one set of arguments for each kernel, so launches take turns. The lock guards the
    /// positions of the parameters that have been given shared virtual memory, for `Fault::SvmArgumentSticks`.
    turn: Mutex<Vec<usize>>,
    /// Takes the launches that those parameters rule out.
    twin: OnceLock<Kernel>,
}

impl Program {
    /// The program's kernel function with this name.
    ///
    /// # Errors
    /// [`Error::UnknownKernel`], which lists the names that exist, if there is none.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.require_usable_name(name)?;
        let unknown =
            || Error::UnknownKernel { name: name.to_owned(), available: self.known_kernels() };
        match self.create_kernel(&CString::new(name).map_err(|_| unknown())?) {
            Ok(handle) => Kernel::reflect(handle, self.clone(), name.to_owned()),
            Err(error) if error.status() == Some(Status::INVALID_KERNEL_NAME) => Err(unknown()),
            Err(error) => Err(error),
        }
    }

    /// OpenCL 1.1 has no query for the names, though some of its drivers answer it.
    fn known_kernels(&self) -> Vec<String> {
        once(info::CL_PROGRAM_KERNEL_NAMES, self).unwrap_or_default()
    }
}

impl Kernel {
    /// Reads everything that launches are checked against, once.
    pub(super) fn reflect(handle: Owned, program: Program, name: String) -> Result<Self> {
        let (handle, turn) =
            (program.context().reference(handle), Mutex::new(Rank::Kernel, Vec::new()));
        let (parameters, limits) = (Vec::new(), Vec::new());
        let kernel = Self(Arc::new(Shared {
            handle,
            program,
            name,
            parameters,
            limits,
            turn,
            twin: OnceLock::new(),
        }));
        let count = once(info::CL_KERNEL_NUM_ARGS, &kernel)?;
        if count > MAX_PARAMETERS {
            return Err(Error::Other(format!(
                "the driver claims that a kernel has {count} parameters"
            )));
        }
        let parameters = kernel.declarations(count).into_iter().map(Parameter::new).collect();
        let limits = kernel.read_limits();
        Ok(kernel.edited(|shared| (shared.parameters, shared.limits) = (parameters, limits)))
    }

    fn read_limits(&self) -> Vec<LaunchLimits> {
        let devices = self.context().devices().iter();
        devices.map(|device| LaunchLimits::read(&WorkGroupInfo { kernel: self, device })).collect()
    }

    /// Completes a new kernel, which has no clones yet.
    fn edited(mut self, edit: impl FnOnce(&mut Shared)) -> Self {
        Arc::get_mut(&mut self.0).map(edit);
        self
    }

    /// What is known of each of `count` parameters, from the program's memory or the driver.
    pub(super) fn declarations(&self, count: u32) -> Vec<Option<Declaration>> {
        let ask_driver = |index| Declaration::read(&KernelArgInfo { kernel: self, index });
        match self.0.program.stored_signature(&self.0.name) {
            Some(stored) if stored.len() == count as usize => {
                stored.iter().cloned().map(Some).collect()
            }
            _ => (0..count).map(ask_driver).collect(),
        }
    }

    /// For another binding's kernel, whose local memory includes the arguments that it was given.
    pub(super) fn without_earlier_arguments(self) -> Self {
        let of_unused = self.program().kernel(self.name()).map(|unused| unused.read_limits());
        self.edited(|shared| match of_unused {
            Ok(limits) => shared.limits = limits,
            Err(_) => shared.limits.iter_mut().for_each(|limits| limits.own_local_bytes = 0),
        })
    }

    /// The function's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether a launch checks each argument's kind and type, and not only how many there are.
    ///
    /// A launch cannot check them if the driver does not describe the parameters: before OpenCL 1.2, and on some drivers for
    /// SPIR-V or a binary from elsewhere. A number that is passed for a pointer may then crash.
    ///
    /// A typedef or a struct among the parameters also needs the source, with its headers as they
    /// were at the build. To learn such types, this or the first launch runs the compiler once for
    /// the whole program.
    pub fn checks_arguments(&self) -> bool {
        let Shared { parameters, program, name, .. } = &*self.0;
        parameters.iter().all(|parameter| parameter.is_fully_known(program, name))
    }

    /// The program that the kernel comes from.
    pub fn program(&self) -> &Program {
        &self.0.program
    }

    /// The context that the kernel belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        self.0.program.context()
    }

    #[inline]
    pub(super) fn raw(&self) -> Raw {
        self.0.handle.raw()
    }

    #[inline]
    pub(super) fn limits_on(&self, context: &Context, device: &Device) -> Result<&LaunchLimits> {
        let index = self.context().devices().iter().position(|own| own == device);
        let limits = index.and_then(|index| self.0.limits.get(index));
        limits.filter(|_| context == self.context()).ok_or_else(|| {
            self.refusal("its program was built in another context than the queue's".to_owned())
        })
    }

    /// Keeps other threads' launches away from the kernel's arguments, until the result is dropped.
    #[inline]
    pub(super) fn take_turn(&self) -> impl DerefMut<Target = Vec<usize>> {
        self.0.turn.lock()
    }

    /// Another object for the same function.
    #[cold]
    pub(super) fn twin(&self) -> Result<&Self> {
        if let Some(twin) = self.0.twin.get() {
            return Ok(twin);
        }
        let twin = self.program().kernel(self.name())?;
        Ok(self.0.twin.get_or_init(|| twin))
    }

    /// Checks and sets every argument. The caller has [taken its turn](Self::take_turn).
    #[inline(always)]
    pub(super) fn set_arguments<A: KernelArgs>(&self, arguments: &A) -> Result<()> {
        if arguments.count() != self.0.parameters.len() {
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
        let parameter = &self.0.parameters[index];
        let expects = match is_typed || argument.suits_any_type() {
            true => &parameter.as_told,
            false => parameter.as_learned(&self.0.program, &self.0.name),
        };
        // No type tells an image's shape.
        let is_known_to_fit = is_typed && !argument.is_image();
        // A driver takes a number that is passed for a pointer as a handle, and follows it.
        if !(is_known_to_fit || expects.accepts(&argument))
            || parameter.contradicted_flag(&argument).is_some()
            || parameter.hidden_type(&argument, &self.0.program).is_some()
            || (argument.is_empty_local() && !self.takes_empty_locals())
            || argument.context().is_some_and(|own| own != self.context())
        {
            return Err(self.wrong_argument(index, expects, argument, None));
        }
        // SAFETY: the kernel is alive, it is our turn, and the argument has been checked.
        let set = unsafe { argument.set(self.raw(), index as u32, expects.is_vector_of_three()) };
        set.or_else(|error| {
            let has_right_size = is_typed || matches!(expects, Expects::Value(DataType::Sized(_)));
            match has_right_size && self.set_without_padding(index, argument, &error) {
                true => Ok(()),
                false => Err(self.wrong_argument(index, expects, argument, Some(error))),
            }
        })
    }

    /// Whether the driver, having refused a struct of the right size, takes it without its last bytes.
    #[cold]
    fn set_without_padding(&self, index: usize, argument: Argument<'_>, refusal: &Error) -> bool {
        let Payload::Value(bytes) = argument.payload else { return false };
        // SAFETY: the kernel is alive, it is our turn, and the value has at least that many bytes.
        let set = |size| unsafe {
            ffi::clSetKernelArg(self.raw(), index as u32, size, bytes.as_ptr().cast())
        };
        refusal.status() == Some(Status::INVALID_ARG_SIZE)
            && self.context().order().faults().has(Fault::TailPaddingIsRefused)
            && (1..bytes.len()).rev().any(|size| set(size).is_ok())
    }

    /// Arguments are set by their position, so those that have names must have the parameters' own.
    pub(super) fn require_names(&self, names: &[&str]) -> Result<()> {
        for (index, (parameter, given)) in self.0.parameters.iter().zip(names).enumerate() {
            let problem = match parameter.name() {
                Some(own) if own == *given => continue,
                Some(_) => {
                    format!("argument {index} is `{parameter}`, but was given the field `{given}`")
                }
                None => "the driver does not tell its arguments' names, so launch a struct of \
                         arguments through its module's `Kernels`"
                    .to_owned(),
            };
            return Err(self.refusal(problem));
        }
        Ok(())
    }

    #[cold]
    fn takes_empty_locals(&self) -> bool {
        self.context().devices().iter().all(|device| device.facts().is_at_least(3, 1))
    }

    #[cold]
    pub(super) fn refusal(&self, problem: String) -> Error {
        Error::Launch { kernel: self.0.name.clone(), problem }
    }

    #[cold]
    fn wrong_count(&self, given: usize) -> Error {
        let wanted = self.0.parameters.len();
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
        let parameter = &self.0.parameters[index];
        let remark = match refused {
            Some(error) => format!(" ({error})"),
            None if !expects.accepts(&argument) => {
                expects.way_out(&argument).map(|way| format!(": {way}")).unwrap_or_default()
            }
            None if argument.is_empty_local() => ": before OpenCL 3.1 it needs one element".into(),
            None => match (
                parameter.contradicted_flag(&argument),
                parameter.hidden_type(&argument, &self.0.program),
            ) {
                (Some(flag), _) => {
                    format!(" with the flag {flag}: create the memory without that flag")
                }
                (_, Some(built_in)) => {
                    format!(": this driver does not see through the typedef, so write `{built_in}`")
                }
                _ => " of another context".into(),
            },
        };
        let learned = parameter.what_was_learned(&self.0.program, &self.0.name);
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

    /// How many arguments the kernel takes.
    #[cl_property("CL_KERNEL_NUM_ARGS")]
    pub fn num_args(&self) -> Result<u32>;

    /// The `__attribute__`s that the kernel has in its source.
    #[cl_property("CL_KERNEL_ATTRIBUTES")]
    pub fn attributes(&self) -> Result<String>;

    /// The most warps of this kernel that a compute unit runs at once.
    #[cl_property("CL_KERNEL_MAX_WARP_COUNT_ARM")]
    pub fn max_warp_count_arm(&self) -> Result<u32>;

    /// The program's address.
    #[cl_property("CL_KERNEL_PROGRAM")]
    pub fn program_handle(&self) -> Result<Handle>;

    /// The context's address.
    #[cl_property("CL_KERNEL_CONTEXT")]
    pub fn context_handle(&self) -> Result<Handle>;

    /// The driver's count of references to the object, which is only good for finding leaks.
    #[cl_property("CL_KERNEL_REFERENCE_COUNT")]
    pub fn reference_count(&self) -> Result<u32>;
}

raw_handle!(Kernel for Kernel, |kernel, query| kernel.raw(), kernel.context().support(query));

/// The signature, as far as the driver tells it.
impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<_> = self.0.parameters.iter().map(Parameter::to_string).collect();
        write!(f, "kernel {}({})", self.0.name, parameters.join(", "))
    }
}
