//! A layer that shares objects with GL and EGL, as no driver here does. Each such command is a marker.
//!
//! It hands out its own function for any name that starts with `clEnqueue`, as some drivers do.

#![allow(non_snake_case)]

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::OnceLock;

type Table = [usize; 149];

static BELOW: OnceLock<Table> = OnceLock::new();

extern "system" fn share(queue: usize, _: u32, _: usize, waits: u32, list: usize, event: usize) -> i32 {
    type Marker = extern "system" fn(usize, u32, usize, usize) -> i32;
    unsafe { transmute::<usize, Marker>(BELOW.wait()[105])(queue, waits, list, event) }
}

extern "system" fn find(name: *const c_char) -> usize {
    let is_command = unsafe { CStr::from_ptr(name) }.to_bytes().starts_with(b"clEnqueue");
    if is_command { share as *const () as usize } else { 0 }
}

extern "system" fn find_for_platform(_: usize, name: *const c_char) -> usize {
    find(name)
}

#[unsafe(no_mangle)]
extern "system" fn clGetLayerInfo(_: u32, _: usize, version: &mut u32, _: usize) -> i32 {
    *version = 100;
    0
}

#[unsafe(no_mangle)]
extern "system" fn clInitLayer(_: u32, below: &Table, entries: &mut u32, out: &mut &Table) -> i32 {
    let table = Box::leak(Box::new(*BELOW.get_or_init(|| *below)));
    for slot in [72, 73, 120, 121] {
        table[slot] = share as *const () as usize;
    }
    (table[65], table[107]) = (find as *const () as usize, find_for_platform as *const () as usize);
    (*entries, *out) = (table.len() as u32, table);
    0
}
