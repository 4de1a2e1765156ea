//! Looks for updates that a variant can lose.
//!
//! A GPU runs thousands of work-groups at once, so such a race spoils its results. A CPU may run them all on
//! one thread, and be right by luck every time.

use anyhow::{Context, Result};
use cl_runtime::Buffer;
use cl_runtime::types::DeviceType;
use cl_source::rewrite::Shown;

use super::bounds::{Sizes, captured_sizes, place_of};
use super::loaded::Loaded;
use super::program;
use super::trial::Trial;
use crate::replay::{Recipe, notes_for, source_with_notes};

/// Says in words where a variant races, if it is seen to and the captured launch does not. A program that
/// gets by with such updates may guard them with a lock.
pub fn new_race(
    loaded: &Loaded<'_>,
    trial: &Trial,
    recipe: &Recipe,
    sizes: Sizes<'_>,
) -> Result<Option<String>> {
    if !loaded.queue.device().device_type()?.contains(DeviceType::CPU) {
        return Ok(None);
    }
    let race = race_in(loaded, trial, recipe, sizes);
    let race = race.context("it does not run with the check for races")?;
    // A captured launch that cannot be checked excuses nothing.
    let is_excused = || {
        race_in(loaded, trial, &loaded.recipe, captured_sizes(loaded)).is_ok_and(|it| it.is_some())
    };
    Ok(race.filter(|_| !is_excused()))
}

fn race_in(
    loaded: &Loaded<'_>,
    trial: &Trial,
    recipe: &Recipe,
    (global, local): Sizes<'_>,
) -> Result<Option<String>> {
    let Recipe::Source { sources, .. } = recipe else { return Ok(None) };
    let (Loaded { manifest, queue, .. }, source) = (loaded, &sources[0]);
    let context = queue.context();
    let rewritten = program::rewritten(context, source, Shown::Accesses)?;
    let text =
        source_with_notes(&program::kernel_in(&rewritten, &manifest.kernel)?, &rewritten, manifest);
    let kernel = program::build_with_hooks(context, source, &text, &manifest.kernel)?;

    let (notes, found) =
        (Buffer::<u32>::zeroed(context, notes_for(manifest))?, Buffer::<u32>::zeroed(context, 1)?);
    let noting = loaded.with_hooks(&kernel, |list| _ = list.push(notes).push(found.clone()))?;
    trial.launch(&noting.launch_of(&kernel, global, local), true)?;
    let Some(index) = queue.read_to_vec(&found)?[0].checked_sub(1) else { return Ok(None) };
    let access =
        rewritten.accesses.get(index as usize).context("the kernel has overwritten its checks")?;
    let (place, expression) = (place_of(access, source), &access.expression);
    Ok(Some(format!(
        "{place} has a race: several work-groups update the word of `{expression}`, and not in one atomic step"
    )))
}
