use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::host;
use super::queue_log::QueueLog;
use super::recorder::Recorder;
use crate::error::{Error, Result};
use crate::object::{Queue, WeakQueue};
use crate::profile::{Profile, Settings};
use crate::sync::{Mutex, Rank};
use crate::types::DeviceType;
use crate::{Query, RawHandle, info, kind};
use cl_profile::ledger::{DeviceFacts, DeviceId, Ledger, Process};

/// Records the commands of any number of queues, with no change to the code that enqueues them.
/// Threads may share a profiler. Wall time is measured from [`new`](Self::new), or from the last [`take`](Self::take), to
/// [`finish`](Self::finish) or [`snapshot`](Self::snapshot).
///
/// This profiler records only what is enqueued while its guard lives:
///
/// ```
/// use cl_runtime::{Buffer, Context, Device, Profiler, Queue};
///
/// let device = Device::best()?;
/// let context = Context::new(&device)?;
/// let queue = Queue::with_profiling(&context, &device)?;
/// let buffer = Buffer::<u32>::zeroed(&context, 1024)?;
///
/// let profiler = Profiler::new();
/// profiler.attach(&queue)?;
/// profiler.stop();
/// queue.fill(&buffer, 1).wait()?;
/// {
///     let _recording = profiler.recording();
///     queue.fill(&buffer, 2).wait()?;
/// }
/// assert_eq!(profiler.finish()?.commands[0].count, 1);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
pub struct Profiler {
    pub(super) recorder: Arc<Recorder>,
    pub(super) sources: Mutex<Sources>,
    /// Where [`initialize`](Self::initialize) said that the profile goes.
    #[cfg(feature = "files")]
    output: Option<(std::path::PathBuf, crate::profile::Format)>,
}

#[derive(Default)]
pub(super) struct Sources {
    /// The ledger's id of each device, by the address of the device's handle.
    devices: Vec<(usize, DeviceId)>,
    queues: Vec<Attached>,
    /// The logs of other bindings' queues, by the addresses of the queue and its device.
    pub foreign: BTreeMap<(usize, usize), Arc<QueueLog>>,
    pub foreign_left_by_last_pruning: usize,
}

/// A queue that is attached, or that still has commands to collect.
struct Attached {
    queue: WeakQueue,
    log: Arc<QueueLog>,
}

impl Profiler {
    /// A profiler with the default settings, which is recording.
    pub fn new() -> Self {
        Self::with_settings(Settings::default())
    }

    /// A profiler that records as `settings` say.
    pub fn with_settings(settings: Settings) -> Self {
        Self {
            recorder: Recorder::new(settings),
            sources: Mutex::new(Rank::Sources, Sources::default()),
            #[cfg(feature = "files")]
            output: None,
        }
    }

    /// Sets a profiler up in one call, as `cuProfilerInitialize` does, but without CUDA.
    ///
    /// The file that `CL_RUNTIME_PROFILE_CONFIG` names overrides `config`, and with neither the
    /// settings are the defaults. [`finish`](Self::finish), or else dropping the profiler, saves
    /// the profile to `output`.
    ///
    /// # Errors
    /// Fails if the config file cannot be read or is not valid, or if `output` cannot be written.
    /// The output is checked now, so that a long run does not end with nowhere to save its profile.
    #[cfg(feature = "files")]
    pub fn initialize(
        config: Option<&std::path::Path>,
        output: impl AsRef<std::path::Path>,
        format: crate::profile::Format,
    ) -> Result<Self> {
        let settings = match (Settings::from_env()?, config) {
            (None, Some(config)) => Settings::open(config)?,
            (named, _) => named.unwrap_or_default(),
        };
        let output = output.as_ref();
        cl_profile::files::check_writable(output)?;
        let mut profiler = Self::with_settings(settings);
        // The program may change its folder before it ends.
        profiler.output = Some((std::path::absolute(output).unwrap_or(output.to_owned()), format));
        Ok(profiler)
    }

    /// Records the queue's commands from now on.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] if the queue records no timestamps. Create it with
    /// [`Queue::with_profiling`].
    pub fn attach(&self, queue: &Queue) -> Result<()> {
        if !queue.is_profiling() {
            let cure = "create it with `Queue::with_profiling`";
            return Err(Error::InvalidInput(format!("{queue:?} records no timestamps: {cure}")));
        }
        let mut sources = self.sources.lock();
        sources
            .queues
            .retain(|attached| !(attached.queue.is_gone() && attached.log.close_if_empty()));
        let known = sources.queues.iter().find(|attached| attached.queue.is(queue));
        let log = known.map(|attached| Arc::clone(&attached.log)).unwrap_or_else(|| {
            let device = queue.device();
            let log = self.new_log(&mut sources, device, queue.is_in_order());
            sources.queues.push(Attached { queue: queue.downgrade(), log: Arc::clone(&log) });
            log
        });
        queue.add_observer(log);
        Ok(())
    }

    pub(super) fn new_log(
        &self,
        sources: &mut Sources,
        device: &impl RawHandle<kind::Device>,
        is_in_order: bool,
    ) -> Arc<QueueLog> {
        let (address, mut ledger) = (device.raw_handle().addr(), self.recorder.ledger.lock());
        let known = sources.devices.iter().find(|(known, _)| *known == address);
        let id = known.map(|(_, id)| *id).unwrap_or_else(|| {
            let name = info::CL_DEVICE_NAME::read(device);
            let id = ledger.add_device(name.as_deref().unwrap_or("an unnamed device"));
            let is_gpu =
                info::CL_DEVICE_TYPE::read(device).is_ok_and(|it| it.contains(DeviceType::GPU));
            let compute_units = info::CL_DEVICE_MAX_COMPUTE_UNITS::read(device).unwrap_or(0);
            let shares_memory = info::CL_DEVICE_HOST_UNIFIED_MEMORY::read(device) == Ok(true);
            // Fault::CompilingDelaysLaunches
            let compiles_at_launch = info::CL_DEVICE_VERSION::read(device)
                .is_ok_and(|version| cl_profile::collect::compiles_at_launch(&version, is_gpu));
            let facts = DeviceFacts { compute_units, is_gpu, shares_memory, compiles_at_launch };
            ledger.describe_device(id, facts);
            sources.devices.push((address, id));
            id
        });
        QueueLog::new(&self.recorder, ledger.add_queue(id), is_in_order)
    }

    /// Stops recording the queue. Its commands so far stay in the profile.
    pub fn detach(&self, queue: &Queue) {
        let sources = self.sources.lock();
        for attached in sources.queues.iter().filter(|attached| attached.queue.is(queue)) {
            queue.remove_observer(&*attached.log);
            attached.log.collect();
        }
    }

    /// Records until [`stop`](Self::stop). Calls do not nest.
    pub fn start(&self) {
        self.recorder.start();
    }

    /// Stops recording, except while a [`recording`](Self::recording) guard lives.
    pub fn stop(&self) {
        self.recorder.stop();
    }

    /// Records for as long as the guard lives. Guards nest. To record nothing else, begin
    /// [`paused`](field@Settings::paused) or call [`stop`](Self::stop).
    pub fn recording(&self) -> Recording<'_> {
        self.recorder.add_guard();
        Recording(self)
    }

    /// The profile so far, without waiting. Commands that have not ended are shown as unfinished.
    pub fn snapshot(&self) -> Profile {
        self.collect();
        self.recorder.ledger.lock().profile(host::now())
    }

    /// Hands over the commands and scopes that have ended since the last call, without waiting, and goes on
    /// recording. Each is in exactly one such profile, or in that of [`finish`](Self::finish).
    ///
    /// Call it once for each frame, or from the thread of a live viewer.
    pub fn take(&self) -> Profile {
        self.collect();
        self.recorder.ledger.lock().hand_over(host::now())
    }

    fn collect(&self) {
        let sources = self.sources.lock();
        let attached = sources.queues.iter().map(|attached| &attached.log);
        attached.chain(sources.foreign.values()).for_each(|log| _ = log.collect());
    }

    /// Detaches from every queue, waits for the recorded commands, and gives the profile.
    ///
    /// Commands that a [`UserEvent`](crate::UserEvent) holds are not waited for, and are shown as
    /// unfinished.
    ///
    /// # Errors
    /// Fails only for a profiler from `initialize`, if its output cannot be written.
    pub fn finish(mut self) -> Result<Profile> {
        self.conclude()
    }

    fn conclude(&mut self) -> Result<Profile> {
        for Attached { queue, log } in self.detach_all() {
            log.wait(|event| queue.wait_unless_held(event));
            log.collect();
        }
        let foreign = std::mem::take(&mut self.sources.lock().foreign);
        for log in foreign.values() {
            // A failed wait is ignored: no memory of ours is at stake, and a command that goes on
            // is shown as unfinished.
            log.wait(|event| _ = event.handle().wait_once());
            log.collect();
        }
        let empty = Ledger::new(Settings::default(), Process::default());
        let ledger = std::mem::replace(&mut *self.recorder.ledger.lock(), empty);
        let profile = ledger.into_profile(host::now(), &mut |_| None);
        #[cfg(feature = "files")]
        if let Some((path, format)) = self.output.take() {
            profile.save(path, format)?;
        }
        Ok(profile)
    }

    fn detach_all(&mut self) -> Vec<Attached> {
        let queues = std::mem::take(&mut self.sources.lock().queues);
        for Attached { queue, log, .. } in &queues {
            queue.upgrade().inspect(|queue| queue.remove_observer(&**log));
        }
        queues
    }
}

impl Default for Profiler {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        #[cfg(feature = "files")]
        if self.output.is_some()
            && let Err(error) = self.conclude()
        {
            use std::io::Write;
            // Nobody is left to return the error to, and `eprintln!` can panic.
            let _ = writeln!(std::io::stderr(), "the profile is lost: {error}");
        }
        self.detach_all();
    }
}

impl fmt::Debug for Profiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profiler")
            .field("settings", &self.recorder.settings)
            .field("is_recording", &self.recorder.is_recording())
            .finish_non_exhaustive()
    }
}

/// Keeps a profiler recording until it is dropped. [`Profiler::recording`] gives this guard.
#[derive(Debug)]
#[must_use = "recording ends when this is dropped"]
pub struct Recording<'a>(&'a Profiler);

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        self.0.recorder.remove_guard();
    }
}
