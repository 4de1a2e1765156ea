//! Finds out whether staging pays on a device that nobody has measured, by timing its first large transfers.

use std::time::Duration;

/// The best of this many counts for each way, because a first transfer also starts threads and maps pages.
const TRIES: usize = 3;

/// Staging also costs cores, memory and a copy on the device, so it must take at most this share of the time.
const MOST_SHARE: f64 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Way {
    Plain,
    InPieces,
}

/// The trial for one direction.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Trial {
    tries: [usize; 2],
    best_bytes_per_second: [f64; 2],
    pub verdict: Option<Way>,
}

impl Trial {
    pub fn decided(way: Way) -> Self {
        Self { verdict: Some(way), ..Self::default() }
    }

    pub fn next_way(&self) -> Way {
        let [plain, in_pieces] = self.tries;
        self.verdict.unwrap_or(if plain <= in_pieces { Way::Plain } else { Way::InPieces })
    }

    pub fn note(&mut self, way: Way, bytes: usize, time: Duration) {
        let best = &mut self.best_bytes_per_second[way as usize];
        *best = best.max(bytes as f64 / time.as_secs_f64());
        self.tries[way as usize] += 1;
        if self.verdict.is_none() && self.tries.iter().all(|tries| *tries >= TRIES) {
            let [plain, in_pieces] = self.best_bytes_per_second;
            self.verdict =
                Some(if plain <= MOST_SHARE * in_pieces { Way::InPieces } else { Way::Plain });
        }
    }
}

#[test]
fn staging_must_clearly_win_at_its_best() {
    let verdict = |plain: [u64; 3], in_pieces: [u64; 3]| {
        let (mut trial, mut times) =
            (Trial::default(), [plain, in_pieces].map(IntoIterator::into_iter));
        while trial.verdict.is_none() {
            let way = trial.next_way();
            trial.note(way, 1 << 20, Duration::from_millis(times[way as usize].next().unwrap()));
        }
        trial.next_way()
    };
    assert_eq!(verdict([10, 10, 10], [90, 7, 20]), Way::InPieces);
    assert_eq!(verdict([10, 10, 10], [8, 8, 8]), Way::Plain);
    assert_eq!(verdict([90, 90, 8], [7, 7, 7]), Way::Plain);
}
