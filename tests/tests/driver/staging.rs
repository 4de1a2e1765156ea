//! Transfers through pinned chunks, on the drivers where those are faster.

use cl_runtime::{Buffer, Pinned, Profiler};

use crate::rig::*;

#[test]
fn a_large_transfer_is_in_the_profile_with_all_of_its_bytes() {
    const LEN: u32 = 10_000_001;
    on_each_device(|rig| {
        let (queue, data) = (&rig.queue, Vec::from_iter(0..LEN));
        let buffer = Buffer::zeroed(&rig.context, data.len()).unwrap();
        let profiler = Profiler::new();
        profiler.attach(queue).unwrap();
        queue.write(&buffer, &data).staged().wait().unwrap();
        assert!(queue.read(&buffer, vec![0; data.len()]).staged().wait().unwrap() == data);
        let scope = cl_runtime::profile::scope("pinned");
        let pinned = Pinned::zeroed(queue, data.len()).unwrap();
        assert!(*queue.read(&buffer, pinned).staged().wait().unwrap() == *data);
        drop(scope);

        let rows = profiler.finish().unwrap().commands;
        assert_eq!(rows.len(), 3);
        let is_nvidia = rig.device.platform().name().unwrap() == "NVIDIA CUDA";
        let has_cores = std::thread::available_parallelism().unwrap().get() >= 4;
        for row in rows {
            assert_eq!(row.bytes, u64::from(LEN) * 4);
            assert_eq!(row.count > 1, is_nvidia && has_cores && row.scope.is_empty(), "{row:?}");
        }
    });
}
