//! Uploads one batch while the device works on a second and a third is downloaded.

use std::collections::VecDeque;
use std::time::Duration;

use cl_runtime::Result;
use cl_runtime::command::Pending;
use cl_runtime::profile::{Format, Profile};
use cl_runtime::{Buffer, Context, Device, Kernel, Pinned, Profiler, Program, Queue};

const SOURCE: &str = "
kernel void scramble(global uint* words, uint rounds) {
    uint word = words[get_global_id(0)];
    for (uint i = 0; i < rounds; i++) word = rotate(word * 5 + 1, 7u);
    words[get_global_id(0)] = word;
}";

const WORDS: usize = 4 << 20;
const BATCHES: u32 = 12;

/// The memory of one batch in flight. With three slots, the upload, the kernel and the download
/// each have a batch to work on.
struct Slot {
    on_device: Buffer<u32>,
    upload: Pending<Pinned<u32>>,
    download: Pending<Pinned<u32>>,
}

/// A queue for each stage, because one queue runs one command at a time.
struct Pipeline {
    up: Queue,
    work: Queue,
    down: Queue,
    kernel: Kernel,
    rounds: u32,
}

fn main() -> Result<()> {
    let device = Device::best()?;
    let context = Context::new(&device)?;
    let queue = || Queue::with_profiling(&context, &device);
    let kernel = Program::build(&context, SOURCE, "")?.kernel("scramble")?;
    // Enough rounds that the kernel takes about as long as a transfer.
    let rounds = if device.host_unified_memory()? { 2 } else { 500 };
    let pipeline = Pipeline { up: queue()?, work: queue()?, down: queue()?, kernel, rounds };

    // Pinning memory and a kernel's first launch are slow, so both happen before profiling begins.
    let mut memory = Vec::new();
    for seed in 0..3 {
        let input = Pinned::from_slice(&pipeline.up, &vec![seed; WORDS])?;
        let output = Pinned::zeroed(&pipeline.down, WORDS)?;
        let slot = pipeline.start(Buffer::zeroed(&context, WORDS)?, input, output)?;
        memory.push((slot.on_device, slot.upload.wait()?, slot.download.wait()?));
    }

    let profiler = Profiler::new();
    for queue in [&pipeline.up, &pipeline.work, &pipeline.down] {
        profiler.attach(queue)?;
    }
    let first =
        memory.into_iter().map(|(buffer, input, output)| pipeline.start(buffer, input, output));
    let mut slots = first.collect::<Result<VecDeque<_>>>()?;
    let mut started = slots.len() as u32;
    while let Some(Slot { on_device, upload, download }) = slots.pop_front() {
        let (mut input, mut output) = (upload.wait()?, download.wait()?);
        let expected = (0..rounds)
            .fold(input[0], |word, _| word.wrapping_mul(5).wrapping_add(1).rotate_left(7));
        assert_eq!(std::mem::take(&mut output[0]), expected);
        if started < BATCHES {
            (input[0], started) = (started, started + 1);
            slots.push_back(pipeline.start(on_device, input, output)?);
        }
    }
    report(&profiler.finish()?)
}

impl Pipeline {
    fn start(
        &self,
        on_device: Buffer<u32>,
        input: Pinned<u32>,
        output: Pinned<u32>,
    ) -> Result<Slot> {
        let upload = self.up.write(&on_device, input).start()?;
        // SAFETY: each work-item has its own word.
        let launch = unsafe { self.work.launch(&self.kernel, WORDS, (&on_device, self.rounds)) };
        let scrambled = launch.after(upload.event()).event()?;
        let download = self.down.read(&on_device, output).after(&scrambled).start()?;
        self.down.flush()?;
        Ok(Slot { on_device, upload, download })
    }
}

fn report(profile: &Profile) -> Result<()> {
    println!("{profile}");
    let one_by_one: Duration = profile.commands.iter().map(|row| row.device_time()).sum();
    let busy = profile.devices.first().map(|device| device.busy).unwrap_or_default();
    println!(
        "{BATCHES} batches are right. Their commands took {one_by_one:.1?}, and overlapped to {busy:.1?}"
    );
    let page = std::env::temp_dir().join("overlap.html");
    profile.save(&page, Format::Html)?;
    println!("The timeline is in {}", page.display());
    Ok(())
}
