//! Renders the Mandelbrot set in slices on every device, and moves rows to the faster ones.
//!
//! Writes `mandelbrot.png` to the temporary folder, or to the path given as an argument.

use std::error::Error;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

use cl_runtime::{Buffer, Context, Device, Kernel, Program, Queue, Result, WorkSize};

const WIDTH: usize = 768;
const HEIGHT: usize = 512;
const FRAMES: usize = 6;
const MAX_STEPS: u32 = 256;

/// The left and top edges in the complex plane, and the size of a pixel.
const VIEW: [f32; 3] = [-2.125, -1.0, 2.0 / HEIGHT as f32];

const SOURCE: &str = "
#ifdef DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
#else
typedef float real;
#endif

kernel void mandelbrot(global uint* steps, float left, float top, float pixel, uint most) {
    size_t column = get_global_id(0), row = get_global_id(1);
    real cx = left + (real)column * pixel, cy = top + (real)row * pixel, x = 0, y = 0;
    uint step = 0;
    for (; step < most && x * x + y * y <= 4; step++) {
        real next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    steps[row * get_global_size(0) + column] = step;
}";

struct Renderer {
    name: String,
    precision: &'static str,
    queue: Queue,
    kernel: Kernel,
    steps: Buffer<u32>,
    /// The device's speed in rows per second, as last measured.
    speed: f64,
}

impl Renderer {
    fn new(device: &Device) -> Result<Self> {
        let has_double = device.extensions()?.iter().any(|name| name == "cl_khr_fp64");
        let (precision, options) =
            if has_double { ("double", "-D DOUBLE") } else { ("single", "") };
        let context = Context::new(device)?;
        let mut renderer = Self {
            name: device.name()?,
            precision,
            queue: Queue::new(&context, device)?,
            kernel: Program::build(&context, SOURCE, options)?.kernel("mandelbrot")?,
            steps: Buffer::zeroed(&context, WIDTH * HEIGHT)?,
            speed: 1.0,
        };
        // Drivers finish compiling a kernel at its first launch, so warm up before measuring the
        // speed.
        renderer.render(0..1, &mut [0; WIDTH])?;
        renderer.render(1..2, &mut [0; WIDTH])?;
        Ok(renderer)
    }

    fn render(&mut self, rows: Range<usize>, out: &mut [u32]) -> Result<Duration> {
        let start = Instant::now();
        let size = WorkSize::new([WIDTH, rows.len()]).offset([0, rows.start]).local([64, 1]);
        let args = (&self.steps, VIEW[0], VIEW[1], VIEW[2], MAX_STEPS);
        // SAFETY: each work-item writes its own pixel, and the rows are inside the image.
        unsafe { self.queue.launch(&self.kernel, size, args) }.enqueue()?;
        self.queue.read(self.steps.slice(rows.start * WIDTH..rows.end * WIDTH), out).wait()?;
        Ok(start.elapsed())
    }
}

/// Divides the rows among the devices by their speed. Every device gets at least one row, so that
/// its speed is still measured.
fn slices(renderers: &[Renderer]) -> Vec<Range<usize>> {
    let total: f64 = renderers.iter().map(|renderer| renderer.speed).sum();
    let shared = (HEIGHT - renderers.len()) as f64;
    let (mut speed_so_far, mut start) = (0.0, 0);
    let slice = |(index, renderer): (usize, &Renderer)| {
        speed_so_far += renderer.speed;
        let end = index + 1 + (shared * speed_so_far / total).round() as usize;
        std::mem::replace(&mut start, end)..end
    };
    renderers.iter().enumerate().map(slice).collect()
}

fn render_frame(renderers: &mut [Renderer], mut image: &mut [u32]) -> Result<()> {
    let slices = slices(renderers);
    let times: Vec<Result<Duration>> = thread::scope(|scope| {
        let mut threads = Vec::new();
        for (renderer, rows) in renderers.iter_mut().zip(&slices) {
            let out =
                image.split_off_mut(..rows.len() * WIDTH).expect("the slices cover the image");
            threads.push(scope.spawn(|| renderer.render(rows.clone(), out)));
        }
        threads.into_iter().map(|thread| thread.join().expect("rendering does not panic")).collect()
    });
    for ((renderer, rows), time) in renderers.iter_mut().zip(slices).zip(times) {
        let (time, Renderer { name, precision, .. }) = (time?, &renderer);
        println!("  rows {:3}..{:3}  {time:>9.2?}  {precision}  {name}", rows.start, rows.end);
        renderer.speed = rows.len() as f64 / time.as_secs_f64();
    }
    Ok(())
}

/// Computes one pixel on the host as the kernel does, to check the result.
fn steps_at(column: usize, row: usize) -> u32 {
    let [left, top, pixel] = VIEW.map(f64::from);
    let (cx, cy) = (left + column as f64 * pixel, top + row as f64 * pixel);
    let orbit = std::iter::successors(Some((0.0, 0.0)), |&(x, y)| {
        Some((x * x - y * y + cx, 2.0 * x * y + cy))
    });
    orbit.take(MAX_STEPS as usize).take_while(|(x, y)| x * x + y * y <= 4.0).count() as u32
}

fn write_png(path: &Path, image: &[u32]) -> Result<(), Box<dyn Error>> {
    let colour = |&steps: &u32| {
        let t = (f64::from(steps % MAX_STEPS) / f64::from(MAX_STEPS)).sqrt();
        [t * t * 4.0, t * 1.6, t.sqrt() * 1.2].map(|level| (level * 255.0) as u8)
    };
    let mut encoder = png::Encoder::new(fs::File::create(path)?, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&image.iter().flat_map(colour).collect::<Vec<_>>())?;
    Ok(writer.finish()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut renderers =
        Device::select().all()?.iter().map(Renderer::new).collect::<Result<Vec<_>>>()?;
    let mut image = vec![0; WIDTH * HEIGHT];
    for frame in 1..=FRAMES {
        println!("Frame {frame}");
        render_frame(&mut renderers, &mut image)?;
    }

    // Near the set's edge, rounding changes the number of steps, so a few samples may differ.
    let samples: Vec<usize> = (0..image.len()).step_by(97).collect();
    let agreeing =
        samples.iter().filter(|&&at| image[at] == steps_at(at % WIDTH, at / WIDTH)).count();
    assert!(agreeing * 100 >= samples.len() * 98, "only {agreeing} samples agree with the host");
    println!("{agreeing} of {} sampled pixels agree with the host", samples.len());

    let path = std::env::args_os()
        .nth(1)
        .map_or(std::env::temp_dir().join("mandelbrot.png"), PathBuf::from);
    write_png(&path, &image)?;
    println!("Wrote {}", path.display());
    Ok(())
}
