//! The parts of glibc that std does not offer.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_long, c_uint, c_ulong, c_void};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::ptr::{NonNull, null, null_mut};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::Builder;
use std::time::Duration;

use clprobe_layer::protocol::HostNs;

type SignalSet = [u64; 16];

#[repr(C)]
#[derive(Default)]
struct DlInfo {
    file: *const c_char,
    base: *const c_void,
    symbol: *const c_char,
    address: *const c_void,
}

/// The start of `dl_phdr_info`.
#[repr(C)]
struct LoadedInfo {
    _address_name_and_headers: [usize; 3],
    _header_count: u16,
    _loads: u64,
    unloads: u64,
}

unsafe extern "C" {
    pub safe fn atexit(handler: extern "C" fn()) -> c_int;
    pub safe fn pthread_atfork(
        before: extern "C" fn(),
        in_parent: extern "C" fn(),
        in_child: extern "C" fn(),
    ) -> c_int;
    safe fn pthread_setcancelstate(state: c_int, old: &mut c_int) -> c_int;
    safe fn dl_iterate_phdr(
        visit: extern "C" fn(&LoadedInfo, usize, &mut u64) -> c_int,
        data: &mut u64,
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
    safe fn pthread_key_create(
        key: &mut c_uint,
        at_end: unsafe extern "C" fn(*mut c_void),
    ) -> c_int;
    fn pthread_setspecific(key: c_uint, value: *mut c_void) -> c_int;
    fn process_vm_readv(
        pid: c_int,
        to: &[usize; 2],
        to_count: c_ulong,
        from: &[usize; 2],
        from_count: c_ulong,
        flags: c_ulong,
    ) -> isize;
    fn mprotect(address: *mut c_void, len: usize, protection: c_int) -> c_int;
    fn madvise(address: *mut c_void, len: usize, advice: c_int) -> c_int;
    fn munmap(address: *mut c_void, len: usize) -> c_int;
    fn mmap(_: *mut c_void, len: usize, _: c_int, _: c_int, file: c_int, _: c_long) -> *mut c_void;
}

const CLOCK_BOOTTIME: c_int = 7;
const CLOCK_MONOTONIC: c_int = 1;
const EFBIG: c_int = 27;
const LOCK_EX: c_int = 2;
const MADV_DONTNEED: c_int = 4;
const MAP_SHARED: c_int = 1;
const PROT_READ_WRITE: c_int = 3;
const PTHREAD_CANCEL_DISABLE: c_int = 1;
const RLIMIT_FSIZE: c_int = 1;
const RTLD_DL_SYMENT: c_int = 1;
const RTLD_NOW: c_int = 2;
const RTLD_NOLOAD: c_int = 4;
const RTLD_NODELETE: c_int = 0x1000;
const SIG_SETMASK: c_int = 2;

#[inline]
pub fn now() -> HostNs {
    read(CLOCK_MONOTONIC)
}

/// When this process started. Linux keeps that time in hundredths of a second, on a clock that also
/// runs while the machine sleeps.
pub fn process_start() -> Option<HostNs> {
    const FIELDS_AFTER_NAME: usize = 19;
    let line = std::fs::read("/proc/self/stat").ok()?;
    let fields = str::from_utf8(line.rsplit(|byte| *byte == b')').next()?).ok()?;
    let ticks: HostNs = fields.split_whitespace().nth(FIELDS_AFTER_NAME)?.parse().ok()?;
    ticks.checked_mul(10_000_000)?.checked_add(now() - read(CLOCK_BOOTTIME))
}

#[inline]
fn read(clock: c_int) -> HostNs {
    let mut time = [0; 2];
    clock_gettime(clock, &mut time);
    let [seconds, nanoseconds] = time.map(HostNs::from);
    seconds * 1_000_000_000 + nanoseconds
}

/// Runs `work` with `pthread_cancel` held off. Otherwise a thread that the program has cancelled
/// would end inside the layer, at a file operation or a sleep.
pub fn uncancelled<T>(work: impl FnOnce() -> T) -> T {
    let mut state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut state);
    let result = work();
    pthread_setcancelstate(state, &mut 0);
    result
}

/// Returns once `is_over` says so, or after `patience` nanoseconds.
pub fn poll(patience: HostNs, mut is_over: impl FnMut() -> bool) {
    let start = now();
    while !is_over()
        && let waited = now() - start
        && waited < patience
    {
        pause(Duration::from_nanos(waited.cast_unsigned()));
    }
}

/// Sleeps once. The pause grows with the time waited so far, and with the number of threads that
/// pause. Otherwise a crowd of processes or threads would take the processors from whatever it
/// waits for.
fn pause(waited: Duration) {
    const FOR_EACH_THREAD: Duration = Duration::from_micros(20);
    const LONGEST_ALONE: Duration = Duration::from_millis(2);
    static PAUSING: AtomicU32 = AtomicU32::new(0);
    let threads = PAUSING.fetch_add(1, Relaxed) + 1;
    let time = LONGEST_ALONE.min(waited / 16).max(threads * FOR_EACH_THREAD);
    uncancelled(|| std::thread::sleep(time));
    PAUSING.fetch_sub(1, Relaxed);
}

/// An id from the time and the thread, which no two calls on one machine share.
pub fn unique_id() -> u64 {
    now().cast_unsigned() ^ u64::from(thread_id()).reverse_bits()
}

/// How many libraries have been closed.
pub fn unloads() -> u64 {
    extern "C" fn read_first(info: &LoadedInfo, _: usize, unloads: &mut u64) -> c_int {
        *unloads = info.unloads;
        1
    }
    let mut unloads = 0;
    dl_iterate_phdr(read_first, &mut unloads);
    unloads
}

pub fn thread_id() -> u32 {
    gettid().cast_unsigned()
}

/// Fills `to` from this process's memory at `address`, and says whether all of that could be read. Memory
/// that has been unmapped causes no crash.
pub fn read_own_memory(address: usize, to: &mut [u8]) -> bool {
    let (own, other) = ([to.as_mut_ptr().expose_provenance(), to.len()], [address, to.len()]);
    // SAFETY: each pair has the layout of an `iovec`, and the system writes only to `to`.
    unsafe { process_vm_readv(gettid(), &own, 1, &other, 1, 0) == to.len().cast_signed() }
}

/// A value for each thread, whose destructor runs after those of C++ and Rust, and again if it is
/// set again meanwhile.
pub struct ThreadKey(c_uint);

impl ThreadKey {
    pub fn new(at_end: unsafe extern "C" fn(*mut c_void)) -> Option<Self> {
        let mut key = 0;
        (pthread_key_create(&mut key, at_end) == 0).then_some(Self(key))
    }

    /// # Safety
    /// The value is null, or one that the destructor takes.
    pub unsafe fn set(&self, value: *mut c_void) {
        // SAFETY: the key exists.
        unsafe { pthread_setspecific(self.0, value) };
    }
}

/// A thread that `start` starts blocks every signal, because the program's signals are for its own threads.
fn without_signals<T>(start: impl FnOnce(Builder) -> T) -> T {
    let mut mask = SignalSet::default();
    pthread_sigmask(SIG_SETMASK, &[u64::MAX; 16], &mut mask);
    let thread = start(Builder::new().name("clprobe".into()));
    pthread_sigmask(SIG_SETMASK, &mask, &mut SignalSet::default());
    thread
}

pub fn spawn_without_signals(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    without_signals(|thread| thread.spawn(work)).map(drop)
}

/// Whether `holds` accepts every item. Each gets a thread of its own, if one can be started.
pub fn all_in_parallel<T: Copy + Send>(
    items: impl Iterator<Item = T>,
    holds: fn(T) -> bool,
) -> bool {
    std::thread::scope(|scope| {
        let start =
            |item| (item, without_signals(|it| it.spawn_scoped(scope, move || holds(item))));
        let mut threads = Vec::from_iter(items.map(start)).into_iter();
        threads.all(|(item, thread)| {
            thread.map_or_else(|_| holds(item), |it| it.join().unwrap_or(false))
        })
    })
}

/// Locks an empty file, fills it with `len` zeros and maps it, all until the process ends.
pub fn share(file: File, len: usize) -> io::Result<NonNull<c_void>> {
    if flock(file.as_raw_fd(), LOCK_EX) != 0 {
        return Err(io::Error::last_os_error());
    }
    // The mapping keeps the lock, so the program is left with no descriptor of ours.
    map(&file, len)
}

fn map(file: &File, len: usize) -> io::Result<NonNull<c_void>> {
    let descriptor = file.as_raw_fd();
    require_size_limit(len)?;
    // In a sparse file, a full disk would be a SIGBUS later.
    match posix_fallocate(descriptor, 0, len as c_long) {
        0 => {}
        code => return Err(io::Error::from_raw_os_error(code)),
    }
    // SAFETY: the system chooses the address, so no memory in use is replaced.
    let memory = unsafe { mmap(null_mut(), len, PROT_READ_WRITE, MAP_SHARED, descriptor, 0) };
    NonNull::new(memory)
        .filter(|_| memory.addr() != usize::MAX)
        .ok_or_else(io::Error::last_os_error)
}

/// Fails if a file of `len` bytes would exceed `ulimit -f`. Growing it that far would raise a fatal
/// signal.
fn require_size_limit(len: usize) -> io::Result<()> {
    let mut limits = [0; 2];
    match getrlimit(RLIMIT_FSIZE, &mut limits) == 0 && limits[0] < len as c_ulong {
        true => Err(io::Error::from_raw_os_error(EFBIG)),
        false => Ok(()),
    }
}

/// Creates a new file for this user alone. An earlier file of that name is not reused, because
/// commands may still write to it.
fn private_file(path: &Path) -> io::Result<File> {
    let _ = std::fs::remove_file(path);
    File::options().read(true).write(true).create_new(true).mode(0o600).open(path)
}

pub fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    require_size_limit(bytes.len())?;
    private_file(path)?.write_all_at(bytes, 0)
}

/// A file that is written through memory. The file stays mapped when the `Mapping` is dropped.
pub struct Mapping(NonNull<c_void>, usize);

impl Mapping {
    pub fn create(path: &Path, len: usize) -> io::Result<Self> {
        Ok(Self(map(&private_file(path)?, len)?, len))
    }

    pub fn start(&self) -> *mut u8 {
        self.0.as_ptr().cast()
    }

    /// # Safety
    /// Nothing uses the mapped memory again.
    pub unsafe fn unmap(&self) {
        // SAFETY: as the caller promises.
        unsafe { munmap(self.0.as_ptr(), self.1) };
    }
}

/// Leaves pages to the system's cache of their file, so that they no longer count as the process's.
///
/// # Safety
/// `data` is in a [`Mapping`].
pub unsafe fn forget_pages(data: *mut [u8]) {
    let (start, len) = whole_pages(data);
    // SAFETY: the pages are shared, so they keep their bytes.
    unsafe { madvise(start, len, MADV_DONTNEED) };
}

fn whole_pages<T>(data: *mut [T]) -> (*mut c_void, usize) {
    let into_page = data.addr() % getpagesize() as usize;
    (data.cast::<c_void>().wrapping_byte_sub(into_page), into_page + data.len() * size_of::<T>())
}

/// # Safety
/// The pages that hold `data` are mapped, and hold no code.
pub unsafe fn make_writable<T>(data: *mut [T]) -> bool {
    let (start, len) = whole_pages(data);
    // SAFETY: this takes no access away from data.
    unsafe { mprotect(start, len, PROT_READ_WRITE) == 0 }
}

/// The library or the program that holds an address.
pub fn file_of(address: *const c_void) -> Option<Box<Path>> {
    let mut info = DlInfo::default();
    let is_found = dladdr(address, &mut info) != 0 && !info.file.is_null();
    // SAFETY: `dladdr` gave a C string.
    let name = is_found.then(|| unsafe { CStr::from_ptr(info.file) })?;
    Some(Path::new(OsStr::from_bytes(name.to_bytes())).into())
}

/// The address of a symbol that the program or one of its global libraries exports, or null.
pub fn global_symbol(name: &CStr) -> *mut c_void {
    // SAFETY: a null library stands for the global ones, and the name is a C string.
    unsafe { dlsym(null_mut(), name.as_ptr()) }
}

/// A library that stays loaded, whoever closes it.
pub struct Library(NonNull<c_void>);

impl Library {
    pub fn if_loaded(name: &Path) -> Option<Self> {
        // SAFETY: nothing is loaded, so no code runs.
        unsafe { Self::open(name, RTLD_NOLOAD) }
    }

    /// # Safety
    /// The library's initialisers are safe to run.
    pub unsafe fn load(name: &Path) -> Option<Self> {
        // SAFETY: the caller has promised what this call needs.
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

    /// Makes later lookups of the library's function `name` find the function `to`.
    ///
    /// # Safety
    /// The two functions have the same type.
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

/// Locks a mutex. Nothing in the layer panics, so no lock is ever poisoned.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
