//! Building and compiling.

use std::fmt;
use std::ptr::null;

use super::names::given_files;
use super::options::{Options, c_string};
use super::unit::Unit;
use super::{Program, trial};
use crate::error::{BuildLog, Error, Result};
use crate::ffi;
use crate::object::view::view_source;
use crate::object::{Context, Device, Shown};
use crate::query::read::once;
use crate::types::{BinaryType, BuildStatus};
use crate::{cl_properties, cl_property, info};

impl Program {
    /// Builds OpenCL C `source` for every device of the context.
    ///
    /// `options` go to the compiler, as in `"-D N=4 -cl-std=CL2.0"`. Quote an include folder that has a
    /// space, as in `-I "my kernels"`, or let [`BuildOptions`](crate::BuildOptions) write the options.
    ///
    /// # Errors
    /// - [`Error::Build`], with each device's log, if the compiler refuses the source or the options.
    /// - [`Error::InvalidInput`] if either text has a NUL, or the options would crash a driver, as an
    ///   `-I` without a folder does.
    pub fn build(context: &Context, source: &str, options: &str) -> Result<Self> {
        let (unit, options) = (Unit::new(source, &[], options), Options::new(options)?);
        let build = |options| {
            Self::with_source(context, source, options)?.made_of(unit.clone()).tried()?.built()
        };
        match build(for_source(context, options.clone())) {
            // Fault::ArgumentInfoBreaksBuild
            Err(Error::Build { logs, .. })
                if logs.iter().any(|one| one.log.contains("Parsing error near '}'")) =>
            {
                build(options)
            }
            built => built,
        }
    }

    /// Compiles OpenCL C `source` into an object for [`link`](Self::link).
    ///
    /// `headers` holds the name and the text of each further file that the source can `#include`.
    ///
    /// # Errors
    /// - [`Error::Unsupported`] before OpenCL 1.2.
    /// - [`Error::InvalidInput`] if the driver cannot take a header's name.
    /// - Otherwise the errors of [`build`](Self::build).
    pub fn compile(
        context: &Context,
        source: &str,
        headers: &[(&str, &str)],
        options: &str,
    ) -> Result<Self> {
        context.require_version("compiling without linking", 1, 2)?;
        let unit = Unit::new(source, headers, options);
        let (source, headers) = given_files(context, source, headers)?;
        let options = Options::new(options)?.with_argument_info();
        let (options, program) =
            (options.for_driver(context)?, Self::with_source(context, &source, options)?);
        let headers = headers.iter().map(|(name, source)| {
            let header = Self::with_source(context, source, Options::default())?;
            Ok((c_string("a header's name", name)?, header))
        });
        let headers = headers.collect::<Result<Vec<_>>>()?;
        let (names, handles): (Vec<_>, Vec<_>) =
            headers.iter().map(|(name, header)| (name.as_ptr(), header.raw())).unzip();
        let count = headers.len() as u32;
        let (handles, names) =
            if count == 0 { (null(), null()) } else { (handles.as_ptr(), names.as_ptr()) };
        let (raw, options, none) = (program.raw(), options.as_ptr(), null());
        // SAFETY: the programs and strings are alive, and both lists have `count` items.
        let compiled = unsafe {
            program.try_compile(options, count, handles, names)?;
            trial::between_forks(context, || {
                ffi::clCompileProgram(raw, 0, null(), options, count, handles, names, none, none)
            })
        };
        program.made_of(unit).or_logs(compiled)
    }

    /// The status, options and log of the program's build on `device`.
    ///
    /// # Errors
    /// Fails if `device` is not one of the context's devices.
    pub fn build_info<'a>(&'a self, device: &'a Device) -> Result<BuildInfo<'a>> {
        self.context().require_member(device).map(|()| BuildInfo { program: self, device })
    }

    fn with_source(context: &Context, source: &str, options: Options) -> Result<Self> {
        // Fault::SourceLengthIsIgnored. A length of zero means "up to the NUL" too.
        let source = c_string("the source", if source.is_empty() { "\n" } else { source })?;
        // SAFETY: the driver copies the string now, and we own the new reference.
        unsafe {
            let raw = ffi::clCreateProgramWithSource(context.raw(), 1, &source.as_ptr(), null())?;
            Ok(Self::with_options(raw, context, options))
        }
    }

    pub(super) fn built(self) -> Result<Self> {
        let options = self.0.options.for_driver(self.context())?;
        // SAFETY: the program is alive, and nobody else has it yet.
        let built = trial::between_forks(self.context(), || unsafe {
            ffi::clBuildProgram(self.raw(), 0, null(), options.as_ptr(), null(), null())
        });
        self.or_logs(built)
    }

    pub(super) fn or_logs(self, outcome: Result<()>) -> Result<Self> {
        #[cfg(feature = "tracing")]
        for device in self.context().devices().iter().filter(|_| outcome.is_ok()) {
            let log = || BuildInfo { program: &self, device }.build_log().ok();
            crate::object::driver_messages::report_warnings(|| device.label(), log);
        }
        let Err(Error::Call { function, status }) = outcome else { return outcome.map(|()| self) };
        let logs = self.context().devices().iter().map(|device| {
            let log = BuildInfo { program: &self, device }.build_log();
            BuildLog { device: device.label(), log: log.unwrap_or_else(|error| error.to_string()) }
        });
        Err(Error::Build { function, status, logs: logs.collect() })
    }
}

fn for_source(context: &Context, options: Options) -> Options {
    if context.is_at_least(1, 2) { options.with_argument_info() } else { options }
}

/// The outcome of a program's build on one device, from [`Program::build_info`].
///
/// Each accessor fails if the driver does not support its query or refuses it.
#[derive(Clone, Copy)]
pub struct BuildInfo<'a> {
    program: &'a Program,
    device: &'a Device,
}

#[cl_properties]
impl BuildInfo<'_> {
    /// Whether the build succeeded.
    #[cl_property("CL_PROGRAM_BUILD_STATUS")]
    pub fn build_status(&self) -> Result<BuildStatus>;

    /// The options that the driver was given.
    #[cl_property("CL_PROGRAM_BUILD_OPTIONS")]
    pub fn build_options(&self) -> Result<String>;

    /// The compiler's warnings and errors.
    ///
    /// # Errors
    /// [`Error::Query`] if the driver gives no log.
    #[cl_property("CL_PROGRAM_BUILD_LOG")]
    pub fn build_log(&self) -> Result<String> {
        Ok(self.program.0.options.in_users_words(once(info::CL_PROGRAM_BUILD_LOG, self)?))
    }

    /// Whether the program is an executable, or an object or a library that must be linked.
    #[cl_property("CL_PROGRAM_BINARY_TYPE")]
    pub fn binary_type(&self) -> Result<BinaryType>;

    /// The bytes that the program-scope variables take in global memory.
    #[cl_property("CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE")]
    pub fn build_global_variable_total_size(&self) -> Result<usize>;
}

view_source! {
    ProgramBuild for BuildInfo<'_>, clGetProgramBuildInfo,
    |build| (build.program.raw(), build.device.raw) (), None,
    |query| build.device.support_for(query)
}

impl fmt::Debug for BuildInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BuildInfo")
            .field("device", &self.device.label())
            .field("status", &Shown(once(info::CL_PROGRAM_BUILD_STATUS, self)))
            .finish()
    }
}
