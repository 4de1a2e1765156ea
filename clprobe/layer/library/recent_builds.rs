//! The process's latest builds. They are kept so that a repeated build gets the id of the first, and
//! so that a program which is made from a binary can be traced to the build that gave the binary.

use std::collections::VecDeque;

use crate::binaries::BinaryId;
use crate::system;

const MAX_BYTES: usize = 8 << 20;
const MAX_BUILDS: usize = 256;

/// What a build was given.
#[derive(Clone, PartialEq, Eq)]
pub struct Input {
    pub code: Vec<u8>,
    pub options: Vec<u8>,
    /// Whether the driver read something other than the code. Such a build gets an id of its own,
    /// so that loading a source's binary is never taken for compiling that source again.
    pub hides_source: bool,
}

struct Build {
    id: u64,
    input: Input,
    /// The binaries of this build that the program has asked for.
    binaries: Vec<BinaryId>,
}

/// The builds, with the latest first.
pub struct RecentBuilds(VecDeque<Build>);

impl RecentBuilds {
    pub const fn new() -> Self {
        Self(VecDeque::new())
    }

    /// Remembers a build. Gives its id, and whether an earlier build has that id too.
    pub fn add(&mut self, input: &Input) -> (u64, bool) {
        let Self(builds) = self;
        let earlier = builds.iter().position(|build| build.input == *input);
        let new = || Build { id: system::unique_id(), input: input.clone(), binaries: Vec::new() };
        let build = earlier.and_then(|index| builds.remove(index)).unwrap_or_else(new);
        let (id, mut bytes) = (build.id, 0);
        builds.push_front(build);
        builds.truncate(MAX_BUILDS);
        builds.retain(|Build { input, binaries, .. }| {
            bytes += input.code.len() + input.options.len() + size_of_val(&binaries[..]);
            bytes <= MAX_BYTES
        });
        (id, earlier.is_some())
    }

    pub fn add_binary(&mut self, id: u64, binary: BinaryId) {
        let build = self.0.iter_mut().find(|build| build.id == id);
        if let Some(build) = build.filter(|build| !build.binaries.contains(&binary)) {
            build.binaries.push(binary);
        }
    }

    /// The id of the latest build that gave every one of these binaries.
    pub fn that_gave(&self, binaries: &[BinaryId]) -> Option<u64> {
        let gave_all = |build: &&Build| binaries.iter().all(|it| build.binaries.contains(it));
        self.0.iter().find(gave_all).filter(|_| !binaries.is_empty()).map(|build| build.id)
    }

    pub fn input_of(&self, id: u64) -> Option<&Input> {
        self.0.iter().find(|build| build.id == id).map(|build| &build.input)
    }
}
