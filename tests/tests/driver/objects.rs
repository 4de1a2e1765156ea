use cl_runtime::types::*;
use cl_runtime::{
    Buffer, Context, Entry, Image, InfoSource, Pipe, Properties, Query, Queue, RawHandle, Sampler,
    Status, UserEvent, info, kind,
};

use crate::faults::*;
use crate::images::RGBA8;
use crate::rig::*;

#[test]
fn a_healthy_object_of_each_kind_shows_no_error() {
    on_each_device(|rig| {
        let (kernel, event) = (rig.kernel(INCREMENT, "increment"), rig.event());
        let buffer = rig.buffer(&[0; 1024]);
        let mut objects: Vec<Box<dyn Properties>> = vec![
            Box::new(rig.context.clone()),
            Box::new(rig.queue.clone()),
            Box::new(buffer.sub_buffer(..16).unwrap()),
            Box::new(buffer),
            Box::new(kernel.program().clone()),
            Box::new(kernel.program().build_info(&rig.device).unwrap()),
            Box::new(rig.kernel(INCREMENT, "increment")),
            Box::new(kernel.work_group_info(&rig.device).unwrap()),
            Box::new(event.clone()),
            Box::new(event.timestamps().unwrap()),
            Box::new(UserEvent::new(&rig.context).unwrap().clone()),
        ];
        if !NO_ARGUMENT_INFO.affects(&rig.device) {
            objects.push(Box::new(kernel.args().next().unwrap()));
        }
        if let Some(image) = rig.if_supported(Image::<[u8; 4]>::zeroed(&rig.context, RGBA8, [4, 4]))
        {
            let sampler = Sampler::new(&rig.context, AddressingMode::CLAMP, FilterMode::NEAREST);
            objects.extend([Box::new(image) as _, Box::new(sampler.unwrap()) as _]);
        }
        objects.extend(
            rig.if_supported(Pipe::<i32>::new(&rig.context, 8)).map(|pipe| Box::new(pipe) as _),
        );

        let maps: Vec<_> = objects.iter().map(|object| object.properties()).collect();
        assert!(maps.iter().all(|map| map.values().count() >= 3));
        let is_ours = |(key, _): &(&str, _)| {
            *key != "CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL"
                || !REFUSES_SUB_GROUP_SIZE.rules_out(&rig.device)
        };
        let errors = maps.iter().flat_map(|map| map.errors()).filter(is_ours);
        assert_eq!(errors.collect::<Vec<_>>(), []);
    });
}

#[test]
fn accessors_give_what_the_objects_were_made_with() {
    on_each_device(|rig| {
        assert_eq!(rig.queue.queue_properties(), Ok(QueueProperties::PROFILING_ENABLE));
        assert_eq!(rig.queue.context_handle().unwrap().address(), rig.context.raw_handle().addr());
        assert_eq!(rig.context.num_devices(), Ok(1));

        let buffer = Buffer::with_flags(&rig.context, &[0u16; 10], MemFlags::READ_ONLY).unwrap();
        assert_eq!((buffer.len(), buffer.size()), (10, Ok(20)));
        assert!(buffer.flags().unwrap().contains(MemFlags::READ_ONLY));

        let kernel = rig.kernel(INCREMENT, "increment");
        assert_eq!(kernel.function_name().unwrap(), "increment");
        assert_eq!(kernel.program().source().unwrap(), INCREMENT);
        assert_eq!(
            kernel.program().build_info(&rig.device).unwrap().build_status(),
            Ok(BuildStatus::SUCCESS)
        );

        let event = rig.event();
        assert_eq!((event.context(), event.queue()), (&rig.context, Some(&rig.queue)));
        assert_eq!(
            format!("{event:?}"),
            "Event { command: CL_COMMAND_NDRANGE_KERNEL, status: Complete }"
        );
    });
}

#[test]
fn queries_that_do_not_apply_are_unsupported() {
    on_each_device(|rig| {
        let kernel = rig.kernel(INCREMENT, "increment");
        let group = kernel.work_group_info(&rig.device).unwrap();
        assert_eq!(rig.queue.properties().entry("CL_QUEUE_SIZE"), Some(&Entry::Unsupported));
        assert_eq!(
            group.properties().entry("CL_KERNEL_GLOBAL_WORK_SIZE"),
            Some(&Entry::Unsupported)
        );
        if rig.if_supported(group.max_num_sub_groups()).is_none() {
            assert_eq!(
                group.properties().entry("CL_KERNEL_MAX_NUM_SUB_GROUPS"),
                Some(&Entry::Unsupported)
            );
        }
    });
}

#[test]
fn sub_group_queries_take_their_input() {
    on_each_device(|rig| {
        let kernel = rig.kernel(INCREMENT, "increment");
        let group = kernel.work_group_info(&rig.device).unwrap();
        let Some(size) = rig.if_supported(group.max_sub_group_size_for_ndrange(&[64])) else {
            return;
        };
        assert_eq!(group.sub_group_count_for_ndrange(&[64]), Ok(64usize.div_ceil(size)));
        let local = group.local_size_for_sub_group_count(1).unwrap();
        assert_eq!(group.sub_group_count_for_ndrange(&local), Ok(1));
        assert_refused(group.sub_group_count_for_ndrange(&[]), &["not a local size"]);
    });
}

#[test]
fn no_generic_read_lets_the_driver_write_through_pointers() {
    on_each_device(|rig| {
        let kernel = rig.kernel(INCREMENT, "increment");
        let (id, mut wild) = (info::CL_PROGRAM_BINARIES::INFO.id, [0x08; 64]);
        let refused = InfoSource::<kind::Program>::read_info(kernel.program(), id, &mut wild);
        assert_eq!(refused, Err(Status::INVALID_OPERATION));

        // The name's bytes would be wild pointers.
        cl_runtime::cl_query!(NAME_AS_POINTERS: kind::Device = 0x102B, StringPointers);
        assert_refused(NAME_AS_POINTERS::read(&rig.device), &["pointers"]);
    });
}

#[test]
fn a_sub_device_keeps_its_parent_and_runs_kernels() {
    on_each_device(|rig| {
        let Some(parts) = rig.if_supported(rig.device.partition(&Partition::Equally(1))) else {
            return;
        };
        let part = &parts[0];
        assert_eq!((part.parent(), part.platform()), (Some(&rig.device), rig.device.platform()));
        assert_eq!(part.max_compute_units(), Ok(1));
        assert_eq!(part.partition_type(), Ok(PartitionType(Some(Partition::Equally(1)))));

        let context = Context::new(part).unwrap();
        let on_part =
            Rig { queue: Queue::new(&context, part).unwrap(), context, device: part.clone() };
        drop(parts);
        assert_eq!(on_part.event().status(), Ok(ExecutionStatus::Complete));
        assert_refused(rig.device.partition(&Partition::ByCounts(vec![])), &["empty sub-device"]);
    });
}

#[test]
fn objects_of_different_contexts_do_not_mix() {
    on_each_device(|rig| {
        let other = Context::new(&rig.device).unwrap();
        let foreign = Buffer::from_slice(&other, &[1]).unwrap();
        let (kernel, queue) =
            (rig.kernel(INCREMENT, "increment"), Queue::new(&other, &rig.device).unwrap());
        assert_refused(rig.queue.read_to_vec(&foreign), &["another context"]);
        assert_refused(rig.queue.map(&foreign).wait(), &["another context"]);
        assert_refused(
            unsafe { rig.queue.launch(&kernel, 1, (&foreign,)) }.wait(),
            &["another context"],
        );
        assert_refused(
            unsafe { queue.launch(&kernel, 1, (&foreign,)) }.wait(),
            &["another context"],
        );
        assert_refused(queue.marker().after(&rig.event()).wait(), &["another context"]);
        assert_refused(Context::with_devices(&[]), &["at least one device"]);
    });
}

#[test]
fn a_pipe_carries_packets_between_kernels() {
    const SOURCE: &str = "
        kernel void send(write_only pipe int out) { int packet = 7; write_pipe(out, &packet); }
        kernel void receive(read_only pipe int in, global int* x) { int p = 0; read_pipe(in, &p); *x = p; }";
    on_each_device(|rig| {
        let Some(pipe) = rig.if_supported(Pipe::<i32>::new(&rig.context, 4)) else { return };
        let program = cl_runtime::Program::build(&rig.context, SOURCE, "-cl-std=CL2.0").unwrap();
        let ([send, receive], x) =
            (["send", "receive"].map(|name| program.kernel(name).unwrap()), rig.buffer(&[0]));
        unsafe { rig.queue.launch(&send, 1, (&pipe,)) }.enqueue().unwrap();
        unsafe { rig.queue.launch(&receive, 1, (&pipe, &x)) }.enqueue().unwrap();
        assert_eq!(rig.contents(&x), [7]);
        assert_refused(
            unsafe { rig.queue.launch(&send, 1, (&x,)) }.wait(),
            &["pipe", "Buffer<i32>"],
        );
    });
}
