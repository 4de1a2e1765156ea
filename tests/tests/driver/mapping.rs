use cl_runtime::types::ExecutionStatus;

use crate::faults::*;
use crate::rig::*;

#[test]
fn the_hosts_writes_arrive_when_the_guard_ends() {
    on_each_device(|rig| {
        let (queue, other_queue, buffer) = (&rig.queue, rig.new_queue(), rig.buffer(&[1, 2, 3, 4]));
        queue.map_mut(buffer.slice(1..3)).wait().unwrap().reverse();
        assert_eq!(other_queue.read_to_vec(&buffer).unwrap(), [1, 3, 2, 4]);

        let mut mapped = queue.map_mut(&buffer).start().unwrap().wait().unwrap();
        mapped[0] = 7;
        let unmapped = queue.unmap(mapped).event().unwrap();
        assert_eq!(*other_queue.map(&buffer).after(&unmapped).wait().unwrap(), [7, 3, 2, 4]);
    });
}

#[test]
fn mapped_memory_refuses_commands_through_every_alias() {
    on_each_device(|rig| {
        let (queue, parent, spare) = (&rig.queue, rig.buffer(&[0; 64]), rig.buffer(&[0; 64]));
        let (part, kernel) = (parent.sub_buffer(..4).unwrap(), rig.kernel(INCREMENT, "increment"));
        for (mapped, alias) in [(&parent, &parent), (&parent, &part), (&part, &parent)] {
            let guard = queue.map(mapped).wait().unwrap();
            assert_refused(queue.read_to_vec(alias), &["mapped"]);
            assert_refused(queue.write(alias.slice(..1), [1]).wait(), &["mapped"]);
            assert_refused(queue.copy(spare.slice(..1), alias.slice(..1)).enqueue(), &["mapped"]);
            assert_refused(queue.map_mut(alias).wait(), &["mapped"]);
            assert_refused(unsafe { queue.launch(&kernel, 1, (alias,)) }.enqueue(), &["mapped"]);
            drop(guard);
            assert_eq!(rig.contents(alias)[0], 0);
        }
    });
}

#[test]
fn a_map_for_writing_waits_for_the_kernels_of_each_queue() {
    on_each_device(|rig| {
        let kernel = rig.slow_kernel();
        for queue in
            [rig.queue.clone(), rig.new_queue()].into_iter().chain(rig.out_of_order_queue())
        {
            let data = rig.buffer(&[1, 0]);
            kernel.write(&rig.queue, &data, 20, LONG);
            let written = rig.queue.marker().event().unwrap();
            rig.queue.flush().unwrap();
            let mut guard = queue.map_write(&data).wait().unwrap();
            assert_eq!(written.status(), Ok(ExecutionStatus::Complete));
            guard[0] = 30;
            drop(guard);
            assert_eq!(rig.contents(&data), [30, 0]);
        }
    });
}

#[test]
fn a_mapped_sub_buffer_blocks_only_what_overlaps_it() {
    on_each_device(|rig| {
        let step = rig.device.mem_base_addr_align().unwrap() as usize / 32;
        let (queue, parent) = (&rig.queue, rig.buffer(&vec![0; 3 * step]));
        let [first, second, both, third] = [0..1, 1..2, 0..2, 2..3]
            .map(|steps| parent.sub_buffer(steps.start * step..steps.end * step).unwrap());
        let kernel = rig.kernel(INCREMENT, "increment");

        let mut guard = queue.map_mut(second.slice(..1)).wait().unwrap();
        guard[0] = 20;
        unsafe { queue.launch(&kernel, step, (&first,)) }.wait().unwrap();
        queue.map_mut(&third).wait().unwrap().fill(3);
        for overlapping in [&second, &second.cast().unwrap(), &both, &parent] {
            assert_refused(queue.read_to_vec(overlapping.slice(1..2)), &["mapped"]);
        }
        let other_guard = queue.map(&first).wait().unwrap();
        drop(guard);
        assert_refused(queue.read_to_vec(&parent), &["mapped"]);
        drop(other_guard);
        assert_eq!(rig.contents(&parent)[step - 1..=step + 1], [1, 20, 0]);
        assert_eq!(rig.contents(&parent)[2 * step], 3);
    });
}

#[test]
fn a_held_command_or_unmap_does_not_hold_a_sibling() {
    on_each_device_without(&[GATES_DEADLOCK], |rig| {
        let step = rig.device.mem_base_addr_align().unwrap() as usize / 32;
        let (held, parent, gate) = (rig.new_queue(), rig.buffer(&vec![0; 2 * step]), rig.gate());
        let [first, second] = [0, step].map(|start| parent.sub_buffer(start..start + 1).unwrap());
        let mut guard = held.map_mut(&first).wait().unwrap();
        guard[0] = 1;
        held.unmap(guard).after(&gate).enqueue().unwrap();

        rig.queue.map_mut(&second).wait().unwrap()[0] = 2;
        assert_refused(rig.queue.read_to_vec(&parent), &["unmap is waiting"]);
        gate.complete().unwrap();
        let all = rig.contents(&parent);
        assert_eq!([all[0], all[step]], [1, 2]);
    });
}

#[test]
fn a_forgotten_guard_keeps_the_buffer_refused() {
    on_each_device(|rig| {
        let (first, second) = (rig.buffer(&[1]), rig.buffer(&[2]));
        std::mem::forget(rig.queue.map_mut(&first).wait().unwrap());
        std::mem::forget(rig.queue.map_mut(&second).start().unwrap());
        assert_refused(rig.queue.read_to_vec(&first), &["mapped"]);
        assert_refused(rig.queue.read_to_vec(&second), &["mapped"]);
        rig.queue.finish().unwrap();
    });
}

#[test]
fn a_guard_outlives_its_buffer_and_queue() {
    on_each_device(|rig| {
        let guard = rig.new_queue().map(&rig.buffer(&[5; 1000])).wait().unwrap();
        drop(rig.buffer(&[6; 1000]));
        assert_eq!(*guard, [5; 1000]);
    });
}

#[test]
fn a_map_waits_for_another_queues_commands_on_the_memory() {
    on_each_device_without(&[GATES_DEADLOCK], |rig| {
        let (writer, buffer) = (rig.new_queue(), rig.buffer(&[0; 4]));
        let gate = cl_runtime::UserEvent::new(&rig.context).unwrap();
        writer.copy(&rig.buffer(&[1; 4]), &buffer).after(&gate).enqueue().unwrap();
        drop(writer);

        let map = rig.queue.map(&buffer).start().unwrap();
        rig.queue.flush().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(50));
        assert!(!map.event().status().unwrap().has_ended());
        gate.complete().unwrap();
        assert_eq!(*map.wait().unwrap(), [1; 4]);
    });
}
