//! The entries of the lists that only `clprobe trace` fills. One entry stands for all that are
//! alike.

use std::cmp::Reverse;
use std::hash::Hash;
use std::time::Duration;

use indexmap::IndexMap;
use indexmap::map::Entry;

#[cfg(feature = "serde")]
use super::nanoseconds;
use super::rows::OTHER;
use super::site::Site;

/// A list keeps this many entries apart. Smaller entries lose their details, and are joined.
const MAX_ENTRIES: usize = 1000;

/// The calls of one OpenCL function, from one site, that returned the same error for the same cause.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Failure {
    /// The function's name, such as `clEnqueueReadBuffer`.
    pub call: String,
    /// The error's name, such as `CL_INVALID_VALUE`.
    pub status: String,
    /// How many calls failed in this way.
    pub count: u64,
    /// Where the program made the calls.
    pub site: Option<Site>,
    /// A sentence with the rule that the calls broke and their values, if the tracer can tell.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub cause: Option<String>,
    /// The kernel that was to be launched, or to get an argument.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub kernel: Option<String>,
    /// The compiler's log, if the call was a build.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub log: Option<String>,
    /// When the first of these calls that is on the timeline began, in nanoseconds since the Unix epoch.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub start_unix_ns: Option<i64>,
}

/// Objects of one kind, created at one site, that the program never released.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct LiveObjects {
    /// The kind of object, such as `buffer` or `event`.
    pub kind: String,
    /// How many objects were still alive.
    pub count: u64,
    /// The bytes of memory that those objects held.
    pub bytes: u64,
    /// Where the program created the objects.
    pub site: Option<Site>,
}

/// The builds of one source with the same options.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ProgramStats {
    /// A hash of the source and options, as in [`Variant::program`](crate::Variant::program).
    pub program: String,
    /// The build options, as the program gave them.
    pub options: String,
    /// The kernels' names.
    pub kernels: Vec<String>,
    /// How often the program was built.
    pub builds: u64,
    /// The total time of those builds.
    #[cfg_attr(feature = "serde", serde(rename = "build_ns", with = "nanoseconds"))]
    pub build_time: Duration,
    /// Where the program was first built.
    pub site: Option<Site>,
}

pub(super) trait Joined {
    fn key(&self) -> impl Hash + Eq + use<Self>;
    fn weight(&self) -> impl Ord + use<Self>;
    fn join(&mut self, other: Self);
    fn make_anonymous(&mut self);
}

impl Joined for Failure {
    fn key(&self) -> impl Hash + Eq + use<> {
        let Self { call, status, site, cause, kernel, log, .. } = self.clone();
        (call, status, site, cause, kernel, log)
    }

    fn weight(&self) -> impl Ord + use<> {
        (self.log.is_some(), self.count)
    }

    fn join(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.start_unix_ns = self.start_unix_ns.into_iter().chain(other.start_unix_ns).min();
    }

    fn make_anonymous(&mut self) {
        (self.site, self.cause, self.kernel, self.log) = Default::default();
    }
}

impl Joined for LiveObjects {
    fn key(&self) -> impl Hash + Eq + use<> {
        (self.kind.clone(), self.site.clone())
    }

    fn weight(&self) -> impl Ord + use<> {
        (self.bytes, self.count)
    }

    fn join(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.bytes = self.bytes.saturating_add(other.bytes);
    }

    fn make_anonymous(&mut self) {
        self.site = None;
    }
}

impl Joined for ProgramStats {
    /// The hash does not cover headers, so the kernels' names tell programs apart too.
    fn key(&self) -> impl Hash + Eq + use<> {
        (self.program.clone(), self.kernels.clone())
    }

    fn weight(&self) -> impl Ord + use<> {
        self.build_time
    }

    fn join(&mut self, other: Self) {
        self.builds = self.builds.saturating_add(other.builds);
        self.build_time = self.build_time.saturating_add(other.build_time);
    }

    fn make_anonymous(&mut self) {
        let Self { builds, build_time, .. } = *self;
        *self = Self { program: OTHER.to_owned(), builds, build_time, ..Self::default() };
    }
}

/// Joins the entries that are alike, and puts the largest first.
pub(super) fn tidy<T: Joined>(list: &mut Vec<T>) {
    join_alike(list);
    if list.len() > MAX_ENTRIES {
        list[MAX_ENTRIES..].iter_mut().for_each(T::make_anonymous);
        join_alike(list);
    }
}

/// Adds `item` to a map, or merges it into the item that has its key.
pub(super) fn join<K, T>(entry: Entry<'_, K, T>, item: T, merge: impl Fn(&mut T, T)) {
    match entry {
        Entry::Occupied(mut earlier) => merge(earlier.get_mut(), item),
        Entry::Vacant(place) => drop(place.insert(item)),
    }
}

fn join_alike<T: Joined>(list: &mut Vec<T>) {
    let mut joined = IndexMap::<_, T>::new();
    for item in list.drain(..) {
        join(joined.entry(item.key()), item, T::join);
    }
    list.extend(joined.into_values());
    list.sort_by_key(|item| Reverse(item.weight()));
}
