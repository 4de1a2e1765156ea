//! Builds a source, and lets the device judge what the macro made of it.

use std::cell::OnceCell;

use cl_source::declarations::Prelude;
use cl_source::options::BuildOptions;

use super::description::{Check, Signature};
use super::listing::with_listing;
use super::log::{error_lines, with_users_places};
use super::overrides::Overrides;
use super::text::{QUIET, Text};
use super::{reread, signature};
use crate::error::{Error, Result};
use crate::fault::Fault;
use crate::object::program::Declaration;
use crate::object::{Context, Kernel, Program};

/// `Program::build`, or the same through the cache.
pub(super) type Compile = fn(&Context, &str, &str) -> Result<Program>;

/// The program, and its kernels in the order of the description.
pub(super) fn checked(
    text: Text<'_>,
    compile: Compile,
    context: &Context,
    options: &str,
) -> Result<(Program, Vec<Kernel>)> {
    let words = BuildOptions::parse(options).unwrap_or_default();
    let given = Prelude::of(&words);
    let overrides = Overrides::new(text.bundle, &given);
    // `-w` would also silence the checks that make an error of a warning.
    let (silencers, others): (Vec<_>, Vec<_>) =
        words.words.iter().partition(|it| it.written.trim() == "-w");
    let (bundle, options) = match silencers.is_empty() {
        true => (overrides.bundle.clone(), options.to_owned()),
        false => {
            (format!("{QUIET}{}", overrides.bundle), others.iter().map(|it| it.written).collect())
        }
    };
    let text = Text { bundle: &bundle, ..text };
    let build = Build { text, compile, context, options, given, reread: OnceCell::new() };
    build.run().map_err(|error| overrides.explain(error))
}

struct Build<'b> {
    text: Text<'b>,
    compile: Compile,
    context: &'b Context,
    options: String,
    /// The macros of `options`.
    given: Prelude,
    /// The kernels' parameters by our own parser, if a driver does not name them.
    reread: OnceCell<Vec<(String, Vec<String>)>>,
}

impl Build<'_> {
    fn run(&self) -> Result<(Program, Vec<Kernel>)> {
        let source = self.text.with_checks();
        let misquotes = self.context.order().faults().has(Fault::QuoteIgnoresLineDirective);
        let listed = misquotes.then(|| self.build(&with_listing(&source)).ok()).flatten();
        let error = match listed.map_or_else(|| self.build(&source), Ok) {
            Ok(program) => return Ok((program.clone(), self.compare(&program, &[])?)),
            Err(error) => error,
        };
        let failed = self.text.failed_checks(&error);
        if !failed.is_empty() {
            // Alone, the source either shows its own errors, or lets the driver describe its kernels.
            self.compare(&self.build(self.text.bundle)?, &failed)?;
        }
        Err(error)
    }

    fn build(&self, source: &str) -> Result<Program> {
        let built = (self.compile)(self.context, source, &self.options);
        built.map_err(|error| with_users_places(error, source))
    }

    /// The kernels, unless a check has failed or a kernel differs from the driver's account of it.
    fn compare(&self, program: &Program, failed: &[&Check]) -> Result<Vec<Kernel>> {
        let (description, mut kernels) = (self.text.description, Vec::new());
        let about =
            |name: &str| Vec::from_iter(failed.iter().copied().filter(|it| it.kernel == name));
        let mut differences = Vec::from_iter(about("").into_iter().map(|it| self.explained(it)));
        for (name, ours) in description.names.iter().zip(description.signatures) {
            let difference = match kernel_named(program, name) {
                Ok(kernel) => {
                    kernels.push(kernel.clone());
                    self.difference(name, &kernel, ours, &about(name))
                }
                Err(Error::UnknownKernel { .. }) => Some("the device does not have it".to_owned()),
                Err(error) => return Err(error),
            };
            differences.extend(difference.map(|it| format!("kernel `{name}`: {it}")));
        }
        if differences.is_empty() { Ok(kernels) } else { Err(Error::KernelsDiffer { differences }) }
    }

    fn difference(
        &self,
        name: &str,
        kernel: &Kernel,
        ours: &Signature,
        failed: &[&Check],
    ) -> Option<String> {
        let prototype = failed.iter().find(|check| check.failure.is_empty());
        let assertion = failed.iter().find(|check| !check.failure.is_empty());
        signature::difference(kernel, ours.parameters, prototype.is_some())
            .or_else(|| assertion.map(|check| self.explained(check)))
            .or_else(|| prototype.map(|check| format!("on the device it is not `{}`", check.code)))
            .or_else(|| self.untold_names_differ(name, kernel, ours))
            .or_else(|| signature::group_size_difference(kernel, ours.group_size?))
    }

    /// A prototype cannot tell that two parameters of one type have changed places.
    fn untold_names_differ(&self, name: &str, kernel: &Kernel, ours: &Signature) -> Option<String> {
        if signature::has_names(kernel) {
            return None;
        }
        let read = |device| reread::parameter_names(self.text.bundle, &self.given, device);
        let all =
            self.reread.get_or_init(|| self.context.devices().iter().flat_map(read).collect());
        let mut readings = all.iter().filter(|(own, _)| own == name);
        readings.find_map(|(_, theirs)| {
            let mut pairs = ours.parameters.iter().zip(theirs);
            let ((.., ours), theirs) = pairs.find(|((.., ours), theirs)| ours != theirs)?;
            Some(format!("argument `{ours}` is `{theirs}` on the device"))
        })
    }

    /// The check's failure, with the name of the further field if the check has found one.
    fn explained(&self, check: &Check) -> String {
        let further = check.inquiry.and_then(|(code, known)| {
            let error = self.build(&self.text.with_inquiry(code)).err()?;
            let mut names = error_lines(&error)
                .filter_map(|line| line.split_once("field '")?.1.split('\'').next());
            names.find(|name| !known.contains(name)).map(|name| format!(", `{name}`"))
        });
        format!("{}{}", check.failure, further.unwrap_or_default())
    }
}

fn kernel_named(program: &Program, name: &str) -> Result<Kernel> {
    let prefixed = format!("{}{name}", Declaration::BUILT_IN_PREFIX);
    program.kernel(name).or_else(|error| program.kernel(&prefixed).or(Err(error)))
}
