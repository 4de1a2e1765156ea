//! A layer that makes a large program of a small one, and counts the work that it gives the driver.
//!
//! With `NUMBER_KERNELS`, each kernel gets a name of its own, which spares compiling thousands. Without
//! it, each `clFinish` prints how often it has been asked about an event.

#![allow(non_snake_case)]

use std::mem::transmute;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

type Table = [usize; 149];
type GetInfo = extern "system" fn(usize, u32, usize, *mut u8, usize) -> i32;

const KERNEL_INFO: usize = 39;
const EVENT_INFO: usize = 42;
const FINISH: usize = 47;
const CL_KERNEL_FUNCTION_NAME: u32 = 0x1190;

static BELOW: OnceLock<Table> = OnceLock::new();
static QUESTIONS: AtomicU64 = AtomicU64::new(0);

fn below(slot: usize) -> GetInfo {
    unsafe { transmute(BELOW.wait()[slot]) }
}

extern "system" fn kernel_info(kernel: usize, name: u32, room: usize, out: *mut u8, size: usize) -> i32 {
    let text = format!("kernel_{kernel:x}\0");
    if name == CL_KERNEL_FUNCTION_NAME && room >= text.len() && size == 0 {
        unsafe { out.copy_from(text.as_ptr(), text.len()) };
        return 0;
    }
    below(KERNEL_INFO)(kernel, name, room, out, size)
}

extern "system" fn event_info(event: usize, name: u32, room: usize, out: *mut u8, size: usize) -> i32 {
    QUESTIONS.fetch_add(1, Relaxed);
    below(EVENT_INFO)(event, name, room, out, size)
}

extern "system" fn finish(queue: usize) -> i32 {
    println!("{}", QUESTIONS.load(Relaxed));
    unsafe { transmute::<usize, extern "system" fn(usize) -> i32>(BELOW.wait()[FINISH])(queue) }
}

#[unsafe(no_mangle)]
extern "system" fn clGetLayerInfo(_: u32, _: usize, version: &mut u32, _: usize) -> i32 {
    *version = 100;
    0
}

#[unsafe(no_mangle)]
extern "system" fn clInitLayer(_: u32, below: &Table, entries: &mut u32, out: &mut &Table) -> i32 {
    let table = Box::leak(Box::new(*BELOW.get_or_init(|| *below)));
    if std::env::var_os("NUMBER_KERNELS").is_some() {
        table[KERNEL_INFO] = kernel_info as *const () as usize;
    } else {
        table[EVENT_INFO] = event_info as *const () as usize;
        table[FINISH] = finish as *const () as usize;
    }
    (*entries, *out) = (table.len() as u32, table);
    0
}
