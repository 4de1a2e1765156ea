//! `diff` of profiles with variants, and of folders of runs.

use std::fs;
use std::path::Path;

use cl_property_tests::programs::clprobe;
use serde_json::{Value, json};

use crate::saved_files::{edited, with_file};

/// The work-items, the program's hash and options, the launches, and the time of each.
type Launches = (u64, &'static str, &'static str, u64, u64);

fn figures(count: u64, ns: u64) -> Value {
    json!({"count": count, "timed": count, "total_ns": count * ns, "min_ns": ns / 2, "median_ns": ns, "p99_ns": ns, "max_ns": ns})
}

fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

/// Its median is that of the first variant.
fn row(name: &str, variants: &[Launches]) -> Value {
    let variant = |&(items, program, options, count, ns): &Launches| {
        with(
            figures(count, ns),
            json!({"global": [items], "local": null, "program": program, "options": options}),
        )
    };
    let whole = figures(variants.iter().map(|it| it.3).sum(), variants[0].4);
    let total: u64 = variants.iter().map(|it| it.3 * it.4).sum();
    let variants = Vec::from_iter(variants.iter().map(variant));
    with(
        whole,
        json!({"name": name, "kind": "kernel", "scope": "", "device": "GPU", "total_ns": total, "variants": variants}),
    )
}

fn save(folder: &Path, runs: &[Vec<Value>]) {
    fs::create_dir(folder).unwrap();
    fs::write(folder.join("notes.txt"), "").unwrap();
    for (index, rows) in runs.iter().enumerate() {
        fs::write(
            folder.join(format!("{index}.json")),
            json!({"format": 1, "commands": rows}).to_string(),
        )
        .unwrap();
    }
}

/// The status, and both streams.
fn diff(before: &[Vec<Value>], after: &[Vec<Value>], flags: &[&str]) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    save(&folder.path().join("a"), before);
    save(&folder.path().join("b"), after);
    let first = if before.len() == 1 { "a/0.json" } else { "a" };
    let output = clprobe(&["diff", first, "b", "--threshold", "10%"])
        .args(flags)
        .current_dir(&folder)
        .output()
        .unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

fn status(before: &[Launches], after: &[Launches], flags: &[&str]) -> i32 {
    diff(&[vec![row("k", before)]], &[vec![row("k", after)]], flags).0
}

#[test]
fn a_slow_size_does_not_hide_behind_many_fast_ones() {
    let [before, after] =
        [1000, 5000].map(|ns| [vec![row("k", &[(8, "a", "", 900, 100), (64, "a", "", 9, ns)])]]);
    let (status, table, _) = diff(&before, &after, &[]);
    let line = table.lines().find(|line| line.starts_with("  64 ")).unwrap();
    assert!(status == 1 && line.contains("+400.0%") && line.ends_with("too slow"), "{table}");

    let rows: Value = serde_json::from_str(&diff(&before, &after, &["--json"]).1).unwrap();
    let [row] = &rows.as_array().unwrap()[..] else { panic!("{rows}") };
    assert_eq!([&row["over_threshold"], &row["change_percent"]], [&json!(true), &json!(400.0)]);
    assert_eq!(
        [&row["after"]["count"], &row["variants"][0]["global"]],
        [&json!(909), &json!([64])]
    );
}

#[test]
fn a_shape_that_has_changed_is_listed_as_gone_and_as_new() {
    let [before, after] =
        [64, 128].map(|items| [vec![row("k", &[(8, "a", "", 9, 100), (items, "a", "", 5, 900)])]]);
    let (_, table, _) = diff(&before, &after, &[]);
    for (start, words) in [("  64 ", ["5 -> -", "gone"]), ("  128 ", ["- -> 5", "new"])] {
        let line = table.lines().find(|line| line.starts_with(start)).expect(&table);
        assert!(words.iter().all(|word| line.contains(word)), "{table}");
    }
}

#[test]
fn variants_pair_by_shape_and_by_program_only_in_a_tie() {
    let (small, large) = ((8, "a", "", 9, 100), (64, "a", "", 9, 1000));
    // Another mix of the same launches, and an edited source.
    assert_eq!(status(&[small, large], &[large, small], &[]), 0);
    assert_eq!(status(&[small, large], &[small, (64, "b", "", 9, 2000)], &[]), 1);

    let tie = |first, second, ns| [(8, first, "-DA", 90, 100), (8, second, "-DB", 9, ns)];
    assert_eq!(status(&tie("a", "b", 1000), &tie("a", "b", 2000), &[]), 1);
    assert_eq!(status(&tie("a", "b", 1000), &tie("d", "c", 1000), &[]), 0);
    assert_eq!(status(&tie("a", "b", 1000), &tie("d", "c", 2000), &[]), 1);

    // Where none pairs, the rows are compared. Only the total can judge a new shape.
    assert_eq!(status(&[small], &[large], &[]), 1);
    assert_eq!(status(&[small], &[small, large], &[]), 2);
    assert_eq!(status(&[small], &[small, large], &["--by", "total"]), 1);
    let older = with(row("k", &[small]), json!({"variants": []}));
    assert_eq!(diff(&[vec![older]], &[vec![row("k", &[(8, "a", "", 9, 200)])]], &[]).0, 1);
}

#[test]
fn a_change_inside_the_runs_spread_cannot_be_told() {
    let runs = |times: [u64; 5]| times.map(|ns| vec![row("k", &[(8, "a", "", 9, ns)])]);
    let steady = runs([100, 102, 98, 101, 99]);
    let (status, table, note) = diff(&steady, &runs([125, 128, 122, 124, 126]), &[]);
    assert!(status == 1 && table.contains("+25.0%") && !note.contains("noisy"), "{table}{note}");
    let (status, table, note) = diff(&steady, &runs([125, 160, 95, 140, 100]), &[]);
    assert!(
        status == 2 && table.contains("too noisy") && note.contains("cannot tell: k, with 100%"),
        "{table}{note}"
    );
    assert_eq!(diff(&steady, &runs([104, 106, 105, 103, 107]), &[]).2, "");
    // One disturbed run is no doubt, and two are.
    assert_eq!(diff(&steady, &runs([104, 106, 105, 103, 300]), &[]).0, 0);
    assert_eq!(diff(&steady, &runs([104, 106, 105, 300, 300]), &[]).0, 2);
    // However noisy, every later run is clearly slower than every earlier one.
    assert_eq!(diff(&steady, &runs([115, 200, 300, 400, 900]), &[]).0, 1);

    let (status, _, note) = diff(&steady, &[], &[]);
    assert!(status == 2 && note.contains("no .json file"), "{note}");
}

#[test]
fn some_disturbed_runs_hide_no_slowdown_and_fake_none() {
    // The shortest launch and the median of each run.
    let runs = |times: [(u64, u64); 5]| {
        let figures = |(min, median)| json!({"variants": [], "min_ns": min, "median_ns": median});
        times.map(|it| vec![with(row("k", &[(8, "a", "", 9, 2000)]), figures(it))])
    };
    let calm = runs([(797, 825), (793, 825), (795, 833), (806, 845), (821, 852)]);
    let disturbed = runs([(828, 1634), (799, 1538), (824, 858), (788, 1609), (817, 1590)]);
    let all_disturbed = runs([(828, 1634), (799, 1038), (824, 1578), (788, 1609), (817, 1590)]);
    let slower = runs([(1020, 1060), (985, 1917), (1044, 1126), (1032, 1101), (1045, 1134)]);
    let (status, table, _) = diff(&disturbed, &slower, &[]);
    assert!(status == 1 && table.contains("+23.5%"), "{table}");
    let (status, table, _) = diff(&calm, &disturbed, &[]);
    assert!(status == 2 && table.contains("too noisy"), "{table}");
    // Nothing tells five disturbed runs from a change that slows down most launches.
    assert_eq!(diff(&calm, &all_disturbed, &[]).0, 1);
}

#[test]
fn the_minimum_can_be_compared() {
    let plain = |min: u64| {
        [vec![with(row("k", &[(8, "a", "", 9, 100)]), json!({"variants": [], "min_ns": min}))]]
    };
    assert_eq!(diff(&plain(50), &plain(90), &[]).0, 0);
    let (status, table, _) = diff(&plain(50), &plain(90), &["--by", "min"]);
    assert!(status == 1 && table.contains("min before") && table.contains("+80.0%"), "{table}");
}

#[test]
fn a_name_that_occurs_twice_is_not_confused() {
    let [slow, fast] = [1000, 100].map(|ns| row("k", &[(ns, "a", "", 9, ns)]));
    let (status, table, _) =
        diff(&[vec![slow.clone(), fast.clone()]], &[vec![fast.clone(), slow.clone()]], &[]);
    assert!(status == 0 && table.contains("18 -> 18"), "{table}");

    let rows = [vec![with(slow, json!({"kind": "read"})), fast]];
    let (status, table, _) = diff(&rows, &rows, &[]);
    assert!(status == 0 && table.contains("k (read)") && table.contains("k (kernel)"), "{table}");
}

#[test]
fn work_that_is_gone_or_added_is_no_yes_unless_it_is_small() {
    let kernel = |name: &str, count| row(name, &[(8, "a", "", count, 100)]);
    let (main, other, tiny) = (kernel("main", 1000), kernel("other", 100), kernel("tiny", 5));
    let many = Vec::from_iter((0..40).map(|index| kernel(&index.to_string(), 5)));
    let run = |rest: &[Value]| [rest, std::slice::from_ref(&main)].concat();
    let (alone, with_other, with_tiny) = (run(&[]), run(&[other]), run(&[tiny]));
    let sized = |sizes: &[u64]| {
        vec![row("main", &Vec::from_iter(sizes.iter().map(|size| (*size, "a", "", 9, 100))))]
    };
    for (before, after, status, words) in [
        (&with_other, vec![alone.clone()], 2, "other, with 9% of the time, is gone"),
        (&with_other, vec![with_other.clone(), alone.clone()], 2, "gone from some"),
        (&with_tiny, vec![alone.clone()], 0, ""),
        (&run(&many), vec![alone.clone()], 2, "small rows with 17%"),
        (&sized(&[8, 64]), vec![sized(&[8, 32])], 2, "has sizes that are gone"),
        (&alone, vec![with_tiny.clone()], 0, ""),
        (&alone, vec![run(&[kernel("new", 500)])], 2, "add 50%"),
        (&alone, vec![vec![kernel("main", 2000)]], 2, "add 100%"),
        (&alone, vec![vec![kernel("main", 500)]], 0, ""),
    ] {
        let (found, table, note) = diff(std::slice::from_ref(before), &after, &[]);
        assert!(found == status && note.contains(words), "{words}\n{table}{note}");
    }
    assert_eq!(diff(&[with_other], &[alone], &["--min-share", "20%"]).0, 0);
}

#[test]
fn noise_in_a_small_row_is_no_doubt() {
    let runs = |times: [u64; 3]| {
        times.map(|ns| vec![row("k", &[(8, "a", "", 9, 90_000), (1, "a", "", 9, ns)])])
    };
    let (status, table, _) = diff(&runs([100, 101, 102]), &runs([100, 150, 200]), &[]);
    assert!(status == 0 && table.contains("too noisy"), "{table}");

    // A steady change of less than a microsecond is noise too, unless every row is to count.
    let (earlier, drifted) = (runs([100; 3]), runs([300; 3]));
    assert_eq!(diff(&earlier, &drifted, &[]).0, 0);
    assert_eq!(diff(&earlier, &drifted, &["--min-share", "0%"]).0, 1);
    assert_eq!(diff(&earlier, &runs([9000; 3]), &[]).0, 1);
}

#[test]
fn a_new_failure_fails_and_one_that_has_only_moved_does_not() {
    let timed = |file: &mut Value| file["commands"] = json!([row("k", &[(8, "a", "", 9, 100)])]);
    let earlier = tempfile::NamedTempFile::new().unwrap();
    fs::write(&earlier, edited("trace.json", timed)).unwrap();
    let diff = |edit: fn(&mut Value)| {
        let later = edited("trace.json", |file| {
            timed(file);
            edit(file);
        });
        let earlier = earlier.path().to_str().unwrap();
        with_file(later, &["diff", earlier, "FILE", "--threshold", "1000000%"])
    };
    diff(|file| file["failures"][0]["site"] = json!({"line": 9999})).is(0, &[]);
    diff(|file| file["failures"] = json!([])).is(0, &[]);
    diff(|file| file["failures"][0]["count"] = json!(9999)).is(1, &["more failures"]);
    diff(|file| file["commands"][0]["failed"] = json!(1)).is(1, &["on the device"]);
    diff(|file| {
        let build = json!({"call": "clBuildProgram", "status": "CL_INVALID_BINARY", "count": 1});
        (file["failures"], file["commands"]) = (json!([build]), json!([]));
    })
    .is(1, &["a new failure: clBuildProgram with CL_INVALID_BINARY"]);

    let died = edited("profile.json", |file| {
        let call = json!({"thread": 1, "call": "clFinish", "duration_ns": 1});
        file["processes"] = json!([{
            "name": "solver", "count": 0, "device_ns": 0, "is_estimate": false,
            "account": {"interrupted": [call]},
        }]);
    });
    with_file(died, &["diff", "profile.json", "FILE", "--threshold", "10%"])
        .is(2, &["a later run died in clFinish"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_branch_that_stops_early_does_not_pass_as_faster() {
    let folder = tempfile::tempdir().unwrap();
    let run = |words: &[&str]| crate::Ran::of(clprobe(words).current_dir(&folder));
    run(&["trace", "--json", "failed.json", "sh", "-c", "exit 3"]).is(3, &[]);
    let failed: Value =
        serde_json::from_slice(&fs::read(folder.path().join("failed.json")).unwrap()).unwrap();
    for (name, count, status) in
        [("a.json", 10, &Value::Null), ("b.json", 2, &failed["exit_status"])]
    {
        let profile = json!({"format": 1, "commands": [row("k", &[(8, "a", "", count, 100)])], "exit_status": status});
        fs::write(folder.path().join(name), profile.to_string()).unwrap();
    }
    run(&["diff", "a.json", "b.json", "--threshold", "10%"])
        .is(2, &["a later run ended with status 3"]);
    run(&["diff", "b.json", "b.json", "--threshold", "10%"]).is(0, &[]);
}
