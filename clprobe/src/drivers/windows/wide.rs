//! Windows's strings of UTF-16.

/// The text before the first NUL.
pub fn text(wide: &[u16]) -> String {
    String::from_utf16_lossy(wide.split(|unit| *unit == 0).next().unwrap_or_default())
}
