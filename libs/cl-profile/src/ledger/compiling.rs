//! Finds the launches whose times hold a compilation, for `Fault::CompilingDelaysLaunches`.
//!
//! PoCL compiles a kernel before its first launch starts, or when the program asks for binaries. It
//! holds a lock meanwhile, which every other launch needs before it can end. So a launch of microseconds
//! gets an END that is as late as the compilation's, and its real time is lost.
//!
//! A compilation may be reported after the launches that it delayed. So long launches are held here
//! until the profile is made, or until there are too many.

use super::record::{DeviceId, HostCall, Record};
use super::spans::Drawn;

/// No compilation is this short, and so neither is a launch that waited for one.
pub(super) const SHORTEST_COMPILATION_NS: u64 = 2_000_000;

/// A first launch that waits this long for an idle device shows that the driver's cache is cold.
const SURE_COMPILATION_NS: u64 = 5_000_000;

/// One kernel may take this many times as long to compile as another.
const SPREAD_OF_COMPILATIONS: u64 = 8;

/// After the lock is free, the thread of a delayed launch may need this long to get a core.
const LONGEST_WAKING_NS: u64 = 20_000_000;

const MAX_LAUNCHES: usize = 1 << 12;
const MAX_COMPILATIONS: usize = 1 << 14;

/// A launch with usable timestamps, whose time is not in its row yet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Launch {
    pub record: Record,
    pub device: DeviceId,
    /// The launch's START and END, on the host's clock.
    pub ran: HostCall,
    pub waiting_ns: Option<u64>,
    /// The launch's span, which the timeline may have left out since.
    pub span: Drawn,
}

/// The occasions on which the driver may compile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Occasion {
    /// The program asked for binaries. The lock is taken for each kernel in turn.
    Query,
    /// A first launch was ready, and had not started. It may also have waited for a busy device.
    FirstLaunch,
}

/// How sure it is that the driver was compiling when a launch ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Suspicion {
    Possible,
    Likely,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Compiling {
    compilations: Vec<(HostCall, Occasion)>,
    launches: Vec<Launch>,
}

impl Compiling {
    pub fn add(&mut self, time: HostCall, occasion: Occasion) {
        if time.ns() >= SHORTEST_COMPILATION_NS && self.compilations.len() < MAX_COMPILATIONS {
            self.compilations.push((time, occasion));
        }
    }

    /// Holds a long launch. Gives the older launches that make room for it, which count as they are.
    pub fn hold(&mut self, launch: Launch) -> Vec<Launch> {
        let mut released = Vec::new();
        if self.launches.len() >= MAX_LAUNCHES {
            // Half of the room is for suspects, and the rest for launches that may become suspects.
            let mut room = MAX_LAUNCHES / 2;
            let is_cleared = |launch: &mut Launch| {
                let stays = room > 0 && suspicion(launch, &self.compilations, 0).is_some();
                room -= usize::from(stays);
                !stays
            };
            released.extend(self.launches.extract_if(..MAX_LAUNCHES / 4 * 3, is_cleared));
        }
        self.launches.push(launch);
        released
    }

    /// Each launch that is still held, and whether a compilation may have delayed it.
    pub fn judged(self) -> Vec<(Launch, Option<Suspicion>)> {
        let was_idle = |time: &HostCall| {
            self.launches.iter().all(|launch| overlap(launch.ran, *time) < SHORTEST_COMPILATION_NS)
        };
        let of_launches = self.compilations.iter().filter(|it| it.1 == Occasion::FirstLaunch);
        let sure = of_launches.map(|it| it.0).filter(|it| it.ns() >= SURE_COMPILATION_NS);
        let longest = sure.filter(was_idle).map(HostCall::ns).max().unwrap_or(0);
        let likely_ns = longest.saturating_mul(SPREAD_OF_COMPILATIONS);
        let judge = |launch: &Launch| (*launch, suspicion(launch, &self.compilations, likely_ns));
        self.launches.iter().map(judge).collect()
    }
}

/// A first launch's wait is likely to be a compilation if it covers at most `likely_ns` of `launch`.
fn suspicion(
    &Launch { ran, .. }: &Launch,
    compilations: &[(HostCall, Occasion)],
    likely_ns: u64,
) -> Option<Suspicion> {
    let of_one = |&(time, occasion): &(HostCall, Occasion)| {
        let (shared, apart) = (overlap(ran, time), ran.returned.abs_diff(time.returned));
        // A first launch starts as soon as the lock is free, so an END well before that was not delayed.
        let ends_with_it = match ran.returned < time.returned {
            true => occasion == Occasion::Query || apart < SHORTEST_COMPILATION_NS,
            false => apart < (shared / 2).min(LONGEST_WAKING_NS),
        };
        let is_likely = occasion == Occasion::Query || shared <= likely_ns;
        (ends_with_it && shared >= SHORTEST_COMPILATION_NS.max(ran.ns() / 10))
            .then_some(if is_likely { Suspicion::Likely } else { Suspicion::Possible })
    };
    compilations.iter().filter_map(of_one).max()
}

fn overlap(one: HostCall, other: HostCall) -> u64 {
    HostCall { began: one.began.max(other.began), returned: one.returned.min(other.returned) }.ns()
}

impl Suspicion {
    /// Whether a launch of `ns` was delayed, if its variant's other launches take `usual_ns`.
    pub fn holds(self, ns: u64, usual_ns: Option<u64>) -> bool {
        match self {
            Self::Likely => usual_ns.is_none_or(|usual| ns > usual.saturating_add(usual / 4)),
            Self::Possible => usual_ns.is_some_and(|usual| ns > usual.saturating_mul(3)),
        }
    }
}
