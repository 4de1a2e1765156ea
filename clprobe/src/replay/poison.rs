//! Makes memory that already holds the answer show whether a launch writes it.
//!
//! In a loop, a launch's output has the right numbers before the launch, and a kernel that writes
//! nothing would pass. Such *stale* numbers are found in two steps. First each is *nudged*, so little
//! that an input still serves, to see which ones the captured code overwrites. Those are then
//! *poisoned* with a far-off value, which is kept only if the captured code's results stay the same.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rayon::prelude::*;

use super::compare::Expectation;
use super::element::{Element, Field, Number};
use super::tolerance::Fit;

/// What is known of the number at one offset.
#[derive(Clone, Copy, PartialEq)]
enum State {
    /// The launch changes the number clearly, or depends on its value.
    Settled,
    /// The number is right before the launch, and may be an input or a result.
    Stale,
    /// The launch overwrites the number, which gets the poison that is farthest from it.
    Poisoned,
    /// The farthest poison changed the result, so the one of the other sign is tried. That one suits a
    /// kernel that keeps a minimum or a maximum.
    PoisonedOtherWay,
}

/// The search for the stale results in one argument.
pub struct Probe<'a> {
    right: Expectation<'a>,
    /// The state of each number, at the offset of its first byte.
    states: Vec<State>,
}

impl<'a> Probe<'a> {
    pub fn new(right: Expectation<'a>) -> Self {
        let mut states = vec![State::Settled; right.start.len()];
        for field in &right.element.fields {
            let limits = right.limits(field);
            pieces(right.element, &mut states).for_each(|(first, states)| {
                for at in right.element.places(field, states.len()) {
                    let [start, expected] =
                        [right.start, right.expected].map(|it| field.read(it, first + at));
                    if limits.judge(expected, start) != Fit::Wrong {
                        states[at] = State::Stale;
                    }
                }
            });
        }
        Self { right, states }
    }

    pub fn has_stale_numbers(&self) -> bool {
        self.states.par_iter().any(|state| *state == State::Stale)
    }

    pub fn has_poison(&self) -> bool {
        self.states
            .par_iter()
            .any(|state| matches!(state, State::Poisoned | State::PoisonedOtherWay))
    }

    /// The memory with its stale numbers nudged. A kernel that copies one nudged number over another
    /// could seem to write nothing, so each round after the first nudges one half of a random split.
    pub fn nudged(&self, round: u64) -> Vec<u8> {
        self.changed(round.div_ceil(2), |field, at, random| {
            let (is_in_first_half, steps) = (random.bool(), random.u8(1..=3));
            let is_chosen = self.states[at] == State::Stale
                && (round == 0 || is_in_first_half == (round % 2 == 1));
            is_chosen.then(|| nudge(field, field.read(self.right.start, at), steps))
        })
    }

    /// Learns from a run on `nudged` memory, and says whether it overwrote any further number.
    pub fn note_overwritten(&mut self, nudged: &[u8], found: &[u8]) -> bool {
        let element = self.right.element;
        let note = |(first, states): (usize, &mut [State])| {
            let [nudged, found] = [nudged, found].map(|it| &it[first..first + states.len()]);
            let mut has_news = false;
            if nudged == found {
                return false;
            }
            for field in &element.fields {
                for at in element.places(field, states.len()) {
                    if states[at] == State::Stale
                        && field.bytes(nudged, at) != field.bytes(found, at)
                    {
                        (states[at], has_news) = (State::Poisoned, true);
                    }
                }
            }
            has_news
        };
        pieces(element, &mut self.states).map(note).reduce(|| false, |one, other| one | other)
    }

    pub fn poisoned(&self) -> Vec<u8> {
        let poisons = |field: &Field, at| poisons(field, field.read(self.right.expected, at));
        self.changed(0, |field, at, _| match self.states[at] {
            State::Poisoned => Some(poisons(field, at)[0]),
            State::PoisonedOtherWay => Some(poisons(field, at)[1]),
            State::Settled | State::Stale => None,
        })
    }

    /// Learns from a run on poisoned memory whose results were wrong. If no poisoned number came out
    /// wrong itself, the poison has spread from any of them, so all step back.
    pub fn note_spoiled(&mut self, found: &[u8]) {
        let step_back = |state: &mut State| match state {
            State::Poisoned => *state = State::PoisonedOtherWay,
            _ => *state = State::Settled,
        };
        let mut is_explained = false;
        for field in &self.right.element.fields {
            let limits = self.right.limits(field);
            for at in self.right.places(field) {
                let fit = limits.judge(field.read(self.right.expected, at), field.read(found, at));
                let state = &mut self.states[at];
                if fit != Fit::Within && matches!(state, State::Poisoned | State::PoisonedOtherWay)
                {
                    step_back(state);
                    is_explained = true;
                }
            }
        }
        if !is_explained {
            self.states.iter_mut().for_each(step_back);
        }
    }

    /// The memory before the launch, with each number for which `change` gives another. `change` gets
    /// the number's offset, and random numbers that depend only on `seed`.
    fn changed(
        &self,
        seed: u64,
        change: impl Fn(&Field, usize, &mut fastrand::Rng) -> Option<Number> + Sync,
    ) -> Vec<u8> {
        let Expectation { element, start, .. } = self.right;
        let mut memory = vec![0; start.len()];
        pieces(element, &mut memory).for_each(|(first, piece)| {
            // Seeds that are alike would give numbers that are alike.
            let seed = BuildHasherDefault::<DefaultHasher>::new().hash_one((seed, first));
            let mut random = fastrand::Rng::with_seed(seed);
            piece.copy_from_slice(&start[first..first + piece.len()]);
            for field in &element.fields {
                for at in element.places(field, piece.len()) {
                    if let Some(number) = change(field, first + at, &mut random) {
                        field.write(piece, at, number);
                    }
                }
            }
        });
        memory
    }
}

/// Shares a list that has an item for each byte among the threads. Each piece comes with its offset.
fn pieces<'a, T: Send>(
    element: &Element,
    items: &'a mut [T],
) -> impl ParallelIterator<Item = (usize, &'a mut [T])> + use<'a, T> {
    let bytes = element.piece_bytes();
    items.par_chunks_mut(bytes).enumerate().map(move |(index, piece)| (index * bytes, piece))
}

/// A number near `number`. A whole one may be an index, so it moves towards zero where it can.
fn nudge(field: &Field, number: Number, steps: u8) -> Number {
    // Each is a few units in the last place of its type.
    let step = match field.scalar.size() {
        2 => 2e-3,
        4 => 3e-7,
        _ => 5e-16,
    } * f64::from(steps);
    match number {
        Number::Whole(whole @ 1..) => Number::Whole((whole - i128::from(steps)).max(0)),
        Number::Whole(whole) => Number::Whole(whole ^ 1),
        // A number that is nearly zero would round back to itself.
        Number::Real(real) if real.is_finite() => {
            Number::Real(real - step * real.abs().max(0.1).copysign(real))
        }
        Number::Real(_) => Number::Real(step),
    }
}

/// A very high value and a very low one, the farther from `expected` first. Both are finite, so that
/// a kernel that multiplies its old output by zero is not spoiled.
fn poisons(field: &Field, expected: Number) -> [Number; 2] {
    let (high, low, is_expected_high) = match expected {
        Number::Real(real) => {
            let size = if field.scalar.size() == 2 { 54_321.0 } else { 1.234_567e30 };
            (Number::Real(size), Number::Real(-size), real > 0.0)
        }
        Number::Whole(whole) => {
            let high = field.largest_whole() / 13 * 12;
            let low = if field.scalar.is_signed_integer() { -high } else { 0 };
            (Number::Whole(high), Number::Whole(low), whole > (high + low) / 2)
        }
    };
    if is_expected_high { [low, high] } else { [high, low] }
}
