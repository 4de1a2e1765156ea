//! Checks whether a device's clock runs as fast as the host's.
//!
//! Two enqueues give a stretch of both clocks, and the host's readings around them bound its length
//! on the host. A loaded machine only widens those bounds. A jump spoils one stretch, and a wrong
//! rate all of them. But QUEUED may be late, so the whole run must bear the verdict out.

use super::record::{HostNs, Record};
use crate::collect::{Stamps, is_reading};

/// Real clocks differ by a twentieth of a percent, and by more only while the time of day is corrected.
pub(super) const RATE_TOLERANCE: f64 = 0.02;

/// A driver's reading may be this far from the call that it was made in.
const READING_ERROR_NS: f64 = 50_000.0;

/// One stretch alone proves a wrong rate only if it is off by this much.
const SURE_ERROR_NS: f64 = 2_000_000.0;

/// `Fault::QueuedIsLate` explains no slow clock over a longer time than this.
const LATEST_QUEUED_NS: HostNs = 100_000_000;

const MOST_STRETCHES: usize = 256;

/// The device's clock, at some moment between two readings of the host's.
#[derive(Clone, Copy, Debug)]
struct Reading {
    stamp: u64,
    earliest: HostNs,
    latest: HostNs,
}

impl Reading {
    fn width(&self) -> i64 {
        self.latest.saturating_sub(self.earliest)
    }
}

#[derive(Clone, Copy, Debug)]
struct Stretch {
    device: f64,
    shortest: f64,
    longest: f64,
}

impl Stretch {
    fn between(from: Reading, to: Reading) -> Self {
        Self {
            device: to.stamp.wrapping_sub(from.stamp).cast_signed() as f64,
            shortest: to.earliest as f64 - from.latest as f64,
            longest: to.latest as f64 - from.earliest as f64,
        }
    }

    /// By how many of the host's nanoseconds this stretch disagrees with a clock of that rate.
    fn miss(&self, rate: f64) -> f64 {
        let (length, room) = (self.device / rate, RATE_TOLERANCE * self.longest);
        (self.shortest - room - length).max(length - self.longest - room)
    }

    fn allows(&self, rate: f64) -> bool {
        self.miss(rate) <= READING_ERROR_NS
    }

    /// Whether this stretch is exact enough to rule out any rate but the host's.
    fn is_precise(&self) -> bool {
        self.longest - self.shortest + READING_ERROR_NS <= RATE_TOLERANCE * self.shortest
    }

    fn rate(&self) -> f64 {
        self.device / self.shortest.midpoint(self.longest)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct RateCheck {
    /// The first and the last reading of the stretch that has not shown anything yet.
    open: Option<[Reading; 2]>,
    stretches: Vec<Stretch>,
    whole_run: Option<WholeRun>,
}

/// Readings whose bounds are their commands' windows, which are sure.
#[derive(Clone, Debug)]
struct WholeRun {
    first_queued: Reading,
    last_queued: Reading,
    last_end: Reading,
    /// The one thread that has enqueued, or `None` once a second thread has.
    only_thread: Option<u32>,
}

impl RateCheck {
    /// Adds a command's readings. They count even if its other timestamps are wrong.
    pub fn add(&mut self, stamps: Stamps, &Record { bracket, window, thread, .. }: &Record) {
        if let (Some(earliest), Some(latest)) = (bracket.before, bracket.after)
            && is_reading(stamps.queued)
        {
            let sure = Reading { stamp: stamps.queued, earliest, latest: window.until };
            let first = WholeRun {
                first_queued: sure,
                last_queued: sure,
                last_end: sure,
                only_thread: Some(thread),
            };
            let run = self.whole_run.get_or_insert(first);
            if earliest > run.last_queued.earliest {
                run.last_queued = sure;
            }
            self.add_reading(Reading { latest, ..sure });
        }
        if let Some(run) = &mut self.whole_run {
            run.only_thread.take_if(|only| *only != thread);
            if is_reading(stamps.end) && window.until >= run.last_end.latest {
                run.last_end =
                    Reading { stamp: stamps.end, earliest: window.from, latest: window.until };
            }
        }
    }

    fn add_reading(&mut self, reading: Reading) {
        if self.stretches.len() >= MOST_STRETCHES {
            return;
        }
        let [first, last] = self.open.get_or_insert([reading; 2]);
        let stretch = Stretch::between(*first, reading);
        // A reading from another queue may be older, and a coarse clock may not have ticked yet.
        if reading.earliest <= last.earliest || reading.stamp == last.stamp {
            return;
        }
        if !stretch.allows(1.0) {
            // If the clock has just jumped, the stretch before the jump is evidence that its rate
            // is right.
            let before = Stretch::between(*first, *last);
            self.stretches.extend((before.shortest > READING_ERROR_NS).then_some(before));
        }
        if !stretch.allows(1.0) || stretch.is_precise() {
            self.stretches.push(stretch);
            *first = reading;
        } else if reading.width() < first.width() / 4 {
            *first = reading;
        }
        *last = reading;
    }

    /// The device's nanoseconds for each of the host's, if the clocks are proven to run at
    /// different rates.
    pub fn wrong_rate(&self) -> Option<f64> {
        let open = self.open.map(|[first, last]| Stretch::between(first, last));
        let all = || self.stretches.iter().chain(open.iter().filter(|it| it.shortest > 0.0));
        let mut wrong = Vec::from_iter(all().filter(|it| !it.allows(1.0) && it.device > 0.0));
        wrong.sort_by(|one, other| one.rate().total_cmp(&other.rate()));
        let middle = wrong.get(wrong.len() / 2)?;
        // The middle stretch may be imprecise, so take the most precise one that agrees with it.
        let is_alike = |it: &&&Stretch| it.allows(middle.rate()) || middle.allows(it.rate());
        let blur = |it: &&&Stretch| (it.longest - it.shortest + READING_ERROR_NS) / it.longest;
        let sharpest = wrong.iter().filter(is_alike).min_by(|a, b| blur(a).total_cmp(&blur(b)))?;
        let rate = sharpest.rate();

        let agreeing = Vec::from_iter(wrong.iter().filter(|it| it.allows(rate)));
        let opposing = all().filter(|it| !it.allows(rate)).count();
        let is_proven = agreeing.len() > 1 || sharpest.miss(1.0) > SURE_ERROR_NS;
        // Neighbouring stretches' errors cancel in their sum.
        let sharp = || agreeing.iter().filter(|it| blur(it) <= 2.0 * blur(&sharpest));
        let on_host: f64 = sharp().map(|it| it.shortest.midpoint(it.longest)).sum();
        let overall = sharp().map(|it| it.device).sum::<f64>() / on_host;
        (is_proven && agreeing.len() > 2 * opposing && self.whole_run.as_ref()?.bears_out(overall))
            .then_some(overall)
    }
}

impl WholeRun {
    fn bears_out(&self, rate: f64) -> bool {
        let Stretch { device, longest, .. } = Stretch::between(self.first_queued, self.last_end);
        let most = (1.0 + RATE_TOLERANCE) * longest + SURE_ERROR_NS;
        if rate > 1.0 {
            return device > most;
        }
        let between_enqueues = Stretch::between(self.first_queued, self.last_queued);
        let is_surely_slow = between_enqueues.device < between_enqueues.shortest
            && between_enqueues.miss(1.0) > SURE_ERROR_NS;
        let enqueuing = self.last_queued.earliest.saturating_sub(self.first_queued.earliest);
        let is_queued_believed = self.only_thread.is_some() || enqueuing > LATEST_QUEUED_NS;
        is_surely_slow || (is_queued_believed && device / rate <= most)
    }
}
