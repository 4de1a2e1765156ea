use cl_runtime::types::{AddressingMode, FilterMode, Partition};
use cl_runtime::{
    Buffer, Context, Device, Event, Image, Kernel, Pipe, Platform, Program, Queue, Sampler,
    UserEvent,
};
use cl_runtime::{Properties, RawHandle, kind};

use super::ocl::setup;
use crate::images::RGBA8;
use crate::rig::*;

fn references(objects: &[&dyn Properties]) -> Vec<u64> {
    let count = |object: &&dyn Properties| {
        let map = object.properties();
        map.values().find(|(key, _)| key.ends_with("_REFERENCE_COUNT")).unwrap().1.as_u64().unwrap()
    };
    settled(|| objects.iter().map(count).collect())
}

#[test]
fn one_buffer_serves_their_kernel_and_ours_and_no_reference_is_left() {
    on_each_device(|rig| {
        let setup = setup(rig);
        let buffer = setup.buffer_builder::<i32>().copy_host_slice(&[0; 64]).build().unwrap();
        let kernel = setup.kernel_builder("increment").arg(&buffer).build().unwrap();
        let mut event = ocl::Event::empty();
        unsafe { kernel.cmd().enew(&mut event).enq() }.unwrap();
        setup.finish().unwrap();
        let theirs: [&dyn Properties; 6] =
            [setup.context(), setup.queue(), setup.program(), &buffer, &kernel, &event];
        let before = references(&theirs);
        drop(unsafe {
            (
                Context::retain_raw(setup.context().raw_handle()).unwrap(),
                Buffer::<i32>::retain_raw(buffer.raw_handle()).unwrap(),
                Kernel::retain_raw(kernel.raw_handle()).unwrap(),
                Event::retain_raw(event.raw_handle()).unwrap(),
            )
        });
        assert_eq!(references(&theirs), before);

        unsafe {
            let queue = Queue::retain_raw(setup.queue().raw_handle()).unwrap();
            let shared = Buffer::<i32>::retain_raw(buffer.raw_handle()).unwrap();
            assert_eq!(
                (queue.device(), shared.context(), shared.len()),
                (&rig.device, queue.context(), 64)
            );
            let twice = "kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }";
            let ours = Program::build(queue.context(), twice, "").unwrap().kernel("twice").unwrap();
            let adopted = Kernel::retain_raw(kernel.raw_handle()).unwrap();
            let earlier = Event::retain_raw(event.raw_handle()).unwrap();
            queue.launch(&ours, 64, (&shared,)).after(&earlier).enqueue().unwrap();
            queue.launch(&adopted, 64, (&shared,)).enqueue().unwrap();
            assert_eq!(queue.read_to_vec(&shared).unwrap(), [3; 64]);
        }
        let mut numbers = vec![0; 64];
        buffer.read(&mut numbers).enq().unwrap();
        assert_eq!(numbers, [3; 64]);
    });
}

#[test]
fn adopting_and_dropping_each_kind_leaves_its_references_as_they_were() {
    fn round_trip<K, T: Properties + RawHandle<K>>(
        object: &T,
        retain: unsafe fn(*mut std::ffi::c_void) -> cl_runtime::Result<T>,
    ) -> Vec<u64> {
        // First, because a gate whose handle is out is watched until it is set.
        let handle = object.raw_handle();
        let before = references(&[object]);
        let adopted = unsafe { retain(handle) }.unwrap();
        let during = references(&[&adopted]);
        drop(adopted);
        assert_eq!(references(&[object]), before);
        during.iter().zip(before).map(|(during, before)| during - before).collect()
    }

    on_each_device(|rig| {
        assert_eq!(
            unsafe { Platform::retain_raw(rig.device.platform().raw_handle()) },
            Ok(rig.device.platform())
        );
        // A context that we know already is shared.
        assert_eq!(round_trip(&rig.context, Context::retain_raw), [0]);
        assert_eq!(round_trip(&rig.queue, Queue::retain_raw), [1]);
        let parent = rig.buffer(&[0u8; 8192]);
        assert_eq!(round_trip(&parent.sub_buffer(4096..).unwrap(), Buffer::retain_raw), [1]);
        let kernel = rig.kernel(INCREMENT, "increment");
        assert_eq!(round_trip(kernel.program(), Program::retain_raw), [1]);
        assert_eq!(round_trip(&kernel, Kernel::retain_raw), [1]);
        assert_eq!(round_trip(&rig.event(), Event::retain_raw), [1]);
        assert_eq!(round_trip(&*UserEvent::new(&rig.context).unwrap(), Event::retain_raw), [1]);
        if let Some(image) = rig.if_supported(Image::<u32>::zeroed(&rig.context, RGBA8, [4, 2])) {
            assert_eq!(round_trip::<kind::Mem, _>(&image, Image::retain_raw), [1]);
            let sampler =
                Sampler::new(&rig.context, AddressingMode::NONE, FilterMode::NEAREST).unwrap();
            assert_eq!(round_trip(&sampler, Sampler::retain_raw), [1]);
        }
        if let Some(pipe) = rig.if_supported(Pipe::<u32>::new(&rig.context, 4)) {
            assert_eq!(round_trip::<kind::Mem, _>(&pipe, Pipe::retain_raw), [1]);
        }
        if let Some(parts) = rig.if_supported(rig.device.partition(&Partition::Equally(1))) {
            assert_eq!(round_trip(&parts[0], Device::retain_raw), [1]);
        }
    });
}

#[test]
fn a_handle_of_the_wrong_shape_is_refused() {
    on_each_device(|rig| unsafe {
        let buffer = rig.buffer(&[0u8; 6]);
        assert_refused(Buffer::<u32>::retain_raw(buffer.raw_handle()), &["6 bytes", "u32"]);
        assert_refused(Buffer::<()>::retain_raw(buffer.raw_handle()), &["6 bytes"]);
        assert_refused(Image::<u32>::retain_raw(buffer.raw_handle()), &["CL_MEM_OBJECT_BUFFER"]);
        assert_refused(Context::retain_raw(std::ptr::null_mut()), &["null"]);
    });
}
