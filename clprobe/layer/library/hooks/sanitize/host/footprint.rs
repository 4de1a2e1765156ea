//! The bytes that a command other than a launch reads and writes, as its arguments name them.

use clprobe_layer::protocol::Function::*;

use super::memories::{Memories, Memory};
use super::ranges::Region;
use super::request::Request;

/// `CL_MAP_WRITE` and `CL_MAP_WRITE_INVALIDATE_REGION`.
const MAP_FOR_WRITING: usize = 6;

/// Bytes of one buffer or image, counted from the start of its root.
pub struct Part {
    pub memory: Memory,
    pub region: Region,
    pub is_write: bool,
}

#[derive(Default)]
pub struct Footprint {
    pub parts: Vec<Part>,
    /// The host's memory that the command reads.
    pub source: Option<Region>,
    /// The host's memory that the command writes.
    pub destination: Option<Region>,
}

pub fn of(call: &Request<'_>, memories: &Memories) -> Footprint {
    let it = Reader { call, memories };
    let (reads, writes) = (false, true);
    let is_write_map = call.number("flags") & MAP_FOR_WRITING != 0;
    let size = call.number("size");
    let host_run = |name| Some(Region::run(call.number(name), size));
    let (parts, host) = match call.function {
        clEnqueueReadBuffer => ([it.run("buffer", "offset", size, reads), None], host_run("host")),
        clEnqueueWriteBuffer => {
            ([it.run("buffer", "offset", size, writes), None], host_run("host"))
        }
        clEnqueueFillBuffer => ([it.run("buffer", "offset", size, writes), None], None),
        clEnqueueMapBuffer => ([it.run("buffer", "offset", size, is_write_map), None], None),
        clEnqueueCopyBuffer => {
            let from = it.run("from", "from_offset", size, reads);
            ([from, it.run("to", "to_offset", size, writes)], None)
        }
        clEnqueueReadBufferRect => ([it.rect("buffer", "", reads), None], it.host_rect()),
        clEnqueueWriteBufferRect => ([it.rect("buffer", "", writes), None], it.host_rect()),
        clEnqueueCopyBufferRect => {
            ([it.rect("from", "from_", reads), it.rect("to", "to_", writes)], None)
        }
        clEnqueueReadImage => ([it.image("image", "origin", reads), None], it.host_pixels()),
        clEnqueueWriteImage => ([it.image("image", "origin", writes), None], it.host_pixels()),
        clEnqueueFillImage => ([it.image("image", "origin", writes), None], None),
        clEnqueueMapImage => ([it.image("image", "origin", is_write_map), None], None),
        clEnqueueCopyImage => {
            ([it.image("from", "from_origin", reads), it.image("to", "to_origin", writes)], None)
        }
        clEnqueueCopyImageToBuffer => {
            ([it.image("image", "origin", reads), it.packed(writes)], None)
        }
        clEnqueueCopyBufferToImage => {
            ([it.packed(reads), it.image("image", "origin", writes)], None)
        }
        clEnqueueSVMMemcpy | clEnqueueMemcpyINTEL => {
            return Footprint {
                parts: Vec::new(),
                source: host_run("from"),
                destination: host_run("to"),
            };
        }
        clEnqueueSVMMemFill | clEnqueueMemFillINTEL | clEnqueueMemsetINTEL => {
            return Footprint { destination: host_run("address"), ..Footprint::default() };
        }
        clEnqueueNativeKernel => {
            return Footprint {
                destination: Some(Region::guess(0..usize::MAX)),
                ..Footprint::default()
            };
        }
        _ => return Footprint::default(),
    };
    let is_upload = matches!(
        call.function,
        clEnqueueWriteBuffer | clEnqueueWriteBufferRect | clEnqueueWriteImage
    );
    let (source, destination) = if is_upload { (host, None) } else { (None, host) };
    Footprint { parts: parts.into_iter().flatten().collect(), source, destination }
}

/// Reads regions from a call's arguments, given the names of those arguments.
struct Reader<'a> {
    call: &'a Request<'a>,
    memories: &'a Memories,
}

impl Reader<'_> {
    fn memory(&self, name: &str) -> Option<&Memory> {
        self.memories.get(self.call.handle(name))
    }

    fn triple(&self, name: &str) -> Option<[usize; 3]> {
        // SAFETY: an origin and a region have three sizes.
        unsafe { self.call.read(name) }
    }

    /// An origin or a region in an image, with bytes in the place of pixels.
    fn triple_in_bytes(&self, name: &str, image: &Memory) -> Option<[usize; 3]> {
        let [x, y, z] = self.triple(name)?;
        Some([x.saturating_mul(image.pixels?.bytes), y, z])
    }

    fn run(&self, name: &str, offset: &str, size: usize, is_write: bool) -> Option<Part> {
        let memory = self.memory(name)?.clone();
        let region = Region::run(memory.range.start.checked_add(self.call.number(offset))?, size);
        Some(Part { memory, region, is_write })
    }

    /// The box whose origin and pitches are the arguments that start with `prefix`.
    fn rect_at(&self, base: usize, prefix: &str) -> Option<Region> {
        let pitches = ["row", "slice"].map(|name| self.call.number(&format!("{prefix}{name}")));
        Some(Region::rect(
            base,
            self.triple(&format!("{prefix}origin"))?,
            self.triple("region")?,
            pitches,
        ))
    }

    fn rect(&self, name: &str, prefix: &str, is_write: bool) -> Option<Part> {
        let memory = self.memory(name)?.clone();
        Some(Part { region: self.rect_at(memory.range.start, prefix)?, memory, is_write })
    }

    fn host_rect(&self) -> Option<Region> {
        self.rect_at(self.call.number("host"), "host_")
    }

    fn image(&self, name: &str, origin: &str, is_write: bool) -> Option<Part> {
        let memory = self.memory(name)?.clone();
        let (pixels, size) = (memory.pixels?, self.triple_in_bytes("region", &memory)?);
        let origin = self.triple_in_bytes(origin, &memory)?;
        let region = match pixels.is_known {
            true => Region::rect(memory.range.start, origin, size, pixels.pitches),
            false => Region::guess(memory.range.clone()),
        };
        Some(Part { memory, region, is_write })
    }

    /// The buffer's side of a copy between an image and a buffer.
    fn packed(&self, is_write: bool) -> Option<Part> {
        let size = self.triple_in_bytes("region", self.memory("image")?)?;
        self.run("buffer", "offset", size.into_iter().fold(1, usize::saturating_mul), is_write)
    }

    fn host_pixels(&self) -> Option<Region> {
        let image = self.memory("image")?;
        let [row, slice] = ["row", "slice"].map(|name| self.call.number(name));
        let row = if image.pixels?.is_line { row.max(slice) } else { row };
        let size = self.triple_in_bytes("region", image)?;
        Some(Region::rect(self.call.number("host"), [0; 3], size, [row, slice]))
    }
}

/// How many bytes of the host a map has just given out.
///
/// # Safety
/// The call has succeeded.
pub unsafe fn mapped_bytes(call: &Request<'_>) -> usize {
    // SAFETY: the map of an image has a region, and the driver has written its pitches.
    let (region, row, slice) =
        unsafe { (call.read::<[usize; 3]>("region"), call.read("row"), call.read("slice")) };
    let Some([_, rows, slices]) = region else { return call.number("size") };
    rows.saturating_mul(row.unwrap_or(0)).max(slices.saturating_mul(slice.unwrap_or(0)))
}
