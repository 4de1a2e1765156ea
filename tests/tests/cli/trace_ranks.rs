use std::process::Command;

use cl_property_tests::programs::{self, built};
use cl_property_tests::tracing::Tracer;
use cl_runtime::Profile;

use crate::Ran;

const MPIRUN: [&str; 5] = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "3"];

/// Rank 2 has thirty times the work of the others.
const RANKS: &str = r#"exec "$0" launch $((OMPI_COMM_WORLD_RANK == 2 ? 3000 : 100)) finish return"#;

fn counts_by_rank(profile: &Profile) -> Vec<(Option<u32>, u64)> {
    profile.processes.iter().map(|process| (process.rank, process.count)).collect()
}

#[test]
fn ranks_are_traced_apart_and_merge_with_right_percentiles_and_one_timeline() {
    let folder = tempfile::tempdir().unwrap();
    let mut mpirun = Command::new(MPIRUN[0]);
    mpirun.args(&MPIRUN[1..]).arg(built("clprobe")).current_dir(&folder);
    mpirun.args(["trace", "--json", "rank-{rank}.json", "--", "sh", "-c", RANKS]);
    Ran::of(mpirun.arg(built("traced"))).is(0, &[]);

    let mut merge = programs::clprobe(&["merge", "rank-2.json", "rank-0.json", "rank-1.json"]);
    merge.args(["--json", "all.json", "--timeline", "timeline.json"]).current_dir(&folder);
    Ran::of(&mut merge).is(0, &["of median", "(rank 2, pid"]);
    let merged = Profile::open(folder.path().join("all.json")).unwrap();
    assert_eq!(counts_by_rank(&merged), [(Some(0), 100), (Some(1), 100), (Some(2), 3000)]);

    let launches = merged.timeline.spans().filter(|span| span.name == "increment");
    let mut durations: Vec<_> = launches.map(|span| span.duration).collect();
    durations.sort();
    let times = &merged.commands[0].times;
    assert_eq!((durations.len(), durations.iter().sum()), (3200, times.total));
    for (estimate, exact) in [(times.median, durations[1599]), (times.p99, durations[3167])] {
        assert!(estimate.abs_diff(exact) <= exact / 100, "{estimate:?} for {exact:?}");
    }
    let timeline = std::fs::read_to_string(folder.path().join("timeline.json")).unwrap();
    assert!((0..3).all(|rank| timeline.contains(&format!("(rank {rank}, pid"))));
}

#[test]
fn a_traced_mpirun_gives_each_rank_its_row_and_its_file() {
    let mut tracer = Tracer::new(&["--csv", "{rank}.csv"])
        .args(MPIRUN)
        .args(["sh", "-c", RANKS])
        .args([built("traced")]);
    assert_eq!(
        counts_by_rank(&tracer.run().profile),
        [(Some(0), 100), (Some(1), 100), (Some(2), 3000)]
    );
    assert!(std::fs::read_to_string(tracer.path("2.csv")).unwrap().contains(",3000,3000,"));
}
