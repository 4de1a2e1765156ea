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
