//! What the cases of one process share: a context, and the kernels.

use std::cell::RefCell;
use std::collections::HashMap;
use std::env;
use std::time::{Duration, Instant};

use cl_runtime::{Buffer, Context, Device, Error, Kernel, Program, Queue};

use crate::memory::{Kind, Shape};

const SOURCE: &str = include_str!("kernels.cl");

/// Long enough for a case to enqueue its command and drop its objects.
const DELAY: Duration = Duration::from_millis(1);

pub struct Bench {
    pub context: Context,
    /// Reads results. No case's command goes to this queue.
    pub reader: Queue,
    programs: RefCell<HashMap<String, Program>>,
    spin: Kernel,
    counter: Buffer<u32>,
    rounds: u32,
}

impl Bench {
    pub fn new() -> Self {
        let device = match env::var("DEVICE") {
            Ok(index) => Device::all().unwrap().remove(index.parse().unwrap()),
            Err(_) => Device::best().unwrap(),
        };
        let context = Context::new(&device).unwrap();
        let mut bench = Self {
            reader: Queue::new(&context, &device).unwrap(),
            programs: RefCell::default(),
            spin: Program::build(&context, SOURCE, "").unwrap().kernel("spin").unwrap(),
            counter: Buffer::zeroed(&context, 1).unwrap(),
            rounds: 16,
            context,
        };
        // The first launch compiles the kernel. Some drivers end every loop early, hence the limit.
        bench.time_of_delay();
        while bench.time_of_delay().min(bench.time_of_delay()) < DELAY && bench.rounds < 1 << 22 {
            bench.rounds *= 2;
        }
        bench
    }

    fn time_of_delay(&self) -> Duration {
        let began = Instant::now();
        self.delay(&self.reader);
        self.reader.finish().unwrap();
        began.elapsed()
    }

    /// Keeps the queue's next command from starting at once.
    pub fn delay(&self, queue: &Queue) {
        // SAFETY: the one work-item counts in the buffer's one element.
        unsafe { queue.launch(&self.spin, 1, (&self.counter, self.rounds)) }.enqueue().unwrap();
        queue.barrier().enqueue().unwrap();
    }

    /// A kernel for memory of this kind, if the device has it. With `is_sole_owner`, the kernel gets
    /// a program of its own, which its drop releases.
    pub fn kernel(&self, kind: Kind, name: &str, is_sole_owner: bool) -> Option<Kernel> {
        // Clover's compiler aborts on a kernel that reads an image.
        if kind.is_image() && self.context.platform().name().unwrap() == "Clover" {
            return None;
        }
        let options = options_for(kind);
        let build = || Program::build(&self.context, SOURCE, &options).unwrap();
        let program = match is_sole_owner {
            true => build(),
            false => {
                self.programs.borrow_mut().entry(options.clone()).or_insert_with(build).clone()
            }
        };
        match program.kernel(name) {
            Err(Error::UnknownKernel { .. }) => None,
            kernel => Some(kernel.unwrap()),
        }
    }
}

fn options_for(kind: Kind) -> String {
    let (image, dimensions) = match (kind, kind.shape()) {
        (_, None) => return String::new(),
        (Kind::ImageOf(..), Some(Shape::Line)) => ("image1d_buffer_t -DOF_BUFFER", 1),
        (_, Some(Shape::Line)) => ("image1d_t", 1),
        (_, Some(Shape::Plane)) => ("image2d_t", 2),
        (_, Some(Shape::LineArray)) => ("image1d_array_t", 2),
        (_, Some(Shape::Volume)) => ("image3d_t -DVOLUME", 3),
        (_, Some(Shape::PlaneArray)) => ("image2d_array_t", 3),
    };
    format!("-DIMAGE={image} -DDIMENSIONS={dimensions}")
}
