//! A kernel's facts about one argument, and about its work-groups on one device.

use std::fmt;

use super::{Kernel, Shared};
use crate::info::{self, QueryInfo};
use crate::object::program::Meaning;
use crate::object::view::view_source;
use crate::object::{Device, Shown};
use crate::query::Support;
use crate::query::read::once;
use crate::types::{
    AccessQualifier, AddressQualifier, DeviceType, KernelAllocationIntel, TypeQualifier,
};
use crate::{Error, InfoSource, Query, Result, Status, cl_properties, cl_property, kind};

impl Kernel {
    /// What the source says about each argument. Drivers may know nothing about a binary's.
    pub fn args(&self) -> impl ExactSizeIterator<Item = KernelArgInfo<'_>> {
        (0..self.0.parameters.len() as u32).map(|index| KernelArgInfo { kernel: self, index })
    }

    /// The kernel's work-group and sub-group limits on one of the context's devices.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] if the device is not in the kernel's context.
    pub fn work_group_info<'a>(&'a self, device: &'a Device) -> Result<WorkGroupInfo<'a>> {
        self.context().require_member(device).map(|()| WorkGroupInfo { kernel: self, device })
    }
}

/// One argument of a kernel, from [`Kernel::args`].
#[derive(Clone, Copy)]
pub struct KernelArgInfo<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) index: u32,
}

impl<'a> KernelArgInfo<'a> {
    /// The built-in type of the value, or of the elements behind the pointer, with typedefs seen
    /// through: `float` for a `global real*`. `None` for a struct, or if it cannot be learned.
    ///
    /// This may run the compiler, as [`Kernel::checks_arguments`] does.
    pub fn built_in_type(&self) -> Option<&'a str> {
        let Shared { parameters, program, name, .. } = &*self.kernel.0;
        match parameters[self.index as usize].meaning(program, name)? {
            Meaning::BuiltIn(name) => Some(name),
            _ => None,
        }
    }
}

#[cl_properties]
impl KernelArgInfo<'_> {
    /// The name in the source.
    #[cl_property("CL_KERNEL_ARG_NAME")]
    pub fn arg_name(&self) -> Result<String>;

    /// The type without its qualifiers, such as `float*`.
    #[cl_property("CL_KERNEL_ARG_TYPE_NAME")]
    pub fn arg_type_name(&self) -> Result<String>;

    /// Qualifiers such as `const`.
    #[cl_property("CL_KERNEL_ARG_TYPE_QUALIFIER")]
    pub fn arg_type_qualifier(&self) -> Result<TypeQualifier>;

    /// The address space.
    #[cl_property("CL_KERNEL_ARG_ADDRESS_QUALIFIER")]
    pub fn arg_address_qualifier(&self) -> Result<AddressQualifier>;

    /// How an image or a pipe is used.
    #[cl_property("CL_KERNEL_ARG_ACCESS_QUALIFIER")]
    pub fn arg_access_qualifier(&self) -> Result<AccessQualifier>;
}

view_source! {
    KernelArg for KernelArgInfo<'_>, clGetKernelArgInfo,
    |arg| (arg.kernel.raw(), arg.index) (),
    arg.kernel.context().require_version("clGetKernelArgInfo", 1, 2).err(),
    |query| arg.kernel.context().support(query)
}

impl fmt::Debug for KernelArgInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kernel.0.parameters[self.index as usize])
    }
}

/// A kernel on one device, from [`Kernel::work_group_info`].
#[derive(Clone, Copy)]
pub struct WorkGroupInfo<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) device: &'a Device,
}

impl WorkGroupInfo<'_> {
    /// The largest sub-group in a work-group of this size.
    ///
    /// # Errors
    /// [`Error::Unsupported`] on a device without sub-groups, and [`Error::InvalidInput`] for a zero.
    #[doc(alias = "CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE")]
    pub fn max_sub_group_size_for_ndrange(&self, local: &[usize]) -> Result<usize> {
        info::CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE::read(&self.with_local_size(local)?)
    }

    /// The number of sub-groups in a work-group of this size.
    ///
    /// # Errors
    /// [`Error::Unsupported`] on a device without sub-groups, and [`Error::InvalidInput`] for a zero.
    #[doc(alias = "CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE")]
    pub fn sub_group_count_for_ndrange(&self, local: &[usize]) -> Result<usize> {
        info::CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE::read(&self.with_local_size(local)?)
    }

    /// A local size that gives this many sub-groups, or zeros if there is none.
    ///
    /// # Errors
    /// [`Error::Unsupported`] on a device without sub-groups, and [`Error::InvalidInput`] for a zero.
    #[doc(alias = "CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT")]
    pub fn local_size_for_sub_group_count(&self, count: usize) -> Result<[usize; 3]> {
        // The driver takes the number of dimensions from the buffer's size, so that must be exact.
        crate::cl_query!(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: kind::KernelSubGroup =
            info::CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT::INFO.id, [usize; 3], needs "2.1");
        ensure!(count > 0, "a work-group has at least one sub-group");
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT::read(&WithInput { of: *self, input: &[count] })
    }

    fn with_local_size<'b>(&'b self, local: &'b [usize]) -> Result<WithInput<'b>> {
        ensure!(
            (1..=3).contains(&local.len()) && !local.contains(&0),
            "{local:?} is not a local size"
        );
        Ok(WithInput { of: *self, input: local })
    }

    fn support(&self, query: &QueryInfo) -> Support {
        let is_custom = || {
            once(info::CL_DEVICE_TYPE, self.device)
                .is_ok_and(|types| types.contains(DeviceType::CUSTOM))
        };
        if query.id == info::CL_KERNEL_GLOBAL_WORK_SIZE::INFO.id && !is_custom() {
            return Support::Absent;
        }
        self.device.support_for(query)
    }

    fn without_sub_groups(&self) -> Option<Error> {
        self.device.require_sub_groups("clGetKernelSubGroupInfo").err()
    }
}

#[cl_properties]
impl WorkGroupInfo<'_> {
    /// The most work-items in a work-group of this kernel.
    #[cl_property("CL_KERNEL_WORK_GROUP_SIZE")]
    pub fn work_group_size(&self) -> Result<usize>;

    /// Work-groups run best at multiples of this size.
    #[cl_property("CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE")]
    pub fn preferred_work_group_size_multiple(&self) -> Result<usize>;

    /// The size that the source requires, or zeros.
    #[cl_property("CL_KERNEL_COMPILE_WORK_GROUP_SIZE")]
    pub fn compile_work_group_size(&self) -> Result<[usize; 3]>;

    /// The largest launch of a built-in kernel, or on a custom device.
    #[cl_property("CL_KERNEL_GLOBAL_WORK_SIZE")]
    pub fn global_work_size(&self) -> Result<[usize; 3]>;

    /// The bytes of local memory that the kernel uses, with its last launch's arguments.
    #[cl_property("CL_KERNEL_LOCAL_MEM_SIZE")]
    pub fn local_mem_size(&self) -> Result<u64>;

    /// The bytes of private memory that a work-item uses.
    #[cl_property("CL_KERNEL_PRIVATE_MEM_SIZE")]
    pub fn private_mem_size(&self) -> Result<u64>;

    /// The bytes of registers that the kernel spills.
    #[cl_property("CL_KERNEL_SPILL_MEM_SIZE_INTEL")]
    pub fn spill_mem_size_intel(&self) -> Result<u64>;

    /// The allocations that the kernel uses.
    #[cl_property("CL_KERNEL_ALLOCATIONS_INFO_INTEL")]
    pub fn allocations_info_intel(&self) -> Result<Vec<KernelAllocationIntel>>;

    /// The most sub-groups in a work-group.
    #[cl_property("CL_KERNEL_MAX_NUM_SUB_GROUPS")]
    pub fn max_num_sub_groups(&self) -> Result<usize>;

    /// The number of sub-groups that the source requires, or 0.
    #[cl_property("CL_KERNEL_COMPILE_NUM_SUB_GROUPS")]
    pub fn compile_num_sub_groups(&self) -> Result<usize>;

    /// The sub-group size that the source requires, or 0.
    #[cl_property("CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL")]
    pub fn compile_sub_group_size_intel(&self) -> Result<usize>;
}

view_source! {
    KernelWorkGroup for WorkGroupInfo<'_>, clGetKernelWorkGroupInfo,
    |group| (group.kernel.raw(), group.device.raw) (), None,
    |query| group.support(query)
}

impl InfoSource<kind::KernelSubGroup> for WorkGroupInfo<'_> {
    fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, Status> {
        // Fault::QueryInputIsUnchecked
        let take_input = [
            info::CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE::INFO.id,
            info::CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE::INFO.id,
            info::CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT::INFO.id,
        ];
        if take_input.contains(&id) {
            return Err(Status::INVALID_VALUE);
        }
        WithInput { of: *self, input: &[] }.read_info(id, out)
    }

    fn support(&self, query: &QueryInfo) -> Option<Support> {
        Some(self.device.sub_group_support_for(query))
    }

    fn obstacle(&self) -> Option<Error> {
        WithInput { of: *self, input: &[] }.obstacle()
    }
}

impl fmt::Debug for WorkGroupInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WorkGroupInfo")
            .field("kernel", &self.kernel.name())
            .field("device", &self.device.label())
            .field("work_group_size", &Shown(once(info::CL_KERNEL_WORK_GROUP_SIZE, self)))
            .finish()
    }
}

struct WithInput<'a> {
    of: WorkGroupInfo<'a>,
    input: &'a [usize],
}

view_source! {
    KernelSubGroup for WithInput<'_>, clGetKernelSubGroupInfo,
    |asked| (asked.of.kernel.raw(), asked.of.device.raw)
        (size_of_val(asked.input), asked.input.first().map_or(std::ptr::null(), |_| asked.input.as_ptr().cast())),
    asked.of.without_sub_groups(),
    |query| asked.of.device.sub_group_support_for(query)
}
