//! Finds the program's processes that cannot reach the layer, and so cannot say so themselves.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use clprobe_layer::protocol::{DRIVERS_VARIABLE, LAYERS_VARIABLE};

use super::clock;
use super::inspect::{self, Libraries};

/// Scanning `/proc` may use about one part in this many of a core, since a launcher may run for
/// days.
const PARTS_PER_LOOK: u32 = 50;

/// The most processes that a warning names.
const NAMED: usize = 3;

pub struct Descendants {
    layer: PathBuf,
    /// Every process of the machine at the last scan, and whether it descends from the program.
    is_ours: BTreeMap<u32, bool>,
    suspects: BTreeMap<u32, Suspect>,
    next_look: Instant,
}

struct Suspect {
    name: String,
    obstacle: Obstacle,
    /// Whether the obstacle is certain. A fork that changes its user still has its parent's
    /// libraries until its `exec`, so it must be seen twice.
    is_confirmed: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Obstacle {
    Environment,
    User,
    /// The process belongs to another user, and its libraries cannot be read.
    UserAndUnknown,
}

impl Descendants {
    /// Call this before the program starts, when no process can be its descendant.
    pub fn new(layer: PathBuf) -> Self {
        let is_ours = inspect::pids().map(|pid| (pid, false)).collect();
        Self { layer, is_ours, suspects: BTreeMap::new(), next_look: Instant::now() }
    }

    pub fn look(&mut self, program: u32) {
        if Instant::now() < self.next_look {
            return;
        }
        let began = clock::threads_cpu_time();
        self.is_ours.insert(program, true);
        self.find_new_ones();
        for pid in Vec::from_iter(self.pids()) {
            if let Some(obstacle) = self.obstacle_of(pid) {
                let is_confirmed =
                    obstacle == Obstacle::Environment || self.suspects.contains_key(&pid);
                self.suspects
                    .insert(pid, Suspect { name: inspect::name(pid), obstacle, is_confirmed });
            }
        }
        let cost = clock::threads_cpu_time().saturating_sub(began);
        self.next_look = Instant::now() + cost * PARTS_PER_LOOK;
    }

    /// The program and its descendants at the last look.
    pub fn pids(&self) -> impl Iterator<Item = u32> {
        self.is_ours.iter().filter(|(_, is_ours)| **is_ours).map(|(pid, _)| *pid)
    }

    fn find_new_ones(&mut self) {
        let known = std::mem::take(&mut self.is_ours);
        // Pids count up, so a parent that is also new has been entered already.
        for pid in inspect::pids() {
            let is_ours = known.get(&pid).copied().unwrap_or_else(|| {
                inspect::parent(pid).is_some_and(|parent| {
                    known.get(&parent).or(self.is_ours.get(&parent)) == Some(&true)
                })
            });
            self.is_ours.insert(pid, is_ours);
        }
    }

    fn obstacle_of(&self, pid: u32) -> Option<Obstacle> {
        let is_another_user = inspect::is_another_users(pid);
        if !is_another_user && inspect::variables_naming(pid, &self.layer)? >= 2 {
            return None;
        }
        let Some(libraries) = Libraries::of(pid) else {
            return is_another_user.then_some(Obstacle::UserAndUnknown);
        };
        libraries.opencl()?;
        match is_another_user {
            true => Some(Obstacle::User),
            false => (!libraries.has(&self.layer)).then_some(Obstacle::Environment),
        }
    }

    /// One warning for each obstacle. Processes that were traced in spite of theirs are left out.
    pub fn warnings(&self, was_traced: impl Fn(u32) -> bool) -> Vec<String> {
        let causes = [
            (
                Obstacle::Environment,
                format!(
                    "loaded OpenCL without {LAYERS_VARIABLE} and {DRIVERS_VARIABLE}: pass those variables on to child processes"
                ),
            ),
            (Obstacle::User, "loaded OpenCL as another user: run clprobe as that user".to_owned()),
            (Obstacle::UserAndUnknown, "ran as another user, and may have used OpenCL".to_owned()),
        ];
        let warning = |(obstacle, cause)| {
            let missed = self.suspects.iter().filter(|(pid, suspect)| {
                suspect.obstacle == obstacle && suspect.is_confirmed && !was_traced(**pid)
            });
            let mut names = missed.map(|(pid, suspect)| format!("{} (pid {pid})", suspect.name));
            let named = Vec::from_iter(names.by_ref().take(NAMED)).join(", ");
            let rest = match names.count() {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            (!named.is_empty()).then(|| format!("not traced: {named}{rest}, which {cause}"))
        };
        causes.into_iter().filter_map(warning).collect()
    }
}
