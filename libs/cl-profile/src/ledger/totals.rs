//! Sums over several tallies, for the thresholds and estimates that one tally cannot answer.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::habits::{Habit, HabitAt, Upload};
use super::record::{RowId, SiteId};
use super::state::Ledger;

#[derive(Default)]
pub(super) struct Totals {
    /// How many launches of each variant were followed by a needless wait.
    pub awaited: FxHashMap<RowId, u64>,
    /// How many launches of each variant were followed by a readback.
    pub read_back: FxHashMap<RowId, u64>,
    /// How many writes of each variant and site sent a download back.
    pub reuploads: FxHashMap<(RowId, Option<SiteId>), u64>,
    /// How many builds of each family followed its first.
    pub rebuilds: FxHashMap<u64, u64>,
    /// How long the first launches of rebuilt programs waited for the compiler.
    pub compiling_ns: FxHashMap<HabitAt, u64>,
}

impl Totals {
    pub fn of(ledger: &Ledger) -> Self {
        let mut totals = Self::default();
        for (&(habit, site), tally) in &ledger.tallies.all {
            match habit {
                Habit::AwaitedLaunch(row) => add(&mut totals.awaited, row, tally.count),
                Habit::Readback(launches) => {
                    launches.rows().for_each(|row| add(&mut totals.read_back, row, tally.count))
                }
                Habit::Reupload { upload: Upload::Write(row), .. } => {
                    add(&mut totals.reuploads, (row, site), tally.count)
                }
                Habit::Rebuild { family, .. } => add(&mut totals.rebuilds, family, tally.count),
                _ => {}
            }
        }
        for (variant, row) in ledger.rows.values().flat_map(|parts| &parts.variants) {
            if let Some(key) =
                variant.program.as_ref().and_then(|it| ledger.tallies.rebuilt.get(it))
            {
                add(&mut totals.compiling_ns, *key, ledger.parts[row.0 as usize].compiling_ns);
            }
        }
        totals
    }
}

fn add<K: Eq + Hash>(sums: &mut FxHashMap<K, u64>, key: K, added: u64) {
    let sum = sums.entry(key).or_default();
    *sum = sum.saturating_add(added);
}
