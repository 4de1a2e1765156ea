use super::decode::formats;
use super::encode::each;
use super::{Decode, Shape, Value};

/// What follows the first NUL is padding or garbage.
// Fault::StringIsUnclean
#[inline]
fn before_nul(bytes: &[u8]) -> &[u8] {
    // bstr's search makes string accessors faster. A build without the runtime does without that
    // dependency, to compile faster.
    #[cfg(feature = "runtime")]
    let end = bstr::ByteSlice::find_byte(bytes, 0);
    #[cfg(not(feature = "runtime"))]
    let end = std::ffi::CStr::from_bytes_until_nul(bytes).ok().map(std::ffi::CStr::count_bytes);
    end.map_or(bytes, |end| &bytes[..end])
}

/// Not inlined, because inlining makes a string accessor a fifth slower.
pub(super) fn text(bytes: &[u8]) -> String {
    lossy(before_nul(bytes).trim_ascii())
}

#[inline]
fn lossy(bytes: &[u8]) -> String {
    #[cfg(feature = "runtime")]
    let text = bstr::ByteSlice::to_str_lossy(bytes);
    #[cfg(not(feature = "runtime"))]
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
    text.into_owned()
}

#[inline]
fn log_text(reply: &[u8]) -> String {
    let parts = reply.split(|byte| *byte == 0).map(<[u8]>::trim_ascii_end);
    text(&Vec::from_iter(parts.filter(|part| !part.is_empty())).join(&b'\n'))
}

fn separated(reply: &[u8], is_separator: impl Fn(&u8) -> bool) -> Vec<String> {
    let items = before_nul(reply).split(is_separator).map(<[u8]>::trim_ascii);
    items.filter(|item| !item.is_empty()).map(lossy).collect()
}

#[inline]
fn with_nul(text: &Value) -> Option<Vec<u8>> {
    Some(text.as_text()?.bytes().chain([0]).collect())
}

#[inline]
fn joined(separator: &str, list: &Value) -> Option<Vec<u8>> {
    let items = list.as_list()?;
    let items: Option<Vec<_>> = items.iter().map(Value::as_text).collect();
    with_nul(&items?.join(separator).into())
}

/// Decodes `a;b;c` as a `Vec<String>`.
#[derive(Debug)]
pub enum SemicolonSeparated {}

/// Decodes a compiler's log as a `String`. Text after a NUL is kept.
// Fault::LogHasNuls
#[derive(Debug)]
pub enum Log {}

/// Decodes source code as a `String`, without trimming it, so that its line numbers stay right.
#[derive(Debug)]
pub enum Verbatim {}

/// Decodes `const char*[]` as a `Vec<String>`. Such a query is unsupported on a plain
/// [`InfoSource`](trait@crate::InfoSource), because bytes from safe code are never dereferenced as
/// pointers.
#[derive(Debug)]
pub enum StringPointers {}

formats! {
    /// The text is cut at the first NUL and trimmed. Bytes that are not UTF-8 become U+FFFD.
    String => String, Short, |reply| Some(text(reply)), |value| with_nul(value);

    Log => String, Long, |reply| Some(log_text(reply)), |value| with_nul(value);

    Verbatim => String, Long, |reply| Some(lossy(before_nul(reply))), |value| with_nul(value);

    /// The items are separated by white space, as in a list of extensions.
    Vec<String> => Vec<String>, Long,
    |reply| Some(separated(reply, u8::is_ascii_whitespace)), |list| joined(" ", list);

    SemicolonSeparated => Vec<String>, Long,
    |reply| Some(separated(reply, |byte| *byte == b';')), |list| joined(";", list);

    /// The input is not the pointers but the strings that they point to, each with its NUL.
    StringPointers => Vec<String>, StringPointers,
    |strings| Some(strings.split_inclusive(|byte| *byte == 0).map(text).collect()),
    |list| each(list, with_nul);
}
