use super::Status;

/// The likeliest cause of a status once this crate's own checks have passed, and what to do.
pub(super) fn cure(status: Status) -> Option<&'static str> {
    Some(match status {
        Status::DEVICE_NOT_AVAILABLE => {
            "another process may hold the device; try again or choose another"
        }
        Status::COMPILER_NOT_AVAILABLE | Status::LINKER_NOT_AVAILABLE => {
            "this device takes only built binaries"
        }
        Status::MEM_OBJECT_ALLOCATION_FAILURE => {
            "the device is out of memory; drop buffers or use smaller ones"
        }
        Status::OUT_OF_RESOURCES => {
            "a kernel may have gone out of bounds, or need a smaller work-group or less memory"
        }
        Status::OUT_OF_HOST_MEMORY => {
            "the driver is out of host memory or could not start; `clprobe` shows its state"
        }
        Status::PROFILING_INFO_NOT_AVAILABLE => {
            "create the queue with `Queue::with_profiling`, and wait for the command"
        }
        Status::MEM_COPY_OVERLAP => "copy through a second buffer",
        Status::IMAGE_FORMAT_MISMATCH => "both images must have one format",
        Status::IMAGE_FORMAT_NOT_SUPPORTED | Status::INVALID_IMAGE_FORMAT_DESCRIPTOR => {
            "choose a format from `Context::image_formats`"
        }
        Status::INVALID_IMAGE_SIZE => "see the device's `CL_DEVICE_IMAGE*_MAX_*` limits",
        Status::MAP_FAILURE => "map a smaller range, or read and write instead",
        Status::MISALIGNED_SUB_BUFFER_OFFSET => {
            "start at a multiple of `CL_DEVICE_MEM_BASE_ADDR_ALIGN` bits"
        }
        Status::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => {
            "an event that it waits for failed, or was a user event that was dropped unset"
        }
        Status::DEVICE_PARTITION_FAILED | Status::INVALID_DEVICE_PARTITION_COUNT => {
            "stay within the device's compute units and `CL_DEVICE_PARTITION_MAX_SUB_DEVICES`"
        }
        Status::INVALID_QUEUE_PROPERTIES => "see `CL_DEVICE_QUEUE_ON_HOST_PROPERTIES`",
        Status::INVALID_COMMAND_QUEUE => {
            "an earlier kernel may have crashed on the device; make a new context"
        }
        Status::INVALID_BINARY => {
            "a binary suits one device and driver version; build from source again"
        }
        Status::INVALID_BUILD_OPTIONS
        | Status::INVALID_COMPILER_OPTIONS
        | Status::INVALID_LINKER_OPTIONS => {
            "check the options' spelling, and that this driver has them"
        }
        Status::INVALID_PROGRAM_EXECUTABLE => "link the program first",
        Status::INVALID_KERNEL_DEFINITION => {
            "the kernel's parameters must be the same on every device"
        }
        Status::INVALID_WORK_GROUP_SIZE | Status::INVALID_WORK_ITEM_SIZE => {
            "choose a smaller local size that divides the global size, or leave it to the driver"
        }
        Status::INVALID_GLOBAL_WORK_SIZE => "split the launch into smaller ones",
        Status::INVALID_BUFFER_SIZE => "see `CL_DEVICE_MAX_MEM_ALLOC_SIZE`",
        Status::INVALID_OPERATION => {
            "the device may lack this feature, or the object's flags forbid it"
        }
        _ => return None,
    })
}
