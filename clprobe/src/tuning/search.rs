//! Chooses which point of a space to try next.
//!
//! After a few random points, each proposal fits a model to the ranks of the times so far, and takes
//! the point that the model finds most promising. The model sees a bounded number of records and of
//! candidates, so a proposal takes about as long in a large space as in a small one.

use std::collections::HashSet;

use super::model::{Axis, Model};

/// Proposals are random until this many results are in.
const RANDOM_RESULTS: usize = 4;

/// The model learns from this many each of the fastest, the latest and other records.
const RECORDS_PER_KIND: usize = 64;

/// The model avoids this many of the latest proposals that have no result, as older ones may be lost.
const MOST_PENDING: usize = 32;

/// A proposal is chosen in this many rounds. The first draws random points, and the others vary the
/// leaders, which are the fastest records and the most promising candidates so far.
const ROUNDS: usize = 6;
const DRAWS_PER_ROUND: usize = 160;
const LEADERS: usize = 6;

/// The points of a space. A point has, for each axis, the index of one of that axis's values.
#[derive(Debug)]
pub struct Points {
    /// Each axis's values in the user's order. A value that is not a number is `None`.
    pub axes: Vec<Vec<Option<i64>>>,
    /// The valid points one after another, with `axes.len()` indices each.
    pub indices: Vec<u16>,
    /// The number of points. A space without axes has one point and no indices.
    pub count: usize,
}

impl Points {
    fn indices_of(&self, point: usize) -> &[u16] {
        self.indices.get(point * self.axes.len()..(point + 1) * self.axes.len()).unwrap_or_default()
    }
}

/// The search for the fastest point.
#[derive(Debug)]
pub struct Search<'a> {
    points: &'a Points,
    axes: Vec<Axis>,
    /// All points in the order of their indices, so that a point can be found by them.
    sorted: Vec<usize>,
    /// The points that may still be proposed.
    open: Vec<usize>,
    /// Where each point is in `open`.
    slots: Vec<Option<usize>>,
    pending: Vec<usize>,
    /// Points and their times in the order of arrival. A failure takes infinitely long.
    records: Vec<(usize, f64)>,
    random: fastrand::Rng,
}

impl<'a> Search<'a> {
    /// A search's proposals depend only on its seed and on the calls that it has had.
    pub fn new(points: &'a Points, seed: u64) -> Self {
        let mut sorted = Vec::from_iter(0..points.count);
        sorted.sort_unstable_by_key(|point| points.indices_of(*point));
        Self {
            points,
            axes: points.axes.iter().map(|values| Axis::new(values)).collect(),
            sorted,
            open: (0..points.count).collect(),
            slots: (0..points.count).map(Some).collect(),
            pending: Vec::new(),
            records: Vec::new(),
            random: fastrand::Rng::with_seed(seed),
        }
    }

    /// A point that has been neither proposed, recorded nor excluded; `None` once there is none.
    pub fn propose(&mut self) -> Option<usize> {
        let random = &mut fastrand::Rng::with_seed(self.random.u64(..));
        let point = match self.records.len() < RANDOM_RESULTS {
            true => *random.choice(&self.open)?,
            false => self.most_promising(random)?,
        };
        self.exclude(point);
        self.pending.push(point);
        Some(point)
    }

    /// `time` is `None` if the point failed or was wrong. The point need not have been proposed, and
    /// a second result for it replaces the first.
    pub fn record(&mut self, point: usize, time: Option<f64>) {
        if point < self.points.count {
            self.exclude(point);
            self.records.retain(|(it, _)| *it != point);
            self.records.push((point, time.filter(|it| *it >= 0.0).unwrap_or(f64::INFINITY)));
        }
    }

    /// The point is never proposed. It may still be recorded.
    pub fn exclude(&mut self, point: usize) {
        self.pending.retain(|it| *it != point);
        if let Some(slot) = self.slots.get_mut(point).and_then(Option::take) {
            self.open.swap_remove(slot);
            if let Some(moved) = self.open.get(slot) {
                self.slots[*moved] = Some(slot);
            }
        }
    }

    fn most_promising(&self, random: &mut fastrand::Rng) -> Option<usize> {
        let (merits, mut model) = (self.merits(random), Model::new(&self.axes));
        let pending = self.pending.iter().rev().take(MOST_PENDING).map(|point| (*point, None));
        for (point, merit) in merits.iter().map(|it| (it.0, Some(it.1))).chain(pending) {
            model.learn(self.points.indices_of(point), merit);
        }
        let (mut candidates, mut seen) = (Vec::<(usize, f32)>::new(), HashSet::new());
        for round in 0..ROUNDS {
            let leaders = if round == 1 { &merits } else { &candidates };
            let leaders = Vec::from_iter(leaders.iter().take(LEADERS).map(|it| it.0));
            for _ in 0..DRAWS_PER_ROUND {
                let point = match random.choice(&leaders) {
                    Some(leader) => self.near(*leader, random),
                    None => *random.choice(&self.open)?,
                };
                if self.slots[point].is_some() && seen.insert(point) {
                    let promise = model.promise(self.points.indices_of(point));
                    candidates.push((point, promise));
                }
            }
            candidates.sort_by(|one, other| other.1.total_cmp(&one.1));
        }
        candidates.first().map(|it| it.0)
    }

    /// The records that the model learns from, fastest first, each with a merit. Merits come from ranks,
    /// so that no outlier matters, and fall steeply, so that the model attends to the fast points.
    fn merits(&self, random: &mut fastrand::Rng) -> Vec<(usize, f32)> {
        let by_time = |one: &(usize, f64), other: &(usize, f64)| one.1.total_cmp(&other.1);
        let mut chosen = self.records.clone();
        let latest = chosen.split_off(chosen.len().saturating_sub(RECORDS_PER_KIND));
        if chosen.len() > 2 * RECORDS_PER_KIND {
            chosen.sort_by(by_time);
            random.shuffle(&mut chosen[RECORDS_PER_KIND..]);
            chosen.truncate(2 * RECORDS_PER_KIND);
        }
        chosen.extend(latest);
        chosen.sort_by(by_time);
        let count = chosen.len() as f32;
        let merits = Vec::from_iter(chosen.iter().map(|(_, time)| {
            let slower = chosen.len() - chosen.partition_point(|it| it.1 <= *time);
            (slower as f32 / count).powi(4)
        }));
        let mean = merits.iter().sum::<f32>() / count;
        let variance = merits.iter().map(|it| (it - mean).powi(2)).sum::<f32>() / count;
        let deviation = variance.sqrt().max(f32::EPSILON);
        chosen.iter().zip(merits).map(|(it, merit)| (it.0, (merit - mean) / deviation)).collect()
    }

    /// The point with the values of one or two axes drawn anew. If that point is not valid, the next
    /// valid one stands in for it, which lets the search move where constraints tie axes together.
    fn near(&self, point: usize, random: &mut fastrand::Rng) -> usize {
        let mut wanted = self.points.indices_of(point).to_vec();
        for _ in 0..random.u8(1..=2) {
            if let Some(axis) = random.choice(0..wanted.len()) {
                wanted[axis] = random.choice(0..self.points.axes[axis].len()).unwrap_or(0) as u16;
            }
        }
        let at = self.sorted.partition_point(|it| self.points.indices_of(*it) < &wanted[..]);
        self.sorted.get(at).copied().unwrap_or(point)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A space in which every axis has the values from 1 to `side`.
    fn cube(side: usize, axes: u32) -> Points {
        let count = side.pow(axes);
        let indices = |point| (0..axes).map(move |axis| (point / side.pow(axis) % side) as u16);
        let axes = vec![(1..=side as i64).map(Some).collect(); axes as usize];
        Points { axes, indices: (0..count).flat_map(indices).collect(), count }
    }

    #[test]
    fn each_open_point_is_proposed_once_whatever_the_results() {
        let odd_axes = vec![vec![], vec![None, Some(1)], vec![Some(i64::MIN)]];
        for points in [cube(0, 1), cube(1, 0), cube(3, 3), Points { axes: odd_axes, ..cube(3, 3) }]
        {
            for times in [[None; 3], [Some(1.0); 3], [Some(f64::NAN), Some(-1.0), Some(0.0)]] {
                let (mut search, mut proposed) = (Search::new(&points, 1), Vec::new());
                search.exclude(1);
                search.record(2, Some(1.0));
                search.record(usize::MAX, None);
                while let Some(point) = search.propose() {
                    proposed.push(point);
                    search.record(proposed[proposed.len() / 2], times[point % 3]);
                }
                proposed.sort_unstable();
                assert!(
                    proposed.into_iter().eq((0..points.count).filter(|it| ![1, 2].contains(it)))
                );
            }
        }
    }

    #[test]
    fn the_bottom_of_a_bowl_is_found_in_few_trials_despite_failures() {
        let points = cube(10, 4);
        let mut search = Search::new(&points, 1);
        assert!((0..100).any(|_| {
            let point = search.propose().unwrap();
            let indices = points.indices_of(point);
            let time: u16 =
                indices.iter().zip([2, 7, 4, 5]).map(|(at, best)| at.abs_diff(best)).sum();
            search.record(point, (indices[0] < 7).then_some(time.into()));
            time == 0
        }));
    }

    #[test]
    fn the_fastest_and_the_latest_of_many_records_are_kept() {
        let points = cube(10, 3);
        let mut search = Search::new(&points, 1);
        (0..900).for_each(|point| search.record(point, Some(point.abs_diff(400) as f64)));
        let merits = search.merits(&mut fastrand::Rng::with_seed(1));
        assert_eq!(merits.len(), 3 * RECORDS_PER_KIND);
        assert_eq!([merits[0].0, merits[merits.len() - 1].0], [400, 899]);
    }
}
