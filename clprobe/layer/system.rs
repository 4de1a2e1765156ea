//! The parts of glibc that std does not offer.

use std::cell::Cell;
use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_long, c_ulong, c_void};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::ptr::{NonNull, null, null_mut};
use std::sync::{Mutex, MutexGuard, PoisonError};

type SignalSet = [u64; 16];

#[repr(C)]
#[derive(Default)]
struct DlInfo {
    file: *const c_char,
    base: *const c_void,
    symbol: *const c_char,
    address: *const c_void,
}

unsafe extern "C" {
    pub safe fn atexit(handler: extern "C" fn()) -> c_int;
    pub safe fn pthread_atfork(
        before: extern "C" fn(),
        in_parent: extern "C" fn(),
        in_child: extern "C" fn(),
    ) -> c_int;
    safe fn gettid() -> c_int;
    safe fn getpagesize() -> c_int;
    safe fn getrlimit(resource: c_int, soft_and_hard: &mut [c_ulong; 2]) -> c_int;
    safe fn flock(file: c_int, operation: c_int) -> c_int;
    safe fn posix_fallocate(file: c_int, offset: c_long, len: c_long) -> c_int;
    safe fn clock_gettime(clock: c_int, seconds_and_ns: &mut [c_long; 2]) -> c_int;
    safe fn pthread_sigmask(how: c_int, new: &SignalSet, old: &mut SignalSet) -> c_int;
    safe fn dladdr(address: *const c_void, info: &mut DlInfo) -> c_int;
    safe fn dladdr1(
        address: *const c_void,
        _: &mut DlInfo,
        _: &mut *const usize,
        _: c_int,
    ) -> c_int;
    fn dlopen(file: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    fn backtrace(frames: *mut *const c_void, most: c_int) -> c_int;
    fn mprotect(address: *mut c_void, len: usize, protection: c_int) -> c_int;
    fn mmap(_: *mut c_void, len: usize, _: c_int, _: c_int, file: c_int, _: c_long) -> *mut c_void;
}

const CLOCK_MONOTONIC: c_int = 1;
const EFBIG: c_int = 27;
const LOCK_EX: c_int = 2;
const MAP_SHARED: c_int = 1;
const PROT_READ_WRITE: c_int = 3;
const RLIMIT_FSIZE: c_int = 1;
const RTLD_DL_SYMENT: c_int = 1;
const RTLD_NOW: c_int = 2;
const RTLD_NOLOAD: c_int = 4;
const RTLD_NODELETE: c_int = 0x1000;
const SIG_SETMASK: c_int = 2;

/// Nanoseconds on a clock that the tool shares.
pub type HostNs = i64;

#[inline]
pub fn now() -> HostNs {
    let mut time = [0; 2];
    clock_gettime(CLOCK_MONOTONIC, &mut time);
    let [seconds, nanoseconds] = time.map(HostNs::from);
    let now = seconds * 1_000_000_000 + nanoseconds;
    LAST_READING.set(now);
    now
}

thread_local! {
    static LAST_READING: Cell<HostNs> = const { Cell::new(0) };
    static THREAD_ID: Cell<u32> = const { Cell::new(0) };
}

/// A time that has passed, for much less than [`now`] costs: this thread's last reading.
#[inline]
pub fn earlier() -> HostNs {
    match LAST_READING.get() {
        0 => now(),
        reading => reading,
    }
}

#[inline]
pub fn thread_id() -> u32 {
    if THREAD_ID.get() == 0 {
        THREAD_ID.set(gettid().cast_unsigned());
    }
    THREAD_ID.get()
}

pub fn forget_thread_id() {
    THREAD_ID.set(0);
}

/// Starts a thread that takes none of the program's signals.
pub fn spawn_deaf(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let mut mask = SignalSet::default();
    pthread_sigmask(SIG_SETMASK, &[u64::MAX; 16], &mut mask);
    let thread = std::thread::Builder::new().name("clprobe".into()).spawn(work);
    pthread_sigmask(SIG_SETMASK, &mask, &mut SignalSet::default());
    thread.map(drop)
}

/// Locks an empty file, fills it with `len` zeros and maps it, all until the process ends.
pub fn share(file: File, len: usize) -> io::Result<NonNull<c_void>> {
    let descriptor = file.as_raw_fd();
    if flock(descriptor, LOCK_EX) != 0 {
        return Err(io::Error::last_os_error());
    }
    // To grow a file past `ulimit -f` is a signal that kills.
    let mut limits = [0; 2];
    if getrlimit(RLIMIT_FSIZE, &mut limits) == 0 && limits[0] < len as c_ulong {
        return Err(io::Error::from_raw_os_error(EFBIG));
    }
    // In a sparse file, a full disk would be a SIGBUS later.
    match posix_fallocate(descriptor, 0, len as c_long) {
        0 => {}
        code => return Err(io::Error::from_raw_os_error(code)),
    }
    // SAFETY: the system chooses the address, so no memory in use is replaced.
    let memory = unsafe { mmap(null_mut(), len, PROT_READ_WRITE, MAP_SHARED, descriptor, 0) };
    // The mapping keeps the lock, so the program is left with no descriptor of ours.
    NonNull::new(memory)
        .filter(|_| memory.addr() != usize::MAX)
        .ok_or_else(io::Error::last_os_error)
}

/// # Safety
/// The pages that hold `data` are mapped, and hold no code.
pub unsafe fn make_writable<T>(data: *mut [T]) -> bool {
    let start = data.cast::<c_void>();
    let into_page = start.addr() % getpagesize() as usize;
    let len = into_page + data.len() * size_of::<T>();
    // SAFETY: this takes no access away from data.
    unsafe { mprotect(start.wrapping_byte_sub(into_page), len, PROT_READ_WRITE) == 0 }
}

/// The library or the program that holds an address.
pub fn file_of(address: *const c_void) -> Option<Box<Path>> {
    let mut info = DlInfo::default();
    let is_found = dladdr(address, &mut info) != 0 && !info.file.is_null();
    // SAFETY: `dladdr` gave a C string.
    let name = is_found.then(|| unsafe { CStr::from_ptr(info.file) })?;
    Some(Path::new(OsStr::from_bytes(name.to_bytes())).into())
}

/// The return addresses on this thread's stack, innermost first.
pub fn callers() -> Vec<*const c_void> {
    let mut frames = [null(); 16];
    // SAFETY: there is room for that many.
    let count = unsafe { backtrace(frames.as_mut_ptr(), frames.len() as c_int) };
    frames.into_iter().take(count as usize).collect()
}

/// A library that stays loaded, whoever closes it.
pub struct Library(NonNull<c_void>);

impl Library {
    pub fn if_loaded(name: &Path) -> Option<Self> {
        // SAFETY: nothing is loaded, so no code runs.
        unsafe { Self::open(name, RTLD_NOLOAD) }
    }

    /// # Safety
    /// Its initialisers may run.
    pub unsafe fn load(name: &Path) -> Option<Self> {
        // SAFETY: the caller's promise is the same.
        unsafe { Self::open(name, 0) }
    }

    unsafe fn open(name: &Path, flags: c_int) -> Option<Self> {
        let name =
            CString::new(name.as_os_str().as_bytes()).ok().filter(|name| !name.is_empty())?;
        // SAFETY: the name is a C string, and the caller vouches for the library.
        NonNull::new(unsafe { dlopen(name.as_ptr(), RTLD_NOW | RTLD_NODELETE | flags) }).map(Self)
    }

    pub fn symbol(&self, name: &CStr) -> *mut c_void {
        // SAFETY: the library is open, and the name is a C string.
        unsafe { dlsym(self.0.as_ptr(), name.as_ptr()) }
    }

    /// Makes later lookups of one of its functions find another.
    ///
    /// # Safety
    /// The two have the same type.
    pub unsafe fn redirect(&self, name: &CStr, to: *const c_void) -> io::Result<()> {
        let (from, mut info, mut entry) = (self.symbol(name), DlInfo::default(), null());
        dladdr1(from, &mut info, &mut entry, RTLD_DL_SYMENT);
        // SAFETY: with an entry, `dladdr1` gives its name. An ELF symbol's second word is its value.
        let (place, value) = unsafe {
            if entry.is_null() || CStr::from_ptr(info.symbol) != name {
                return Err(io::ErrorKind::NotFound.into());
            }
            (entry.add(1), *entry.add(1))
        };
        let value = value.wrapping_add(to.addr()).wrapping_sub(from.addr());
        // The page may hold code too, so its protection must stay as it is.
        let memory = File::options().write(true).open("/proc/self/mem")?;
        memory.write_all_at(&value.to_ne_bytes(), place.addr() as u64)
    }
}

/// Nothing here panics, so no lock is ever poisoned.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
