//! The rules of a launch and of a kernel's arguments. Those about sizes are the library's own.

use cl_runtime::kernel::LaunchLimits;
use cl_runtime::{Status, WorkSize};
use clprobe_layer::protocol::{Function, ObjectKind, Role};

use super::facts::Facts;
use super::parameters::Takes;
use super::refusal::Refusal;
use super::sentence::Sentence;

const ABOUT_SIZES: [Status; 5] = [
    Status::INVALID_WORK_GROUP_SIZE,
    Status::INVALID_WORK_ITEM_SIZE,
    Status::INVALID_GLOBAL_WORK_SIZE,
    Status::INVALID_GLOBAL_OFFSET,
    Status::INVALID_VALUE,
];

impl Refusal<'_> {
    pub fn broken_kernel_rule(&self) -> Option<Sentence> {
        match self.function.role() {
            Role::Launch => self.broken_launch_rule().map(Sentence::from),
            _ => self.broken_argument_rule(self.facts.number("index")?),
        }
    }

    fn broken_launch_rule(&self) -> Option<String> {
        match self.status {
            Status::INVALID_KERNEL_ARGS => {
                let unset = self.unset.as_ref().filter(|unset| !unset.is_empty())?;
                let names =
                    Vec::from_iter(unset.iter().map(|index| self.argument(*index))).join(", ");
                Some(format!("{names} {} never set", if unset.len() == 1 { "was" } else { "were" }))
            }
            Status::INVALID_WORK_DIMENSION => Some(format!(
                "a launch has 1 to 3 dimensions, and this one has {}",
                self.facts.number("dimensions")?
            )),
            status if ABOUT_SIZES.contains(&status) || status == Status::OUT_OF_RESOURCES => {
                self.missed_limit()
            }
            _ => None,
        }
    }

    fn missed_limit(&self) -> Option<String> {
        let (facts, is_task) = (self.facts, self.function == Function::clEnqueueTask);
        let sizes =
            |name| if is_task && name != "offset" { Some(vec![1]) } else { facts.list(name) };
        let Some(global) = sizes("global") else {
            return facts.is_null("global").then(|| "the global size is null".to_owned());
        };
        let size = work_size(&global, sizes("local"), sizes("offset"))?;
        let mut limits = limits_of(facts)?;
        if self.status == Status::OUT_OF_RESOURCES {
            // With the arguments set, the driver's figure includes the local ones.
            limits.own_local_bytes = facts.number("kernel.local_bytes").unwrap_or(0);
        }
        let problem = limits.check(&size, 0).err().or_else(|| limits.explain(self.status, &size));
        problem.or(match (self.status, limits.required_local) {
            (Status::INVALID_GLOBAL_WORK_SIZE, _) if global.contains(&0) => {
                Some(format!("the global size {global:?} has a zero, which needs OpenCL 2.1"))
            }
            (Status::INVALID_WORK_GROUP_SIZE, Some([x, y, z])) if facts.is_null("local") => {
                Some(format!("the launch has no local size, and must have that of its reqd_work_group_size({x}, {y}, {z})"))
            }
            _ => None,
        })
    }

    fn broken_argument_rule(&self, index: u64) -> Option<Sentence> {
        let Self { status, facts, .. } = *self;
        let (argument, size) = (self.argument(index), facts.number("size"));
        let takes = self.parameters.get(index as usize).map_or(Takes::Unknown, |it| it.takes);
        let problem = match (status, takes) {
            (Status::INVALID_ARG_INDEX, _) => {
                let names = Vec::from_iter(self.parameters.iter().map(|it| &*it.name)).join(", ");
                let names = if names.is_empty() { names } else { format!(" ({names})") };
                let count = facts.number("kernel.count")?;
                return Some(
                    format!(
                        "there is no argument {index}: it takes {count}{names}, counted from 0"
                    )
                    .into(),
                );
            }
            (Status::INVALID_MEM_OBJECT, _) => {
                let bytes = Vec::from_iter(
                    facts.list("argument.items")?.into_iter().map(|byte| byte as u8),
                );
                let (address, subject) = (
                    usize::from_ne_bytes(bytes.try_into().ok()?),
                    format!("the value for {argument}"),
                );
                let kinds = [ObjectKind::Buffer, ObjectKind::Image, ObjectKind::Pipe];
                let misfit = || {
                    format!("{argument} takes another kind of memory, or memory of its own context")
                        .into()
                };
                return Some(self.fault_of(address as u64, &kinds, subject).unwrap_or_else(misfit));
            }
            (_, Takes::LocalMemory) if !facts.is_null("argument") => {
                "is local memory, which takes a size and no value".to_owned()
            }
            (_, Takes::LocalMemory) if size? == 0 => {
                "is local memory, whose size must not be 0".to_owned()
            }
            (_, Takes::Value(bytes)) if size? != bytes => {
                format!("takes {bytes} bytes, but was given {}", size?)
            }
            (_, Takes::Object(handle)) if size? != size_of::<usize>() as u64 => {
                format!("takes a {handle} of {} bytes, but was given {}", size_of::<usize>(), size?)
            }
            (Status::INVALID_ARG_SIZE, _) => format!("does not take {} bytes", size?),
            (Status::INVALID_ARG_VALUE, _) if facts.is_null("argument") => {
                "needs a value, but was given null".to_owned()
            }
            _ => "does not take the value that it was given".to_owned(),
        };
        let is_about_it =
            [Status::INVALID_ARG_SIZE, Status::INVALID_ARG_VALUE, Status::INVALID_SAMPLER]
                .contains(&status);
        is_about_it.then(|| format!("{argument} {problem}").into())
    }
}

fn work_size(
    global: &[u64],
    local: Option<Vec<u64>>,
    offset: Option<Vec<u64>>,
) -> Option<WorkSize> {
    macro_rules! in_dimensions {
        ($count:literal) => {{
            let size = WorkSize::new(array::<$count>(global)?);
            let size = local.and_then(|it| array::<$count>(&it)).map_or(size, |it| size.local(it));
            offset.and_then(|it| array::<$count>(&it)).map_or(size, |it| size.offset(it))
        }};
    }
    Some(match global.len() {
        1 => in_dimensions!(1),
        2 => in_dimensions!(2),
        _ => in_dimensions!(3),
    })
}

fn array<const N: usize>(numbers: &[u64]) -> Option<[usize; N]> {
    Some(<[u64; N]>::try_from(numbers).ok()?.map(|number| number as usize))
}

fn limits_of(facts: &Facts) -> Option<LaunchLimits> {
    let mut limits = LaunchLimits::default();
    limits.max_global_size = u64::MAX >> (64 - facts.number("device.address_bits")?.clamp(1, 64));
    limits.device_group_size = facts.number("device.group_size")? as usize;
    limits.max_work_item_sizes = facts
        .list("device.item_sizes")
        .and_then(|it| array::<3>(&it))
        .map_or(Vec::new(), Vec::from);
    limits.local_mem_size = facts.number("device.local_bytes")?;
    // Whether uneven groups are allowed depends on the build, so only the driver's status can tell.
    limits.has_uneven_work_groups = true;
    limits.kernel_group_size = facts.number("kernel.group_size").map(|size| size as usize);
    limits.required_local =
        facts.list("kernel.required").and_then(|it| array(&it)).filter(|it| !it.contains(&0));
    Some(limits)
}
