//! The process's CPython, and reading its frames, code objects and strings.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::fs::File;
use std::mem::transmute;
use std::os::unix::fs::FileExt;
use std::ptr::with_exposed_provenance;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use super::layout::{INSTRUCTION_POINTER, Instruction, LENGTH, Layout, STATE_OR_BYTES, TYPE};
use crate::system::{self, global_symbol};

/// The frames that are looked at. Python's default limit on recursion is the same.
const MAX_FRAMES: usize = 1000;

/// From Python 3.14 on, a frame keeps flags in the low bits of its pointer to the code.
const TAG_BITS: usize = 3;

static INTERPRETER: OnceLock<Interpreter> = OnceLock::new();

/// A place in the source of a Python program.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    pub file: String,
    pub function: String,
    pub number: u32,
}

pub struct Interpreter {
    pub(super) layout: Layout,
    /// `PyGILState_GetThisThreadState` and `Py_IsFinalizing`, which need no GIL.
    thread_state: extern "C" fn() -> usize,
    is_finalizing: extern "C" fn() -> c_int,
    /// The addresses of the types of code objects, strings and bytes.
    types: [usize; 3],
    /// One of the constants of [`trust`]. A patched Python may have other offsets than its version's.
    trust: AtomicU8,
}

mod trust {
    pub const UNTRIED: u8 = 0;
    pub const CONFIRMED: u8 = 1;
    pub const REFUTED: u8 = 2;
}

/// A frame of the calling thread. Its pointers are valid until the thread goes back to Python.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    python: &'a Interpreter,
    address: usize,
    pub code: usize,
}

/// The characters of a Python string.
#[derive(Clone, Copy)]
pub(super) struct Characters<'a> {
    /// The bytes of each character: 1, 2 or 4.
    pub width: usize,
    pub bytes: &'a [u8],
}

/// Looks for a CPython that the layer knows. This takes the dynamic linker's lock, so it runs as the
/// layer is loaded.
pub fn prepare() {
    if let Some(found) = Interpreter::find() {
        INTERPRETER.get_or_init(|| found);
    }
}

impl Interpreter {
    #[inline]
    pub fn get() -> Option<&'static Self> {
        INTERPRETER.get()
    }

    fn find() -> Option<Self> {
        type Function<R> = Option<extern "C" fn() -> R>;
        let has = |name| !global_symbol(name).is_null();
        let finalizing =
            [c"Py_IsFinalizing", c"_Py_IsFinalizing"].into_iter().find(|it| has(it))?;
        // SAFETY: CPython gives these names these types, and its version is a C string.
        let (version, thread_state, is_finalizing) = unsafe {
            let version = global_symbol(c"Py_GetVersion");
            let state = global_symbol(c"PyGILState_GetThisThreadState");
            (
                CStr::from_ptr(transmute::<*mut c_void, Function<*const c_char>>(version)?()),
                transmute::<*mut c_void, Function<usize>>(state)?,
                transmute::<*mut c_void, Function<c_int>>(global_symbol(finalizing))?,
            )
        };
        let layout = Layout::of(version.to_str().ok()?, !has(c"_Py_DecRefShared"))?;
        let types = [c"PyCode_Type", c"PyUnicode_Type", c"PyBytes_Type"];
        let types = types.map(|name| global_symbol(name).addr());
        Some(Self { layout, thread_state, is_finalizing, types, trust: trust::UNTRIED.into() })
    }

    /// An address in the interpreter's machine code.
    pub fn code_address(&self) -> usize {
        self.thread_state as usize
    }

    /// The calling thread's frames, innermost first.
    #[inline]
    pub(super) fn frames(&self) -> impl Iterator<Item = Frame<'_>> {
        // SAFETY: the layout is confirmed, and the thread's frames do not change during this call.
        let next = |frame: &usize| pointer(unsafe { read(frame + self.layout.caller) });
        let frames = std::iter::successors(self.innermost_frame(), next).take(MAX_FRAMES);
        frames.filter_map(|address| {
            // SAFETY: as above. A frame that only marks a call from C has no code object.
            unsafe {
                let code = pointer(read::<usize>(address + self.layout.code) & !TAG_BITS)?;
                let is_code = self.field::<usize>(code, TYPE) == self.types[0];
                is_code.then_some(Frame { python: self, address, code })
            }
        })
    }

    #[inline]
    fn innermost_frame(&self) -> Option<usize> {
        // As Python ends, its main thread frees the frames of the daemon threads.
        if self.trust.load(Relaxed) == trust::REFUTED || (self.is_finalizing)() != 0 {
            return None;
        }
        let state = pointer((self.thread_state)())?;
        // SAFETY: the state is this thread's. Its first fields are public, and so the same in every build.
        let step = |from: usize, offset: &usize| pointer(unsafe { read(from + offset) });
        let frame = self.layout.to_frame.iter().try_fold(state, step)?;
        // A thread that runs no Python may still have a marker, which cannot confirm the layout.
        step(frame, &self.layout.caller).or((!self.layout.has_markers).then_some(frame))?;
        (self.trust.load(Relaxed) == trust::CONFIRMED || self.try_layout(frame)).then_some(frame)
    }

    /// Follows the frames through `/proc`, where a wrong pointer gives an error and no crash. Says whether
    /// they end, and lead to objects of the expected types.
    #[cold]
    fn try_layout(&self, innermost: usize) -> bool {
        let Layout { caller, code, longer_header, file, lines, .. } = self.layout;
        let count_codes = || {
            let memory = File::open("/proc/self/mem").ok()?;
            let word = |base: usize, offset: usize| {
                let mut bytes = [0; size_of::<usize>()];
                memory.read_exact_at(&mut bytes, base.checked_add(offset)? as u64).ok()?;
                Some(usize::from_ne_bytes(bytes))
            };
            let field = |object, offset| word(object, longer_header + offset);
            let (mut frame, mut codes) = (innermost, 0);
            for _ in 0..MAX_FRAMES {
                let object = word(frame, code)? & !TAG_BITS;
                if object != 0 && field(object, TYPE)? == self.types[0] {
                    let found =
                        [field(field(object, file)?, TYPE)?, field(field(object, lines)?, TYPE)?];
                    codes += (found == self.types[1..]).then_some(1)?;
                }
                let Some(next) = pointer(word(frame, caller)?) else { break };
                frame = next;
            }
            Some(codes)
        };
        let is_right = system::uncancelled(count_codes).is_some_and(|codes| codes > 0);
        self.trust.store(if is_right { trust::CONFIRMED } else { trust::REFUTED }, Relaxed);
        is_right
    }

    /// # Safety
    /// The object is alive, and has a `T` at that offset of a build with the GIL.
    #[inline]
    unsafe fn field<T>(&self, object: usize, offset: usize) -> T {
        // SAFETY: the caller vouches for the field.
        unsafe { read(object + self.layout.longer_header + offset) }
    }
}

impl<'a> Frame<'a> {
    #[inline]
    pub fn file(self) -> Characters<'a> {
        self.string(self.python.layout.file)
    }

    #[inline]
    pub fn function(self) -> Characters<'a> {
        self.string(self.python.layout.file + size_of::<usize>())
    }

    #[inline]
    pub fn first_line(self) -> i32 {
        // SAFETY: the frame keeps its code object alive.
        unsafe { self.python.field(self.code, self.python.layout.first_line) }
    }

    #[inline]
    pub fn line_table(self) -> &'a [u8] {
        // SAFETY: the code object keeps its bytes alive, and they never change.
        unsafe {
            let table = self.python.field(self.code, self.python.layout.lines);
            self.contents(table, STATE_OR_BYTES, 1)
        }
    }

    /// The offset in bytes of the instruction that is running.
    #[inline]
    pub fn offset(self) -> usize {
        let Self { python, address, code } = self;
        // SAFETY: these are fields of the frame and of its code object.
        unsafe {
            let start = match python.layout.instruction {
                Instruction::Index { field, unit } => {
                    return usize::try_from(read::<i32>(address + field)).unwrap_or(0) * unit;
                }
                Instruction::Pointer { bytecode } => code + python.layout.longer_header + bytecode,
                Instruction::PointerIntoCopy { index, copies } => {
                    // The list of copies begins with its length.
                    let index = 1 + read::<u32>(address + index) as usize;
                    read(python.field::<usize>(code, copies) + index * size_of::<usize>())
                }
            };
            read::<usize>(address + INSTRUCTION_POINTER).saturating_sub(start)
        }
    }

    /// The string in a field of the code object. An instance of a subclass of `str` keeps its characters
    /// elsewhere, and counts as empty.
    #[inline]
    fn string(self, field: usize) -> Characters<'a> {
        let Layout { kind_bit, string_sizes: [of_ascii, of_others], .. } = self.python.layout;
        // SAFETY: the code object keeps its strings alive, and they never change.
        unsafe {
            let string = self.python.field(self.code, field);
            let state = self.python.field::<u32>(string, STATE_OR_BYTES) >> kind_bit;
            let (width, is_compact, is_ascii) =
                (state as usize & 7, state & 8 != 0, state & 16 != 0);
            let start = if is_ascii { of_ascii } else { of_others };
            let bytes = if is_compact { self.contents(string, start, width) } else { &[] };
            Characters { width, bytes }
        }
    }

    /// # Safety
    /// The object lives as long as the frame, and has its items of `width` bytes from `start` on.
    #[inline]
    unsafe fn contents(self, object: usize, start: usize, width: usize) -> &'a [u8] {
        let start = with_exposed_provenance(object + self.python.layout.longer_header + start);
        // SAFETY: the caller vouches for the object.
        unsafe {
            std::slice::from_raw_parts(start, self.python.field::<usize>(object, LENGTH) * width)
        }
    }
}

impl Characters<'_> {
    pub fn to_text(self) -> String {
        let character = |bytes: &[u8]| {
            let code = bytes.iter().rev().fold(0, |high, byte| high << 8 | u32::from(*byte));
            char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
        };
        self.bytes.chunks(self.width.max(1)).map(character).collect()
    }
}

#[inline]
fn pointer(address: usize) -> Option<usize> {
    (address != 0).then_some(address)
}

#[inline]
unsafe fn read<T>(address: usize) -> T {
    // SAFETY: the caller vouches for the address.
    unsafe { with_exposed_provenance::<T>(address).read() }
}
