//! Runs the kernels of `tools.cl`.

use std::ops::Range;
use std::ptr::{null, null_mut};

use crate::hooks::arguments::clEnqueueNDRangeKernel;
use crate::hooks::capture::{Refusal, ask};
use crate::hooks::substitute::{Built, Device, Given, Owned};

/// Every device takes this local size. PoCL would compile the kernel again for each other one.
const GROUP: usize = 64;

/// The bytes that one work-item marks or searches.
pub const BLOCK: usize = 16;

pub struct Tools(Built);

impl Tools {
    pub fn new(device: &Device) -> Result<Self, Refusal> {
        Built::new(device, include_str!("tools.cl"), "").map(Self)
    }

    /// Enqueues the setting of these bytes to `value`.
    pub fn mark(
        &self,
        device: &Device,
        buffer: &Owned,
        bytes: Range<usize>,
        value: u8,
    ) -> Result<(), Refusal> {
        let [from, to, value] = [bytes.start, bytes.end, value.into()].map(number);
        let items = bytes.end.div_ceil(BLOCK) - bytes.start / BLOCK;
        self.run(device, ("mark", &[Given::object(buffer.handle), from, to, value]), items)
    }

    /// Whether any byte of the buffer's first blocks is zero. The answer passes through `list`.
    pub fn has_zero(
        &self,
        device: &Device,
        buffer: &Owned,
        blocks: usize,
        list: &Owned,
    ) -> Result<bool, Refusal> {
        let arguments = [Given::object(buffer.handle), number(blocks), Given::object(list.handle)];
        self.count(device, ("find_zero", &arguments), blocks, list).map(|count| count != 0)
    }

    /// The bits of these words at which a run starts or ends, unless they are more than the `room` of `list`.
    pub fn edges(
        &self,
        device: &Device,
        (buffer, words): (&Owned, Range<usize>),
        (list, room): (&Owned, usize),
    ) -> Result<Option<Vec<u64>>, Refusal> {
        let [from, to, most] = [words.start, words.end, room].map(number);
        let arguments = [Given::object(buffer.handle), from, to, Given::object(list.handle), most];
        match self.count(device, ("find_edges", &arguments), words.len(), list)? {
            0 => Ok(Some(Vec::new())),
            count if count > room => Ok(None),
            // SAFETY: any bits are a number.
            count => unsafe { device.read(list, size_of::<u64>(), count) }.map(Some),
        }
    }

    /// Runs a kernel that counts in the first word of `list`, and gives that count.
    fn count(
        &self,
        device: &Device,
        kernel: (&str, &[Given]),
        items: usize,
        list: &Owned,
    ) -> Result<usize, Refusal> {
        self.mark(device, list, 0..BLOCK, 0)?;
        self.run(device, kernel, items)?;
        // SAFETY: any bits are a number.
        let words = unsafe { device.read::<u32>(list, 0, 1) }?;
        Ok(words.into_iter().sum::<u32>() as usize)
    }

    fn run(&self, device: &Device, kernel: (&str, &[Given]), items: usize) -> Result<(), Refusal> {
        let global = items.max(1).next_multiple_of(GROUP);
        let launch = |kernel| clEnqueueNDRangeKernel {
            queue: device.queue.handle,
            kernel,
            dimensions: 1,
            offset: null(),
            global: &global,
            local: &GROUP,
            waits: 0,
            wait_list: null(),
            event: null_mut(),
        };
        // SAFETY: the objects are ours, and each kernel stays inside the range that its caller has named.
        unsafe {
            self.0.with_kernel(device, kernel, |it| ask(device.driver, launch(it)))?.map(drop)
        }
    }
}

fn number(value: usize) -> Given {
    Given::numbers(&[value as u64])
}
