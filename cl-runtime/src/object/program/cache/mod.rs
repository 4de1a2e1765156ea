//! Builds that are kept on disk. Whatever goes wrong here ends in an ordinary build.

mod background;
mod extra_options;
mod inputs;
mod saves;
mod store;

use blake3::Hash;

use self::background::Saving;
use self::extra_options::had_current_options;
use self::inputs::Inputs;
use self::store::Store;
use super::Program;
use super::options::Options;
use super::saved::with_meanings;
use super::type_name::Meanings;
use super::unit::{Unit, Units};
use crate::Result;
use crate::object::Context;

/// The place of one program in the cache.
pub(super) struct Entry {
    store: Store,
    key: Hash,
    saving: Option<Saving>,
}

impl Program {
    /// Builds as [`build`](Self::build) does, but keeps the result on disk for later processes.
    ///
    /// An earlier build is loaded if it had the same source, headers, options, devices and driver. A
    /// loaded program has no source and no build log.
    ///
    /// The cache is the folder `CL_RUNTIME_CACHE_DIR`, or else `cl-runtime` in the user's cache folder,
    /// and holds up to 256 MiB. A source whose inputs cannot be known, such as one with
    /// `#include MACRO` or `__TIME__`, is built every time.
    ///
    /// PoCL compiles every kernel to give a binary, which takes many times as long as the build. There
    /// a child process does that while the caller goes on. If it has not ended by then, the drop of the
    /// program with its last kernel waits for it, or else the exit of the process does.
    ///
    /// # Errors
    /// Fails only as [`build`](Self::build) does. A cache that is damaged, or that other users can
    /// write, costs a build and is never an error.
    pub fn build_cached(context: &Context, source: &str, options: &str) -> Result<Self> {
        Options::new(options)?;
        let program = Self::load_or_build(context, source, options)?;
        // The driver would describe a loaded program differently from a built one.
        #[cfg(feature = "profiler")]
        program
            .0
            .fingerprint
            .get_or_init(|| cl_profile::Fingerprint::new(source.as_bytes(), options));
        Ok(program)
    }

    fn load_or_build(context: &Context, source: &str, options: &str) -> Result<Self> {
        let read_inputs = || Inputs::read(context, source, options);
        let Some((store, inputs)) = Store::open().and_then(|store| Some((store, read_inputs()?)))
        else {
            return Self::build(context, source, options);
        };
        let (options, key) = (inputs.marked(options), inputs.key);
        let is_unchanged = || read_inputs().as_ref() == Some(&inputs);
        let units =
            || Units::from_iter(Unit::new(source, &[], &options).filter(|_| is_unchanged()));
        if let Ok(saved) = store.load(&key)
            // SAFETY: only this user can have written the bytes.
            && let Ok(program) = unsafe { Self::from_saved(context, &saved, units) }
            && had_current_options(&program)
        {
            program.0.cache_entry.get_or_init(|| Entry { store, key, saving: None });
            return Ok(program);
        }

        let program = Self::build(context, source, &options)?;
        // Nobody knows which version the compiler saw of a header that has changed meanwhile.
        if is_unchanged() && had_current_options(&program) {
            program.begin_entry(store, key);
        }
        Ok(program)
    }

    fn begin_entry(&self, store: Store, key: Hash) {
        if Saving::suits(self) {
            let saving = Saving::start(self, &store, key);
            self.0.cache_entry.get_or_init(|| Entry { store, key, saving });
        } else if store.save(&key, || self.saved_with(None)).is_ok() {
            self.0.cache_entry.get_or_init(|| Entry { store, key, saving: None });
        }
    }

    /// Adds what the compiler has told to the program's entry, so that no later process asks again.
    pub(super) fn keep_in_cache(&self, meanings: &Meanings) {
        let Some(Entry { store, key, saving }) = self.0.cache_entry.get() else { return };
        if let Some(saving) = saving {
            saving.tell(meanings);
        }
        if let Ok(saved) = store.load(key) {
            let _ = store.save(key, || with_meanings(&saved, Some(meanings)));
        }
    }
}
