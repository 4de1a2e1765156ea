//! The spans of the crate `tracing` that this thread is in, which count as scopes.

use tracing::span::Id;
use tracing_subscriber::registry::{LookupSpan, Registry};

/// A place among this thread's spans. The spans inside it come after a scope that was opened there.
pub(super) struct Place(Option<Id>);

impl Place {
    pub const OUTSIDE: Self = Self(None);

    pub fn current() -> Self {
        Self(tracing::dispatcher::get_default(|it| it.current_span().id().cloned()))
    }

    /// `path`, and then the names of the spans inside this place. `None` if there are no such spans.
    pub fn extend(&self, path: &str) -> Option<String> {
        let inner_first = tracing::dispatcher::get_default(|dispatch| {
            let (id, metadata) = dispatch.current_span().into_inner()?;
            // Only a registry, which the usual subscribers are built on, knows a span's parents.
            let names = match dispatch.downcast_ref::<Registry>().and_then(|it| it.span(&id)) {
                Some(span) => span
                    .scope()
                    .take_while(|it| Some(it.id()) != self.0)
                    .map(|it| it.name())
                    .collect(),
                None => Vec::from_iter((Some(id) != self.0).then(|| metadata.name())),
            };
            Some(names).filter(|names| !names.is_empty())
        })?;
        let outer = Some(path).filter(|path| !path.is_empty());
        Some(Vec::from_iter(outer.into_iter().chain(inner_first.into_iter().rev())).join("/"))
    }
}
