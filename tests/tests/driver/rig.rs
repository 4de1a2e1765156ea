use std::io::Write;
use std::ops::Deref;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use bytemuck::Pod;
use cl_property_tests::skip;
use cl_runtime::types::{DeviceType, QueueProperties, Version};
use cl_runtime::{Buffer, Context, Device, Error, Event, Kernel, Program, Queue, Result};
use cl_runtime::{RawHandle, UserEvent};

use crate::faults::Fault;

pub const INCREMENT: &str = "kernel void increment(global int* x) { x[get_global_id(0)] += 1; }";

/// A device with a context and a profiling queue.
pub struct Rig {
    pub device: Device,
    pub context: Context,
    pub queue: Queue,
}

pub fn on_each_device(test: impl Fn(&Rig)) {
    on_each_device_without(&[], test);
}

pub fn on_each_device_without(faults: &[Fault], test: impl Fn(&Rig)) {
    each_device_without(faults, |_, device| test(&Rig::new(device)));
}

/// Gives the test the value of `DEVICE` for a program of ours.
pub fn on_each_device_in_a_child(faults: &[Fault], test: impl Fn(&str)) {
    each_device_without(faults, |index, _| test(&index.to_string()));
}

pub fn each_device_without(faults: &[Fault], test: impl Fn(usize, Device)) {
    alone(|| {
        for (index, device) in crate::devices().into_iter().enumerate() {
            println!("on {device:?}");
            if !faults.iter().any(|fault| fault.rules_out(&device)) {
                test(index, device);
            }
        }
    });
}

/// One test at a time, because some measure the process's memory. A test that hangs ends the process
/// with its name.
pub fn alone(test: impl FnOnce()) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let (_running, ended) = channel::<()>();
    let name = std::thread::current().name().unwrap().to_owned();
    let seconds = std::env::var("TEST_TIMEOUT").map_or(600, |seconds| seconds.parse().unwrap());
    let watch = move || {
        if ended.recv_timeout(Duration::from_secs(seconds)) == Err(RecvTimeoutError::Timeout) {
            // Past the harness, which would keep it to itself.
            let _ = writeln!(std::io::stderr(), "{name} hangs, so no more tests run");
            std::process::abort();
        }
    };
    std::thread::spawn(watch);
    test();
}

impl Rig {
    pub fn new(device: Device) -> Self {
        let context = Context::new(&device).unwrap();
        Self { queue: Queue::with_profiling(&context, &device).unwrap(), context, device }
    }

    pub fn gate(&self) -> UserEvent {
        UserEvent::new(&self.context).unwrap()
    }

    pub fn brake(&self) -> Brake {
        let raw = opencl3::event::create_user_event(self.context.raw_handle()).unwrap();
        let theirs = opencl3::event::Event::new(raw);
        Brake(unsafe { Event::retain_raw(theirs.get()) }.unwrap())
    }

    pub fn slow_kernel(&self) -> SlowKernel {
        let source = "kernel void slow(global volatile uint* x, uint value, uint spins) {
            for (uint i = 0; i < spins; i++) x[1] += 1;
            x[0] = value;
        }";
        let is_fast = self.device.device_type().unwrap() == DeviceType::CPU;
        SlowKernel(self.kernel(source, "slow"), if is_fast { 200 } else { 1 })
    }

    pub fn kernel(&self, source: &str, name: &str) -> Kernel {
        Program::build(&self.context, source, "").unwrap().kernel(name).unwrap()
    }

    pub fn buffer<T: Pod>(&self, data: &[T]) -> Buffer<T> {
        Buffer::from_slice(&self.context, data).unwrap()
    }

    pub fn contents<T: Pod>(&self, buffer: &Buffer<T>) -> Vec<T> {
        self.queue.read_to_vec(buffer).unwrap()
    }

    pub fn new_queue(&self) -> Queue {
        Queue::new(&self.context, &self.device).unwrap()
    }

    pub fn out_of_order_queue(&self) -> Option<Queue> {
        let properties =
            QueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE | QueueProperties::PROFILING_ENABLE;
        self.if_supported(Queue::with_properties(&self.context, &self.device, properties))
    }

    /// A finished launch.
    pub fn event(&self) -> Event {
        let (kernel, buffer) = (self.kernel(INCREMENT, "increment"), self.buffer(&[0; 1024]));
        let event = unsafe { self.queue.launch(&kernel, 1024, (&buffer,)) }.event().unwrap();
        event.wait().unwrap();
        event
    }

    pub fn is_at_least(&self, major: u16, minor: u16) -> bool {
        Version::from_text(&self.device.version().unwrap()) >= Some(Version::new(major, minor))
    }

    /// True, and a note, for clang's layout on aarch64, which is not OpenCL's.
    #[track_caller]
    pub fn underaligns_wide_vectors(&self) -> bool {
        let is_so = cfg!(target_arch = "aarch64") && {
            let source = "kernel void align(global int* x) { *x = __alignof__(float8); }";
            let (kernel, x) = (self.kernel(source, "align"), self.buffer(&[0]));
            unsafe { self.queue.launch(&kernel, 1, (&x,)) }.wait().unwrap();
            self.contents(&x) == [16]
        };
        is_so
            .then(|| skip(format_args!("{:?} aligns no vector to more than 16 bytes", self.device)))
            .is_some()
    }

    /// `None`, and a note, if the device lacks the feature. Any other error fails the test.
    #[track_caller]
    pub fn if_supported<T>(&self, result: Result<T>) -> Option<T> {
        match result {
            Err(error @ Error::Unsupported { .. }) => {
                assert!(error.to_string().contains(&self.device.name().unwrap()), "{error}");
                skip(error);
                None
            }
            result => Some(result.unwrap()),
        }
    }
}

/// Another binding's user event. The runtime cannot know that it holds a command, so to the runtime
/// that command is only slow.
pub struct Brake(Event);

impl Brake {
    pub fn release(self) {
        opencl3::event::set_user_event_status(self.0.raw_handle(), 0).unwrap();
    }
}

impl Deref for Brake {
    type Target = Event;

    fn deref(&self) -> &Event {
        &self.0
    }
}

/// With the spins that take the device about half a microsecond.
pub struct SlowKernel(Kernel, u32);

pub const SHORT: u32 = 1000;
pub const LONG: u32 = 200_000;

impl SlowKernel {
    /// Sets the first of two elements, after a `SHORT` or `LONG` time.
    pub fn write(&self, queue: &Queue, into: &Buffer<u32>, value: u32, time: u32) {
        unsafe { queue.launch(&self.0, 1, (into, value, time * self.1)) }.enqueue().unwrap();
    }
}

/// Waits for work of another thread. If that never comes, the watchdog ends the test.
pub fn until(holds: impl Fn() -> bool) {
    while !holds() {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// A driver's own thread may still be letting go of the last command.
pub fn settled<T>(read: impl FnOnce() -> T) -> T {
    std::thread::sleep(Duration::from_millis(50));
    read()
}

/// Asserts that the call failed with a message that has each of these parts.
#[track_caller]
pub fn assert_refused<T>(result: Result<T>, parts: &[&str]) {
    let Err(error) = result else { panic!("no error, where one with {parts:?} was expected") };
    let message = error.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}
