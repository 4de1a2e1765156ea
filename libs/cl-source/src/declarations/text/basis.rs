/// What decides a piece of the source: whether it is there, and how it is spelled.
///
/// The variants go from the most certain to the least, so `max` combines them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// The files alone, so every build sees the same.
    #[default]
    Files,
    /// A macro of the prelude, which a later `-D` may replace.
    Prelude,
    /// A macro that the device or a later `-D` may define, so that our reading is a guess.
    Guess,
    /// A name in the prelude that OpenCL C does not know, by its index in `Strays`.
    Stray(u8),
}
