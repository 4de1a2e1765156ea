//! Which row a command belongs to. The driver is asked once for each queue and kernel.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::Relaxed;

use crate::driver::{self, Handle, Table};
use crate::fingerprint::Fingerprint;
use crate::objects::objects;
use crate::segment::{Names, RowName};
use crate::shared::HOST_KIND;
use crate::variants::Variants;

const OUT_OF_ORDER: u64 = 1;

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

#[derive(Clone, Copy, Default)]
pub struct Place {
    /// `None` for a kind that is not recorded.
    pub row: Option<u32>,
    pub queue: u32,
    pub is_in_order: bool,
    pub is_kernel: bool,
    /// A kernel's, if there was room for it.
    pub program: Option<u16>,
}

/// What the driver says of a command's queue and subject.
pub struct Description {
    row: RowName,
    is_in_order: bool,
    program: Option<Fingerprint>,
}

impl Description {
    /// `None` if the driver does not know the objects, in which case it will refuse the command.
    ///
    /// # Safety
    /// The handles are those of a call to `driver`.
    #[cold]
    pub unsafe fn ask(driver: &Table, queue: Handle, subject: Subject) -> Option<Self> {
        // SAFETY: the driver checks these handles as it would the command's.
        unsafe {
            let device = driver.handle(queue, driver::QUEUE_DEVICE)?;
            let is_in_order = driver.number(queue, driver::QUEUE_PROPERTIES)? & OUT_OF_ORDER == 0;
            let (kind, name) = match subject {
                Subject::Other([kind, name]) => (*kind, (*name).to_owned()),
                Subject::Kernel(Handle::NULL) => return None,
                Subject::Kernel(kernel) => {
                    let name = driver.text(kernel, driver::KERNEL_NAME);
                    ("kernel", name.unwrap_or("an unnamed kernel".into()))
                }
            };
            let device_name = driver.text(device, driver::DEVICE_NAME).unwrap_or_default();
            let row = RowName { name, kind, device_name, device: device.address() };
            let program = match subject {
                Subject::Kernel(kernel) => driver.handle(kernel, driver::KERNEL_PROGRAM),
                Subject::Other(_) => None,
            };
            let program =
                program.map(|it| objects().programs.get(&it).cloned().unwrap_or_default());
            Some(Self { row, is_in_order, program })
        }
    }
}

pub struct Catalogue {
    pub variants: Variants,
    names: Names,
    kinds: Vec<String>,
    rows: BTreeMap<RowName, Option<u32>>,
    /// By the addresses of the queue and its device. A new queue at an old address takes over the
    /// number, which keeps this small in a program that makes a queue for each job.
    queue_numbers: BTreeMap<(usize, usize), u32>,
    /// By the addresses of the subject and the queue.
    places: BTreeMap<(usize, usize), Place>,
    /// The keys of commands' places the other way round, since some bindings release a queue all the time.
    subjects: BTreeSet<(usize, usize)>,
}

impl Catalogue {
    pub fn new(names: Names, kinds: Vec<String>) -> Self {
        let (rows, queue_numbers, places, subjects) = Default::default();
        Self {
            variants: Variants::new(names.segment),
            names,
            kinds,
            rows,
            queue_numbers,
            places,
            subjects,
        }
    }

    #[inline]
    pub fn find(&self, queue: Handle, subject: Subject) -> Option<Place> {
        self.places.get(&(subject.address(), queue.address())).copied()
    }

    pub fn add(&mut self, queue: Handle, subject: Subject, description: Description) -> Place {
        let Description { row, is_in_order, program } = description;
        let next_number = self.queue_numbers.len() as u32;
        let place = Place {
            queue: *self.queue_numbers.entry((queue.address(), row.device)).or_insert(next_number),
            is_in_order,
            is_kernel: row.kind == "kernel",
            program: program.and_then(|program| self.variants.program(&program)),
            row: self.kinds.iter().any(|kind| kind == row.kind).then(|| self.row(row)).flatten(),
        };
        self.places.insert((subject.address(), queue.address()), place);
        self.subjects.insert((queue.address(), subject.address()));
        place
    }

    pub fn find_function(&mut self, function: &'static str) -> Option<u32> {
        // This runs after every wait, so it must not allocate.
        let key = (function.as_ptr().addr(), 0);
        if let Some(place) = self.places.get(&key) {
            return place.row;
        }
        let (name, device_name) = (function.to_owned(), String::new());
        let row = self.row(RowName { name, kind: HOST_KIND, device_name, device: 0 });
        self.places.insert(key, Place { row, ..Place::default() });
        row
    }

    /// Its address may be another kernel's next.
    pub fn forget_kernel(&mut self, kernel: Handle) {
        let on_any_queue = (kernel.address(), 0)..=(kernel.address(), usize::MAX);
        while let Some((&(kernel, queue), _)) = self.places.range(on_any_queue.clone()).next() {
            self.forget(kernel, queue);
        }
    }

    pub fn forget_queue(&mut self, queue: Handle) {
        let of_any_subject = (queue.address(), 0)..=(queue.address(), usize::MAX);
        while let Some(&(queue, subject)) = self.subjects.range(of_any_subject.clone()).next() {
            self.forget(subject, queue);
        }
    }

    fn forget(&mut self, subject: usize, queue: usize) {
        self.places.remove(&(subject, queue));
        self.subjects.remove(&(queue, subject));
    }

    fn row(&mut self, mut name: RowName) -> Option<u32> {
        if !self.rows.contains_key(&name) && !self.names.has_room_for(&name) {
            self.names.segment.has_overflowed.store(1, Relaxed);
            name.name = "(other)".to_owned();
        }
        *self.rows.entry(name).or_insert_with_key(|name| self.names.add_row(name))
    }
}
