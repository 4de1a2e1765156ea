//! The functions through which a program marks its phases: NVTX's, and two for cl-runtime's scopes.
//!
//! NVTX is only headers. At its first use, each copy of them loads the library that a variable names, and
//! lets that library fill its tables of functions. The numbers here are those of `nvtxTypes.h`.

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::Mutex;

use crate::objects::objects;
use crate::scopes::interned;
use crate::system::lock;
use crate::thread::Thread;

const CALLBACKS: u32 = 1;
const CORE: c_int = 1;
const DOMAINS: c_int = 5;

/// What NVTX's push and pop give when no tool keeps count, and when there is no range to pop.
const NOT_TRACKED: c_int = -2;
const NOTHING_TO_POP: c_int = -1;

const LONGEST_NAME: usize = 200;

/// The handle of a domain or of a registered string is the address of its name.
type Handle = *const String;

const DEFAULT_DOMAIN: Handle = std::ptr::null();

#[repr(C)]
pub struct Callbacks {
    _size: usize,
    table_of: extern "C" fn(c_int, &mut *const *mut *const (), &mut c_uint) -> c_int,
}

/// `nvtxEventAttributes_t`.
#[repr(C)]
struct Attributes {
    _version: u16,
    size: u16,
    _category_colour_and_payload_type: [u32; 5],
    _payload: u64,
    message_type: i32,
    message: *const c_void,
}

/// One of the ways in which NVTX's functions take a name.
trait Name: Copy {
    /// # Safety
    /// The pointer is null, or what NVTX says that it is.
    unsafe fn read_name(self) -> Option<String>;

    /// # Safety
    /// As for [`read_name`](Self::read_name).
    unsafe fn text(self) -> String {
        // SAFETY: the caller vouches for the pointer.
        let name = unsafe { self.read_name() }.filter(|name| !name.is_empty());
        name.map_or("(unnamed)".to_owned(), |name| name.chars().take(LONGEST_NAME).collect())
    }
}

impl Name for *const c_char {
    unsafe fn read_name(self) -> Option<String> {
        // SAFETY: the caller vouches for the string.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self) }.to_string_lossy().into())
    }
}

/// A string of `wchar_t`.
impl Name for *const u32 {
    unsafe fn read_name(self) -> Option<String> {
        // SAFETY: nothing is read past the zero.
        let codes = (0..).map(|index| unsafe { *self.add(index) }).take_while(|code| *code != 0);
        let characters =
            codes.map(|code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
        (!self.is_null()).then(|| characters.collect())
    }
}

impl Name for *const Attributes {
    unsafe fn read_name(self) -> Option<String> {
        // SAFETY: the caller vouches for the struct, whose type says what the message is.
        unsafe {
            let it = self.as_ref().filter(|it| usize::from(it.size) >= size_of::<Attributes>())?;
            match it.message_type {
                1 => it.message.cast::<c_char>().read_name(),
                2 => it.message.cast::<u32>().read_name(),
                3 => it.message.cast::<String>().as_ref().cloned(),
                _ => None,
            }
        }
    }
}

/// Runs `mark` for the calling thread, unless the tool has ended.
fn marking<T>(mark: impl FnOnce(&Thread) -> T) -> Option<T> {
    let thread = Thread::current()?;
    let result = mark(thread);
    thread.end_call();
    Some(result)
}

unsafe extern "C" fn push_in<N: Name>(domain: Handle, name: N) -> c_int {
    // SAFETY: the program has passed this name to NVTX.
    let name = unsafe { name.text() };
    marking(|it| it.session.scopes.push(&it.ranges, domain.addr(), name, &it.writer))
        .unwrap_or(NOT_TRACKED)
}

extern "C" fn pop_in(domain: Handle) -> c_int {
    marking(|it| it.session.scopes.pop(&it.ranges, domain.addr(), &it.writer))
        .map_or(NOT_TRACKED, |depth| depth.unwrap_or(NOTHING_TO_POP))
}

unsafe extern "C" fn start_in<N: Name>(_: Handle, name: N) -> u64 {
    // SAFETY: the program has passed this name to NVTX.
    let name = unsafe { name.text() };
    marking(|it| it.session.scopes.start(&it.ranges, name, &it.writer)).unwrap_or(0)
}

extern "C" fn end_in(_: Handle, id: u64) {
    marking(|it| it.session.scopes.end(id, &it.writer));
}

/// Gives one handle for each name. Like NVTX's own tools, the layer never frees it.
unsafe extern "C" fn register_in<N: Name>(_: Handle, name: N) -> Handle {
    static NAMES: Mutex<BTreeSet<&'static String>> = Mutex::new(BTreeSet::new());
    // SAFETY: the program has passed this name to NVTX.
    let name = unsafe { name.text() };
    // A fork waits for the lock of `objects`, so no child finds `NAMES` locked.
    let (_no_fork, mut names) = (objects(), lock(&NAMES));
    interned(&mut names, name)
}

unsafe extern "C" fn push<N: Name>(name: N) -> c_int {
    // SAFETY: the caller has promised what this call needs.
    unsafe { push_in(DEFAULT_DOMAIN, name) }
}

extern "C" fn pop() -> c_int {
    pop_in(DEFAULT_DOMAIN)
}

unsafe extern "C" fn start<N: Name>(name: N) -> u64 {
    // SAFETY: the caller has promised what this call needs.
    unsafe { start_in(DEFAULT_DOMAIN, name) }
}

extern "C" fn end(id: u64) {
    end_in(DEFAULT_DOMAIN, id);
}

unsafe extern "C" fn create_domain<N: Name>(name: N) -> Handle {
    // SAFETY: the caller has promised what this call needs.
    unsafe { register_in(DEFAULT_DOMAIN, name) }
}

/// Fills the tables of one copy of NVTX. The functions that are left out do nothing.
///
/// # Safety
/// NVTX is the caller.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn InitializeInjectionNvtx2(
    export: extern "C" fn(u32) -> Option<&'static Callbacks>,
) -> c_int {
    type Narrow = *const c_char;
    type Wide = *const u32;
    type Full = *const Attributes;
    let functions = [
        (CORE, 4, start::<Full> as *const ()),
        (CORE, 5, start::<Narrow> as _),
        (CORE, 6, start::<Wide> as _),
        (CORE, 7, end as _),
        (CORE, 8, push::<Full> as _),
        (CORE, 9, push::<Narrow> as _),
        (CORE, 10, push::<Wide> as _),
        (CORE, 11, pop as _),
        (DOMAINS, 2, start_in::<Full> as _),
        (DOMAINS, 3, end_in as _),
        (DOMAINS, 4, push_in::<Full> as _),
        (DOMAINS, 5, pop_in as _),
        (DOMAINS, 10, register_in::<Narrow> as _),
        (DOMAINS, 11, register_in::<Wide> as _),
        (DOMAINS, 12, create_domain::<Narrow> as _),
        (DOMAINS, 13, create_domain::<Wide> as _),
    ];
    let Some(callbacks) = export(CALLBACKS) else { return 0 };
    for (module, index, function) in functions {
        let (mut table, mut len) = (std::ptr::null(), 0);
        if (callbacks.table_of)(module, &mut table, &mut len) != 0 && index < len as usize {
            // SAFETY: the table has that many places for functions, and NVTX waits for us to fill them.
            unsafe { **table.add(index) = function };
        }
    }
    1
}

/// cl-runtime tells that this path is now the calling thread's scope.
///
/// # Safety
/// `path` points to `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clprobeSetScope(path: *const u8, len: usize) {
    // SAFETY: the caller vouches for the bytes.
    let path = String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(path, len) });
    marking(|it| it.session.scopes.set_runtimes_path(&it.ranges, &path));
}

/// cl-runtime tells that the scope of this path has just ended, after `ns` nanoseconds.
///
/// # Safety
/// `path` points to `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clprobeEndScope(path: *const u8, len: usize, ns: i64) {
    // SAFETY: the caller vouches for the bytes.
    let path = String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(path, len) });
    marking(|it| it.session.scopes.add_runtimes_span(&it.ranges, &path, ns, &it.writer));
}
