//! A loader layer that makes a real driver misbehave, as `FAULT` says. It prints a line when it
//! first does.
//!
//! | `FAULT` | The driver |
//! | --- | --- |
//! | `some-waits` | Fails two of three `clWaitForEvents` at once, and runs the commands |
//! | `all-waits` | Fails every `clWaitForEvents` and `clFinish` at once, and runs the commands |
//! | `lost` | From its first read on, refuses all work and calls every command running |
//! | `crash` | From its first read on, refuses all work, and fails only the first wait |
//! | `gates` | Sets no user event |
//! | `markers` | Refuses every marker |
//! | `no-event` | Gives no event for a read |
//! | `low-limit` | Says that each device's work-groups have at most 16 work-items |
//! | `alignment` | Says that the first device that is asked needs sub-buffers at multiples of 1 MiB |
//! | `fills` | Refuses to fill a buffer, and tells the context's callback so |
//! | `unknown` | Hides its platform's name, and calls each device a GPU |
//! | `intel-gpu` | As `unknown`. It also runs every queue in order, and waits inside each map and unmap that is free |
//! | `amd` | As `unknown`. A fill also ignores the events of its own queue |
//! | `lingering` | As `unknown`. After an unmap that waits for a user event, that queue's markers seem to run until the next read, which is refused if it waits for one |
//! | `racing-fills` | As `unknown`. It is slow to enqueue a fill, and refuses another thread's fill meanwhile |
//! | `slow-plain`, `slow-pinned` | As `unknown`. It is slow to read and write a buffer from ordinary memory, or from pinned memory |
//! | `nvidia` | As `slow-plain`, under the name of NVIDIA's platform |
//! | `counted` | Counts the fills of buffers, for `fills_so_far` |
//! | `sticky-svm` | As `unknown`. It refuses any other argument for a parameter that has been given shared virtual memory |
//! | `sub-buffers` | Has the name of NVIDIA's platform, and ends the process where that driver's sub-buffers would go wrong. It submits a launch only when it is asked for an event's status |
//! | `full` | Has room for two buffers, and is slow to release one |
//! | `third`, `third-zeros` | Says that the third launch has failed, and gives it no timestamps, or zeros |
//! | `hour` | Gives every tenth END an hour late |
//! | `start` | Gives 1 for each START |
//! | `fast`, `slow` | Has a clock that runs 40 times too fast, or too slow |
//! | `jump`, `wrap` | Has a clock that jumps by an hour after ten commands, or wraps every 8 ms |

#![allow(non_snake_case)]

use std::ffi::c_char;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, Once, OnceLock};

const SLOTS: usize = 137;
const OUT_OF_RESOURCES: i32 = -5;
const PROFILING_INFO_NOT_AVAILABLE: i32 = -7;
const EXECUTION_STATUS: u32 = 0x11d3;
const FAILURE_IN_WAIT_LIST: i32 = -14;
const RUNNING: i32 = 1;
const START: u32 = 0x1282;
const END: u32 = 0x1283;
const HOUR: u64 = 3_600_000_000_000;
const MAX_WORK_GROUP_SIZE: u32 = 0x1004;
const MEM_BASE_ADDR_ALIGN: u32 = 0x1019;
const DEVICE_TYPE: u32 = 0x1000;
const GPU: usize = 4;
const PLATFORM_VERSION: u32 = 0x901;
const PLATFORM_NAME: u32 = 0x902;
const NVIDIA: &[u8] = b"NVIDIA CUDA\0";
const QUEUE_PROPERTIES: u64 = 0x1093;
const OUT_OF_ORDER: u64 = 1;
const EVENT_QUEUE: u32 = 0x11d0;
const ALLOCATION_FAILURE: i32 = -4;

static FAULT: LazyLock<String> = LazyLock::new(|| std::env::var("FAULT").unwrap());
static BELOW: OnceLock<[usize; SLOTS]> = OnceLock::new();
static FIRST_DEVICE: OnceLock<usize> = OnceLock::new();
static ENDS: AtomicU32 = AtomicU32::new(0);
static HAS_READ: AtomicBool = AtomicBool::new(false);
static LAUNCHES: AtomicU32 = AtomicU32::new(0);
static FAILED_EVENT: AtomicUsize = AtomicUsize::new(0);
static WAITS: AtomicU32 = AtomicU32::new(0);
static UNSET_USER_EVENTS: AtomicU32 = AtomicU32::new(0);
static SVM_PARAMETERS: Mutex<Vec<(usize, u32)>> = Mutex::new(Vec::new());
/// From old to new.
static SUB_BUFFERS: Mutex<Vec<SubBuffer>> = Mutex::new(Vec::new());
/// The sub-buffers that have become a kernel's argument since the last query of an event.
static UNSUBMITTED: Mutex<Vec<usize>> = Mutex::new(Vec::new());
static DOOMED_QUEUE: AtomicUsize = AtomicUsize::new(0);
static DOOMED_MARKERS: Mutex<Vec<usize>> = Mutex::new(Vec::new());
static SLOW_TRANSFERS: AtomicU32 = AtomicU32::new(0);
static NOTIFY: OnceLock<Notify> = OnceLock::new();
static FILLS: AtomicU32 = AtomicU32::new(0);
static MAPPED: Mutex<Vec<Range<usize>>> = Mutex::new(Vec::new());
static IS_FILLING: AtomicBool = AtomicBool::new(false);
static BUFFERS: AtomicU32 = AtomicU32::new(0);

fn has_slow_bus() -> bool {
    ["slow-plain", "slow-pinned", "nvidia"].contains(&&**FAULT)
}

/// Memory counts as pinned if it has ever been mapped.
fn cross_bus(host: usize, size: usize) {
    let is_pinned = MAPPED.lock().unwrap().iter().any(|range| range.contains(&host));
    if is_pinned == (*FAULT == "slow-pinned") {
        SLOW_TRANSFERS.fetch_add(1, Relaxed);
        std::thread::sleep(std::time::Duration::from_nanos(8 * size as u64));
    }
}

#[unsafe(no_mangle)]
extern "C" fn fills_so_far() -> u32 {
    FILLS.load(Relaxed)
}

#[unsafe(no_mangle)]
extern "C" fn slow_transfers() -> u32 {
    SLOW_TRANSFERS.load(Relaxed)
}

fn is_unknown() -> bool {
    [
        "unknown",
        "intel-gpu",
        "amd",
        "lingering",
        "racing-fills",
        "sticky-svm",
        "sub-buffers",
        "full",
    ]
    .contains(&&**FAULT)
        || has_slow_bus()
}

/// # Safety
/// `F` is the type of the driver's function in that slot of the dispatch table.
unsafe fn driver<F>(slot: usize) -> F {
    // SAFETY: as the caller promises.
    unsafe { std::mem::transmute_copy(&BELOW.wait()[slot]) }
}

/// Waits for the queue, as Intel's driver does unless a user event may be holding it.
fn finish_unless_held(queue: usize) {
    if UNSET_USER_EVENTS.load(Relaxed) == 0 {
        // SAFETY: the slot is that of clFinish.
        unsafe { driver::<extern "system" fn(usize) -> i32>(47)(queue) };
    }
}

/// The events of a wait list that are of other queues, or of none.
fn foreign_events(queue: usize, count: u32, events: *const usize) -> Vec<usize> {
    type GetEventInfo = extern "system" fn(usize, u32, usize, &mut usize, usize) -> i32;
    // SAFETY: the list has that many events, and the slot is that of clGetEventInfo.
    let (events, ask) =
        unsafe { ((0..count as usize).map(|it| *events.add(it)), driver::<GetEventInfo>(42)) };
    let mut owner = 0;
    events
        .filter(|event| {
            ask(*event, EVENT_QUEUE, size_of::<usize>(), &mut owner, 0) != 0 || owner != queue
        })
        .collect()
}

fn is_doomed(event: usize) -> bool {
    DOOMED_MARKERS.lock().unwrap().contains(&event)
}

/// For a read, which ends the lingering.
fn waits_for_doomed(queue: usize, count: u32, events: *const usize) -> bool {
    DOOMED_QUEUE.store(0, Relaxed);
    let doomed = std::mem::take(&mut *DOOMED_MARKERS.lock().unwrap());
    !doomed.is_empty() && foreign_events(queue, count, events).iter().any(|it| doomed.contains(it))
}

fn meets_other_fill() -> bool {
    IS_FILLING.swap(true, Relaxed) || {
        std::thread::sleep(std::time::Duration::from_millis(10));
        IS_FILLING.store(false, Relaxed);
        false
    }
}

fn overlap((_, parent, bytes): &SubBuffer, (_, other, theirs): &SubBuffer) -> bool {
    other == parent && theirs.start < bytes.end && bytes.start < theirs.end
}

fn note_sub_buffer(new: SubBuffer) {
    let (mut all, unsubmitted) = (SUB_BUFFERS.lock().unwrap(), UNSUBMITTED.lock().unwrap());
    let races = |other: &SubBuffer| unsubmitted.contains(&other.0) && overlap(&new, other);
    assert!(!all.iter().any(races), "a sub-buffer is made while a launch is being submitted");
    all.push(new);
}

fn note_argument(value: *const usize) {
    if *FAULT == "sub-buffers" {
        // SAFETY: the tests of this fault pass only buffers.
        UNSUBMITTED.lock().unwrap().push(unsafe { *value });
    }
}

fn forget_sub_buffer(memory: usize) {
    let mut all = SUB_BUFFERS.lock().unwrap();
    let Some(index) = all.iter().position(|(it, ..)| *it == memory) else { return };
    let old = all.remove(index);
    let is_overlapped = all[index..].iter().any(|later| overlap(&old, later));
    assert!(!is_overlapped, "a sub-buffer is released before a later one");
}

#[unsafe(no_mangle)]
extern "C" fn live_sub_buffers() -> u32 {
    SUB_BUFFERS.lock().unwrap().len() as u32
}

fn is_lost() -> bool {
    *FAULT == "lost" && HAS_READ.load(Relaxed)
}

fn has_crashed() -> bool {
    *FAULT == "crash" && HAS_READ.load(Relaxed)
}

fn refuses_work() -> bool {
    is_lost() || has_crashed()
}

fn has_failed(event: usize) -> bool {
    event == FAILED_EVENT.load(Relaxed)
}

fn false_stamp(key: u32, stamp: u64) -> u64 {
    let earlier_ends = ENDS.fetch_add((key == END).into(), Relaxed);
    match &**FAULT {
        "hour" if key == END && earlier_ends % 10 == 9 => stamp + HOUR,
        "third-zeros" => 0,
        "start" if key == START => 1,
        "fast" => stamp.wrapping_mul(40),
        "slow" => stamp / 40,
        "jump" if earlier_ends >= 10 => stamp + HOUR,
        "wrap" => stamp % (1 << 23),
        _ => stamp,
    }
}

/// Each hook gives the value after `=>` if its condition holds, and otherwise calls the driver.
/// Both can call it by the name that comes first.
macro_rules! hooks {
    ($below:ident; $($slot:literal: fn($($name:ident: $type:ty),*) -> $result:ty, if $strikes:expr => $instead:expr;)*) => {
        static TABLE: LazyLock<[usize; SLOTS]> = LazyLock::new(|| {
            let mut table = *BELOW.wait();
            $({
                type Function = extern "system" fn($($type),*) -> $result;
                extern "system" fn hook($($name: $type),*) -> $result {
                    static SAID: Once = Once::new();
                    // SAFETY: the slot has a function of this type.
                    let $below = unsafe { std::mem::transmute::<usize, Function>(BELOW.wait()[$slot]) };
                    if $strikes {
                        SAID.call_once(|| println!("the layer has struck"));
                        return $instead;
                    }
                    $below($($name),*)
                }
                table[$slot] = hook as Function as usize;
            })*
            table
        });
    };
}

type Notify = extern "system" fn(*const c_char, usize, usize, usize);
/// A handle, with its parent and its bytes.
type SubBuffer = (usize, usize, Range<usize>);
type Out<'a> = Option<&'a mut i32>;

fn put<T>(out: Out<'_>, value: i32, result: T) -> T {
    out.into_iter().for_each(|out| *out = value);
    result
}

hooks! {
    below;
    // clGetPlatformInfo, whose text is overwritten behind the "OpenCL 3.0 " of a version.
    1: fn(platform: usize, key: u32, room: usize, value: *mut u8, size: *mut usize) -> i32,
        if is_unknown() && !value.is_null() && matches!(key, PLATFORM_NAME | PLATFORM_VERSION)
        => match below(platform, key, room, value, size) {
            // SAFETY: the caller has that much room, and the size's pointer may be null.
            0 if ["nvidia", "sub-buffers"].contains(&&**FAULT) && key == PLATFORM_NAME && room >= NVIDIA.len() => unsafe {
                value.copy_from(NVIDIA.as_ptr(), NVIDIA.len());
                size.as_mut().into_iter().for_each(|size| *size = NVIDIA.len());
                0
            },
            0 => {
                // SAFETY: the caller has that much room.
                let text = unsafe { std::slice::from_raw_parts_mut(value, room) }.iter_mut();
                let kept = if key == PLATFORM_VERSION { "OpenCL 3.0 ".len() } else { 0 };
                text.take_while(|letter| **letter != 0).skip(kept).for_each(|letter| *letter = b'x');
                0
            }
            status => status,
        };
    // clGetDeviceInfo, whose own answer is overwritten.
    3: fn(device: usize, key: u32, room: usize, value: *mut usize, size: usize) -> i32,
        if !value.is_null() && match key {
            DEVICE_TYPE => is_unknown(),
            MAX_WORK_GROUP_SIZE => *FAULT == "low-limit",
            MEM_BASE_ADDR_ALIGN => *FAULT == "alignment" && *FIRST_DEVICE.get_or_init(|| device) == device,
            _ => false,
        }
        => match below(device, key, room, value, size) {
            // SAFETY: the driver has written a value of that type there.
            0 if key == MAX_WORK_GROUP_SIZE => unsafe { value.write_unaligned(16); 0 },
            // SAFETY: the same.
            0 if key == DEVICE_TYPE => unsafe { value.write_unaligned(GPU); 0 },
            // SAFETY: the same.
            0 => unsafe { value.cast::<u32>().write_unaligned(8 << 20); 0 },
            status => status,
        };
    // clGetEventProfilingInfo.
    45: fn(event: usize, key: u32, room: usize, value: *mut u64, size: usize) -> i32,
        if !value.is_null() && (has_failed(event) || ["hour", "start", "fast", "slow", "jump", "wrap"].contains(&&**FAULT))
        => match below(event, key, room, value, size) {
            _ if *FAULT == "third" => PROFILING_INFO_NOT_AVAILABLE,
            // SAFETY: the driver has written a stamp there.
            0 => unsafe { value.write_unaligned(false_stamp(key, value.read_unaligned())); 0 },
            status => status,
        };
    // clEnqueueNDRangeKernel.
    59: fn(queue: usize, kernel: usize, dimensions: u32, offset: usize, global: usize, local: usize, count: u32, after: usize, event: *mut usize) -> i32,
        if FAULT.starts_with("third") && !event.is_null() && LAUNCHES.fetch_add(1, Relaxed) == 2
        => match below(queue, kernel, dimensions, offset, global, local, count, after, event) {
            // SAFETY: the driver has written an event there.
            0 => { FAILED_EVENT.store(unsafe { *event }, Relaxed); 0 },
            status => status,
        };
    // clEnqueueFillBuffer.
    102: fn(queue: usize, memory: usize, pattern: usize, pattern_size: usize, offset: usize, size: usize, count: u32, after: *const usize, event: usize) -> i32,
        if ["fills", "racing-fills", "amd", "counted"].contains(&&**FAULT)
        => match foreign_events(queue, count, after) {
            _ if *FAULT == "counted" => { FILLS.fetch_add(1, Relaxed); below(queue, memory, pattern, pattern_size, offset, size, count, after, event) }
            _ if *FAULT == "fills" => { NOTIFY.get().inspect(|notify| notify(c"no \x1b[31mfills today\n".as_ptr(), 0, 0, 0)); OUT_OF_RESOURCES }
            _ if *FAULT == "racing-fills" && meets_other_fill() => OUT_OF_RESOURCES,
            kept => below(queue, memory, pattern, pattern_size, offset, size, kept.len() as u32, kept.first().map_or(std::ptr::null(), |_| kept.as_ptr()), event),
        };
    // clEnqueueMapBuffer and clEnqueueUnmapMemObject.
    56: fn(queue: usize, memory: usize, blocks: u32, flags: u64, offset: usize, size: usize, count: u32, after: usize, event: usize, status: usize) -> usize,
        if *FAULT == "intel-gpu" || has_slow_bus()
        => {
            if !has_slow_bus() { finish_unless_held(queue) }
            let host = below(queue, memory, blocks, flags, offset, size, count, after, event, status);
            MAPPED.lock().unwrap().push(host..host + size);
            host
        };
    // clEnqueueWriteBuffer.
    49: fn(queue: usize, memory: usize, blocks: u32, offset: usize, size: usize, host: usize, count: u32, after: usize, event: usize) -> i32,
        if has_slow_bus() => { cross_bus(host, size); below(queue, memory, blocks, offset, size, host, count, after, event) };
    58: fn(queue: usize, memory: usize, host: usize, count: u32, after: *const usize, event: usize) -> i32,
        if { if *FAULT == "lingering" && count > 0 { DOOMED_QUEUE.store(queue, Relaxed); } *FAULT == "intel-gpu" } => { finish_unless_held(queue); below(queue, memory, host, count, after, event) };
    // clCreateBuffer and clReleaseMemObject.
    14: fn(context: usize, flags: u64, size: usize, host: usize, status: Out<'_>) -> usize,
        if *FAULT == "full" && BUFFERS.fetch_update(Relaxed, Relaxed, |it| (it < 2).then_some(it + 1)).is_err()
        => put(status, ALLOCATION_FAILURE, 0);
    18: fn(memory: usize) -> i32,
        if { forget_sub_buffer(memory); *FAULT == "full" }
        => { std::thread::sleep(std::time::Duration::from_millis(20)); BUFFERS.fetch_sub(1, Relaxed); below(memory) };
    // clCreateContext.
    4: fn(properties: usize, count: u32, devices: usize, notify: Option<Notify>, data: usize, status: usize) -> usize,
        if { notify.map(|notify| NOTIFY.set(notify)); false } => 0;
    // clCreateSubBuffer.
    82: fn(parent: usize, flags: u64, kind: u32, region: &[usize; 2], status: usize) -> usize,
        if *FAULT == "sub-buffers"
        => {
            let new = below(parent, flags, kind, region, status);
            note_sub_buffer((new, parent, region[0]..region[0] + region[1]));
            new
        };
    // clSetKernelArg and clSetKernelArgSVMPointer.
    38: fn(kernel: usize, index: u32, size: usize, value: *const usize) -> i32,
        if { note_argument(value); SVM_PARAMETERS.lock().unwrap().contains(&(kernel, index)) } => OUT_OF_RESOURCES;
    134: fn(kernel: usize, index: u32, address: usize) -> i32,
        if *FAULT == "sticky-svm" => { SVM_PARAMETERS.lock().unwrap().push((kernel, index)); below(kernel, index, address) };
    // clCreateUserEvent.
    84: fn(context: usize, status: usize) -> usize,
        if *FAULT == "intel-gpu" => { UNSET_USER_EVENTS.fetch_add(1, Relaxed); below(context, status) };
    // clCreateCommandQueue, and with properties.
    9: fn(context: usize, device: usize, properties: u64, status: Out<'_>) -> usize,
        if refuses_work() => put(status, OUT_OF_RESOURCES, 0);
    123: fn(context: usize, device: usize, properties: Option<&[u64; 3]>, status: Out<'_>) -> usize,
        if refuses_work() || *FAULT == "intel-gpu"
        => match properties {
            _ if refuses_work() => put(status, OUT_OF_RESOURCES, 0),
            Some(&[QUEUE_PROPERTIES, bits, 0]) => below(context, device, Some(&[QUEUE_PROPERTIES, bits & !OUT_OF_ORDER, 0]), status),
            _ => below(context, device, properties, status),
        };
    // clWaitForEvents and clFinish.
    41: fn(count: u32, events: usize) -> i32,
        if is_lost() || *FAULT == "all-waits" || (*FAULT == "some-waits" && WAITS.fetch_add(1, Relaxed) % 3 < 2)
            || (has_crashed() && below(count, events) == 0 && WAITS.fetch_add(1, Relaxed) == 0)
        => OUT_OF_RESOURCES;
    47: fn(queue: usize) -> i32, if is_lost() || *FAULT == "all-waits" => OUT_OF_RESOURCES;
    // clGetEventInfo and clSetEventCallback.
    42: fn(event: usize, key: u32, room: usize, value: *mut i32, size: *mut usize) -> i32,
        // SAFETY: a status has four bytes, and either pointer may be null.
        if { UNSUBMITTED.lock().unwrap().clear(); is_lost() || is_doomed(event) || has_failed(event) } && key == EXECUTION_STATUS => unsafe {
            size.as_mut().into_iter().for_each(|size| *size = 4);
            put(value.as_mut(), if is_lost() || is_doomed(event) { RUNNING } else { OUT_OF_RESOURCES }, 0)
        };
    81: fn(event: usize, status: i32, callback: usize, data: usize) -> i32, if is_lost() => 0;
    // clEnqueueReadBuffer, which loses the device.
    48: fn(queue: usize, memory: usize, blocks: u32, offset: usize, size: usize, host: usize, count: u32, after: *const usize, event: usize) -> i32,
        if { HAS_READ.store(true, Relaxed); if has_slow_bus() { cross_bus(host, size); } (is_lost() && blocks != 0) || *FAULT == "no-event" || waits_for_doomed(queue, count, after) }
        => match &**FAULT {
            "lost" => OUT_OF_RESOURCES,
            "lingering" => FAILURE_IN_WAIT_LIST,
            _ => below(queue, memory, blocks, offset, size, host, count, after, 0),
        };
    // clSetUserEventStatus and clEnqueueMarkerWithWaitList.
    85: fn(event: usize, status: i32) -> i32,
        if *FAULT == "gates" || *FAULT == "intel-gpu"
        => if *FAULT == "gates" { OUT_OF_RESOURCES } else { UNSET_USER_EVENTS.fetch_sub(1, Relaxed); below(event, status) };
    105: fn(queue: usize, count: u32, after: usize, event: *mut usize) -> i32,
        if refuses_work() || *FAULT == "markers" || queue == DOOMED_QUEUE.load(Relaxed)
        => if *FAULT == "lingering" {
            let status = below(queue, count, after, event);
            // SAFETY: the driver has written an event there, unless the pointer is null.
            DOOMED_MARKERS.lock().unwrap().extend(unsafe { event.as_ref() });
            status
        } else { OUT_OF_RESOURCES };
}

#[unsafe(no_mangle)]
extern "system" fn clGetLayerInfo(_: u32, _: usize, version: &mut u32, _: usize) -> i32 {
    *version = 100;
    0
}

#[unsafe(no_mangle)]
extern "system" fn clInitLayer(
    _: u32,
    below: &[usize; SLOTS],
    entries: &mut u32,
    table: &mut &[usize; SLOTS],
) -> i32 {
    BELOW.get_or_init(|| *below);
    (*entries, *table) = (SLOTS as u32, &TABLE);
    0
}
