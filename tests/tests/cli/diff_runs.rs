//! `diff` of profiles with variants, and of folders of runs.

use std::fs;
use std::path::Path;

use cl_property_tests::programs::clprobe;
use serde_json::{Value, json};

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
fn variants_pair_by_shape_and_by_program_only_in_a_tie() {
    let (small, large) = ((8, "a", "", 9, 100), (64, "a", "", 9, 1000));
    // Another mix of the same launches, and an edited source.
    assert_eq!(status(&[small, large], &[large, small], &[]), 0);
    assert_eq!(status(&[small, large], &[small, (64, "b", "", 9, 2000)], &[]), 1);

    let tie = |first, second, ns| [(8, first, "-DA", 90, 100), (8, second, "-DB", 9, ns)];
    assert_eq!(status(&tie("a", "b", 1000), &tie("a", "b", 2000), &[]), 1);
    assert_eq!(status(&tie("a", "b", 1000), &tie("d", "c", 1000), &[]), 0);
    assert_eq!(status(&tie("a", "b", 1000), &tie("d", "c", 2000), &[]), 1);

    // Where none pairs, the rows are compared. Only the total notices a new shape.
    assert_eq!(status(&[small], &[large], &[]), 1);
    assert_eq!(status(&[small], &[small, large], &[]), 0);
    assert_eq!(status(&[small], &[small, large], &["--by", "total"]), 1);
    let older = with(row("k", &[small]), json!({"variants": []}));
    assert_eq!(diff(&[vec![older]], &[vec![row("k", &[(8, "a", "", 9, 200)])]], &[]).0, 1);
}

#[test]
fn a_change_inside_the_runs_spread_is_called_noise_and_fails_nothing() {
    let runs = |times: [u64; 5]| times.map(|ns| vec![row("k", &[(8, "a", "", 9, ns)])]);
    let steady = runs([100, 102, 98, 101, 99]);
    let (status, table, note) = diff(&steady, &runs([125, 128, 122, 124, 126]), &[]);
    assert!(status == 1 && table.contains("+25.0%") && !note.contains("noisy"), "{table}{note}");
    let (status, table, note) = diff(&steady, &runs([125, 160, 95, 140, 100]), &[]);
    assert!(
        status == 0 && table.contains("too noisy") && note.contains("1 of 1 rows are too noisy"),
        "{table}{note}"
    );
    assert_eq!(diff(&steady, &runs([104, 106, 105, 103, 107]), &[]).2, "");

    let (status, _, note) = diff(&steady, &[], &[]);
    assert!(status == 2 && note.contains("no .json file"), "{note}");
}

#[test]
fn disturbed_runs_hide_no_slowdown_and_fake_none() {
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
    for later in [disturbed, all_disturbed] {
        let (status, table, _) = diff(&calm, &later, &[]);
        assert!(status == 0 && table.contains("too noisy"), "{table}");
    }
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
