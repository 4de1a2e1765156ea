//! An object's properties as ordered data.

mod builder;
#[cfg(feature = "serde")]
pub(crate) mod serde;
mod source;

use std::borrow::Cow;
use std::fmt;

pub use builder::MapBuilder;
use indexmap::IndexMap;

use crate::error::Error;
use crate::info::{self, QueryInfo};
use crate::types::Value;
use cl_profile::text::Printable;

/// An object that can list its properties. The macros implement it.
pub trait Properties {
    /// Reads every declared property. One failure never hides the rest.
    fn properties(&self) -> PropertyMap;
}

/// What reading one property gave.
#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    /// The property's value.
    Value(Value),
    /// The object does not have the property, which is no fault.
    Unsupported,
    /// The object should have the property, but reading it failed.
    Error(Error),
}

/// Properties by key, in the order of their declaration.
///
/// `Display` gives one `KEY: value` line for each, and leaves unsupported ones out. Two maps are
/// equal when they would be saved as equal JSON objects.
///
/// A map is an [`InfoSource`](trait@crate::InfoSource), live or loaded: queries, accessors and
/// snapshots give the values that its object gave.
///
/// ```
/// # #[cfg(feature = "runtime")] {
/// use cl_runtime::{Device, Properties};
///
/// let map = Device::best()?.properties();
/// assert!(map.get("CL_DEVICE_MAX_COMPUTE_UNITS").and_then(|units| units.as_u64()) > Some(0));
/// for (key, value) in map.values() {
///     println!("{key} is {value}");
/// }
/// # }
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct PropertyMap {
    slots: IndexMap<Key, Slot, foldhash::fast::RandomState>,
    pub(crate) is_partial: bool,
}

type Key = Cow<'static, str>;

#[derive(Clone)]
struct Slot {
    entry: Entry,
    query: Option<&'static QueryInfo>,
}

impl PropertyMap {
    /// The property's value, under any spelling of its query. `None` if it has none:
    /// [`entry`](Self::entry) tells why.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Value> {
        match self.entry(key)? {
            Entry::Value(value) => Some(value),
            _ => None,
        }
    }

    /// The property's entry, under any spelling of its query. `None` if it was not declared.
    #[inline]
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        let is_alias = |slot: &&Slot| slot.query.is_some_and(|query| query.is_spelled(key));
        self.slots.get(key).or_else(|| self.slots.values().find(is_alias)).map(|slot| &slot.entry)
    }

    /// Every key, unsupported ones included.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator {
        self.iter().map(|(key, _)| key)
    }

    /// Every entry, unsupported ones included.
    #[inline]
    pub fn iter(&self) -> Entries<'_> {
        Entries(self.slots.iter())
    }

    /// The properties that have a value.
    #[inline]
    pub fn values(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.iter().filter_map(|(key, entry)| match entry {
            Entry::Value(value) => Some((key, value)),
            _ => None,
        })
    }

    /// The properties that failed.
    #[inline]
    pub fn errors(&self) -> impl Iterator<Item = (&str, &Error)> {
        self.iter().filter_map(|(key, entry)| match entry {
            Entry::Error(error) => Some((key, error)),
            _ => None,
        })
    }

    /// The number of entries, unsupported ones included.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Whether the map has no entry.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// Whether a key that it lacks is unknown, rather than unsupported, as in a map that was read
    /// from clinfo's output. A query for such a key gives [`Error::NotRecorded`].
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// Keeps only the entries for which `keep` is true.
    pub fn retain(&mut self, mut keep: impl FnMut(&str, &Entry) -> bool) {
        self.slots.retain(|key, slot| keep(key, &slot.entry));
    }

    /// A copy of the map with scalars only: a list becomes `KEY[0]`, `KEY[1]` and so on, and a record
    /// `KEY.field`. An empty list leaves no entry.
    #[inline]
    pub fn flattened(&self) -> PropertyMap {
        let mut flat = Self { is_partial: self.is_partial, ..Self::default() };
        for (key, slot) in &self.slots {
            match &slot.entry {
                Entry::Value(value) => flat.insert_scalars(key, value, slot.query),
                other => flat.insert(key.clone(), other.clone(), slot.query),
            }
        }
        flat
    }

    #[inline]
    fn insert_scalars(&mut self, key: &str, value: &Value, query: Option<&'static QueryInfo>) {
        if let Value::Record(fields) = value {
            for (name, field) in fields {
                self.insert_scalars(&format!("{key}.{name}"), field, None);
            }
        } else if let Some(items) = value.as_list() {
            for (index, item) in items.iter().enumerate() {
                self.insert_scalars(&format!("{key}[{index}]"), item, None);
            }
        } else {
            self.insert(key.to_owned(), Entry::Value(value.clone()), query);
        }
    }

    fn insert(&mut self, key: impl Into<Key>, entry: Entry, query: Option<&'static QueryInfo>) {
        self.slots.insert(key.into(), Slot { entry, query });
    }

    /// The query's entry, which is made unsupported.
    #[inline]
    fn place(&mut self, query: &'static QueryInfo) -> &mut Entry {
        let slot = Slot { entry: Entry::Unsupported, query: Some(query) };
        let (index, _) = self.slots.insert_full(query.key.into(), slot);
        &mut self.slots[index].entry
    }

    #[cfg(feature = "files")]
    pub(crate) fn partial() -> Self {
        Self { is_partial: true, ..Self::default() }
    }

    #[cfg(feature = "files")]
    pub(crate) fn insert_query(&mut self, query: &'static QueryInfo, entry: Entry) {
        *self.place(query) = entry;
    }

    #[inline]
    fn brief_errors(&self) -> IndexMap<&str, String> {
        self.errors().map(|(key, error)| (key, error.brief(key))).collect()
    }
}

impl<K: AsRef<str>> FromIterator<(K, Entry)> for PropertyMap {
    fn from_iter<I: IntoIterator<Item = (K, Entry)>>(entries: I) -> Self {
        let mut map = Self::default();
        for (key, entry) in entries {
            map.insert(key.as_ref().to_owned(), entry, info::find(key.as_ref()));
        }
        map
    }
}

impl PartialEq for PropertyMap {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs]: [IndexMap<_, _>; 2] = [self, other].map(|map| map.values().collect());
        ours == theirs
            && self.is_partial == other.is_partial
            && self.brief_errors() == other.brief_errors()
    }
}

impl fmt::Display for PropertyMap {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|(key, entry)| match entry {
            Entry::Value(value) => writeln!(f, "{}: {value}", Printable(key)),
            Entry::Error(error) => {
                writeln!(f, "{}: <error: {}>", Printable(key), Printable(error.brief(key)))
            }
            Entry::Unsupported => Ok(()),
        })
    }
}

impl fmt::Debug for PropertyMap {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self).finish()
    }
}

/// The iterator of [`PropertyMap::iter`].
#[derive(Clone)]
pub struct Entries<'a>(indexmap::map::Iter<'a, Key, Slot>);

impl<'a> Iterator for Entries<'a> {
    type Item = (&'a str, &'a Entry);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(|(key, slot)| (&**key, &slot.entry))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl DoubleEndedIterator for Entries<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.0.next_back().map(|(key, slot)| (&**key, &slot.entry))
    }
}

impl ExactSizeIterator for Entries<'_> {}

impl fmt::Debug for Entries<'_> {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

impl<'a> IntoIterator for &'a PropertyMap {
    type Item = (&'a str, &'a Entry);
    type IntoIter = Entries<'a>;

    #[inline]
    fn into_iter(self) -> Entries<'a> {
        self.iter()
    }
}
