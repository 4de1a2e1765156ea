use std::ptr::null_mut;

use cl_runtime::profile::{CommandKind, scope};
use cl_runtime::types::{AddressingMode, FilterMode};
use cl_runtime::{ClProperties, Image, Profiler, Program, Properties, RawHandle, Sampler};
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};

use super::{Comparison, assert_same_map};
use crate::faults::*;
use crate::images::RGBA8;
use crate::rig::*;

/// Compares the getters that are named after their key, and those whose key is given.
macro_rules! getters {
    ($object:expr, $prefix:literal: $($getter:ident $(: $key:literal)?),* $(,)?) => {{
        let (object, mut comparison) = (&$object, Comparison::of(&$object));
        $(
            let named = format!("{}{}", $prefix, stringify!($getter).trim_start_matches("get_").to_uppercase());
            comparison.check([$($key,)? &*named][0], || object.$getter());
        )*
        comparison
    }};
}

fn their_context(rig: &Rig) -> Context {
    Context::from_device(&rig.device.raw_handle().into()).unwrap()
}

#[allow(deprecated, reason = "the newer call hangs on a device before OpenCL 2.0")]
fn their_queue(context: &Context, properties: u64) -> CommandQueue {
    CommandQueue::create_default(context, properties).unwrap()
}

#[test]
fn platforms_and_devices_agree_with_its_getters_and_with_ours() {
    on_each_device(|rig| {
        let platform = opencl3::platform::Platform::new(rig.device.platform().raw_handle());
        assert_eq!(platform.properties(), rig.device.platform().properties());
        getters!(platform, "CL_PLATFORM_":
            profile, version, name, vendor, extensions, host_timer_resolution, numeric_version,
        )
        .at_least(5);

        let device = opencl3::device::Device::new(rig.device.raw_handle());
        assert_same_map(&device, &rig.device);
        assert_eq!(device.properties(), rig.device.properties());
        getters!(device, "CL_DEVICE_":
            dev_type: "CL_DEVICE_TYPE", vendor_id, max_compute_units, max_work_item_dimensions,
            max_work_group_size, max_work_item_sizes, max_preferred_vector_width_char:
            "CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR", max_preferred_vector_width_short:
            "CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT", max_preferred_vector_width_int:
            "CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT", max_preferred_vector_width_long:
            "CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG", max_preferred_vector_width_float:
            "CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT", max_preferred_vector_width_double:
            "CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE", max_clock_frequency, address_bits,
            max_read_image_args, max_write_image_args, max_mem_alloc_size, image2d_max_width,
            image2d_max_height, image3d_max_width, image3d_max_height, image3d_max_depth,
            image_support, max_parameter_size, max_device_samples: "CL_DEVICE_MAX_SAMPLERS",
            mem_base_addr_align, min_data_type_align_size, single_fp_config, global_mem_cache_type,
            global_mem_cacheline_size, global_mem_cache_size, global_mem_size,
            max_constant_buffer_size, max_constant_args, local_mem_type, local_mem_size,
            error_correction_support, profiling_timer_resolution, endian_little, available,
            compiler_available, execution_capabilities, queue_on_host_properties, name, vendor,
            driver_version: "CL_DRIVER_VERSION", profile, version, extensions, double_fp_config,
            half_fp_config, preferred_vector_width_half, host_unified_memory,
            native_vector_width_char, native_vector_width_short, native_vector_width_int,
            native_vector_width_long, native_vector_width_float, native_vector_width_double,
            native_vector_width_half, opencl_c_version, linker_available, built_in_kernels,
            image_max_buffer_size, image_max_array_size, partition_max_sub_devices,
            reference_count, preferred_interop_user_sync, printf_buffer_size,
            image_pitch_alignment, image_base_address_alignment, max_read_write_image_args,
            max_global_variable_size, queue_on_device_preferred_size, queue_on_device_max_size,
            max_on_device_queues, max_on_device_events, svm_capabilities,
            global_variable_preferred_total_size, max_pipe_args, pipe_max_active_reservations,
            pipe_max_packet_size, preferred_platform_atomic_alignment,
            preferred_global_atomic_alignment, preferred_local_atomic_alignment, il_version,
            max_num_sub_groups, sub_group_independent_forward_progress, numeric_version,
            atomic_memory_capabilities, atomic_fence_capabilities, non_uniform_work_group_support,
            preferred_work_group_size_multiple, work_group_collective_functions_support,
            generic_address_space_support, device_enqueue_capabilities, pipe_support,
            latest_conformance_version_passed
        )
        .at_least(50);
    });
}

#[test]
fn its_other_objects_agree_with_its_getters_and_with_ours() {
    on_each_device(|rig| {
        let context = their_context(rig);
        getters!(context, "CL_CONTEXT_": reference_count, properties).at_least(2);
        assert_same_map(
            &context,
            &unsafe { cl_runtime::Context::retain_raw(context.get()) }.unwrap(),
        );

        let queue = CommandQueue::new(rig.queue.retained_handle().unwrap(), 3);
        getters!(queue, "CL_QUEUE_": context, device, reference_count, properties, properties_array).at_least(4);
        assert_same_map(&queue, &rig.queue);

        let ours = rig.buffer(&[0u8; 8192]).sub_buffer(4096..5120).unwrap();
        let buffer = Buffer::<u8>::new(ours.retained_handle().unwrap());
        getters!(buffer, "CL_MEM_":
            mem_type: "CL_MEM_TYPE", flags, size, host_ptr, map_count, reference_count, context,
            associated_memobject, offset, uses_svm_pointer,
        )
        .at_least(9);
        assert_same_map(&buffer, &ours);

        let ours = Program::build(&rig.context, INCREMENT, "").unwrap();
        let program =
            opencl3::program::Program::create_and_build_from_source(&context, INCREMENT, "")
                .unwrap();
        getters!(program, "CL_PROGRAM_":
            get_reference_count, get_context, get_num_devices, get_devices, get_source, get_binary_sizes,
            get_num_kernels, get_kernel_names,
        ).at_least(6);
        assert!(program.properties().keys().eq(ours.properties().keys()));

        let ours = ours.kernel("increment").unwrap();
        let kernel = Kernel::new(ours.retained_handle().unwrap());
        getters!(kernel, "CL_KERNEL_": function_name, num_args, reference_count, context, program, attributes).at_least(5);
        assert_same_map(&kernel, &ours);

        let ours = rig.event();
        let event = opencl3::event::Event::new(ours.retained_handle().unwrap());
        getters!(event, "CL_EVENT_": command_queue, context)
            .check("CL_EVENT_COMMAND_TYPE", || event.command_type().map(|command| command.0))
            .check("CL_EVENT_COMMAND_EXECUTION_STATUS", || {
                event.command_execution_status().map(|status| status.0)
            })
            .at_least(4);
        assert_same_map(&event, &ours);

        let Some(ours) = rig.if_supported(Image::<u32>::zeroed(&rig.context, RGBA8, [4, 2])) else {
            return;
        };
        let image = opencl3::memory::Image::new(ours.retained_handle().unwrap());
        getters!(image, "CL_IMAGE_": element_size, row_pitch, width, height, depth, array_size, buffer, size: "CL_MEM_SIZE").at_least(6);
        assert_same_map(&image, &ours);

        let ours = Sampler::new(&rig.context, AddressingMode::CLAMP, FilterMode::LINEAR).unwrap();
        let sampler = opencl3::memory::Sampler::new(ours.retained_handle().unwrap());
        getters!(sampler, "CL_SAMPLER_": reference_count, context, normalized_coords, addressing_mode, filter_mode).at_least(5);
        assert_same_map(&sampler, &ours);
    });
}

#[test]
fn its_objects_are_sources_of_snapshots() {
    #[derive(ClProperties)]
    struct Limits {
        #[cl_property("CL_DEVICE_MAX_COMPUTE_UNITS")]
        cores: u32,
    }

    on_each_device(|rig| {
        let device = opencl3::device::Device::new(rig.device.raw_handle());
        assert_eq!(Limits::query(&device).unwrap().cores, device.max_compute_units().unwrap());
    });
}

#[test]
fn its_events_are_recorded_and_released() {
    on_each_device(|rig| {
        let context = their_context(rig);
        let (queue, plain) =
            (their_queue(&context, CL_QUEUE_PROFILING_ENABLE), their_queue(&context, 0));
        let program =
            opencl3::program::Program::create_and_build_from_source(&context, INCREMENT, "")
                .unwrap();
        let kernel = Kernel::create(&program, "increment").unwrap();
        let mut buffer =
            unsafe { Buffer::<i32>::create(&context, CL_MEM_READ_WRITE, 1, null_mut()) }.unwrap();
        let written = unsafe { queue.enqueue_write_buffer(&mut buffer, 1, 0, &[0], &[]) }.unwrap();
        let launch = |queue| {
            unsafe {
                ExecuteKernel::new(&kernel)
                    .set_arg(&buffer)
                    .set_global_work_size(1)
                    .enqueue_nd_range(queue)
            }
            .unwrap()
        };

        let (profiler, _scope) = (Profiler::new(), scope("theirs"));
        let unprofiled = launch(&plain);
        plain.finish().unwrap();
        assert_refused(
            profiler.record_event("k", &plain, &unprofiled),
            &["CL_QUEUE_PROFILING_ENABLE"],
        );
        assert_refused(
            profiler.record_event("k", &queue, &unprofiled),
            &["not a command of this queue"],
        );
        (0..5).for_each(|_| profiler.record_event("k", &queue, &launch(&queue)).unwrap());
        queue.finish().unwrap();
        let references = settled(|| written.reference_count().unwrap());
        unsafe { profiler.record_raw_event("upload", queue.get(), written.get()) }.unwrap();

        let profile = profiler.finish().unwrap();
        assert_eq!(written.reference_count().unwrap(), references);
        let mut rows: Vec<_> = profile
            .commands
            .iter()
            .map(|row| (row.kind, &*row.scope, &*row.name, row.count))
            .collect();
        rows.sort();
        assert_eq!(
            rows,
            [(CommandKind::Kernel, "theirs", "k", 5), (CommandKind::Write, "theirs", "upload", 1)]
        );
        if !CONSTANT_TIMESTAMPS.rules_out(&rig.device) {
            let upload = profile.commands.iter().find(|row| row.name == "upload").unwrap();
            let by_hand = written.profiling_command_end().unwrap()
                - written.profiling_command_start().unwrap();
            assert_eq!(upload.times.total.as_nanos(), by_hand.into());
        }
    });
}
