//! Drivers' own faults that rule a test out. `docs/drivers.md` lists each.

use cl_property_tests::emulation::is_qemu;
use cl_property_tests::skip;
use cl_runtime::Device;

#[derive(Clone, Copy)]
pub struct Fault {
    /// For each driver with the fault, parts of its platform's name and version and device's name.
    drivers: &'static [&'static [&'static str]],
    reason: &'static str,
}

impl Fault {
    pub fn affects(&self, device: &Device) -> bool {
        let platform = device.platform();
        let names =
            [platform.name(), platform.version(), device.name()].map(Result::unwrap).join(" ");
        let names = if is_qemu() { names + QEMU[0] } else { names };
        self.drivers.iter().any(|parts| parts.iter().all(|part| names.contains(part)))
    }

    /// As `affects`, and says so.
    pub fn rules_out(&self, device: &Device) -> bool {
        let is_affected = self.affects(device);
        if is_affected {
            skip(format_args!("on {device:?}, {}", self.reason));
        }
        is_affected
    }

    /// As `rules_out`, for the device that the program `launcher` takes.
    #[cfg(target_os = "linux")]
    pub fn rules_out_the_launcher(&self) -> bool {
        crate::devices().last().is_some_and(|device| self.rules_out(device))
    }
}

macro_rules! faults {
    ($($name:ident on $($driver:ident),+: $reason:literal;)*) => {
        $(pub const $name: Fault = Fault { drivers: &[$($driver),+], reason: $reason };)*

        #[test]
        fn the_docs_list_every_fault() {
            $(assert!(include_str!("../../../docs/drivers.md").contains($reason), $reason);)*
        }
    };
}

const POCL_3_BASIC: &[&str] = &["PoCL 3.", "basic"];
const POCL: &[&str] = &["Portable Computing Language"];
const POCL_7: &[&str] = &["PoCL 7."];
const QEMU: &[&str] = &[" under qemu"];
const NVIDIA: &[&str] = &["NVIDIA CUDA"];
const INTEL: &[&str] = &["Intel(R) OpenCL"];
const RUSTICL: &[&str] = &["rusticl"];
const CLOVER: &[&str] = &["Clover"];
const OCLGRIND: &[&str] = &["Oclgrind"];

faults! {
    GATES_DEADLOCK on POCL_3_BASIC: "setting a user event under a command deadlocks";
    THREADS_DEADLOCK on POCL_3_BASIC: "threads that enqueue to one queue at once deadlock";
    NEEDS_ITS_NAME on NVIDIA, POCL_3_BASIC, POCL_7, INTEL, CLOVER, OCLGRIND: "it needs a remedy that an unknown driver does not get";
    LAUNCHES_BLOCK on POCL_3_BASIC, CLOVER, OCLGRIND: "a kernel runs inside a call of the host";
    KEEPS_NOTHING on CLOVER, OCLGRIND: "its memory is never kept for reuse";
    FINISH_DEADLOCKS on INTEL: "threads that call `clFinish` on shared queues may deadlock";
    HIDES_FAILURE on INTEL, RUSTICL, OCLGRIND: "a launch behind a failed user event is called complete";
    FOREIGN_GATES_HANG on OCLGRIND: "a flush hangs behind another binding's user event";
    CONSTANT_TIMESTAMPS on RUSTICL: "timestamps are always 0, 1, 2 and 3";
    STAMPS_UNASKED on RUSTICL, OCLGRIND: "a queue without profiling gives timestamps";
    KEEPS_OLD_EVENTS on CLOVER: "an event holds earlier ones, and so their queue, until each is waited on";
    SLOW_GATES on NVIDIA: "a user event takes a millisecond to make once thousands are unset";
    OPENCL_1_1 on CLOVER: "the calls of OpenCL 1.2 are missing";
    NO_ARGUMENT_INFO on CLOVER: "kernels do not describe their arguments";
    NOT_THREAD_SAFE on OCLGRIND: "the driver is not thread-safe";
    THREADS_REPEAT_COMMANDS on CLOVER: "a command runs twice when two threads flush its queue";
    IMAGE_KERNELS_ABORT on CLOVER: "the compiler aborts on a kernel that reads an image";
    HIDES_SAMPLERS on POCL, OCLGRIND: "a typedef hides a sampler";
    HIDES_IMAGES on POCL: "a typedef hides an image";
    ASSEMBLY_CRASHES on RUSTICL, OCLGRIND: "the compiler crashes on inline assembly";
    MISPLACES_BYTES on RUSTICL: "a write to a struct's padding changes the field before it";
    GENERIC_POINTERS_CRASH on RUSTICL, OCLGRIND: "a kernel that keeps a generic pointer in local memory cannot run";
    UNWRITTEN_VARIES on OCLGRIND: "unwritten memory differs from run to run";
    CANNOT_LINK on RUSTICL: "the linker rejects the driver's own objects";
    SLOW_LAUNCHES on RUSTICL, CLOVER, OCLGRIND, QEMU: "a million launches take too long, so 21,000 stand in";
    SIMULATES on OCLGRIND: "the larger examples take too long to simulate";
    REFUSES_SUB_GROUP_SIZE on POCL_7: "`CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL` is promised and refused";
    REFUSES_SEMAPHORE_TYPES on NVIDIA: "the two `SEMAPHORE_TYPES_KHR` queries are promised and refused";
}
