//! Each row of commands lists the places that enqueued it.

use cl_profile::ledger::{Enqueue, HabitWatch, SiteId};
use cl_runtime::Profile;
use cl_runtime::profile::{CommandKind, CommandStats, Format, Site, Variant};
use serde_json::{Value, json};

use crate::exports::text;
use crate::{HOSTILE, Run};

/// A profile of one row, from triples of a stack, the commands' bytes and their count. A stack's line
/// is its number below 1000, and line 0 has no name.
pub fn enqueued(kind: CommandKind, file: &str, stacks: &[(u32, u64, u64)]) -> Profile {
    let (Run { mut ledger, queue, .. }, mut watch) = (Run::new(), HabitWatch::default());
    for &(stack, bytes, count) in stacks {
        let row = ledger.row(queue, "", kind, "work");
        let row = ledger.variant(row, &Variant::transfer(bytes));
        ledger.enqueued(row, count, bytes * count);
        let command = Enqueue {
            row,
            kind,
            bytes,
            site: Some(SiteId(stack)),
            call: None,
            in_order_queue: None,
            is_blocking: false,
            is_pageable: false,
            is_repeat: None,
        };
        (0..count).for_each(|_| watch.enqueued(&command, ledger.tallies()));
    }
    ledger.into_profile(0, &mut |SiteId(stack)| {
        let mut site = Site::default();
        (site.function, site.file) = (Some("step".into()), Some(file.into()));
        site.line = Some(stack % 1000);
        (stack % 1000 > 0).then_some(site)
    })
}

fn writes(stacks: &[(u32, u64, u64)]) -> Profile {
    enqueued(CommandKind::Write, "/src/solver.py", stacks)
}

fn lines(row: &CommandStats) -> Vec<(u32, u64)> {
    row.sites.iter().map(|it| (it.site.line.unwrap(), it.count)).collect()
}

#[test]
fn every_kind_of_command_has_its_sites_with_the_most_frequent_first() {
    use CommandKind::*;
    for kind in [Kernel, Read, Write, Copy, Fill, Map, Unmap, Sync] {
        // Two stacks end in line 12, and one has no name.
        let profile = enqueued(kind, "a.c", &[(7, 4, 5), (12, 4, 3), (1012, 64, 4), (0, 4, 9)]);
        assert_eq!(lines(&profile.commands[0]), [(12, 7), (7, 5)], "{kind:?}");
    }
}

#[test]
fn merging_adds_the_counts_and_each_variant_keeps_its_own() {
    let mut profile = writes(&[(7, 4, 5), (12, 64, 3)]);
    let saved = text(&writes(&[(12, 4, 1), (12, 64, 3), (20, 64, 1)]), Format::Json);
    profile.merge(serde_json::from_str(&saved).unwrap());
    assert_eq!(lines(&profile.commands[0]), [(12, 7), (7, 5), (20, 1)]);
    let variants = Vec::from_iter(profile.by_variant().commands.iter().map(lines));
    assert_eq!(variants, [[(12, 6), (20, 1)], [(7, 5), (12, 1)]]);
}

#[test]
fn a_row_lists_its_100_most_frequent_sites() {
    let stacks = Vec::from_iter((1..=150).map(|line| (line, 4 << (line % 3), line.into())));
    let mut profile = writes(&stacks);
    let expected = Vec::from_iter((51..=150).rev().map(|line| (line, u64::from(line))));
    assert_eq!(lines(&profile.commands[0]), expected);
    profile.merge(writes(&[(999, 4, 500)]));
    assert_eq!(lines(&profile.commands[0]), [&[(999, 500)], &expected[..99]].concat());
}

#[test]
fn a_file_has_the_sites_and_one_without_them_opens() {
    let mut file: Value =
        serde_json::from_str(&text(&writes(&[(12, 4, 40)]), Format::Json)).unwrap();
    let site = json!({ "function": "step", "file": "/src/solver.py", "line": 12 });
    let sites = file["commands"][0].as_object_mut().unwrap().remove("sites");
    assert_eq!(sites, Some(json!([{ "site": site, "count": 40 }])));
    assert_eq!(serde_json::from_value::<Profile>(file).unwrap().commands[0].sites, []);
}

#[test]
fn the_report_has_the_commonest_site_in_the_row_and_a_table_of_all() {
    let report = format!("{:#}", writes(&[(7, 4, 5), (12, 4, 30), (20, 4, 1)]));
    assert!(report.lines().nth(1).unwrap().ends_with("  solver.py:12 +2"), "{report}");
    assert!(report.contains("step (solver.py:7)       5  work\n"), "{report}");

    let long = enqueued(CommandKind::Read, &"é".repeat(50), &[(7, 4, 1)]).to_string();
    assert!(long.contains(&format!("  …{}:7\n", "é".repeat(30))), "{long}");
    let hostile = enqueued(CommandKind::Read, HOSTILE, &[(7, 4, 1)]).to_string();
    assert!(!hostile.contains(['\u{1b}', '\u{9b}']), "{hostile}");
    assert!(!Run::new().kernels("work", &[5]).profile().to_string().contains("site"));
}
