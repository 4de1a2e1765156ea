//! The files of a trace, which are claimed before the program starts, and may be written several times.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use cl_profile::Format;
use cl_profile::files::{Reserved, is_stream};
use cl_runtime::Profile;
use clprobe_layer::protocol;

use crate::commands::claims::Claims;
use crate::commands::names::{filled_in, for_this_rank, has_rank, own_name};
use crate::commands::outputs::Outputs;
use crate::tracer::Traced;

pub struct Files<'a> {
    outputs: &'a Outputs,
    claims: Claims,
    most_spans: usize,
    /// The files that hold all processes.
    together: Vec<(PathBuf, Format)>,
    /// The names with `{rank}` or `{pid}`, which each process fills in.
    apart: Vec<(PathBuf, Format)>,
    reserved: BTreeMap<PathBuf, Reserved>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    WhileRunning,
    AtEnd,
}

/// The profile of all processes, and what came of writing each file.
pub struct Saved {
    pub whole: Profile,
    pub files: Vec<Result<PathBuf>>,
}

impl<'a> Files<'a> {
    pub fn claim(outputs: &'a Outputs, mut claims: Claims, most_spans: usize) -> Result<Self> {
        let (mut together, mut apart, mut reserved) = (Vec::new(), Vec::new(), BTreeMap::new());
        for (name, format) in outputs.files() {
            let name = for_this_rank(name);
            reserved.insert(own_name(&name), claims.write(&own_name(&name))?);
            if own_name(&name) == name { &mut together } else { &mut apart }.push((name, format));
        }
        Ok(Self { outputs, claims, most_spans, together, apart, reserved })
    }

    pub fn save(&mut self, mut processes: Vec<Traced>, wall: Duration, moment: Moment) -> Saved {
        let onlookers = take_onlookers(&mut processes);
        if self.outputs.files().any(|(name, _)| has_rank(name)) {
            processes.iter_mut().for_each(warn_if_unranked);
        }
        let mut files = Vec::new();
        for (name, format) in self.apart.clone() {
            for (path, parts) in by_file(&processes, &name) {
                files.push(self.write(
                    path,
                    &joined(parts, Duration::ZERO, self.most_spans),
                    format,
                ));
            }
        }
        let parts = processes.into_iter().map(|traced| traced.profile).chain(onlookers);
        let whole = joined(parts.collect(), wall, self.most_spans);
        // A pipe cannot take back what it was given, so it gets only the last profile.
        for (path, format) in self.together.clone() {
            if moment == Moment::AtEnd || !is_stream(&path) {
                files.push(self.write(path, &whole, format));
            }
        }
        Saved { whole, files }
    }

    fn write(&mut self, path: PathBuf, profile: &Profile, format: Format) -> Result<PathBuf> {
        let file = match self.reserved.entry(path.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(self.claims.write(&path)?),
        };
        self.outputs.save(profile, file, format).map(|()| path)
    }
}

/// Removes the processes that only made queries while others worked, as `mpirun` does. Their calls
/// count, but they are not listed and get no file.
fn take_onlookers(processes: &mut Vec<Traced>) -> Vec<Profile> {
    let is_any_working = processes.iter().any(|it| it.has_worked);
    let onlookers = processes.extract_if(.., |it| is_any_working && !it.has_worked);
    let unlisted = |Traced { mut profile, .. }| {
        profile
            .processes
            .retain(|it| it.account.as_ref().is_some_and(|it| !it.interrupted.is_empty()));
        profile
    };
    onlookers.map(unlisted).collect()
}

fn warn_if_unranked(Traced { rank, profile, .. }: &mut Traced) {
    if rank.or_else(protocol::rank).is_none() {
        let warning = "a process has no rank, so {rank} in its file name becomes `pid` and its process id: if your launcher numbers its ranks, copy the number to the variable PMI_RANK";
        profile.warnings.push(warning.to_owned());
    }
}

/// Processes for which the name comes out the same share a file.
fn by_file(processes: &[Traced], name: &Path) -> BTreeMap<PathBuf, Vec<Profile>> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for Traced { pid, rank, profile, .. } in processes {
        files.entry(filled_in(name, *pid, *rank)).or_default().push(profile.clone());
    }
    files
}

/// Merges profiles. Each gets an equal share of the timeline's cap, and of what shorter timelines
/// leave over.
fn joined(mut parts: Vec<Profile>, wall: Duration, most_spans: usize) -> Profile {
    let mut timelines = Vec::from_iter(parts.iter_mut().map(|part| &mut part.timeline));
    timelines.sort_by_cached_key(|timeline| Reverse(timeline.spans().len()));
    let mut room = most_spans;
    while let Some(shortest) = timelines.pop() {
        shortest.truncate(room / (timelines.len() + 1));
        room -= shortest.spans().len();
    }
    let mut whole = Profile::default();
    whole.wall = wall;
    whole.extend(parts);
    whole
}
