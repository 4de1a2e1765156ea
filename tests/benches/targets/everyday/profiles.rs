//! Finishing, saving and opening a profile, for each command in it. No peer has a profiler.

use std::fs::{self, File};
use std::io::BufWriter;
use std::time::Duration;

use cl_property_tests::by_hand;
use cl_runtime::profile::Format;
use cl_runtime::{Context, Kernel, Profile, Profiler, Program, Queue};

use super::race::TARGET;
use crate::table::{Contender, compare, time};

const MANY: u32 = 10_000;
const FEW: u32 = MANY / 10;

pub fn run() {
    let device = by_hand::device();
    let context = Context::new(&device).unwrap();
    let queue = Queue::with_profiling(&context, &device).unwrap();
    let kernel = Program::build(&context, by_hand::SOURCE, "").unwrap().kernel("nothing").unwrap();
    let finished = |launches| finished_after(launches, &queue, &kernel);

    compare(
        "`Profiler::finish`, for each of 10,000 launches",
        (5, MANY),
        &[("each of 1,000", TARGET)],
        &mut [
            Contender("cl-runtime", Box::new(|| finished(MANY).1)),
            Contender("each of 1,000", Box::new(|| finished(FEW).1 * (MANY / FEW))),
        ],
    );
    for (name, launches) in [("1,000", FEW), ("10,000", MANY)] {
        save_and_open(name, &finished(launches).0);
    }
}

/// The profile of launches that have ended, and the time of `finish` alone.
fn finished_after(launches: u32, queue: &Queue, kernel: &Kernel) -> (Profile, Duration) {
    let profiler = Profiler::new();
    profiler.attach(queue).unwrap();
    let launch = || unsafe { queue.launch(kernel, 1, ()) };
    (1..launches).for_each(|_| launch().enqueue().unwrap());
    let last = launch().event().unwrap();
    queue.flush().unwrap();
    // In a wait, the profiler may do some of the work that is to be timed.
    while !last.status().unwrap().has_ended() {
        std::thread::yield_now();
    }
    let mut profile = None;
    let elapsed = time(|| profile = Some(profiler.finish().unwrap()));
    let profile = profile.unwrap();
    assert_eq!(profile.commands.iter().map(|row| row.count).sum::<u64>(), u64::from(launches));
    (profile, elapsed)
}

/// The peer is what a user would write with serde_json and the same types. `save` also syncs its file.
fn save_and_open(launches: &str, profile: &Profile) {
    let folder = tempfile::tempdir().unwrap();
    let [ours, theirs, synced] = ["ours", "theirs", "synced"].map(|it| folder.path().join(it));
    let save_by_hand = |path| {
        let mut file = BufWriter::new(File::create(path).unwrap());
        serde_json::to_writer(&mut file, profile).unwrap();
        file.into_inner().unwrap()
    };
    compare(
        &format!("A profile of {launches} launches saved"),
        (21, 1),
        &[("serde_json, synced", TARGET)],
        &mut [
            Contender::repeating("cl-runtime", 1, || profile.save(&ours, Format::Json).unwrap()),
            Contender::repeating("serde_json", 1, || save_by_hand(&theirs)),
            Contender::repeating("serde_json, synced", 1, || {
                save_by_hand(&synced).sync_all().unwrap()
            }),
        ],
    );

    let open_by_hand =
        || serde_json::from_str::<Profile>(&fs::read_to_string(&theirs).unwrap()).unwrap();
    assert!(Profile::open(&ours).unwrap() == open_by_hand());
    compare(
        &format!("A profile of {launches} launches opened"),
        (21, 1),
        &[("serde_json", TARGET)],
        &mut [
            Contender::repeating("cl-runtime", 1, || Profile::open(&ours).unwrap()),
            Contender::repeating("serde_json", 1, open_by_hand),
        ],
    );
}
