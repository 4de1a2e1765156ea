//! Runs one case: makes its memory, sends its command, drops its objects at the case's moment, and
//! compares all memory with the model.

use std::any::Any;

use cl_runtime::bytemuck::cast_slice;
use cl_runtime::types::{AddressingMode, FilterMode, QueueProperties};
use cl_runtime::{Buffer, Error, Queue, Result, Sampler, UserEvent};
use fastrand::Rng;

use crate::bench::Bench;
use crate::case::{Case, Moment};
use crate::memory::{Element, Kind, LEN, Memory, Root};

/// How a case ends that has not failed.
#[derive(Debug)]
pub enum Verdict {
    Right,
    /// OpenCL forbids the command, and the runtime refused it.
    Refused,
    /// The device lacks what the case needs.
    Skipped,
}

/// A command that has been sent.
pub struct Sent {
    /// Whether OpenCL has such a command.
    pub is_legal: bool,
    /// Waits for the command, and checks what it has given the host.
    pub wait: Result<Box<dyn FnOnce() -> Result<()>>>,
}

/// Reads some memory on the queue, and compares it with what the model expects once the command has
/// run, or has not.
type Witness = Box<dyn FnOnce(&Queue, bool)>;

pub struct Scene<'a> {
    pub bench: &'a Bench,
    pub queue: Queue,
    pub gate: Option<UserEvent>,
    pub moment: Moment,
    pub random: Rng,
    /// The objects that are dropped at the case's moment.
    objects: Vec<Box<dyn Any>>,
    witnesses: Vec<Witness>,
}

/// Panics if the case fails.
pub fn run(bench: &Bench, case: &Case) -> Verdict {
    let mut scene = Scene::new(bench, case);
    let sent = match scene.random.u8(..8) {
        0..4 => scene.send::<[u8; 4]>(case.command),
        4 | 5 => scene.send::<[u32; 4]>(case.command),
        6 => scene.send::<u8>(case.command),
        _ => scene.send::<[u32; 3]>(case.command),
    };
    // A device that lacks this element's format may have the commonest one.
    let sent = sent.or_else(|| {
        scene = Scene::new(bench, case);
        scene.send::<[u8; 4]>(case.command)
    });
    sent.map_or(Verdict::Skipped, |sent| scene.conclude(sent))
}

impl<'a> Scene<'a> {
    fn new(bench: &'a Bench, case: &Case) -> Self {
        let (context, device) = (&bench.context, bench.reader.device());
        let mut random = Rng::with_seed(case.seed);
        let out_of_order = QueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE;
        let queue = (random.u8(..4) == 0)
            .then(|| Queue::with_properties(context, device, out_of_order).ok())
            .flatten();
        let is_gated = matches!(case.moment, Moment::Held | Moment::HeldAndFailed);
        Self {
            bench,
            queue: queue.unwrap_or_else(|| Queue::new(context, device).unwrap()),
            gate: is_gated.then(|| UserEvent::new(context).unwrap()),
            moment: case.moment,
            random,
            objects: Vec::new(),
            witnesses: Vec::new(),
        }
    }

    /// New memory of each kind, all in one storage.
    pub fn memory<T: Element, const N: usize>(
        &mut self,
        kinds: [Kind; N],
    ) -> Option<(Root<T>, [Memory<T>; N])> {
        let root = Root::new(&kinds, &self.bench.reader, &mut self.random)?;
        let parts: Option<Vec<_>> = kinds.iter().map(|kind| root.derive(*kind)).collect();
        Some((root, parts?.try_into().ok()?))
    }

    /// Says that the command is going to write these values at these positions of the storage.
    pub fn expect<T: Element>(
        &mut self,
        root: Root<T>,
        part: &Memory<T>,
        changes: impl IntoIterator<Item = (usize, T)>,
    ) {
        let Root { mut object, contents: before, .. } = root;
        let (mut after, mut seen) = (before.clone(), 0..before.len());
        for (index, value) in changes {
            // A region that is outside is refused, so its changes are never compared.
            after.get_mut(index).into_iter().for_each(|element| *element = value);
        }
        // A witness keeps the storage alive, and the command's use of it must do so too.
        let goes_unseen = match self.moment {
            Moment::AfterTheEnd | Moment::ParentsFirst => false,
            _ => {
                cast_slice::<T, u8>(&after) == cast_slice::<T, u8>(&before)
                    || self.random.u8(..8) == 0
            }
        };
        if goes_unseen {
            return self.keep(object);
        } else if self.moment == Moment::ParentsFirst {
            (object, seen) = (part.object.clone(), part.start..part.start + part.len);
        }
        self.witnesses.push(Box::new(move |queue, has_run| {
            let expected = if has_run { after } else { before };
            assert_same(&object.read(queue).wait().unwrap(), &expected[seen]);
        }));
    }

    /// Keeps an object until the case's moment.
    pub fn keep(&mut self, object: impl Any) {
        self.objects.push(Box::new(object));
    }

    /// The queue, for the case's command.
    pub fn begin(&self) -> &Queue {
        if matches!(self.moment, Moment::Queued | Moment::QueuedAndForgotten) {
            self.bench.delay(&self.queue);
        }
        &self.queue
    }

    fn conclude(self, Sent { is_legal, wait }: Sent) -> Verdict {
        let Self { bench, queue, gate, moment, objects, witnesses, .. } = self;
        let check = |has_run| witnesses.into_iter().for_each(|it| it(&bench.reader, has_run));
        let wait = match wait {
            Err(Error::Unsupported { .. }) => return Verdict::Skipped,
            Err(refusal) => {
                assert!(!is_legal, "a legal command was refused: {refusal}");
                assert!(matches!(refusal, Error::InvalidInput(_)), "not our refusal: {refusal}");
                queue.finish().unwrap();
                check(false);
                return Verdict::Refused;
            }
            Ok(wait) => wait,
        };
        assert!(is_legal, "a command that OpenCL forbids was accepted");

        let is_early = !matches!(moment, Moment::AfterTheEnd | Moment::ParentsFirst);
        // `then_some` drops the objects now if they are not kept.
        let _kept = (!is_early).then_some(objects);
        let _decoys = is_early.then(|| decoys(bench));
        match (moment, gate) {
            (Moment::QueuedAndForgotten, _) => drop((wait, queue)),
            (Moment::HeldAndFailed, gate) => {
                drop(gate);
                assert!(wait().is_err(), "a command behind a failed gate succeeded");
            }
            (_, gate) => gate.map_or(Ok(()), UserEvent::complete).and_then(|()| wait()).unwrap(),
        }
        check(moment != Moment::HeldAndFailed);
        Verdict::Right
    }
}

/// New objects, which take the place of those that a driver has freed too early.
fn decoys(bench: &Bench) -> impl Sized {
    let sampler =
        || Sampler::normalized(&bench.context, AddressingMode::REPEAT, FilterMode::LINEAR);
    [(); 3].map(|()| (sampler(), Buffer::from_slice(&bench.context, &[[0xeeu8; 4]; LEN])))
}

#[track_caller]
pub fn assert_same<T: Element>(found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len());
    // Bytes are compared much faster than elements in a debug build.
    if cast_slice::<T, u8>(found) == cast_slice::<T, u8>(expected) {
        return;
    }
    let mut wrong = (0..found.len()).filter(|index| found[*index] != expected[*index]);
    if let Some(index) = wrong.next() {
        let (found, expected, more) = (found[index], expected[index], wrong.count());
        panic!("element {index} is {found:?} and not {expected:?}, and {more} more are wrong");
    }
}
