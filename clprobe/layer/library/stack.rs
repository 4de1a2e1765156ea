//! The return addresses on this thread's stack.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::ptr::with_exposed_provenance;

/// This many frames are enough to get past the deepest wrapper in a debug build.
const MAX_FRAMES: usize = 48;

/// How far below a frame's top its return address is looked for. On x86 the address is in the first
/// word.
const MAX_SEARCHED_WORDS: usize = 512;

type Visit = extern "C" fn(frame: *mut c_void, walk: &mut Walk) -> c_int;

unsafe extern "C" {
    safe fn _Unwind_Backtrace(visit: Visit, walk: &mut Walk) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    fn _Unwind_GetCFA(frame: *mut c_void) -> usize;
}

/// The frames of a thread's stack, innermost first.
pub struct Stack(Vec<Frame>);

struct Frame {
    return_address: usize,
    /// Where on the stack the return address is kept, or `None` if it is signed or hidden in
    /// another way.
    place: Option<usize>,
}

#[repr(C)]
struct Walk {
    /// The stack pointer of the last frame.
    bottom: usize,
    above: usize,
    frames: *mut c_void,
}

impl Stack {
    /// The callers of the function that has a variable at `above`. A walk takes microseconds.
    #[inline(never)]
    pub fn walk(above: usize) -> Self {
        let mut frames = Vec::<Frame>::new();
        _Unwind_Backtrace(visit, &mut Walk { bottom: 0, above, frames: (&raw mut frames).cast() });
        Self(frames)
    }

    pub fn return_addresses(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|frame| frame.return_address)
    }

    /// Drops the innermost frame that returns into `code`, and its callers.
    pub fn cut_at(&mut self, code: &Range<usize>) {
        let inner = self.return_addresses().take_while(|address| !code.contains(address)).count();
        self.0.truncate(inner);
    }

    pub fn can_be_recognised(&self) -> bool {
        self.0.iter().all(|frame| frame.place.is_some())
    }

    /// Whether the thread has the same callers now. The check takes nanoseconds: while the
    /// addresses match, so do the sizes of the frames, and the next address is where it was.
    ///
    /// # Safety
    /// The function that the stack was walked from is running, with its variable at the same
    /// address.
    #[inline]
    pub unsafe fn is_current(&self) -> bool {
        self.0.iter().all(|frame| {
            // SAFETY: the place is on this stack, above the running function.
            frame.place.is_some_and(|place| unsafe { word_at(place) } == frame.return_address)
        })
    }
}

extern "C" fn visit(frame: *mut c_void, walk: &mut Walk) -> c_int {
    const GO_ON: c_int = 0;
    const STOP: c_int = 4;

    // SAFETY: the unwinder gave the frame, and `Stack::walk` the list.
    let (return_address, top, frames) = unsafe {
        (_Unwind_GetIP(frame), _Unwind_GetCFA(frame), &mut *walk.frames.cast::<Vec<Frame>>())
    };
    let bottom = std::mem::replace(&mut walk.bottom, top);
    if return_address == 0 || top < bottom || frames.len() == MAX_FRAMES {
        return STOP;
    }
    if top > walk.above && bottom > 0 {
        let words = (bottom..top).step_by(size_of::<usize>()).rev();
        // SAFETY: these are words of a frame that is in use.
        let place = words
            .take(MAX_SEARCHED_WORDS)
            .find(|place| unsafe { word_at(*place) } == return_address);
        frames.push(Frame { return_address, place });
    }
    GO_ON
}

#[inline]
unsafe fn word_at(place: usize) -> usize {
    // SAFETY: the caller vouches for the place.
    unsafe { with_exposed_provenance::<usize>(place).read_volatile() }
}
