//! PoCL, with two of Intel's USM functions and Arm's import of memory, which only the exported lookup knows. A copy is a marker.

#![allow(non_snake_case)]

use std::ffi::{CStr, c_char};

type Find = extern "system" fn(*const c_char) -> usize;
type Marker = extern "system" fn(&Queue, u32, usize, usize) -> i32;

#[repr(C)]
struct Queue {
    table: &'static [Option<Marker>; 106],
}

unsafe extern "C" {
    fn dlopen(file: *const c_char, flags: i32) -> usize;
    fn dlsym(library: usize, name: *const c_char) -> Find;
}

extern "system" fn allocate(_: usize, _: usize, _: usize, _: usize, _: u32, status: &mut i32) -> usize {
    *status = 0;
    1
}

extern "system" fn copy(queue: &Queue, _: u32, _: usize, _: usize, _: usize, waits: u32, list: usize, event: usize) -> i32 {
    queue.table[105].unwrap()(queue, waits, list, event)
}

type CreateBuffer = extern "system" fn(&Context, u64, usize, usize, &mut i32) -> usize;

#[repr(C)]
struct Context {
    table: &'static [Option<CreateBuffer>; 15],
}

extern "system" fn import(context: &Context, flags: u64, _: usize, host: usize, size: usize, status: &mut i32) -> usize {
    const USE_HOST_PTR: u64 = 8;
    context.table[14].unwrap()(context, flags | USE_HOST_PTR, size, host, status)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetExtensionFunctionAddress(name: *const c_char) -> usize {
    unsafe {
        match CStr::from_ptr(name).to_bytes() {
            b"clSharedMemAllocINTEL" => allocate as *const () as usize,
            b"clImportMemoryARM" => import as *const () as usize,
            b"clEnqueueMemcpyINTEL" => copy as *const () as usize,
            _ => dlsym(dlopen(c"libpocl.so.2".as_ptr(), 2), c"clGetExtensionFunctionAddress".as_ptr())(name),
        }
    }
}
