use cl_runtime::{Profiler, Properties, RawHandle};
use ocl::enums::*;
use ocl::flags::QUEUE_PROFILING_ENABLE;
use ocl::{Event, ProQue};

use super::{Comparison, assert_same_map};
use crate::rig::*;

/// Compares the results of `info`. A conversion may follow each key.
macro_rules! infos {
    ($object:expr, $request:ident, $result:ident: $($variant:ident $key:literal $(by $convert:expr)?),* $(,)?) => {{
        let mut comparison = Comparison::of(&$object);
        $(comparison.check($key, || match $object.info($request::$variant) {
            Ok($result::$variant(value)) => Ok($($convert)? (value)),
            _ => Err(()),
        });)*
        comparison
    }};
}

pub fn setup(rig: &Rig) -> ProQue {
    let platform = unsafe { ocl::core::PlatformId::from_raw(rig.device.platform().raw_handle()) };
    let device =
        ocl::Device::from(unsafe { ocl::core::DeviceId::from_raw(rig.device.raw_handle()) });
    let mut builder = ProQue::builder();
    builder.platform(platform.into()).device(device).src(INCREMENT).dims(64);
    builder.queue_properties(QUEUE_PROFILING_ENABLE).build().unwrap()
}

#[test]
#[allow(unused_parens, reason = "a key without a conversion leaves them")]
fn its_objects_agree_with_its_getters_and_with_ours() {
    on_each_device(|rig| {
        let setup = setup(rig);
        let (device, context, queue, program) =
            (setup.device(), setup.context(), setup.queue(), setup.program());
        let platform = context.platform().unwrap().unwrap();
        assert_eq!(platform.properties(), rig.device.platform().properties());
        infos!(platform, PlatformInfo, PlatformInfoResult:
            Name "CL_PLATFORM_NAME", Vendor "CL_PLATFORM_VENDOR", Version "CL_PLATFORM_VERSION",
            Profile "CL_PLATFORM_PROFILE", Extensions "CL_PLATFORM_EXTENSIONS",
        )
        .at_least(5);

        assert_eq!(device.properties(), rig.device.properties());
        infos!(device, DeviceInfo, DeviceInfoResult:
            Name "CL_DEVICE_NAME", Vendor "CL_DEVICE_VENDOR", VendorId "CL_DEVICE_VENDOR_ID",
            Type "CL_DEVICE_TYPE" by (|types: ocl::DeviceType| types.bits()),
            DriverVersion "CL_DRIVER_VERSION", Extensions "CL_DEVICE_EXTENSIONS",
            MaxComputeUnits "CL_DEVICE_MAX_COMPUTE_UNITS", MaxWorkItemSizes "CL_DEVICE_MAX_WORK_ITEM_SIZES",
            MaxWorkGroupSize "CL_DEVICE_MAX_WORK_GROUP_SIZE", AddressBits "CL_DEVICE_ADDRESS_BITS",
            GlobalMemSize "CL_DEVICE_GLOBAL_MEM_SIZE", LocalMemSize "CL_DEVICE_LOCAL_MEM_SIZE",
            ImageSupport "CL_DEVICE_IMAGE_SUPPORT", EndianLittle "CL_DEVICE_ENDIAN_LITTLE",
            MemBaseAddrAlign "CL_DEVICE_MEM_BASE_ADDR_ALIGN", OpenclCVersion "CL_DEVICE_OPENCL_C_VERSION",
        ).at_least(16);

        infos!(*context, ContextInfo, ContextInfoResult: NumDevices "CL_CONTEXT_NUM_DEVICES")
            .at_least(1);
        assert_same_map(
            context,
            &unsafe { cl_runtime::Context::retain_raw(context.raw_handle()) }.unwrap(),
        );
        infos!(*queue, CommandQueueInfo, CommandQueueInfoResult:
            ReferenceCount "CL_QUEUE_REFERENCE_COUNT",
            Properties "CL_QUEUE_PROPERTIES" by (|flags: ocl::CommandQueueProperties| flags.bits()),
        )
        .at_least(2);
        infos!(*program, ProgramInfo, ProgramInfoResult:
            Source "CL_PROGRAM_SOURCE", NumDevices "CL_PROGRAM_NUM_DEVICES", BinarySizes "CL_PROGRAM_BINARY_SIZES",
        ).at_least(3);

        let buffer = setup.buffer_builder::<i32>().copy_host_slice(&[0; 64]).build().unwrap();
        let size = || match buffer.mem_info(MemInfo::Size) {
            Ok(MemInfoResult::Size(size)) => Ok(size),
            _ => Err(()),
        };
        Comparison::of(&buffer).check("CL_MEM_SIZE", size).at_least(1);

        let kernel = setup.kernel_builder("increment").arg(&buffer).build().unwrap();
        infos!(kernel, KernelInfo, KernelInfoResult: FunctionName "CL_KERNEL_FUNCTION_NAME", NumArgs "CL_KERNEL_NUM_ARGS").at_least(2);
        let mut event = Event::empty();
        unsafe { kernel.cmd().enew(&mut event).enq() }
            .and_then(|()| event.wait_for().map_err(Into::into))
            .unwrap();
        infos!(event, EventInfo, EventInfoResult:
            CommandType "CL_EVENT_COMMAND_TYPE" by (|command| command as u32),
            CommandExecutionStatus "CL_EVENT_COMMAND_EXECUTION_STATUS" by (|status| status as u32),
        )
        .at_least(2);

        if rig.device.image_support() == Ok(true) && rig.is_at_least(1, 2) {
            let image = ocl::Image::<u8>::builder().image_type(MemObjectType::Image2d).dims([4, 2]);
            let image = image
                .channel_data_type(ImageChannelDataType::UnormInt8)
                .queue(queue.clone())
                .build()
                .unwrap();
            infos!(image, ImageInfo, ImageInfoResult:
                Width "CL_IMAGE_WIDTH", Height "CL_IMAGE_HEIGHT", ElementSize "CL_IMAGE_ELEMENT_SIZE",
            ).at_least(3);
            let sampler = ocl::Sampler::with_defaults(context).unwrap();
            infos!(sampler, SamplerInfo, SamplerInfoResult:
                NormalizedCoords "CL_SAMPLER_NORMALIZED_COORDS", FilterMode "CL_SAMPLER_FILTER_MODE" by (|mode| mode as u32),
            ).at_least(2);
        }
    });
}

#[test]
fn its_events_are_recorded_and_an_empty_one_is_refused() {
    on_each_device(|rig| {
        let (setup, profiler, mut event) = (setup(rig), Profiler::new(), Event::empty());
        assert_refused(profiler.record_event("k", setup.queue(), &event), &["the event is empty"]);
        assert_eq!(event.properties().values().count(), 0);

        let buffer = setup.buffer_builder::<i32>().copy_host_slice(&[0; 64]).build().unwrap();
        let kernel = setup.kernel_builder("increment").arg(&buffer).build().unwrap();
        unsafe { kernel.cmd().enew(&mut event).enq() }.unwrap();
        profiler.record_event("k", setup.queue(), &event).unwrap();
        drop(event);
        let row = &profiler.finish().unwrap().commands[0];
        assert_eq!((&*row.name, row.count, row.unfinished), ("k", 1, 0));
        assert_eq!(row.device, rig.device.name().unwrap());
    });
}
