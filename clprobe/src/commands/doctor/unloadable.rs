//! What each system makes of the error of a library that does not load.

/// Why the system cannot load a library.
pub enum Unloadable {
    IsMissing,
    /// The library is built for this other architecture.
    IsFor(String),
    /// The library depends on this other library, which is missing.
    Needs(String),
}
