//! The rules of creating memory, and of the commands on it.

use cl_profile::shown_bytes;
use cl_runtime::Status;
use cl_runtime::types::{ChannelOrder, ChannelType, MemFlags};
use clprobe_layer::protocol::{Function, ObjectKind, Role};

use super::refusal::Refusal;

const MAP_READ: u64 = 1;
const IMAGE_2D: u32 = 0x10f1;
const IMAGE_3D: u32 = 0x10f2;

/// The arguments of one side of a command: its memory, offset, origin and pitches, and its name in a sentence.
type Side = ([&'static str; 5], &'static str);

const SIDES: [Side; 4] = [
    (["buffer", "offset", "origin", "row", "slice"], "the buffer"),
    (["image", "", "origin", "", ""], "the image"),
    (["from", "from_offset", "from_origin", "from_row", "from_slice"], "the source"),
    (["to", "to_offset", "to_origin", "to_row", "to_slice"], "the destination"),
];

impl Refusal<'_> {
    pub fn broken_memory_rule(&self) -> Option<String> {
        match self.function.role() {
            _ if self.status == Status::MEM_OBJECT_ALLOCATION_FAILURE => {
                let (held, size) =
                    (self.objects.memory.held(), self.facts.number("device.global_bytes")?);
                let held = shown_bytes(held);
                Some(format!(
                    "the program holds {held} of memory, and CL_DEVICE_GLOBAL_MEM_SIZE is {}",
                    shown_bytes(size)
                ))
            }
            _ if self.function == Function::clCreateSubBuffer => self.broken_sub_buffer_rule(),
            Role::Create(kind) if kind.is_memory() => self.broken_creation_rule(kind),
            Role::Transfer => self.broken_transfer_rule(),
            _ => None,
        }
    }

    fn flags(&self, name: &str) -> MemFlags {
        MemFlags::from_bits_retain(self.facts.number(name).unwrap_or(0))
    }

    fn broken_creation_rule(&self, kind: ObjectKind) -> Option<String> {
        let (facts, flags) = (self.facts, self.flags("flags"));
        let with_host = flags & (MemFlags::USE_HOST_PTR | MemFlags::COPY_HOST_PTR);
        match self.status {
            Status::INVALID_HOST_PTR if facts.is_null("host") => Some(format!("the flags have {with_host}, but the host pointer is null")),
            Status::INVALID_HOST_PTR if with_host.is_empty() => {
                Some("there is a host pointer, but the flags have neither USE_HOST_PTR nor COPY_HOST_PTR".to_owned())
            }
            Status::INVALID_VALUE if contradict_each_other(flags) => Some(format!("the flags {flags} contradict each other")),
            Status::IMAGE_FORMAT_NOT_SUPPORTED | Status::INVALID_IMAGE_FORMAT_DESCRIPTOR => self.missing_format(),
            // PoCL has this status for every image that no device of the context can hold.
            Status::INVALID_OPERATION if kind == ObjectKind::Image => {
                let is_missing = facts.number("format.is_supported") == Some(0);
                self.missed_image_limit().or_else(|| self.missing_format().filter(|_| is_missing))
            }
            Status::INVALID_IMAGE_SIZE | Status::INVALID_IMAGE_DESCRIPTOR => self.missed_image_limit(),
            _ if kind == ObjectKind::Image => None,
            _ if facts.number("size")? == 0 => Some("the size is 0".to_owned()),
            _ => {
                let (size, most) = (facts.number("size")?, facts.number("device.largest_buffer")?);
                (size > most).then(|| format!("{size} bytes are over CL_DEVICE_MAX_MEM_ALLOC_SIZE, {most}"))
            }
        }
    }

    fn missing_format(&self) -> Option<String> {
        let [order, data_type] = self.facts.list("format.items")?.try_into().ok()?;
        let (order, data_type) =
            (ChannelOrder::from_code(order as u32), ChannelType::from_code(data_type as u32));
        Some(format!("the device has no such image of {order} with {data_type}"))
    }

    fn missed_image_limit(&self) -> Option<String> {
        let size = match self.facts.list("description.items").as_deref() {
            Some([kind, width, height, _]) if *kind as u32 == IMAGE_2D => vec![*width, *height],
            Some([kind, sides @ ..]) if *kind as u32 == IMAGE_3D => sides.to_vec(),
            Some(_) => return None,
            None => {
                ["width", "height", "depth"].iter().filter_map(|it| self.facts.number(it)).collect()
            }
        };
        let sides = self.facts.list("device.image_sides")?;
        let most = if size.len() == 2 { sides.get(..2) } else { sides.get(2..) }?;
        let is_over = size.iter().zip(most).any(|(side, most)| side > most);
        match size.contains(&0) {
            true => Some(format!("the image's size {size:?} has a zero")),
            false => is_over
                .then(|| format!("the image's size {size:?} is over the device's limit, {most:?}")),
        }
    }

    fn broken_sub_buffer_rule(&self) -> Option<String> {
        let [offset, size] = self.facts.list("region.items")?.try_into().ok()?;
        match self.status {
            Status::MISALIGNED_SUB_BUFFER_OFFSET => Some(format!(
                "a sub-buffer starts at byte {offset}, which is no multiple of CL_DEVICE_MEM_BASE_ADDR_ALIGN"
            )),
            _ if size == 0 => Some("the size is 0".to_owned()),
            _ => outside(offset, size, "the buffer", self.facts.number("buffer.bytes")?),
        }
    }

    fn broken_transfer_rule(&self) -> Option<String> {
        let facts = self.facts;
        match self.status {
            Status::MEM_COPY_OVERLAP => {
                Some("the regions of the copy overlap: go through a second buffer".to_owned())
            }
            Status::MISALIGNED_SUB_BUFFER_OFFSET => {
                let alignment = facts.number("device.alignment_bits")? / 8;
                Some(format!(
                    "a sub-buffer on this device must start at a multiple of {alignment} bytes"
                ))
            }
            Status::INVALID_OPERATION => self.forbidden_access(),
            Status::INVALID_VALUE if facts.is_null("host") => {
                Some("the host pointer is null".to_owned())
            }
            Status::INVALID_VALUE if self.function == Function::clEnqueueUnmapMemObject => Some(
                "the pointer is not that of a mapping of this memory, or has been unmapped before"
                    .to_owned(),
            ),
            Status::INVALID_VALUE => {
                let outside = SIDES.iter().find_map(|side| self.region_outside(side));
                let broken =
                    outside.or_else(|| self.short_host_row()).or_else(|| self.misfit_pattern());
                // Intel has this status for a map that the memory's flags forbid.
                broken.or_else(|| self.forbidden_access()).or_else(|| {
                    let region = facts.list("region").filter(|region| region.contains(&0));
                    let region = region.map(|region| {
                        format!("the region {region:?} has a zero: give an unused side 1")
                    });
                    region.or((facts.number("size") == Some(0)).then(|| "the size is 0".to_owned()))
                })
            }
            _ => None,
        }
    }

    fn region_outside(
        &self,
        ([memory, offset, origin, row, slice], subject): &Side,
    ) -> Option<String> {
        let (facts, region) = (self.facts, self.facts.list("region"));
        if let Some(mut sides) = facts.list(&format!("{memory}.sides")) {
            sides.resize(3, 1);
            let (origin, region) = (facts.list(origin)?, region?);
            let is_outside = origin
                .iter()
                .zip(&region)
                .zip(&sides)
                .any(|((start, len), side)| start.saturating_add(*len) > *side);
            return is_outside.then(|| format!("a region of {region:?} at {origin:?} is not inside {subject}, of {sides:?} pixels"));
        }
        let bytes = facts.number(&format!("{memory}.bytes"))?;
        let Some([width, height, depth]) = region.and_then(|it| <[u64; 3]>::try_from(it).ok())
        else {
            return outside(facts.number(offset)?, facts.number("size")?, subject, bytes);
        };
        let (origin @ [x, y, z], region) =
            (<[u64; 3]>::try_from(facts.list(origin)?).ok()?, [width, height, depth]);
        let row = Some(facts.number(row)?).filter(|it| *it > 0).unwrap_or(width);
        let slice =
            Some(facts.number(slice)?).filter(|it| *it > 0).unwrap_or(row.saturating_mul(height));
        if row < width {
            return Some(short_row(row, subject, width));
        }
        let span = |start: u64, count: u64, pitch: u64| {
            Some(start.saturating_add(count.checked_sub(1)?).saturating_mul(pitch))
        };
        let end = [span(z, depth, slice)?, span(y, height, row)?, x, width]
            .into_iter()
            .fold(0, u64::saturating_add);
        (end > bytes).then(|| {
            format!("a region of {region:?} at {origin:?} with rows of {row} bytes ends at byte {end}, and {subject} has {bytes}")
        })
    }

    fn short_host_row(&self) -> Option<String> {
        let (row, width) = (self.facts.number("host_row")?, *self.facts.list("region")?.first()?);
        (1..width).contains(&row).then(|| short_row(row, "the host's memory", width))
    }

    fn misfit_pattern(&self) -> Option<String> {
        let (pattern, size) = (self.facts.number("pattern_size")?, self.facts.number("size")?);
        let offset = self.facts.number("offset").unwrap_or(0);
        if !pattern.is_power_of_two() || pattern > 128 {
            return Some(format!(
                "a pattern has 1, 2, 4 and so on up to 128 bytes, and this one has {pattern}"
            ));
        }
        (!offset.is_multiple_of(pattern) || !size.is_multiple_of(pattern))
            .then(|| format!("the offset {offset} and the size {size} must be multiples of the pattern's {pattern} bytes"))
    }

    fn forbidden_access(&self) -> Option<String> {
        let name = self.function.name();
        let mapping = self.facts.number("flags").filter(|_| name.contains("Map")).unwrap_or(0);
        let mut forbidding = MemFlags::empty();
        if name.contains("Read") || mapping & MAP_READ != 0 {
            forbidding |= MemFlags::HOST_NO_ACCESS | MemFlags::HOST_WRITE_ONLY;
        }
        if name.contains("Write") || mapping & !MAP_READ != 0 {
            forbidding |= MemFlags::HOST_NO_ACCESS | MemFlags::HOST_READ_ONLY;
        }
        let flags = (self.flags("buffer.flags") | self.flags("image.flags")) & forbidding;
        (!flags.is_empty())
            .then(|| format!("the memory was made with {flags}, which forbids this access"))
    }
}

fn short_row(row: u64, subject: &str, width: u64) -> String {
    format!("the row pitch {row} of {subject} is less than the region's width, {width} bytes")
}

fn outside(offset: u64, size: u64, subject: &str, bytes: u64) -> Option<String> {
    let is_outside = offset.checked_add(size).is_none_or(|end| end > bytes);
    is_outside.then(|| {
        format!("{size} bytes from offset {offset} are not inside {subject}, which has {bytes}")
    })
}

fn contradict_each_other(flags: MemFlags) -> bool {
    let groups = [
        MemFlags::READ_WRITE | MemFlags::READ_ONLY | MemFlags::WRITE_ONLY,
        MemFlags::HOST_NO_ACCESS | MemFlags::HOST_READ_ONLY | MemFlags::HOST_WRITE_ONLY,
        MemFlags::USE_HOST_PTR | MemFlags::COPY_HOST_PTR,
        MemFlags::USE_HOST_PTR | MemFlags::ALLOC_HOST_PTR,
    ];
    groups.into_iter().any(|group| (flags & group).bits().count_ones() > 1)
}
