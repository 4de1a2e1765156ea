//! Predicts how good a point is from the points that resemble it, with a Gaussian process.
//!
//! Two points are as far apart as the sum of their distances along the axes. The weights are fixed,
//! because a search is often over after a few dozen trials, which are too few to fit weights to.

/// Two values of an axis are this far apart merely because they differ.
const CHANGE: f32 = 0.06;

/// The least and the greatest value of an axis are this much farther apart.
const SPAN: f32 = 0.24;

/// A power of two is this much farther from another kind of number, since hardware favours it.
const POWER_OF_TWO: f32 = 0.09;

/// A point is judged as if it were this many standard deviations better than predicted.
const OPTIMISM: f32 = 2.0;

/// This much variance is put down to noise, which also keeps the factorisation stable in `f32`.
const NOISE: f32 = 0.1;

/// Where the values of one axis lie.
#[derive(Debug)]
pub struct Axis {
    change: f32,
    /// For each value, the coordinates that its rank and its being a power of two give it.
    places: Vec<[f32; 2]>,
}

impl Axis {
    pub fn new(values: &[Option<i64>]) -> Self {
        // Names have no order, so any two of them are as far apart as the ends of an axis.
        let Some(numbers) = values.iter().copied().collect::<Option<Vec<_>>>() else {
            return Self { change: CHANGE + SPAN, places: Vec::new() };
        };
        let mut sorted = numbers.clone();
        sorted.sort_unstable();
        let place = |number: &i64| {
            let rank = sorted.partition_point(|it| it < number) as f32;
            let power = if number.count_ones() < 2 { POWER_OF_TWO } else { 0.0 };
            [SPAN * rank / (sorted.len() - 1).max(1) as f32, power]
        };
        Self { change: CHANGE, places: numbers.iter().map(place).collect() }
    }

    fn coordinates(&self, index: u16) -> [f32; 3] {
        let [rank, power] = self.places.get(usize::from(index)).copied().unwrap_or_default();
        [index.into(), rank, power]
    }
}

/// A belief about every point's merit. Merits should have a mean of zero and a variance of one.
pub struct Model<'a> {
    axes: &'a [Axis],
    /// For each axis, the three coordinates of the known points, in columns so that loops vectorise.
    known: Vec<[Vec<f32>; 3]>,
    /// The columns of the covariance's Cholesky factor, each from the diagonal down.
    factor: Vec<Vec<f32>>,
    /// How far each known merit was from its prediction by the earlier ones, in standard deviations.
    surprises: Vec<f32>,
}

impl<'a> Model<'a> {
    pub fn new(axes: &'a [Axis]) -> Self {
        let known = vec![Default::default(); axes.len()];
        Self { axes, known, factor: Vec::new(), surprises: Vec::new() }
    }

    /// A point without a merit is taken to be as good as predicted, so only the doubt near it shrinks.
    pub fn learn(&mut self, point: &[u16], merit: Option<f32>) {
        let (mean, doubt, weights) = self.predict(point);
        let deviation = (doubt * doubt + NOISE).sqrt();
        self.factor.iter_mut().zip(weights).for_each(|(column, weight)| column.push(weight));
        self.factor.push(vec![deviation]);
        self.surprises.push(merit.map_or(0.0, |merit| (merit - mean) / deviation));
        for ((axis, columns), index) in self.axes.iter().zip(&mut self.known).zip(point) {
            columns.iter_mut().zip(axis.coordinates(*index)).for_each(|(to, it)| to.push(it));
        }
    }

    /// The merit that the point may well have, which is high if it looks good or is unlike any other.
    pub fn promise(&self, point: &[u16]) -> f32 {
        let (mean, doubt, _) = self.predict(point);
        mean + OPTIMISM * doubt
    }

    /// The mean and the standard deviation of the point's merit, and the weight of each surprise.
    fn predict(&self, point: &[u16]) -> (f32, f32, Vec<f32>) {
        let mut distances = vec![0.0; self.factor.len()];
        for ((axis, [indices, ranks, powers]), at) in self.axes.iter().zip(&self.known).zip(point) {
            let [index, rank, power] = axis.coordinates(*at);
            let known = indices.iter().zip(ranks).zip(powers);
            for (distance, ((its_index, its_rank), its_power)) in distances.iter_mut().zip(known) {
                let change = if *its_index == index { 0.0 } else { axis.change };
                *distance += change + (its_rank - rank).abs() + (its_power - power).abs();
            }
        }
        let mut weights = Vec::from_iter(distances.into_iter().map(|it| f32::exp(-it)));
        let (mut mean, mut variance) = (0.0, 1.0);
        for (at, (column, surprise)) in self.factor.iter().zip(&self.surprises).enumerate() {
            let weight = weights[at] / column[0];
            weights[at] = weight;
            weights[at + 1..].iter_mut().zip(&column[1..]).for_each(|(it, by)| *it -= weight * by);
            mean += weight * surprise;
            variance -= weight * weight;
        }
        (mean, f32::max(variance, 0.0).sqrt(), weights)
    }
}
