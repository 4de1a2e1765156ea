//! The read path against drivers that get the size protocol wrong.

use std::cell::Cell;

use cl_property_tests::recording::{Recording, answer};
use cl_runtime::error::MAX_REPLY_SIZE;
use cl_runtime::{Error, InfoSource, Query, Status, info, kind};

struct Driver<F>(F);

impl<F: Fn(&mut [u8]) -> Result<usize, Status>> InfoSource<kind::Device> for Driver<F> {
    fn read_info(&self, _: u32, out: &mut [u8]) -> Result<usize, Status> {
        self.0(out)
    }
}

fn name(driver: impl Fn(&mut [u8]) -> Result<usize, Status>) -> cl_runtime::Result<String> {
    info::CL_DEVICE_NAME::read(&Driver(driver))
}

/// Asserts that `driver` delivers names of lengths on both sides of every buffer's size.
fn delivers_whole_names(driver: impl Fn(&[u8], &mut [u8]) -> Result<usize, Status>) {
    for length in (1..300).chain([8191, 8192, 8193, 200_000]) {
        let text = "n".repeat(length);
        let reply = [text.as_bytes(), b"\0"].concat();
        assert!(name(|out| driver(&reply, out)) == Ok(text), "length {length}");
    }
}

fn cut_to_fit(value: &[u8], out: &mut [u8]) -> usize {
    let length = value.len().min(out.len());
    out[..length].copy_from_slice(&value[..length]);
    length
}

#[test]
fn a_correct_driver() {
    delivers_whole_names(answer);
}

#[test]
fn a_scalar_and_a_name_take_one_call_each() {
    let source = Recording::default()
        .with("CL_DEVICE_NAME", "NVIDIA H200\0")
        .with("CL_DEVICE_MAX_COMPUTE_UNITS", 132u32.to_ne_bytes());
    assert_eq!(info::CL_DEVICE_NAME::read(&source).unwrap(), "NVIDIA H200");
    assert_eq!(info::CL_DEVICE_MAX_COMPUTE_UNITS::read(&source), Ok(132));
    assert_eq!(source.times_asked("CL_DEVICE_NAME"), 1);
    assert_eq!(source.times_asked("CL_DEVICE_MAX_COMPUTE_UNITS"), 1);
}

#[test]
fn the_size_call_fails_or_says_zero() {
    for size_call in [Err(Status::INVALID_VALUE), Err(Status::OUT_OF_RESOURCES), Ok(0)] {
        delivers_whole_names(
            |value, out| if out.is_empty() { size_call } else { answer(value, out) },
        );
    }
}

#[test]
fn success_with_the_value_cut_to_the_buffer() {
    delivers_whole_names(|value, out| {
        cut_to_fit(value, out);
        Ok(value.len())
    });
    delivers_whole_names(|value, out| Ok(cut_to_fit(value, out)));
    delivers_whole_names(|value, out| {
        Ok(if out.is_empty() { value.len() } else { cut_to_fit(value, out) })
    });
}

#[test]
fn an_array_cut_at_a_whole_element() {
    let element = [&[0; 4][..], &[b'x'; 64]].concat();
    let value = element.repeat(500);
    let driver = Driver(|out: &mut [u8]| {
        let room = out.len() - out.len() % element.len();
        Ok(cut_to_fit(&value, &mut out[..room]))
    });
    assert_eq!(info::CL_DEVICE_EXTENSIONS_WITH_VERSION::read(&driver).unwrap().len(), 500);
}

#[test]
fn only_the_exact_size_is_accepted() {
    delivers_whole_names(|value, out| match out.len() {
        length if length == 0 || length == value.len() => answer(value, out),
        _ => Err(Status::INVALID_VALUE),
    });
}

#[test]
fn the_spare_tail_is_written() {
    let driver = Driver(|out: &mut [u8]| {
        out.fill(0xAB);
        answer(&5u32.to_ne_bytes(), out)
    });
    assert_eq!(info::CL_DEVICE_GLOBAL_MEM_SIZE::read(&driver), Ok(5));
    assert_eq!(info::CL_DEVICE_SPIRV_CAPABILITIES::read(&driver), Ok(vec![5]));
}

#[test]
fn a_scalar_is_wider_than_its_type() {
    let driver = Driver(|out: &mut [u8]| answer(&5u64.to_ne_bytes(), out));
    assert_eq!(info::CL_DEVICE_MAX_COMPUTE_UNITS::read(&driver), Ok(5));
}

#[test]
fn the_fetch_of_an_empty_array_is_refused() {
    let driver =
        Driver(|out: &mut [u8]| if out.is_empty() { Ok(0) } else { Err(Status::INVALID_VALUE) });
    assert_eq!(info::CL_DEVICE_ILS_WITH_VERSION::read(&driver), Ok(vec![]));
    let scalar = info::CL_DEVICE_MAX_COMPUTE_UNITS::read(&driver);
    assert_eq!(scalar.unwrap_err().status(), Some(Status::INVALID_VALUE));
}

#[test]
fn the_value_grows_between_calls() {
    let length = Cell::new(1000);
    let text = name(|out| answer(&vec![b'n'; length.replace(length.get() + 10)], out));
    assert_eq!(text.unwrap().len(), length.get() - 10);
}

#[test]
fn a_reply_past_the_limit_is_refused_before_any_room_is_made() {
    for size in [MAX_REPLY_SIZE + 1, usize::MAX] {
        let error = name(|out| {
            assert!(out.len() < 1000);
            Ok(size)
        });
        assert!(
            matches!(error, Err(Error::ReplyTooLarge { size: claimed, .. }) if claimed == size)
        );
    }
}

#[test]
fn a_driver_that_always_wants_more_is_given_up_on() {
    assert!(matches!(name(|out| Ok(out.len() + 1)), Err(Error::ReplyTooLarge { .. })));
}

#[test]
fn errors_name_the_query_and_what_it_needs() {
    let error = info::CL_DEVICE_IL_VERSION::read(&Recording::default()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "CL_DEVICE_IL_VERSION: the driver answered CL_INVALID_VALUE \
         (the query needs OpenCL 2.1 or cl_khr_il_program)"
    );
    let error = name(|_| Err(Status::new(-9999))).unwrap_err();
    assert_eq!(error.to_string(), "CL_DEVICE_NAME: the driver answered -9999");
}

#[test]
fn bytes_from_a_safe_source_are_never_followed_as_pointers() {
    let wild = 8usize.to_ne_bytes();
    let source = Recording::default()
        .with("CL_DEVICE_SPIRV_EXTENSIONS", wild)
        .with("CL_PROGRAM_BINARIES", wild);
    assert!(matches!(
        info::CL_DEVICE_SPIRV_EXTENSIONS::read(&source),
        Err(Error::Unsupported { .. })
    ));
    assert!(matches!(info::CL_PROGRAM_BINARIES::read(&source), Err(Error::Unsupported { .. })));
    assert_eq!(source.times_asked("CL_PROGRAM_BINARIES"), 0);
}
