//! A driver that the system's loader loads. It replays the recording in `<its own path>.tsv`.
//!
//! A line `fault`, a place and a kind, separated by tabs, lays a fault over it. The place is a query's
//! id in hex, `device` for every query of the device, or one of `load`, `find`, `platforms`, `devices`
//! and `context`. A kind that ends in ` beside NAME` holds only in a process that has loaded `NAME.so`.
//! Each start and query is logged to `<its own path>.log`.

use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_void};
use std::io::Write;
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

type Handle = *const Object;

const DEVICE_NOT_FOUND: i32 = -1;
const OUT_OF_HOST_MEMORY: i32 = -6;
const BUILD_PROGRAM_FAILURE: i32 = -11;
const INVALID_VALUE: i32 = -30;
const INVALID_DEVICE_TYPE: i32 = -31;

/// Stands for the platform, the device, the context and the program.
#[repr(C)]
struct Object(&'static [usize; 150]);

/// The entries that are left null crash, as a call newer than the device may.
static OBJECT: LazyLock<Object> = LazyLock::new(|| {
    let mut table = [0; 150];
    for (index, function) in [
        (1, clGetPlatformInfo as *const ()),
        (2, device_ids as _),
        (3, device_info as _),
        (4, create_context as _),
        (7, succeed as _),
        (9, create_queue as _),
        (26, create_program as _),
        (29, succeed as _),
        (30, build_program as _),
        (33, build_info as _),
    ] {
        table[index] = function as usize;
    }
    static TABLE: std::sync::OnceLock<[usize; 150]> = std::sync::OnceLock::new();
    Object(TABLE.get_or_init(|| table))
});

struct Script {
    path: String,
    replies: HashMap<u32, Result<Vec<u8>, i32>>,
    faults: HashMap<String, String>,
}

static SCRIPT: LazyLock<Script> = LazyLock::new(|| {
    let path = system::own_path();
    let mut script = Script { path, replies: HashMap::new(), faults: HashMap::new() };
    for line in std::fs::read_to_string(format!("{}.tsv", script.path)).unwrap().lines().skip(1) {
        match line.split('\t').collect::<Vec<_>>()[..] {
            ["fault", place, kind] => _ = script.faults.insert(place.into(), kind.into()),
            [_, _, id, status, hex] => {
                let bytes = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap());
                let reply = if status == "0" { Ok(bytes.collect()) } else { Err(status.parse().unwrap()) };
                script.replies.insert(u32::from_str_radix(&id[2..], 16).unwrap(), reply);
            }
            _ => panic!("{line}"),
        }
    }
    script
});

#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn on_load() {
        enter("load");
    }
    on_load
};

/// Acts out the faults that need no reply, and returns any other.
fn enter(place: &str) -> &'static str {
    let log = std::fs::File::options().create(true).append(true).open(format!("{}.log", SCRIPT.path));
    let _ = log.and_then(|mut log| log.write_all(format!("{place} {}\n", std::process::id()).as_bytes()));
    let fault = SCRIPT.faults.get(place).map_or("", String::as_str);
    let fault = match fault.split_once(" beside ") {
        Some((fault, other)) if system::is_loaded(&format!("{other}.so")) => fault,
        Some(_) => "",
        None => fault,
    };
    if let Some((name, value)) = fault.strip_prefix("set ").and_then(|setting| setting.split_once('=')) {
        // SAFETY: no other thread uses the environment while drivers load.
        unsafe { std::env::set_var(name, value) };
    }
    match fault {
        // SAFETY: none. This is the crash.
        "crash" => unsafe { std::ptr::dangling_mut::<u8>().write_volatile(0) },
        "exit" => {
            eprintln!("fatal: no licence");
            std::process::exit(0)
        }
        "hang" => std::thread::sleep(Duration::MAX),
        "spawn_and_hang" => {
            let helper = system::idle_process().spawn().unwrap();
            enter(&format!("helper {}\nparent", helper.id()));
            std::thread::sleep(Duration::MAX);
        }
        "print" => {
            print!("{{\"noise\n\u{1b}[2J and no line break");
            std::io::stdout().flush().unwrap();
        }
        _ => {}
    }
    fault
}

#[cfg(unix)]
mod system {
    use super::*;

    pub fn own_path() -> String {
        unsafe extern "C" {
            fn dladdr(address: *const (), info: &mut [*const c_char; 4]) -> i32;
        }
        let mut info = [std::ptr::null(); 4];
        // SAFETY: the first field of `Dl_info` is the library's path.
        unsafe {
            dladdr(succeed as _, &mut info);
            CStr::from_ptr(info[0]).to_str().unwrap().to_owned()
        }
    }

    pub fn is_loaded(name: &str) -> bool {
        std::fs::read_to_string("/proc/self/maps").unwrap().contains(&format!("/{name}"))
    }

    pub fn idle_process() -> Command {
        let mut sleep = Command::new("sleep");
        sleep.arg("1000");
        sleep
    }
}

#[cfg(windows)]
mod system {
    use super::*;

    unsafe extern "system" {
        static __ImageBase: u8;
        fn GetModuleFileNameW(module: *const u8, path: *mut u16, room: u32) -> u32;
        fn GetModuleHandleA(name: *const u8) -> usize;
    }

    pub fn own_path() -> String {
        let mut path = [0; 1024];
        // SAFETY: a library's handle is its first byte, and there is that much room.
        let length = unsafe { GetModuleFileNameW(&raw const __ImageBase, path.as_mut_ptr(), 1024) };
        String::from_utf16(&path[..length as usize]).unwrap()
    }

    pub fn is_loaded(name: &str) -> bool {
        // SAFETY: the name is a C string.
        unsafe { GetModuleHandleA(format!("{name}\0").as_ptr()) != 0 }
    }

    pub fn idle_process() -> Command {
        const CREATE_SUSPENDED: u32 = 4;
        let mut any = Command::new(std::env::current_exe().unwrap());
        std::os::windows::process::CommandExt::creation_flags(&mut any, CREATE_SUSPENDED);
        any
    }
}

fn answer(id: u32, room: usize, out: *mut u8, size: *mut usize) -> i32 {
    let fault = enter(&format!("{id:#06x}"));
    // SAFETY: the caller gives null or a place for the size, and that much room.
    let (tell, out) = unsafe {
        (size.as_mut(), (!out.is_null()).then(|| std::slice::from_raw_parts_mut(out, room)))
    };
    let value = match SCRIPT.replies.get(&id).unwrap_or(&Err(INVALID_VALUE)) {
        Ok(value) => value,
        Err(status) => {
            tell.filter(|_| fault == "size_max").map(|size| *size = usize::MAX);
            return *status;
        }
    };
    let told = match (out, fault) {
        (None, "size_fails") | (Some(_), "fetch_fails") => return INVALID_VALUE,
        (None, "size_zero") => 0,
        (None, _) => value.len(),
        (Some(out), _) if out.len() < value.len() && fault != "cut" => return INVALID_VALUE,
        (Some(out), _) => {
            if fault == "tail" {
                out.fill(b'#');
            }
            let length = value.len().min(out.len());
            out[..length].copy_from_slice(&value[..length]);
            length
        }
    };
    tell.map(|size| *size = told);
    0
}

fn list(room: u32, out: *mut Handle, count: *mut u32) -> i32 {
    // SAFETY: each is null, or has room for one.
    unsafe {
        count.as_mut().map(|count| *count = 1);
        out.as_mut().filter(|_| room > 0).map(|first| *first = &*OBJECT);
    }
    0
}

#[unsafe(no_mangle)]
extern "system" fn clIcdGetPlatformIDsKHR(room: u32, out: *mut Handle, count: *mut u32) -> i32 {
    if enter("platforms") == "none" { -1001 } else { list(room, out, count) }
}

#[unsafe(no_mangle)]
extern "system" fn clGetExtensionFunctionAddress(name: *const c_char) -> *const () {
    // SAFETY: the name is a C string.
    match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"clIcdGetPlatformIDsKHR" if enter("find") == "none" => std::ptr::null(),
        b"clIcdGetPlatformIDsKHR" => clIcdGetPlatformIDsKHR as _,
        b"clGetPlatformInfo" => clGetPlatformInfo as _,
        _ => std::ptr::null(),
    }
}

#[allow(non_snake_case)]
extern "system" fn clGetPlatformInfo(_: Handle, id: u32, room: usize, out: *mut u8, size: *mut usize) -> i32 {
    answer(id, room, out, size)
}

extern "system" fn device_info(_: Handle, id: u32, room: usize, out: *mut u8, size: *mut usize) -> i32 {
    enter("device");
    answer(id, room, out, size)
}

extern "system" fn build_info(_: Handle, _: Handle, id: u32, room: usize, out: *mut u8, size: *mut usize) -> i32 {
    answer(id, room, out, size)
}

extern "system" fn device_ids(_: Handle, types: u64, room: u32, out: *mut Handle, count: *mut u32) -> i32 {
    const GPU: u64 = 4;
    const ALL: u64 = 0xFFFF_FFFF;
    static STARTING: AtomicU32 = AtomicU32::new(0);

    match enter("devices") {
        "none" => return DEVICE_NOT_FOUND,
        "unwritten" => return 0,
        "reject_all" if types == ALL => return INVALID_DEVICE_TYPE,
        "one_thread" => {
            let is_alone = STARTING.fetch_add(1, Ordering::SeqCst) == 0;
            std::thread::sleep(Duration::from_millis(20));
            STARTING.fetch_sub(1, Ordering::SeqCst);
            if !is_alone {
                return DEVICE_NOT_FOUND;
            }
        }
        _ => {}
    }
    if types & GPU == 0 { DEVICE_NOT_FOUND } else { list(room, out, count) }
}

type Unused = *const c_void;

extern "system" fn create_context(_: Unused, _: u32, _: Unused, _: Unused, _: Unused, _: *mut i32) -> Handle {
    enter("context");
    &*OBJECT
}

extern "system" fn create_queue(_: Handle, _: Handle, _: u64, status: &mut i32) -> Handle {
    *status = OUT_OF_HOST_MEMORY;
    std::ptr::null()
}

extern "system" fn create_program(_: Handle, _: u32, _: Unused, _: Unused, _: *mut i32) -> Handle {
    &*OBJECT
}

extern "system" fn build_program(_: Handle, _: u32, _: Unused, _: Unused, _: Unused, _: Unused) -> i32 {
    BUILD_PROGRAM_FAILURE
}

extern "system" fn succeed(_: Handle) -> i32 {
    0
}
