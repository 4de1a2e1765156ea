//! The limits on a launch, and the words for each that is missed.

use super::views::WorkGroupInfo;
use super::work_size::WorkSize;
use crate::error::Status;
use crate::info;
use crate::query::read::once;

/// The limits on the launches of one kernel on one device, as plain data.
///
/// Every launch of this crate is checked against them. Fill them in yourself to learn why a launch that
/// was made in another way is refused, as `clprobe trace` does.
///
/// ```
/// use cl_runtime::WorkSize;
/// use cl_runtime::kernel::LaunchLimits;
///
/// let mut limits = LaunchLimits::default();
/// (limits.max_global_size, limits.device_group_size) = (u64::MAX, 256);
/// let size = WorkSize::new(1000).local(48);
/// let problem = "the local size [48] does not divide the global size [1000]";
/// assert_eq!(limits.check(&size, 0).unwrap_err(), problem);
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LaunchLimits {
    /// The largest number that has `CL_DEVICE_ADDRESS_BITS` bits.
    pub max_global_size: u64,
    /// `CL_DEVICE_MAX_WORK_GROUP_SIZE`.
    pub device_group_size: usize,
    /// `CL_DEVICE_MAX_WORK_ITEM_SIZES`.
    pub max_work_item_sizes: Vec<usize>,
    /// `CL_DEVICE_LOCAL_MEM_SIZE`.
    pub local_mem_size: u64,
    /// Whether the device can run a local size that does not divide the global size.
    pub has_uneven_work_groups: bool,
    /// `CL_KERNEL_WORK_GROUP_SIZE`, if the driver tells it.
    pub kernel_group_size: Option<usize>,
    /// The kernel's `reqd_work_group_size`.
    pub required_local: Option<[usize; 3]>,
    /// The local memory that the kernel's own variables take.
    pub own_local_bytes: u64,
}

impl LaunchLimits {
    pub(super) fn read(kernel: &WorkGroupInfo<'_>) -> Self {
        let facts = kernel.device.facts();
        Self {
            max_global_size: facts.max_global_size,
            device_group_size: facts.max_work_group_size,
            max_work_item_sizes: facts.max_work_item_sizes.clone(),
            local_mem_size: facts.local_mem_size,
            has_uneven_work_groups: facts.has_uneven_work_groups,
            kernel_group_size: once(info::CL_KERNEL_WORK_GROUP_SIZE, kernel).ok(),
            required_local: once(info::CL_KERNEL_COMPILE_WORK_GROUP_SIZE, kernel)
                .ok()
                .filter(|size| !size.contains(&0)),
            own_local_bytes: once(info::CL_KERNEL_LOCAL_MEM_SIZE, kernel).unwrap_or(0),
        }
    }

    /// Gives the local size to launch with. `local_bytes` is the size of the launch's local arguments.
    ///
    /// # Errors
    /// A sentence that names the limit which the launch misses, with the values.
    #[inline]
    pub fn check<'a>(
        &'a self,
        size: &'a WorkSize,
        local_bytes: usize,
    ) -> Result<Option<&'a [usize; 3]>, String> {
        if !size.is_consistent {
            return Err(format!(
                "its local size and offset need {} dimensions, as its global size has",
                size.dimensions
            ));
        }
        for (global, offset) in size.global.into_iter().zip(size.offset) {
            if global.checked_add(offset).is_none_or(|end| end as u64 > self.max_global_size) {
                return Err(format!(
                    "{global} work-items from {offset} are too many for CL_DEVICE_ADDRESS_BITS"
                ));
            }
        }
        let (needed, limit) =
            (self.own_local_bytes.saturating_add(local_bytes as u64), self.local_mem_size);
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

    /// The most work-items of a group that are not refused beforehand.
    fn most_items(&self) -> usize {
        // Fault::DeviceLimitIsLow
        self.device_group_size.max(self.kernel_group_size.unwrap_or(0))
    }

    fn check_local(&self, size: &WorkSize, local: &[usize; 3]) -> Result<(), String> {
        let shown = &local[..size.dimensions as usize];
        let is_low = |most: usize| most == self.device_group_size && most < self.most_items();
        let is_over_axis = |(items, most): (&usize, &usize)| items > most && !is_low(*most);
        let problem = if local.contains(&0) {
            "has a zero".to_owned()
        } else if let Some(required) = self.required_local.filter(|required| required != local) {
            format!("is not the {required:?} of CL_KERNEL_COMPILE_WORK_GROUP_SIZE")
        } else if local.iter().zip(&self.max_work_item_sizes).any(is_over_axis) {
            format!("is over CL_DEVICE_MAX_WORK_ITEM_SIZES, {:?}", self.max_work_item_sizes)
        } else if items(local) > self.most_items() {
            let is_devices = self.most_items() == self.device_group_size;
            let key = if is_devices { "CL_DEVICE_MAX" } else { "CL_KERNEL" };
            format!("is over {key}_WORK_GROUP_SIZE, {}", self.most_items())
        } else if !self.has_uneven_work_groups && !divides(local, size) {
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
    /// One is the kernel's own, since NVIDIA reports 256 for kernels that run with 1024. And a device that
    /// has uneven work-groups gives them only to some builds.
    // Fault::WorkGroupLimitIsLow
    #[cold]
    pub fn explain(&self, status: Status, size: &WorkSize) -> Option<String> {
        let local = size.local.or(self.required_local)?;
        let (items, most) = (items(&local), self.kernel_group_size.unwrap_or(usize::MAX));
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
