use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use bytemuck::Pod;
use cl_property_tests::skip;
use cl_runtime::types::{QueueProperties, Version};
use cl_runtime::{Buffer, Context, Device, Error, Event, Kernel, Program, Queue, Result};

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
    alone(|| {
        for device in crate::devices() {
            println!("on {device:?}");
            if !faults.iter().any(|fault| fault.rules_out(&device)) {
                let context = Context::new(&device).unwrap();
                test(&Rig {
                    queue: Queue::with_profiling(&context, &device).unwrap(),
                    context,
                    device,
                });
            }
        }
    });
}

/// One test at a time: a gate postpones releases in the whole process, and some tests measure its
/// memory. A test that hangs ends the process with its name.
pub fn alone(test: impl FnOnce()) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let (_running, ended) = channel::<()>();
    let watchdog = std::thread::Builder::new().name(std::thread::current().name().unwrap().into());
    let seconds = std::env::var("TEST_TIMEOUT").map_or(600, |seconds| seconds.parse().unwrap());
    let watch = move || {
        if ended.recv_timeout(Duration::from_secs(seconds)) == Err(RecvTimeoutError::Timeout) {
            skip("it hangs, so no more tests run");
            std::process::abort();
        }
    };
    watchdog.spawn(watch).unwrap();
    test();
}

impl Rig {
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
