//! Saving a program while its caller goes on, for a driver that compiles every kernel when it is
//! asked for the binaries: `Fault::BinaryQueryCrashes`.
//!
//! A forked child asks, so that no launch of this process waits for that compiler:
//! `Fault::CompilingDelaysLaunches`. A thread waits for the child, and makes the entry.

use std::fs::{self, File};
use std::io::Write;
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;

use blake3::Hash;

use super::saves::{self, UnderWay};
use super::store::Store;
use crate::ffi;
use crate::object::handle::Owned;
use crate::object::order::{Reference, may_block, without_blocking};
use crate::object::program::binary_query::BinaryQuery;
use crate::object::program::saved::{Description, with_meanings};
use crate::object::program::trial;
use crate::object::program::type_name::Meanings;
use crate::object::{Context, Program};

/// A save that may still be under way. Its drop waits for it, so that no child outlives the program.
pub(super) struct Saving {
    key: Hash,
    meanings: Arc<OnceLock<Meanings>>,
}

struct Job {
    store: Store,
    key: Hash,
    query: BinaryQuery,
    description: Description,
    meanings: Arc<OnceLock<Meanings>>,
    /// At the program's release, PoCL may remove the files that the child reads.
    _program: (Reference, Context),
}

impl Saving {
    pub fn suits(program: &Program) -> bool {
        trial::CAN_FORK && program.needs_binary_trial() && saves::are_possible()
    }

    /// Returns once the child is forked, so that it shares no memory that the caller fills later.
    /// `None` if the save cannot begin, or another program's with this key is under way.
    pub fn start(program: &Program, store: &Store, key: Hash) -> Option<Self> {
        let (query, description) = (program.binary_query().ok()?, program.description().ok()?);
        let (under_way, meanings) = (UnderWay::begin(key)?, Arc::default());
        let context = program.context();
        // SAFETY: the program is alive, and we own the new reference.
        let retained = unsafe {
            ffi::clRetainProgram(program.raw()).ok()?;
            context.reference(Owned::new(program.raw(), ffi::clReleaseProgram))
        };
        let job = Job {
            store: store.clone(),
            key,
            query,
            description,
            meanings: Arc::clone(&meanings),
            _program: (retained, context.clone()),
        };
        let (tell_forked, forked) = mpsc::channel();
        let work = move || {
            job.run(&|| _ = tell_forked.send(()));
            // The exit waits for this thread, so the thread must not wait for the context's commands.
            without_blocking(|| drop(job));
            drop(under_way);
        };
        thread::Builder::new().name("cl-runtime save".into()).spawn(work).ok()?;
        let _ = forked.recv();
        Some(Self { key, meanings })
    }

    /// The caller then adds them to the entry if that exists. The thread looks for them once it has
    /// made the entry, so one of the two adds them.
    pub fn tell(&self, meanings: &Meanings) {
        self.meanings.get_or_init(|| meanings.clone());
    }
}

impl Drop for Saving {
    fn drop(&mut self) {
        if may_block() {
            saves::wait_for(&self.key);
        }
    }
}

impl Job {
    fn run(&self, on_fork: &(dyn Fn() + Sync)) {
        let Some(saved) = self.ask_child(on_fork) else { return };
        let Self { store, key, meanings, .. } = self;
        // The check of the hash finds a file that the child could not finish.
        if store.save(key, || with_meanings(&saved, None)).is_ok()
            && let Some(meanings) = meanings.get()
        {
            let _ = store.save(key, || with_meanings(&saved, Some(meanings)));
        }
    }

    /// What the child has written, which is the saved program if all went well.
    fn ask_child(&self, on_fork: &(dyn Fn() + Sync)) -> Option<Vec<u8>> {
        let handover = self.store.temporary_for(&self.key).ok()?.into_temp_path();
        let hand_over = |binaries: &[&[u8]]| {
            if let Ok(saved) = self.description.sealed(binaries, None)
                && let Ok(mut file) = File::options().write(true).truncate(true).open(&handover)
            {
                let _ = file.write_all(&saved);
            }
        };
        // SAFETY: `hand_over` does not panic, and the job keeps the program alive.
        let verdict = unsafe { self.query.in_child(on_fork, Some(&hand_over)) };
        verdict.ok().filter(|has_survived| *has_survived).and_then(|_| fs::read(&handover).ok())
    }
}
