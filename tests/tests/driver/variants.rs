//! Rows that mix shapes, programs and sizes of transfer.

use cl_runtime::profile::{CommandStats, Format, Settings};
use cl_runtime::{Profile, Profiler, Program, WorkSize};

use crate::rig::*;

const SOURCE: &str =
    "kernel void add(global int* x) { if (!get_global_id(0) && !get_global_id(1)) *x += STEP; }";

fn profile(rig: &Rig, settings: Settings, launches: &[(i32, WorkSize, u32)]) -> Profile {
    let build = |step| Program::build(&rig.context, SOURCE, &format!("-DSTEP={step}")).unwrap();
    let kernels = [1, 2].map(|step| build(step).kernel("add").unwrap());
    let (profiler, x) = (Profiler::with_settings(settings), rig.buffer(&[0; 1024]));
    profiler.attach(&rig.queue).unwrap();
    for (step, size, count) in launches {
        for _ in 0..*count {
            unsafe { rig.queue.launch(&kernels[*step as usize - 1], *size, (&x,)) }
                .enqueue()
                .unwrap();
        }
    }
    for len in [1, 600, 1024] {
        rig.queue.read_to_vec(x.slice(..len)).unwrap();
    }
    profiler.finish().unwrap()
}

fn row<'a>(profile: &'a Profile, name: &str) -> &'a CommandStats {
    profile.commands.iter().find(|row| row.name == name).unwrap()
}

/// The name, the variant and the count of each row of the CSV.
fn shown(profile: &Profile) -> Vec<String> {
    let mut text = Vec::new();
    profile.by_variant().write(&mut text, Format::Csv).unwrap();
    let mut csv = csv::Reader::from_reader(&text[..]);
    let cells = |row: &csv::StringRecord| [&row[1], &row[2], &row[5]].join("|");
    assert_eq!(cells(csv.headers().unwrap()), "name|variant|count");
    let mut rows = Vec::from_iter(csv.records().map(|row| cells(&row.unwrap())));
    rows.sort();
    rows
}

#[test]
fn each_shape_program_and_size_class_is_counted_apart_also_when_sampled_and_merged() {
    let (line, tile) = (WorkSize::new(8), WorkSize::new([4, 2]).local([2, 2]));
    on_each_device(|rig| {
        let launches = [(1, line, 300), (1, tile, 2), (2, line, 1), (1, line, 100)];
        let mut sampled = profile(rig, Settings::default().sample(50), &launches);
        let expected = |times: u32| {
            [
                ("add|4x2 by 2x2, -DSTEP=1", 2),
                ("add|8, -DSTEP=1", 400),
                ("add|8, -DSTEP=2", 1),
                ("read buffer|up to 4 B", 1),
                ("read buffer|up to 4 KiB", 2),
            ]
            .map(|(row, count)| format!("{row}|{}", count * times))
        };
        assert_eq!(shown(&sampled), expected(1));
        assert!(row(&sampled, "add").variants().all(|(_, stats)| stats.skipped < stats.count));

        let saved = serde_json::to_string(&profile(rig, Settings::default(), &launches)).unwrap();
        assert!(saved.contains(r#"{"global":[4,2],"local":[2,2],"program":""#), "{saved}");
        sampled.merge(serde_json::from_str(&saved).unwrap());
        assert_eq!(shown(&sampled), expected(2));
        let add = row(&sampled, "add");
        assert_eq!(add.device_time(), add.variants().map(|(_, stats)| stats.device_time()).sum());
    });
}

#[test]
fn endless_shapes_and_rows_without_any_share_one_variant() {
    on_each_device(|rig| {
        let sizes = |first: usize| {
            Vec::from_iter((first..first + 70).map(|size| (1, WorkSize::new(size).local(1), 1)))
        };
        let mut merged = profile(rig, Settings::default(), &sizes(1));
        let others = |profile: &Profile| {
            let add = row(profile, "add");
            assert_eq!(add.variants().len(), 65);
            add.variants().find(|(variant, _)| variant.global.is_none()).unwrap().1.count
        };
        assert_eq!(others(&merged), 6);
        merged.merge(profile(rig, Settings::default(), &sizes(61)));
        assert_eq!(others(&merged), 6 + 66);

        let older = serde_json::to_string(&merged).unwrap().replace("\"variants\"", "\"unknown\"");
        merged.merge(serde_json::from_str(&older).unwrap());
        assert_eq!((others(&merged), row(&merged, "add").count), (72 + 140, 280));
    });
}
