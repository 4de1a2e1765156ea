//! What `clprobe merge` costs for each kernel and rank, beside a tenth as many.

use std::path::{Path, PathBuf};

use cl_profile::ledger::*;
use cl_property_tests::programs::{clprobe, stdout_of};
use cl_runtime::Profile;
use cl_runtime::profile::{CommandKind, Format, Settings};

use crate::table::{Contender, compare};

/// Each rank has kernels of its own, with 20 launches of each.
fn save_ranks(folder: &Path, ranks: u32, kernels: u32) -> Vec<PathBuf> {
    let save = |rank| {
        let mut ledger =
            Ledger::new(Settings::default(), Process { rank: Some(rank), ..Process::default() });
        let device = ledger.add_device("a device");
        let (queue, mut now) = (ledger.add_queue(device), 1_000_000);
        for kernel in 0..kernels {
            let row =
                ledger.row(queue, "", CommandKind::Kernel, &format!("kernel {rank}.{kernel}"));
            let records = Vec::from_iter((0..20).map(|launch| {
                now += 100_000;
                let outcome =
                    Outcome::Complete(Stamps { queued: now, start: now, end: now + 1000 * launch });
                let (chosen, bracket, window) = (Chosen::Always, Bracket::default(), Window::OPEN);
                Record { row, size: 1, thread: 1, chosen, bracket, window, outcome }
            }));
            ledger.enqueued(row, 20, 0);
            ledger.ended(queue, &records);
        }
        let file = folder.join(format!("{ranks}-{kernels}-{rank}.json"));
        ledger.profile(0).save(&file, Format::Json).map(|()| file).unwrap()
    };
    (0..ranks).map(save).collect()
}

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let merged = folder.path().join("merged.json");
    let merge = |files: &[PathBuf]| {
        // An earlier result would be read before it is replaced.
        let _ = std::fs::remove_file(&merged);
        stdout_of(clprobe(&["merge", "--json"]).arg(&merged).args(files))
    };
    for (title, many, few) in [
        ("Merging one of 1,000 ranks", (1000, 50), (100, 50)),
        ("Merging one of 50,000 kernels", (10, 5000), (10, 500)),
    ] {
        let [many_files, few_files] =
            [many, few].map(|(ranks, kernels)| save_ranks(folder.path(), ranks, kernels));
        compare(
            title,
            (5, if many.0 == few.0 { many.0 * many.1 } else { many.0 }),
            &[("one of a tenth as many", 1.2)],
            &mut [
                Contender::repeating("clprobe", 1, || merge(&many_files)),
                Contender::repeating("one of a tenth as many", 10, || merge(&few_files)),
            ],
        );
        merge(&many_files);
        assert_eq!(Profile::open(&merged).unwrap().processes.len(), many_files.len());
    }
}
