use std::fmt;

/// Owns the text of every file and expanded macro, so that all else can borrow it.
#[derive(Default)]
pub struct Arena(typed_arena::Arena<u8>);

impl Arena {
    pub(crate) fn alloc_str(&self, text: &str) -> &str {
        self.0.alloc_str(text)
    }
}

impl fmt::Debug for Arena {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Arena").field("bytes", &self.0.len()).finish()
    }
}
