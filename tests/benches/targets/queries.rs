//! What an accessor costs beside raw calls and opencl3. Every call reaches the driver.

use std::ffi::c_void;
use std::hint::black_box;
use std::ptr::null_mut;

use cl_property_tests::raw::Raw;
use cl_runtime::{Device, Entry, InfoSource, Properties, Query, RawHandle, cl_property, info};

use crate::table::{Contender, compare};

const CALLS: u32 = 20_000;
const ROUNDS: usize = 301;

#[derive(InfoSource)]
#[cl_property("CL_DEVICE_MAX_COMPUTE_UNITS")]
struct Gpu(Device);

pub fn run() {
    let ours = Device::best().unwrap();
    let handle = ours.raw_handle();
    let theirs = opencl3::device::Device::new(handle);
    let get_info = Raw::load().get_device_info;
    let raw = |id: u32, room: usize, value: *mut c_void, size: *mut usize| {
        // SAFETY: the device is alive, and each caller passes `room` bytes.
        assert_eq!(unsafe { get_info(black_box(handle), id, room, value, size) }, 0);
    };
    let raw_bytes = |id: u32| {
        let mut size = 0;
        raw(id, 0, null_mut(), &mut size);
        let mut bytes = vec![0u8; size];
        if size > 0 {
            raw(id, size, bytes.as_mut_ptr().cast(), null_mut());
        }
        bytes
    };

    compare(
        "Scalar accessor",
        (ROUNDS, CALLS),
        &[("raw FFI", 1.5), ("opencl3", 0.7)],
        &mut [
            Contender::repeating("cl-runtime", CALLS, || {
                black_box(&ours).max_compute_units().unwrap()
            }),
            Contender::repeating("raw FFI", CALLS, || {
                let mut units = 0u32;
                raw(
                    info::CL_DEVICE_MAX_COMPUTE_UNITS::INFO.id,
                    4,
                    (&raw mut units).cast(),
                    null_mut(),
                );
                units
            }),
            Contender::repeating("opencl3", CALLS, || {
                black_box(&theirs).max_compute_units().unwrap()
            }),
        ],
    );

    let gpu = Gpu(ours.clone());
    compare(
        "The same through `#[derive(InfoSource)]`",
        (ROUNDS, CALLS),
        &[("without it", 1.05)],
        &mut [
            Contender::repeating("derived", CALLS, || black_box(&gpu).max_compute_units().unwrap()),
            Contender::repeating("without it", CALLS, || {
                black_box(&ours).max_compute_units().unwrap()
            }),
        ],
    );

    compare(
        "`name()`",
        (ROUNDS, CALLS),
        &[("opencl3", 0.7)],
        &mut [
            Contender::repeating("cl-runtime", CALLS, || black_box(&ours).name().unwrap()),
            Contender::repeating("raw FFI, as bytes", CALLS, || {
                raw_bytes(info::CL_DEVICE_NAME::INFO.id)
            }),
            Contender::repeating("opencl3", CALLS, || black_box(&theirs).name().unwrap()),
        ],
    );

    let map = ours.properties();
    let answered = map.iter().filter(|(_, entry)| matches!(entry, Entry::Value(_)));
    let ids: Vec<u32> = answered.map(|(key, _)| info::find(key).unwrap().id).collect();
    compare(
        &format!("A device's `properties()`, {} values", ids.len()),
        (ROUNDS, 20),
        &[("raw FFI, as bytes", 3.0)],
        &mut [
            Contender::repeating("cl-runtime", 20, || ours.properties()),
            Contender::repeating("raw FFI, as bytes", 20, || {
                ids.iter().map(|id| raw_bytes(*id)).collect::<Vec<_>>()
            }),
        ],
    );
}
