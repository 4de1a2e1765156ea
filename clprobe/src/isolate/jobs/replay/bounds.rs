//! Runs a variant of a launch with checks of bounds.
//!
//! A kernel's arrays are made for some sizes, and others stray out of them. That may pass for right by
//! luck, or crash, from which a GPU takes a second to recover.

use anyhow::{Context, Result, bail};
use cl_runtime::{Buffer, Kernel};
use cl_source::rewrite::{self, Passed, Shown};
use clprobe_layer::protocol::records::KernelFault;
use clprobe_layer::protocol::substitute::{
    FIRST_SLOT, SLOTS, STATE_BYTES, Slot, UNFOLLOWED, Variant,
};

use super::loaded::{Loaded, is_refusal};
use super::program;
use super::trial::Trial;
use crate::checks::{Finding, Reports, checked_source, why_unfollowed};
use crate::replay::{Local, Recipe, Source, along_three_axes};

pub struct Bounds {
    source: Source,
    program: rewrite::Program,
    kernel: rewrite::Kernel,
    reports: Reports,
    /// The kernel with checks, for any local size.
    checked: Kernel,
}

/// A global and a local size.
pub type Sizes<'a> = (&'a [usize], &'a Local);

/// An access that has left its memory.
struct Stray {
    /// The access's place and its sort of fault, which stay the same in another variant.
    identity: (String, u32),
    words: String,
}

/// What one run with the checks has seen.
#[derive(Default)]
struct Sightings {
    strays: Vec<Stray>,
    /// In words, an access through a pointer that could not be followed.
    unfollowed: Option<String>,
}

/// Says in words where a variant strays, if it is seen to. An error says why that cannot be told. One cause
/// is that the captured launch strays in the same places, since the program gets by with that.
pub fn stray_access(
    loaded: &Loaded<'_>,
    trial: &Trial,
    recipe: &Recipe,
    sizes: Sizes<'_>,
) -> Result<Option<String>> {
    let sightings_of = |recipe, sizes, reports| {
        let bounds =
            Bounds::new(loaded, recipe, reports, |_| true)?.context("the kernel has no source")?;
        bounds.sightings(loaded, trial, sizes).context("it does not run with the checks")
    };
    let Sightings { strays, unfollowed } = sightings_of(recipe, sizes, Reports::FirstFault)?;
    let Some(first) = strays.into_iter().next() else {
        return unfollowed.map_or(Ok(None), |access| bail!(access));
    };
    // A captured launch that cannot be checked excuses nothing.
    let captured = sightings_of(&loaded.recipe, captured_sizes(loaded), Reports::EveryFault);
    let excused = captured.unwrap_or_default().strays;
    let Some(excuse) = excused.first() else { return Ok(Some(first.words)) };
    let is_new = |stray: &Stray| excused.iter().all(|old| old.identity != stray.identity);
    match sightings_of(recipe, sizes, Reports::EveryFault)?.strays.into_iter().find(is_new) {
        Some(stray) => Ok(Some(stray.words)),
        None => bail!("in the captured launch too, {}", excuse.words),
    }
}

pub fn captured_sizes<'a>(loaded: &Loaded<'a>) -> Sizes<'a> {
    (&loaded.manifest.global, &loaded.manifest.local)
}

/// The access's line, and its header if it is in one.
pub fn place_of(access: &rewrite::Access, source: &Source) -> String {
    match access.file.as_deref().filter(|it| *it != source.name()) {
        Some(header) => format!("line {} of {header}", access.line),
        None => format!("line {}", access.line),
    }
}

impl Bounds {
    /// `None` if there is no source, or the kernel is not wanted.
    fn new(
        loaded: &Loaded<'_>,
        recipe: &Recipe,
        reports: Reports,
        is_wanted: fn(&rewrite::Kernel) -> bool,
    ) -> Result<Option<Self>> {
        let Recipe::Source { sources, .. } = recipe else { return Ok(None) };
        let source = &sources[0];
        let program = program::rewritten(loaded.queue.context(), source, Shown::Accesses)?;
        let kernel = program::kernel_in(&program, &loaded.manifest.kernel)?;
        if !is_wanted(&kernel) {
            return Ok(None);
        }
        let checked = build_checked(loaded, source, &kernel, reports, None)?;
        Ok(Some(Self { source: source.clone(), program, kernel, reports, checked }))
    }

    /// The captured code, for other local sizes. `None` if it has no source or no local memory. An error says
    /// why there can be no checks, as for [`stray_access`].
    pub fn for_local_sizes(loaded: &Loaded<'_>, trial: &Trial) -> Result<Option<Self>> {
        let bounds =
            Self::new(loaded, &loaded.recipe, Reports::FirstFault, |it| it.needs.local_memory)?;
        let Some(bounds) = bounds else { return Ok(None) };
        match bounds.first_stray(loaded, trial, captured_sizes(loaded))? {
            Some(access) => bail!("in the captured launch too, {access}"),
            None => Ok(Some(bounds)),
        }
    }

    /// Says in words where the kernel strays at these sizes. Sizes that the device refuses stray nowhere.
    pub fn first_stray(
        &self,
        loaded: &Loaded<'_>,
        trial: &Trial,
        sizes: Sizes<'_>,
    ) -> Result<Option<String>> {
        match self.sightings(loaded, trial, sizes) {
            Err(error) if is_refusal(&error) => Ok(None),
            seen => Ok(seen?.strays.into_iter().next().map(|it| it.words)),
        }
    }

    fn sightings(&self, loaded: &Loaded<'_>, trial: &Trial, sizes: Sizes<'_>) -> Result<Sightings> {
        let parameters = Vec::from_iter(self.kernel.parameters.iter().map(|it| it.name.clone()));
        let mut seen = Sightings::default();
        for fault in self.faults(loaded, trial, sizes)? {
            let access = self.program.accesses.get(fault.access as usize);
            let access = access.context("the kernel has overwritten its checks")?;
            let place = place_of(access, &self.source);
            if fault.fault >> 1 == UNFOLLOWED {
                seen.unfollowed.get_or_insert_with(|| why_unfollowed(&access.expression, &place));
            } else {
                let Finding { what, .. } = Finding::new(&fault, &self.program, &parameters, access);
                let words = format!("{place} {what}");
                seen.strays.push(Stray { words, identity: (place, fault.fault) });
            }
        }
        Ok(seen)
    }

    fn faults(
        &self,
        loaded: &Loaded<'_>,
        trial: &Trial,
        sizes: Sizes<'_>,
    ) -> Result<Vec<KernelFault>> {
        self.faults_of(&self.checked, loaded, trial, sizes).or_else(|error| {
            // The checks take registers, which a compiler spares for a large group if it is told the size.
            let Some(size) = sizes.1.as_ref().filter(|_| is_refusal(&error)) else {
                return Err(error);
            };
            let checked =
                build_checked(loaded, &self.source, &self.kernel, self.reports, Some(size))
                    .or(Err(error))?;
            self.faults_of(&checked, loaded, trial, sizes)
        })
    }

    fn faults_of(
        &self,
        checked: &Kernel,
        loaded: &Loaded<'_>,
        trial: &Trial,
        (global, local): Sizes<'_>,
    ) -> Result<Vec<KernelFault>> {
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
        let mut used = Vec::from_iter(slots.filter(|slot| slot.key != 0));
        used.sort_by_key(|slot| (slot.access, slot.fault));
        Ok(used.iter().map(Slot::as_record).collect())
    }
}

/// Builds the kernel with its checks, for the one local size `only_size` or else for any.
fn build_checked(
    loaded: &Loaded<'_>,
    source: &Source,
    kernel: &rewrite::Kernel,
    reports: Reports,
    only_size: Option<&[usize]>,
) -> Result<Kernel> {
    let group = only_size.map(|size| along_three_axes(size).map(|it| it as u64));
    let text = checked_source(kernel, Variant { group, ..Variant::default() }, reports);
    program::build_with_hooks(loaded.queue.context(), source, &text, &loaded.manifest.kernel)
}
