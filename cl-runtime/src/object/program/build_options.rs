//! Build options that are written from Rust's values.

use std::fmt;
use std::ops::Deref;
use std::path::Path;

use super::Program;
use crate::error::Result;

/// The options of a build, written so that every driver reads the same from them. It dereferences to the
/// `str` that [`Program::build`] takes.
///
/// ```
/// use cl_runtime::BuildOptions;
///
/// let options = BuildOptions::new().define("TILE", 16)?.define("DAMPING", 1f32)?.option("-cl-mad-enable");
/// assert_eq!(&*options, "-DTILE=16 -DDAMPING=1.0f -cl-mad-enable");
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct BuildOptions(String);

impl BuildOptions {
    /// No options.
    pub const fn new() -> Self {
        Self(String::new())
    }

    /// Defines a macro. A number becomes a literal with exactly its value and type, so an `f32` stays a `float`
    /// and a `u64` a `ulong`. A `usize` or an `isize` is plain digits, which are an `int` if they fit one.
    /// A `bool` becomes 1 or 0, and text is taken as OpenCL C, such as `"unsigned int"`.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the name is no identifier, or if the text
    /// has a quote, a backslash or a comment, which drivers read differently.
    pub fn define(self, name: &str, value: impl MacroValue) -> Result<Self> {
        let is_identifier = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        ensure!(is_identifier, "{name:?} cannot be the name of a macro");
        let text = value.to_opencl_c();
        let word = as_one_word(&text).ok_or_else(|| {
            crate::Error::InvalidInput(format!(
                "no option gives every driver {name} as {text:?}: define it in the source"
            ))
        })?;
        Ok(self.option(&format!("-D{name}={word}")))
    }

    /// Adds a folder in which `#include` looks.
    ///
    /// # Errors
    /// As for [`Program::include_option`].
    pub fn include(self, folder: impl AsRef<Path>) -> Result<Self> {
        Ok(self.option(&Program::include_option(folder.as_ref())?))
    }

    /// Adds options as they are written, such as `-cl-std=CL2.0`.
    pub fn option(mut self, text: &str) -> Self {
        if !self.0.is_empty() {
            self.0.push(' ');
        }
        self.0.push_str(text);
        self
    }
}

/// Rewrites `text` without spaces. Drivers disagree on quotes, but to each an empty comment is a space.
fn as_one_word(text: &str) -> Option<String> {
    let is_risky = |letter: char| {
        matches!(letter, '"' | '\'' | '\\') || letter.is_control() && !letter.is_whitespace()
    };
    let has_comment = |text: &str| text.contains("/*") || text.contains("//");
    if text.contains(is_risky) || has_comment(text) {
        return None;
    }
    let mut word = String::new();
    for token in text.split_whitespace() {
        // A comment after a slash would itself begin with two slashes.
        match word.chars().next_back() {
            Some('/') if token.starts_with(['*', '/', '=']) => return None,
            None | Some('/') => {}
            Some(_) => word.push_str("/**/"),
        }
        word.push_str(token);
    }
    Some(word)
}

impl Deref for BuildOptions {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for BuildOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A value for [`BuildOptions::define`].
pub trait MacroValue {
    /// The value as OpenCL C.
    fn to_opencl_c(&self) -> String;
}

impl<T: MacroValue + ?Sized> MacroValue for &T {
    fn to_opencl_c(&self) -> String {
        T::to_opencl_c(self)
    }
}

macro_rules! macro_values {
    ($($($type:ty),*: |$value:ident| $text:expr;)*) => {$($(
        impl MacroValue for $type {
            #[inline]
            fn to_opencl_c(&self) -> String {
                let $value = self;
                $text
            }
        }
    )*)*};
}

macro_values! {
    str, String: |text| text.to_string();
    bool: |flag| u8::from(*flag).to_string();
    // A size has no suffix, so that `float##WIDTH` works and `index - TILE` can be negative.
    i8, i16, i32, isize, u8, u16, usize: |number| integer(*number as i128, "");
    u32: |number| integer(i128::from(*number), "U");
    i64: |number| integer(i128::from(*number), "L");
    u64: |number| integer(i128::from(*number), "UL");
    f32: |number| real(format!("{number:?}"), "f");
    f64: |number| real(format!("{number:?}"), "");
}

#[inline]
fn integer(number: i128, suffix: &str) -> String {
    match i64::try_from(number) {
        // The literal without its sign would not fit the type.
        Ok(least) if least == i64::MIN || least == i64::from(i32::MIN) => {
            format!("({}{suffix}-1)", least + 1)
        }
        Ok(..0) => format!("({number}{suffix})"),
        Ok(_) => format!("{number}{suffix}"),
        Err(_) => format!("{number}UL"),
    }
}

/// `digits` are Rust's shortest that read back as the same number.
#[inline]
fn real(digits: String, suffix: &str) -> String {
    let special =
        |name| if suffix.is_empty() { format!("((double){name})") } else { format!("({name})") };
    match &*digits {
        "NaN" => special("NAN"),
        "inf" => special("INFINITY"),
        "-inf" => special("-INFINITY"),
        _ if digits.starts_with('-') => format!("({digits}{suffix})"),
        _ => digits + suffix,
    }
}
