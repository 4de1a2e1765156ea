//! The errors and the unchecked kernels that `clprobe sanitize` finds, with repeats counted.
//!
//! While a process runs, a site is only a number. So the types here are generic over the site.

use std::hash::Hash;

use cl_profile::Site;
use cl_profile::ledger::{NameSite, SiteId};
use clprobe_layer::protocol::sanitize::{Access, Code};
use clprobe_layer::protocol::{HostNs, records};
use indexmap::IndexMap;
use serde::{Serialize, Serializer};

use super::clock;
use super::reader::{Texts, text_of};
use super::sites::site_id;

/// The most distinct errors, and the most unchecked kernels, that are listed.
const MOST_LISTED: usize = 10_000;

/// An error as it first occurred, and how often it did.
#[derive(Clone, Serialize)]
pub struct Error<S = Site> {
    #[serde(serialize_with = "code_by_name")]
    pub code: Code,
    pub kernel: Option<String>,
    pub argument: Option<String>,
    #[serde(serialize_with = "access_by_name")]
    pub access: Option<Access>,
    /// The line in the kernel's source.
    pub line: Option<u32>,
    pub count: u64,
    /// The host's call.
    pub site: Option<S>,
    /// The headline of the report.
    pub message: String,
    /// The header that `line` is in, or `None` for the program's own source.
    pub file: Option<String>,
    /// The source's text at `line`.
    pub text: Option<String>,
    pub work_item: Option<[u64; 3]>,
    /// Where the buffer or the other object was made.
    pub made_at: Option<S>,
    /// A second call that has a part in the error.
    pub other_site: Option<S>,
    /// The words that "at" and `other_site` complete.
    #[serde(skip)]
    pub other_label: String,
    #[serde(skip)]
    pub seen_at: HostNs,
    /// What a kernel's checks have recorded, until that is put into the words of the source.
    #[serde(skip)]
    pub record: Option<records::KernelFault>,
    /// The number of launches or calls that had the error.
    #[serde(skip)]
    pub launches: u64,
}

fn code_by_name<S: Serializer>(code: &Code, to: S) -> Result<S::Ok, S::Error> {
    code.name().serialize(to)
}

fn access_by_name<S: Serializer>(access: &Option<Access>, to: S) -> Result<S::Ok, S::Error> {
    access.map(Access::name).serialize(to)
}

/// What equal errors have in common: the code, the kernel, the argument, the access, the file, the
/// line, the site, and the numbers that stand for these in a kernel's record.
type Identity<S> =
    (Code, [Option<String>; 3], Option<Access>, Option<u32>, Option<S>, Option<(u64, [u32; 3])>);

impl<S: Clone> Error<S> {
    /// One occurrence, of which nothing else is known yet.
    pub fn new(code: Code, message: String) -> Self {
        Self {
            code,
            kernel: None,
            argument: None,
            access: None,
            line: None,
            count: 1,
            site: None,
            message,
            file: None,
            text: None,
            work_item: None,
            made_at: None,
            other_site: None,
            other_label: String::new(),
            seen_at: clock::now(),
            record: None,
            launches: 1,
        }
    }

    /// A kernel's mistake is the same wherever the kernel is launched.
    fn identity(&self) -> Identity<S> {
        let names = [&self.kernel, &self.argument, &self.file].map(Clone::clone);
        let site = self.site.clone().filter(|_| self.code.is_of_host());
        let numbers = self.record.map(|it| (it.program, [it.access, it.object, it.fault]));
        (self.code, names, self.access, self.line, site, numbers)
    }
}

impl Error<SiteId> {
    fn named(self, name: NameSite<'_>) -> Error {
        let [site, made_at, other_site] =
            [self.site, self.made_at, self.other_site].map(|site| site.and_then(&mut *name));
        Error {
            code: self.code,
            kernel: self.kernel,
            argument: self.argument,
            access: self.access,
            line: self.line,
            count: self.count,
            site,
            message: self.message,
            file: self.file,
            text: self.text,
            work_item: self.work_item,
            made_at,
            other_site,
            other_label: self.other_label,
            seen_at: self.seen_at,
            record: self.record,
            launches: self.launches,
        }
    }
}

/// A kernel that ran as the program built it.
#[derive(Clone, Serialize)]
pub struct Unchecked<S = Site> {
    pub kernel: String,
    pub cause: String,
    /// The number of launches.
    pub count: u64,
    /// The first of those launches.
    pub site: Option<S>,
}

#[derive(Clone)]
pub struct Faults<S = Site> {
    errors: IndexMap<Identity<S>, Error<S>>,
    unchecked: IndexMap<(String, String), Unchecked<S>>,
    /// How many errors and unchecked launches came after their list was full.
    pub unlisted: u64,
    /// How many checked launches have results that have not been read.
    pub awaited: i64,
}

impl<S> Default for Faults<S> {
    fn default() -> Self {
        Self { errors: IndexMap::new(), unchecked: IndexMap::new(), unlisted: 0, awaited: 0 }
    }
}

impl<S: Clone + Eq + Hash> Faults<S> {
    pub fn add(&mut self, error: Error<S>) {
        let (identity, has_room) = (error.identity(), self.errors.len() < MOST_LISTED);
        match self.errors.get_mut(&identity) {
            Some(known) => {
                let counts =
                    (known.count.saturating_add(error.count), known.launches + error.launches);
                if error.seen_at < known.seen_at {
                    *known = error;
                }
                (known.count, known.launches) = counts;
            }
            None if has_room => _ = self.errors.insert(identity, error),
            None => self.unlisted = self.unlisted.saturating_add(error.count),
        }
    }

    pub fn add_unchecked(&mut self, it: Unchecked<S>) {
        let key = (it.kernel.clone(), it.cause.clone());
        let has_room = self.unchecked.len() < MOST_LISTED;
        match self.unchecked.get_mut(&key) {
            Some(known) => known.count += it.count,
            None if has_room => _ = self.unchecked.insert(key, it),
            None => self.unlisted = self.unlisted.saturating_add(it.count),
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.unlisted = self.unlisted.saturating_add(other.unlisted);
        self.awaited += other.awaited;
        other.errors.into_values().for_each(|it| self.add(it));
        other.unchecked.into_values().for_each(|it| self.add_unchecked(it));
    }

    /// The errors in the order of their first occurrence, and the unchecked kernels.
    pub fn into_lists(self) -> (Vec<Error<S>>, Vec<Unchecked<S>>) {
        let mut errors = Vec::from_iter(self.errors.into_values());
        errors.sort_by_key(|error| error.seen_at);
        (errors, self.unchecked.into_values().collect())
    }
}

impl Faults<SiteId> {
    pub fn take_host_fault(&mut self, record: records::HostFault, texts: Texts) {
        let Some(&code) = Code::ALL.get(usize::from(record.code)) else { return };
        let [kernel, argument, message, other_label] = texts.map(|text| text_of(&text));
        let known = |text: String| Some(text).filter(|text| !text.is_empty());
        self.add(Error {
            kernel: known(kernel),
            argument: known(argument),
            access: Access::numbered(record.access),
            site: site_id(record.site),
            made_at: site_id(record.made_at),
            other_site: site_id(record.other_site),
            other_label,
            ..Error::new(code, message)
        });
    }

    pub fn take_kernel_fault(&mut self, record: records::KernelFault, [kernel, ..]: Texts) {
        self.add(Error {
            kernel: Some(text_of(&kernel)),
            count: record.count,
            site: site_id(record.site),
            made_at: site_id(record.made_at),
            record: Some(record),
            ..Error::new(Code::OutOfBounds, String::new())
        });
    }

    pub fn take_unchecked(&mut self, record: records::Unchecked, [kernel, cause, ..]: Texts) {
        let (kernel, cause, site) =
            (text_of(&kernel), text_of(&cause), site_id(record.site as u32));
        self.add_unchecked(Unchecked { kernel, cause, count: 1, site });
    }

    /// Names the sites. Errors whose stacks lead to one line become one error.
    pub fn named(self, name: NameSite<'_>) -> Faults {
        let mut named =
            Faults { unlisted: self.unlisted, awaited: self.awaited, ..Faults::default() };
        self.errors.into_values().for_each(|error| named.add(error.named(name)));
        for Unchecked { kernel, cause, count, site } in self.unchecked.into_values() {
            named.add_unchecked(Unchecked {
                kernel,
                cause,
                count,
                site: site.and_then(&mut *name),
            });
        }
        named
    }
}
