//! The list of all cases.

use std::mem::discriminant;

use crate::memory::{Kind, Shape, Storage};
use crate::region::{Extent, Form};

/// One command on new memory. The seed picks the element type, the kind of queue and the contents.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub command: Command,
    pub moment: Moment,
    pub seed: u64,
}

/// A kind of memory, and a way to name a part of it.
#[derive(Clone, Copy, Debug)]
pub struct Place(pub Kind, pub Form);

#[derive(Clone, Copy, Debug)]
pub enum Command {
    /// The flag puts the host's side inside a larger array.
    Read(Place, Extent, bool),
    Write(Place, Extent, bool),
    Fill(Place, Extent),
    Map(Place, Extent, MapFor),
    Copy(Place, Place, Extent),
    /// Between random regions of one storage, which lie close enough to overlap or interleave.
    CopyWithin(Place, Place),
    Launch(Kind, Kernel),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MapFor {
    Reading,
    Changing,
    Replacing,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kernel {
    Loads,
    Samples,
    Stores,
}

/// When the case drops its memory, its sampler and its kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    AfterTheEnd,
    /// The buffers that the memory was made from go before the command, and the rest after its end.
    ParentsFirst,
    /// While the command is behind a slow kernel.
    Queued,
    /// As `Queued`, with the command's `Pending` and its queue. Another queue reads the result.
    QueuedAndForgotten,
    /// While a gate holds the command.
    Held,
    /// While a gate holds the command, and that gate then fails.
    HeldAndFailed,
}

const MOMENTS: [Moment; 6] = {
    use Moment::*;
    [AfterTheEnd, ParentsFirst, Queued, QueuedAndForgotten, Held, HeldAndFailed]
};

/// How many pairs of random regions each `CopyWithin` gets at each moment.
const RANDOM_PAIRS: usize = 6;

pub fn all() -> Vec<Case> {
    let commands = commands().into_iter().flat_map(|command| MOMENTS.map(|it| (command, it)));
    commands.zip(0..).map(|((command, moment), seed)| Case { command, moment, seed }).collect()
}

fn commands() -> Vec<Command> {
    let places = Kind::all().flat_map(|kind| Form::all_of(kind).map(move |it| Place(kind, it)));
    let (places, mut commands) = (Vec::from_iter(places), Vec::new());
    for &place @ Place(kind, form) in &places {
        for extent in Extent::ALL.into_iter().filter(|extent| extent.suits(place)) {
            for is_inset in [false, true].into_iter().filter(|it| !it || form != Form::Slice) {
                commands.push(Command::Read(place, extent, is_inset));
                commands.push(Command::Write(place, extent, is_inset));
            }
            if !matches!(form, Form::Rect(_)) {
                commands.push(Command::Fill(place, extent));
                let purposes = [MapFor::Reading, MapFor::Changing, MapFor::Replacing].into_iter();
                let purposes = purposes.filter(|it| *it != MapFor::Replacing || !kind.is_image());
                commands.extend(purposes.map(|purpose| Command::Map(place, extent, purpose)));
            }
            let others = places.iter().filter(|other| extent.suits(**other));
            commands.extend(others.map(|other| Command::Copy(place, *other, extent)));
        }
        for other in places.iter().filter(|other| can_share_storage(kind, other.0)) {
            commands.extend([Command::CopyWithin(place, *other); RANDOM_PAIRS]);
        }
    }
    for kind in Kind::all() {
        let takes_sampler = kind.is_image() && !matches!(kind, Kind::ImageOf(_, _, Shape::Line));
        let kernels = [Kernel::Loads, Kernel::Stores].into_iter();
        let kernels = kernels.chain(takes_sampler.then_some(Kernel::Samples));
        commands.extend(kernels.map(|kernel| Command::Launch(kind, kernel)));
    }
    commands
}

fn can_share_storage(first: Kind, second: Kind) -> bool {
    first == second || [first, second].iter().all(|it| it.storage() == Some(Storage::Device))
}

/// The numbers of about `count` cases. Copies are most of the list, so each command gets a share.
pub fn sample(cases: &[Case], count: usize, seed: usize) -> Vec<usize> {
    let (mut random, mut groups) =
        (fastrand::Rng::with_seed(seed as u64), Vec::<Vec<usize>>::new());
    for (index, case) in cases.iter().enumerate() {
        let is_alike = |it: usize| discriminant(&cases[it].command) == discriminant(&case.command);
        match groups.iter_mut().find(|group| is_alike(group[0])) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    let share = count / groups.len();
    groups.into_iter().flat_map(|group| random.choose_multiple(group, share)).collect()
}
