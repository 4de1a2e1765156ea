//! A map answers queries as the object did that it describes.

use super::{Entry, PropertyMap, Slot};
use crate::error::{Error, Result, Status};
use crate::query::{InfoSource, QueryInfo, Support, read};
use cl_profile::text::Printable;

impl PropertyMap {
    /// A query of the caller's own has only its name in a file, and may share its id with ours.
    #[inline]
    fn entry_for(&self, query: &QueryInfo) -> Option<&Entry> {
        let slot = self.slots.get(query.key).or_else(|| self.slot_with(query.id));
        slot.map(|slot| &slot.entry)
    }

    #[inline]
    fn slot_with(&self, id: u32) -> Option<&Slot> {
        self.slots.values().find(|slot| slot.query.is_some_and(|query| query.id == id))
    }
}

/// A file keeps only the text of an error.
#[inline]
fn status_in(error: &Error) -> Option<Status> {
    error.status().or_else(|| Status::from_text(&error.to_string()))
}

/// A map answers queries of every kind, because it does not know what it describes.
impl<K> InfoSource<K> for PropertyMap {
    fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, Status> {
        match self.slot_with(id) {
            Some(Slot { entry: Entry::Value(value), query: Some(query) }) => {
                read::answer(&(query.codec.reply_for)(value).ok_or(Status::INVALID_OPERATION)?, out)
            }
            Some(Slot { entry: Entry::Error(error), .. }) => {
                Err(status_in(error).unwrap_or(Status::INVALID_OPERATION))
            }
            _ => Err(Status::INVALID_VALUE),
        }
    }

    fn read_strings(&self, query: &'static QueryInfo) -> Option<Result<Vec<u8>>> {
        InfoSource::<K>::read_saved(self, query)
    }

    fn read_saved(&self, query: &'static QueryInfo) -> Option<Result<Vec<u8>>> {
        let (key, refused) = (query.key, |status| Some(Err(query.refusal(status))));
        match self.entry_for(query) {
            Some(Entry::Value(value)) => {
                let format = self.slot_with(query.id).and_then(|slot| slot.query).unwrap_or(query);
                let wrong =
                    || Error::Other(format!("{key}: {value:.80} is not of this query's type"));
                Some((format.codec.reply_for)(value).ok_or_else(wrong))
            }
            Some(Entry::Error(error @ Error::Other(text))) => match status_in(error) {
                Some(status) => refused(status),
                None => Some(Err(Error::Other(format!("{key}: {}", Printable(text))))),
            },
            Some(Entry::Error(error)) => Some(Err(error.clone())),
            None if self.is_partial => Some(Err(Error::NotRecorded { key })),
            Some(Entry::Unsupported) | None => refused(Status::INVALID_VALUE),
        }
    }

    fn support(&self, query: &QueryInfo) -> Option<Support> {
        match self.entry_for(query) {
            // Its version and extensions may still rule the query out.
            None if self.is_partial => None,
            Some(Entry::Unsupported) | None => Some(Support::Absent),
            Some(_) => Some(Support::Promised),
        }
    }
}
