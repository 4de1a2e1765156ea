use super::Error;

/// A refusal for a state that will pass. It becomes an [`Error::InvalidInput`], which programs
/// match on, so its text is what tells it from a mistake.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Busy(&'static str);

macro_rules! states {
    ($($name:ident = $text:literal;)*) => {
        impl Busy {
            $(pub const $name: Self = Self($text);)*

            pub(super) fn has_text(text: &str) -> bool {
                [$(Self::$name),*].iter().any(|busy| busy.0 == text)
            }
        }
    };
}

states! {
    MAPPED = "the memory, or a buffer that shares it, is mapped: drop the mapping first";
    TRANSFERRING = "another thread is reading or writing the memory: map it afterwards";
    UNMAP_IS_HELD = "the memory's unmap is waiting for a user event: set that first, or put this \
                     command after the unmap";
    WOULD_BE_HELD = "the command would wait for a user event, which this queue cannot do: set that first";
    QUEUE_IS_BROKEN = "a command of the queue has failed, and others wait for a user event: set \
                       that first, or use another queue";
    BEHIND_FAILURE = "the command would wait for one that has failed and is still behind a user \
                      event: set that first";
}

impl From<Busy> for Error {
    fn from(busy: Busy) -> Self {
        Self::InvalidInput(busy.0.to_owned())
    }
}
