//! The property maps of other bindings' objects, with the same keys as our own objects' maps.
//!
//! Our own objects know their device, and so which queries it supports. Finding the device of
//! another binding's object would mean trusting a handle from a reply. So here every query is
//! asked, and a refused one counts as unsupported.

use crate::{Properties, PropertyMap, RawHandle, cl_property, kind};

macro_rules! maps {
    ($($function:ident: $kind:ident { $($key:ident)* })*) => {$(
        pub(super) fn $function(object: &dyn RawHandle<kind::$kind>) -> PropertyMap {
            $(#[cl_property($key)])*
            struct View<'a>(&'a dyn RawHandle<kind::$kind>);

            // SAFETY: the object vouches for its handle.
            unsafe impl RawHandle<kind::$kind> for View<'_> {
                fn raw_handle(&self) -> *mut std::ffi::c_void {
                    self.0.raw_handle()
                }
            }

            View(object).properties()
        }
    )*};
}

maps! {
    context: Context {
        CL_CONTEXT_NUM_DEVICES CL_CONTEXT_DEVICES CL_CONTEXT_PROPERTIES
        CL_CONTEXT_D3D10_PREFER_SHARED_RESOURCES_KHR CL_CONTEXT_D3D11_PREFER_SHARED_RESOURCES_KHR
        CL_CONTEXT_REFERENCE_COUNT
    }
    queue: Queue {
        CL_QUEUE_PROPERTIES CL_QUEUE_PROPERTIES_ARRAY CL_QUEUE_CONTEXT CL_QUEUE_DEVICE
        CL_QUEUE_DEVICE_DEFAULT CL_QUEUE_SIZE CL_QUEUE_FAMILY_INTEL CL_QUEUE_INDEX_INTEL
        CL_QUEUE_REFERENCE_COUNT
    }
    memory: Mem {
        CL_MEM_TYPE CL_MEM_FLAGS CL_MEM_SIZE CL_MEM_OFFSET CL_MEM_ASSOCIATED_MEMOBJECT CL_MEM_HOST_PTR
        CL_MEM_USES_SVM_POINTER CL_MEM_USES_SVM_POINTER_ARM CL_MEM_DEVICE_ADDRESS_EXT CL_MEM_PROPERTIES
        CL_MEM_MAP_COUNT CL_MEM_CONTEXT CL_MEM_REFERENCE_COUNT
    }
    pixels: Image {
        CL_IMAGE_FORMAT CL_IMAGE_WIDTH CL_IMAGE_HEIGHT CL_IMAGE_DEPTH CL_IMAGE_ARRAY_SIZE
        CL_IMAGE_ELEMENT_SIZE CL_IMAGE_ROW_PITCH CL_IMAGE_SLICE_PITCH CL_IMAGE_NUM_MIP_LEVELS
        CL_IMAGE_NUM_SAMPLES CL_IMAGE_BUFFER
    }
    sampler: Sampler {
        CL_SAMPLER_NORMALIZED_COORDS CL_SAMPLER_ADDRESSING_MODE CL_SAMPLER_FILTER_MODE
        CL_SAMPLER_PROPERTIES CL_SAMPLER_CONTEXT CL_SAMPLER_REFERENCE_COUNT
    }
    program: Program {
        CL_PROGRAM_NUM_KERNELS CL_PROGRAM_KERNEL_NAMES CL_PROGRAM_SOURCE CL_PROGRAM_IL
        CL_PROGRAM_BINARY_SIZES CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT
        CL_PROGRAM_NUM_HOST_PIPES_INTEL CL_PROGRAM_HOST_PIPE_NAMES_INTEL CL_PROGRAM_NUM_DEVICES
        CL_PROGRAM_DEVICES CL_PROGRAM_CONTEXT CL_PROGRAM_REFERENCE_COUNT
    }
    kernel: Kernel {
        CL_KERNEL_FUNCTION_NAME CL_KERNEL_NUM_ARGS CL_KERNEL_ATTRIBUTES CL_KERNEL_MAX_WARP_COUNT_ARM
        CL_KERNEL_PROGRAM CL_KERNEL_CONTEXT CL_KERNEL_REFERENCE_COUNT
    }
    event: Event {
        CL_EVENT_COMMAND_TYPE CL_EVENT_COMMAND_EXECUTION_STATUS CL_EVENT_COMMAND_TERMINATION_REASON_ARM
        CL_EVENT_COMMAND_QUEUE CL_EVENT_CONTEXT CL_EVENT_REFERENCE_COUNT
    }
}

pub(super) fn image(image: &(impl RawHandle<kind::Image> + RawHandle<kind::Mem>)) -> PropertyMap {
    let maps = [pixels(image), memory(image)];
    maps.iter().flatten().map(|(key, entry)| (key, entry.clone())).collect()
}
