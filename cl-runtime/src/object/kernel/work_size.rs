//! The size of a launch, and the limits on it.

use super::views::WorkGroupInfo;
use crate::error::{Error, Status};
use crate::info;
use crate::object::Device;
use crate::object::memory::Extent;
use crate::query::read::once;

/// How many work-items a launch has, and how they are grouped.
///
/// A number or an array converts to one, and leaves the grouping to the driver.
///
/// ```
/// let size = cl_runtime::WorkSize::new([1920, 1080]).local([16, 8]).offset([0, 540]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct WorkSize {
    pub(in crate::object) dimensions: u32,
    pub(in crate::object) global: [usize; 3],
    pub(in crate::object) offset: [usize; 3],
    local: Option<[usize; 3]>,
    /// Whether every part was given in the same number of dimensions.
    is_consistent: bool,
}

impl WorkSize {
    /// This many work-items along each dimension. With a zero, the launch does nothing.
    #[inline]
    pub fn new(global: impl Extent) -> Self {
        let dimensions = global.numbers().len().clamp(1, 3) as u32;
        Self {
            dimensions,
            global: global.padded(1),
            offset: [0; 3],
            local: None,
            is_consistent: true,
        }
    }

    /// Enough whole work-groups of the size `local` to cover `items` work-items along each dimension. The
    /// kernel must ignore the work-items past the end.
    ///
    /// ```
    /// use cl_runtime::WorkSize;
    ///
    /// assert_eq!(WorkSize::covering(1000, 64), WorkSize::new(1024).local(64));
    /// assert_eq!(WorkSize::covering([30, 8], [16, 4]), WorkSize::new([32, 8]).local([16, 4]));
    /// ```
    #[inline]
    pub fn covering<E: Extent>(items: E, local: E) -> Self {
        let mut size = Self::new(items).local(local);
        for (global, local) in size.global.iter_mut().zip(local.padded(1)) {
            // The launch refuses a group of zero, and a size that could not be rounded up.
            *global = global.checked_next_multiple_of(local).unwrap_or(*global);
        }
        size
    }

    /// The size of a work-group.
    #[inline]
    pub fn local(self, local: impl Extent) -> Self {
        Self { local: Some(local.padded(1)), ..self.matching(local) }
    }

    /// The global id of the first work-item. Needs OpenCL 1.1.
    #[inline]
    pub fn offset(self, offset: impl Extent) -> Self {
        Self { offset: offset.padded(0), ..self.matching(offset) }
    }

    fn matching(self, part: impl Extent) -> Self {
        Self {
            is_consistent: self.is_consistent && part.numbers().len() == self.dimensions as usize,
            ..self
        }
    }
}

impl<E: Extent> From<E> for WorkSize {
    #[inline]
    fn from(global: E) -> Self {
        Self::new(global)
    }
}

/// One kernel's limits on one device.
pub(in crate::object) struct Limits {
    pub device: Device,
    /// What the driver says of the kernel.
    work_group_size: usize,
    /// What we refuse to go over.
    most_items: usize,
    required_local: Option<[usize; 3]>,
    /// The local memory that the kernel's own variables take.
    pub own_local_bytes: u64,
}

impl Limits {
    pub fn read(kernel: &WorkGroupInfo<'_>) -> Self {
        let (device, work_group_size) =
            (kernel.device.clone(), once(info::CL_KERNEL_WORK_GROUP_SIZE, kernel).ok());
        Self {
            // Fault::DeviceLimitIsLow
            most_items: device.facts().max_work_group_size.max(work_group_size.unwrap_or(0)),
            device,
            work_group_size: work_group_size.unwrap_or(usize::MAX),
            required_local: once(info::CL_KERNEL_COMPILE_WORK_GROUP_SIZE, kernel)
                .ok()
                .filter(|size| !size.contains(&0)),
            own_local_bytes: once(info::CL_KERNEL_LOCAL_MEM_SIZE, kernel).unwrap_or(0),
        }
    }

    /// The local size to launch with, or the limit that is missed.
    #[inline]
    pub fn check<'a>(
        &'a self,
        size: &'a WorkSize,
        local_bytes: usize,
    ) -> Result<Option<&'a [usize; 3]>, String> {
        let facts = self.device.facts();
        if !size.is_consistent {
            return Err(format!(
                "its local size and offset need {} dimensions, as its global size has",
                size.dimensions
            ));
        }
        for (global, offset) in size.global.into_iter().zip(size.offset) {
            if global.checked_add(offset).is_none_or(|end| end as u64 > facts.max_global_size) {
                return Err(format!(
                    "{global} work-items from {offset} are too many for CL_DEVICE_ADDRESS_BITS"
                ));
            }
        }
        let (needed, limit) =
            (self.own_local_bytes.saturating_add(local_bytes as u64), facts.local_mem_size);
        if needed > limit {
            return Err(format!(
                "it needs {needed} bytes of local memory, and CL_DEVICE_LOCAL_MEM_SIZE is {limit}"
            ));
        }
        if let Some(required @ [x, y, z]) = self.required_local
            && required[size.dimensions as usize..].iter().any(|items| *items > 1)
        {
            return Err(format!(
                "the launch has fewer dimensions than its reqd_work_group_size({x}, {y}, {z}): \
                 give it a size in {}, not {}",
                if z > 1 { 3 } else { 2 },
                size.dimensions
            ));
        }
        let local = size.local.as_ref().or(self.required_local.as_ref());
        local.map_or(Ok(()), |local| self.check_local(size, local))?;
        Ok(local)
    }

    fn check_local(&self, size: &WorkSize, local: &[usize; 3]) -> Result<(), String> {
        let facts = self.device.facts();
        let shown = &local[..size.dimensions as usize];
        let is_low = |most: usize| most == facts.max_work_group_size && most < self.most_items;
        let is_over_axis = |(items, most): (&usize, &usize)| items > most && !is_low(*most);
        let problem = if local.contains(&0) {
            "has a zero".to_owned()
        } else if let Some(required) = self.required_local.filter(|required| required != local) {
            format!("is not the {required:?} of CL_KERNEL_COMPILE_WORK_GROUP_SIZE")
        } else if local.iter().zip(&facts.max_work_item_sizes).any(is_over_axis) {
            format!("is over CL_DEVICE_MAX_WORK_ITEM_SIZES, {:?}", facts.max_work_item_sizes)
        } else if items(local) > self.most_items {
            let is_devices = self.most_items == facts.max_work_group_size;
            let key = if is_devices { "CL_DEVICE_MAX" } else { "CL_KERNEL" };
            format!("is over {key}_WORK_GROUP_SIZE, {}", self.most_items)
        } else if !facts.has_uneven_work_groups && !divides(local, size) {
            return Err(self.not_divided(size, local));
        } else {
            return Ok(());
        };
        Err(format!("the local size {shown:?} {problem}"))
    }

    #[cold]
    fn not_divided(&self, size: &WorkSize, local: &[usize; 3]) -> String {
        let dimensions = size.dimensions as usize;
        let (global, local) = (&size.global[..dimensions], &local[..dimensions]);
        let problem =
            format!("the local size {local:?} does not divide the global size {global:?}");
        if self.required_local.is_none() {
            return problem;
        }
        let rounded = global
            .iter()
            .zip(local)
            .map(|(all, group)| all.div_ceil(*group).saturating_mul(*group));
        format!(
            "{problem}, and reqd_work_group_size allows no other: round the global size up to {:?}, \
             and let the kernel pass over the extra work-items",
            Vec::from_iter(rounded)
        )
    }

    /// Names the limit that the driver has refused a launch for. Two cannot be checked beforehand.
    /// One is the kernel's own, for `Fault::WorkGroupLimitIsLow`: NVIDIA reports 256 for kernels that
    /// run with 1024. And a device that has uneven work-groups gives them only to some builds.
    #[cold]
    pub fn explain(&self, error: &Error, size: &WorkSize) -> Option<String> {
        let (status, local) = (error.status()?, size.local.or(self.required_local)?);
        let (items, most) = (items(&local), self.work_group_size);
        match status {
            Status::INVALID_WORK_GROUP_SIZE if !divides(&local, size) => {
                Some(self.not_divided(size, &local))
            }
            Status::INVALID_WORK_GROUP_SIZE | Status::OUT_OF_RESOURCES if items > most => {
                Some(format!("a work-group of {items} is over CL_KERNEL_WORK_GROUP_SIZE, {most}"))
            }
            _ => None,
        }
    }
}

#[inline]
fn divides(local: &[usize; 3], size: &WorkSize) -> bool {
    (0..3).all(|axis| size.global[axis].is_multiple_of(local[axis]))
}

fn items(local: &[usize; 3]) -> usize {
    local.iter().copied().fold(1, usize::saturating_mul)
}
