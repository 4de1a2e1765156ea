//! A sentence that names sites. Their lines are known only at the end, once debug info has been read.

use cl_profile::ledger::{NameSite, SiteId};

/// Pieces of text, each of which a site may follow.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sentence(Vec<(String, Option<SiteId>)>);

impl Sentence {
    /// Adds ` at` and the site, if it turns out to have a name.
    pub fn at(mut self, site: Option<SiteId>) -> Self {
        self.0.push((String::new(), site));
        self
    }

    pub fn then(mut self, text: impl Into<String>) -> Self {
        self.0.push((text.into(), None));
        self
    }

    /// Puts a kernel's name first.
    pub fn about(mut self, kernel: &str) -> Self {
        self.0.insert(0, (format!("`{kernel}`: "), None));
        self
    }

    /// Adds a list of things with their sites, and counts those that would make it too long.
    pub fn listing(
        mut self,
        things: impl ExactSizeIterator<Item = (String, Option<SiteId>)>,
    ) -> Self {
        const MOST_NAMED: usize = 8;
        let rest = things.len().saturating_sub(MOST_NAMED);
        for (index, (thing, site)) in things.take(MOST_NAMED).enumerate() {
            self = self.then(if index == 0 { "" } else { ", " }).then(thing).at(site);
        }
        if rest > 0 { self.then(format!(" and {rest} more")) } else { self }
    }

    pub fn to_text(&self, name: NameSite<'_>) -> String {
        let piece = |(text, site): &(String, Option<SiteId>)| match site.and_then(&mut *name) {
            Some(site) => format!("{text} at {site}"),
            None => text.clone(),
        };
        self.0.iter().map(piece).collect()
    }
}

impl<T: Into<String>> From<T> for Sentence {
    fn from(text: T) -> Self {
        Self::default().then(text)
    }
}
