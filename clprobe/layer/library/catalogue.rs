//! Where a command is counted. The driver is asked once for each queue and kernel.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use cl_profile::collect::compiles_at_launch;
use clprobe_layer::protocol::Counts;
use clprobe_layer::protocol::records::NO_VARIANT;

use crate::driver::{self, Handle, Table};
use crate::names::{DeviceFacts, Names, RowName};
use crate::objects::objects;
use crate::queue_log::QueueLog;
use crate::scopes::{OTHER, Scope};
use crate::system::lock;
use crate::variants::{Key, Variants};

const OUT_OF_ORDER: u64 = 1;
const CPU: u64 = 2;
const GPU: u64 = 4;

const RECENT_PLACES: usize = 61;

/// What a command is named after.
#[derive(Clone, Copy)]
pub enum Subject {
    Kernel(Handle),
    /// A kind, such as `read`, and a name, such as `read buffer`.
    Other(&'static [&'static str; 2]),
}

impl Subject {
    #[inline]
    fn address(self) -> usize {
        match self {
            Self::Kernel(kernel) => kernel.address(),
            Self::Other(names) => std::ptr::from_ref(names).addr(),
        }
    }
}

/// What decides a command's row.
#[derive(Clone, Copy)]
pub struct Whereabouts {
    pub subject: Subject,
    pub queue: Handle,
    pub scope: Scope,
}

/// The addresses of a subject, a queue and a scope.
type Addresses = (usize, usize, usize);

impl Whereabouts {
    #[inline]
    fn addresses(self) -> Addresses {
        (self.subject.address(), self.queue.address(), std::ptr::from_ref(self.scope).addr())
    }
}

#[derive(Clone, Copy)]
pub struct Place {
    /// The command's row, or `None` for a kind that is not recorded.
    pub row: Option<u32>,
    /// The variant for the key that was asked for, or `NO_VARIANT`.
    pub variant: u16,
    /// The counts of the variant, or of the row if there is no variant.
    pub counts: Option<&'static Counts>,
    pub log: &'static QueueLog,
    pub is_in_order: bool,
    pub is_kernel: bool,
    /// Whether the device is a CPU, where a kernel's stray access is a signal to the process.
    pub runs_in_process: bool,
    /// The id of the build of a kernel's program.
    build: u64,
}

/// What the driver says of a command's queue and subject.
struct Description {
    row: RowName,
    is_in_order: bool,
    runs_in_process: bool,
    build: u64,
}

impl Description {
    /// Gives `None` if the driver does not know the objects, in which case it will refuse the
    /// command.
    ///
    /// # Safety
    /// The handles are those of a call to `driver`.
    unsafe fn ask(
        driver: &Table,
        Whereabouts { subject, queue, scope }: Whereabouts,
    ) -> Option<Self> {
        // SAFETY: the driver checks these handles as it would the command's.
        unsafe {
            let device = driver.handle(queue, driver::QUEUE_DEVICE)?;
            let is_in_order = driver.number(queue, driver::QUEUE_PROPERTIES)? & OUT_OF_ORDER == 0;
            let (kind, name, program) = match subject {
                Subject::Other([kind, name]) => (*kind, (*name).to_owned(), None),
                Subject::Kernel(Handle::NULL) => return None,
                Subject::Kernel(kernel) => {
                    let name = driver.text(kernel, driver::KERNEL_NAME);
                    let program = driver.handle(kernel, driver::KERNEL_PROGRAM);
                    ("kernel", name.unwrap_or("an unnamed kernel".into()), program)
                }
            };
            let build = program.and_then(|it| objects().builds.get(&it).copied()).unwrap_or(0);
            let row = RowName { name, scope, kind, device: device.address() };
            let runs_in_process =
                driver.number(device, driver::DEVICE_TYPE).is_some_and(|it| it & CPU != 0);
            Some(Self { row, is_in_order, runs_in_process, build })
        }
    }
}

/// # Safety
/// The device is one of `driver`'s.
unsafe fn facts_of(driver: &Table, device: Handle) -> DeviceFacts {
    // SAFETY: the caller vouches for the device.
    unsafe {
        let is_gpu = driver.number(device, driver::DEVICE_TYPE).is_some_and(|bits| bits & GPU != 0);
        let version = driver.text(device, driver::DEVICE_VERSION).unwrap_or_default();
        DeviceFacts {
            name: driver.text(device, driver::DEVICE_NAME).unwrap_or_default(),
            compute_units: driver.number(device, driver::DEVICE_COMPUTE_UNITS).unwrap_or(0),
            is_gpu,
            compiles_at_launch: compiles_at_launch(&version, is_gpu),
            shares_memory: driver.number(device, driver::DEVICE_SHARES_MEMORY).unwrap_or(0) != 0,
        }
    }
}

pub struct Catalogue {
    /// Counts up when a place is forgotten, which invalidates every thread's `RecentPlaces`.
    edition: AtomicU64,
    /// The driver is never called under this lock.
    entries: Mutex<Entries>,
}

struct Entries {
    names: Names,
    variants: Variants,
    kinds: Vec<String>,
    rows: BTreeMap<RowName, Option<u32>>,
    /// The logs, by the addresses of the queue and its device. A new queue at an old address takes
    /// over the log, which keeps this map small in a program that makes a queue for each job.
    logs: BTreeMap<(usize, usize), &'static QueueLog>,
    places: BTreeMap<Addresses, Place>,
    /// The keys of `places` with the queue first. Some bindings release a queue all the time, so
    /// its places must be quick to find.
    subjects: BTreeSet<Addresses>,
}

/// The places that one thread has used lately.
pub struct RecentPlaces([Option<Recent>; RECENT_PLACES]);

struct Recent {
    addresses: Addresses,
    edition: u64,
    key: Key,
    place: Place,
}

impl Default for RecentPlaces {
    fn default() -> Self {
        Self([const { None }; RECENT_PLACES])
    }
}

impl Catalogue {
    pub fn new(names: Names, kinds: Vec<String>) -> Self {
        let (rows, logs, places, subjects) = Default::default();
        let variants = Variants::new(names.segment);
        let entries = Entries { names, variants, kinds, rows, logs, places, subjects };
        Self { edition: AtomicU64::new(0), entries: Mutex::new(entries) }
    }

    /// # Safety
    /// The handles are those of a call to `driver`.
    #[inline(always)]
    pub unsafe fn find(
        &self,
        recent: &RefCell<RecentPlaces>,
        driver: &Table,
        command: Whereabouts,
        key: &Key,
    ) -> Option<Place> {
        let (addresses, edition) = (command.addresses(), self.edition.load(Acquire));
        let mixed = (addresses.0 ^ addresses.1 ^ addresses.2) / 16;
        let index = mixed.wrapping_add(key.global[0] as usize) % RECENT_PLACES;
        if let Some(known) = &recent.try_borrow().ok()?.0[index]
            && (known.addresses, known.edition) == (addresses, edition)
            && known.key.is(key)
        {
            return Some(known.place);
        }
        // SAFETY: the caller vouches for the handles.
        let place = unsafe { self.find_or_add(driver, command, *key) }?;
        recent.try_borrow_mut().ok()?.0[index] =
            Some(Recent { addresses, edition, key: *key, place });
        Some(place)
    }

    #[inline(never)]
    unsafe fn find_or_add(&self, driver: &Table, command: Whereabouts, key: Key) -> Option<Place> {
        let mut entries = lock(&self.entries);
        let place = match entries.places.get(&command.addresses()) {
            Some(place) => *place,
            None => {
                drop(entries);
                // SAFETY: the caller vouches for the handles.
                let description = unsafe { Description::ask(driver, command) }?;
                let is_new = !lock(&self.entries).rows.contains_key(&description.row);
                // SAFETY: the driver has given this device.
                let ask = || unsafe { facts_of(driver, Handle::at(description.row.device)) };
                let facts = if is_new { ask() } else { DeviceFacts::default() };
                entries = lock(&self.entries);
                entries.add(command, description, &facts)
            }
        };
        let row = place.row.filter(|_| !key.is(&Key::NONE));
        let variant = row.and_then(|row| entries.variants.find(row, place.build, key));
        let segment = entries.names.segment;
        let counts = match variant {
            Some(variant) => segment.variants.get(usize::from(variant)).map(|it| &it.counts),
            None => place.row.and_then(|row| segment.rows.get(row as usize)).map(|it| &it.counts),
        };
        Some(Place { variant: variant.unwrap_or(NO_VARIANT), counts, ..place })
    }

    /// Forgets the places of a kernel that is being released, because a new kernel may get its
    /// address.
    pub fn forget_kernel(&self, kernel: Handle) {
        let mut entries = lock(&self.entries);
        while let Some((&addresses, _)) = entries.places.range(starting_with(kernel)).next() {
            self.forget(&mut entries, addresses);
        }
    }

    pub fn forget_queue(&self, queue: Handle) {
        let mut entries = lock(&self.entries);
        while let Some(&(queue, subject, scope)) =
            entries.subjects.range(starting_with(queue)).next()
        {
            self.forget(&mut entries, (subject, queue, scope));
        }
    }

    fn forget(&self, entries: &mut Entries, (subject, queue, scope): Addresses) {
        entries.places.remove(&(subject, queue, scope));
        entries.subjects.remove(&(queue, subject, scope));
        self.edition.fetch_add(1, Release);
    }
}

fn starting_with(object: Handle) -> RangeInclusive<Addresses> {
    (object.address(), 0, 0)..=(object.address(), usize::MAX, usize::MAX)
}

impl Entries {
    fn add(
        &mut self,
        command: Whereabouts,
        Description { row, is_in_order, runs_in_process, build }: Description,
        facts: &DeviceFacts,
    ) -> Place {
        let number = self.logs.len() as u32;
        let is_recorded = self.kinds.iter().any(|kind| kind == row.kind);
        let (subject, queue, scope) = command.addresses();
        let log = self.logs.entry((queue, row.device));
        let place = Place {
            log: log.or_insert_with(|| Box::leak(Box::new(QueueLog::new(number, command.queue)))),
            variant: NO_VARIANT,
            counts: None,
            is_in_order,
            is_kernel: row.kind == "kernel",
            runs_in_process,
            build,
            row: if is_recorded { self.row(row, facts) } else { None },
        };
        self.places.insert((subject, queue, scope), place);
        self.subjects.insert((queue, subject, scope));
        place
    }

    fn row(&mut self, mut name: RowName, facts: &DeviceFacts) -> Option<u32> {
        if !(name.scope.is_empty()
            || self.rows.contains_key(&name)
            || self.names.has_room_for_scopes())
        {
            name.scope = OTHER;
        }
        if !self.rows.contains_key(&name) && !self.names.has_room_for(&name, facts) {
            self.names.segment.has_too_many_names.store(1, Relaxed);
            name.name = OTHER.to_owned();
        }
        *self.rows.entry(name).or_insert_with_key(|name| self.names.add_row(name, facts))
    }
}
