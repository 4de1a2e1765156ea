//! Runs a variant of a launch with checks of bounds.
//!
//! A kernel's arrays are made for some sizes, and others stray out of them. That may pass for right by
//! luck, or crash, from which a GPU takes a second to recover.

use anyhow::{Context, Result, bail};
use cl_runtime::{Buffer, Kernel};
use cl_source::rewrite::{self, Passed, Shown};
use clprobe_layer::protocol::records::KernelFault;
use clprobe_layer::protocol::substitute::{FIRST_SLOT, SLOTS, STATE_BYTES, Slot, Variant};

use super::loaded::{Loaded, is_refusal};
use super::program;
use super::trial::Trial;
use crate::checks::{Finding, Reports, checked_source};
use crate::replay::{Local, Recipe, Source, along_three_axes};

pub struct Bounds {
    source: Source,
    program: rewrite::Program,
    kernel: rewrite::Kernel,
    /// The kernel with checks, for any local size.
    checked: Kernel,
}

/// A global and a local size.
pub type Sizes<'a> = (&'a [usize], &'a Local);

/// Says in words where a variant strays, if it is seen to. An error says why that cannot be told.
pub fn stray_access(
    loaded: &Loaded<'_>,
    trial: &Trial,
    recipe: &Recipe,
    sizes: Sizes<'_>,
) -> Result<Option<String>> {
    let bounds = Bounds::new(loaded, recipe, |_| true)?.context("the kernel has no source")?;
    let access = bounds.stray_access(loaded, trial, sizes)?;
    if access.is_some() {
        Bounds::of_captured(loaded, trial, |_| true)?;
    }
    Ok(access)
}

impl Bounds {
    /// `None` if there is no source, or the kernel is not wanted.
    fn new(
        loaded: &Loaded<'_>,
        recipe: &Recipe,
        is_wanted: fn(&rewrite::Kernel) -> bool,
    ) -> Result<Option<Self>> {
        let Recipe::Source { sources, .. } = recipe else { return Ok(None) };
        let source = &sources[0];
        let program = program::rewritten(loaded.queue.context(), source, Shown::Accesses)?;
        let kernel = program::kernel_in(&program, &loaded.manifest.kernel)?;
        if !is_wanted(&kernel) {
            return Ok(None);
        }
        let checked = build_checked(loaded, source, &kernel, None)?;
        Ok(Some(Self { source: source.clone(), program, kernel, checked }))
    }

    /// As `new`, for the captured code. It is an error if the captured launch strays, since the program
    /// then gets by with that, and no variant can be blamed for it.
    pub fn of_captured(
        loaded: &Loaded<'_>,
        trial: &Trial,
        is_wanted: fn(&rewrite::Kernel) -> bool,
    ) -> Result<Option<Self>> {
        let Some(bounds) = Self::new(loaded, &loaded.recipe, is_wanted)? else { return Ok(None) };
        match bounds.stray_access(
            loaded,
            trial,
            (&loaded.manifest.global, &loaded.manifest.local),
        )? {
            Some(access) => bail!("at the captured size too, {access}"),
            None => Ok(Some(bounds)),
        }
    }

    /// Says in words where the kernel strays at these sizes, if it is seen to.
    pub fn stray_access(
        &self,
        loaded: &Loaded<'_>,
        trial: &Trial,
        sizes: Sizes<'_>,
    ) -> Result<Option<String>> {
        let fault = self
            .first_fault(loaded, trial, sizes)
            .or_else(|error| if is_refusal(&error) { Ok(None) } else { Err(error) })?;
        let parameters = Vec::from_iter(self.kernel.parameters.iter().map(|it| it.name.clone()));
        Ok(fault.and_then(|fault| {
            let access = self.program.accesses.get(fault.access as usize)?;
            let Finding { what, .. } = Finding::new(&fault, &self.program, &parameters, access);
            let header = access.file.as_ref().filter(|it| *it != self.source.name());
            Some(format!(
                "line {}{} {what}",
                access.line,
                header.map(|it| format!(" of {it}")).unwrap_or_default()
            ))
        }))
    }

    fn first_fault(
        &self,
        loaded: &Loaded<'_>,
        trial: &Trial,
        sizes: Sizes<'_>,
    ) -> Result<Option<KernelFault>> {
        self.first_fault_of(&self.checked, loaded, trial, sizes).or_else(|error| {
            // The checks take registers, which a compiler spares for a large group if it is told the size.
            let Some(size) = sizes.1.as_ref().filter(|_| is_refusal(&error)) else {
                return Err(error);
            };
            let checked =
                build_checked(loaded, &self.source, &self.kernel, Some(size)).or(Err(error))?;
            self.first_fault_of(&checked, loaded, trial, sizes)
        })
    }

    fn first_fault_of(
        &self,
        checked: &Kernel,
        loaded: &Loaded<'_>,
        trial: &Trial,
        (global, local): Sizes<'_>,
    ) -> Result<Option<KernelFault>> {
        let Loaded { manifest, queue, .. } = loaded;
        let state = Buffer::<u32>::zeroed(queue.context(), STATE_BYTES / 4)?;
        let no_footprints = Buffer::<u32>::zeroed(queue.context(), 0)?;
        let arguments = manifest.arguments.iter().zip(&self.kernel.parameters);
        let pointers =
            arguments.filter(|(_, parameter)| matches!(parameter.passed, Passed::Pointer(_)));
        let loaded = loaded.with_hooks(checked, |list| {
            for (argument, _) in pointers {
                // The other facts of a buffer are for checks that are off.
                list.push([manifest.bytes_of(&argument.given, local.as_deref()) as u64, 0, 0, 0]);
            }
            list.push(state.clone()).push(no_footprints);
        })?;
        trial.launch(&loaded.launch_of(checked, global, local), true)?;

        let words = queue.read_to_vec(&state)?;
        let slots = words[FIRST_SLOT as usize..].chunks(size_of::<Slot>() / 4).take(SLOTS as usize);
        // SAFETY: each chunk has the size of a slot, which is made of numbers.
        let slots = slots.map(|words| unsafe { words.as_ptr().cast::<Slot>().read_unaligned() });
        let strays = slots.filter(|slot| slot.key != 0);
        Ok(strays.min_by_key(|slot| (slot.access, slot.fault)).map(|slot| slot.as_record()))
    }
}

/// Builds the kernel with its checks, for the one local size `only_size` or else for any.
fn build_checked(
    loaded: &Loaded<'_>,
    source: &Source,
    kernel: &rewrite::Kernel,
    only_size: Option<&[usize]>,
) -> Result<Kernel> {
    let group = only_size.map(|size| along_three_axes(size).map(|it| it as u64));
    let text = checked_source(kernel, Variant { group, ..Variant::default() }, Reports::FirstFault);
    program::build_with_hooks(loaded.queue.context(), source, &text, &loaded.manifest.kernel)
}
