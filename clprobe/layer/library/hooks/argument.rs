//! The types of arguments and results: what the layer finds in each, and how a log shows it.

use std::ffi::{CStr, c_char, c_void};
use std::fmt::Write;

use crate::driver::{Handle, Status};

/// A pointer that the layer has no general use for.
pub type Opaque = *mut c_void;
pub type Handles = *const Handle;
pub type Text = *const c_char;
/// A list of sizes: three for a region, or one for each of a launch's dimensions.
pub type Sizes = *const usize;
pub type StatusOut = *mut Status;
pub type EventOut = *mut Handle;

/// The most bytes of a text, and of a kernel's argument, that a log shows.
const LONGEST_TEXT: usize = 1000;
const LONGEST_VALUE: usize = 16;

/// A C array as a slice, or `None` for a null. Any other `items` must point to `count` items.
#[inline]
pub unsafe fn list<'a, T>(items: *const T, count: usize) -> Option<&'a [T]> {
    // SAFETY: the caller vouches for the length.
    (!items.is_null()).then(|| unsafe { std::slice::from_raw_parts(items, count) })
}

/// The bytes of a C string. A null gives no bytes.
pub unsafe fn bytes_of<'a>(text: Text) -> &'a [u8] {
    // SAFETY: the caller vouches for the string.
    if text.is_null() { &[] } else { unsafe { CStr::from_ptr(text) }.to_bytes() }
}

/// What the log of an argument depends on.
pub struct Circumstances {
    pub has_succeeded: bool,
    pub dimensions: Option<u64>,
    pub size: Option<u64>,
}

pub trait Argument: Copy + Default {
    /// The argument's value, or its address if it is a pointer. A status and a place for a result
    /// are never read as numbers, and give 0.
    fn number(self) -> u64 {
        0
    }

    /// What a function with this type of result returns when it refuses a call.
    fn refusal(_status: Status) -> Self {
        Self::default()
    }

    #[inline]
    fn as_handle(self) -> Option<Handle> {
        None
    }

    #[inline]
    fn as_status(self) -> Option<Status> {
        None
    }

    #[inline]
    fn as_status_out(&mut self) -> Option<&mut StatusOut> {
        None
    }

    #[inline]
    fn as_event_out(&mut self) -> Option<&mut EventOut> {
        None
    }

    /// The argument as the log shows it, or `None` to leave it out.
    unsafe fn shown(self, _name: &str, _: &Circumstances) -> Option<String> {
        Some(hex(self.number()))
    }
}

fn hex(number: u64) -> String {
    if number == 0 { "0".to_owned() } else { format!("{number:#x}") }
}

impl Argument for () {}

impl Argument for u64 {
    #[inline]
    fn number(self) -> u64 {
        self
    }
}

impl Argument for Handle {
    #[inline]
    fn as_handle(self) -> Option<Handle> {
        Some(self)
    }

    #[inline]
    fn number(self) -> u64 {
        self.address() as u64
    }
}

impl Argument for Handles {
    #[inline]
    fn number(self) -> u64 {
        self.expose_provenance() as u64
    }
}

impl Argument for usize {
    #[inline]
    fn number(self) -> u64 {
        self as u64
    }

    unsafe fn shown(self, _: &str, _: &Circumstances) -> Option<String> {
        Some(self.to_string())
    }
}

impl Argument for u32 {
    #[inline]
    fn number(self) -> u64 {
        self.into()
    }

    unsafe fn shown(self, name: &str, _: &Circumstances) -> Option<String> {
        Some(if name == "query" { hex(self.into()) } else { self.to_string() })
    }
}

impl Argument for Status {
    fn refusal(status: Status) -> Self {
        status
    }

    #[inline]
    fn as_status(self) -> Option<Status> {
        Some(self)
    }

    unsafe fn shown(self, _: &str, _: &Circumstances) -> Option<String> {
        Some(self.to_string())
    }
}

impl Argument for Opaque {
    #[inline]
    fn number(self) -> u64 {
        self.expose_provenance() as u64
    }

    unsafe fn shown(self, name: &str, call: &Circumstances) -> Option<String> {
        let size = call.size.filter(|_| name == "argument" && call.has_succeeded);
        // SAFETY: the driver has read that many bytes.
        let Some(bytes) = size.and_then(|size| unsafe { list(self.cast::<u8>(), size as usize) })
        else {
            return Some(hex(self.number()));
        };
        let mut text = String::new();
        bytes.iter().take(LONGEST_VALUE).for_each(|byte| _ = write!(text, "{byte:02x}"));
        Some(format!("<{text}{}>", if bytes.len() > LONGEST_VALUE { ".." } else { "" }))
    }
}

impl Argument for Text {
    #[inline]
    fn number(self) -> u64 {
        self.expose_provenance() as u64
    }

    unsafe fn shown(self, _: &str, _: &Circumstances) -> Option<String> {
        // SAFETY: the specification says that the argument is a string.
        let bytes = unsafe { bytes_of(self) };
        Some(format!("{:?}", String::from_utf8_lossy(bytes.get(..LONGEST_TEXT).unwrap_or(bytes))))
    }
}

impl Argument for Sizes {
    fn number(self) -> u64 {
        self.expose_provenance() as u64
    }

    unsafe fn shown(self, _: &str, call: &Circumstances) -> Option<String> {
        let count = Some(call.dimensions.unwrap_or(3)).filter(|count| *count <= 3);
        // SAFETY: the specification says that the list has `count` sizes.
        let sizes = count.and_then(|count| unsafe { list(self, count as usize) });
        Some(sizes.map_or(hex(self.number()), |sizes| format!("{sizes:?}")))
    }
}

impl Argument for StatusOut {
    #[inline]
    fn as_status_out(&mut self) -> Option<&mut StatusOut> {
        Some(self)
    }

    unsafe fn shown(self, _: &str, _: &Circumstances) -> Option<String> {
        None
    }
}

impl Argument for EventOut {
    #[inline]
    fn as_event_out(&mut self) -> Option<&mut EventOut> {
        Some(self)
    }

    unsafe fn shown(self, _: &str, call: &Circumstances) -> Option<String> {
        // SAFETY: the driver has written an event there.
        (call.has_succeeded && !self.is_null()).then(|| hex(unsafe { *self }.number()))
    }
}
