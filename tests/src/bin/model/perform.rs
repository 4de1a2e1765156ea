//! Makes a program's calls on the real runtime.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::task::Waker;
use std::time::{Duration, Instant};
use std::{hint, ptr, task, thread};

use cl_runtime::command::{self, Mapped, Operation, Pending, ReadWrite};
use cl_runtime::kernel::KernelArg;
use cl_runtime::types::DeviceType;
use cl_runtime::types::QueueProperties;
use cl_runtime::{Buffer, Event, Profiler, Program, Queue, RawHandle, Result, UserEvent, kind};

use crate::call::{Call, Command, Ending, Host, Id, LOGS, Log, Reply, Round, Setting, Work};
use crate::memory::{Memory, Started, Transfer};

/// The words from one log to the next in the current program, which decides the ways that its memory takes.
static LOG_WORDS: AtomicUsize = AtomicUsize::new(0);

/// How many new buffers were made of kept memory.
pub static REUSES: AtomicUsize = AtomicUsize::new(0);

/// A log starts with its length and its ids. A running kernel keeps changing the word after those.
pub const SOURCE: &str = "
kernel void append(global volatile uint* logs, uint id, uint spins, uint words) {
    global volatile uint* log = logs + words * get_global_id(0);
    uint length = log[0] % 510;
    for (uint i = 0; i < spins; i++) log[511] += 1;
    log[length + 1] = id;
    log[0] = length + 1;
}";

/// A buffer of 256 KiB is zeroed late and reused on any driver, and one of 1 MiB is staged on NVIDIA.
pub fn choose_log_size(seed: u64) {
    let bytes = [4 << 10, 256 << 10, 4 << 10, 256 << 10, 1 << 20][seed as usize % 5];
    LOG_WORDS.store(bytes / 4 / LOGS, Ordering::Relaxed);
}

pub fn log_words() -> usize {
    LOG_WORDS.load(Ordering::Relaxed)
}

/// About how much longer one work-item's spin takes on a GPU, or on a simulator of one.
const GPU_SLOWDOWN: u32 = 200;

type Guard = Mapped<u32, ReadWrite>;

pub enum Object {
    Queue(Queue),
    /// All of it, and then its parts.
    Buffer(Vec<Memory>),
    Gate(UserEvent),
    Event(Event),
    Transfer(Box<dyn Started>),
    Map(Pending<Guard>),
    /// With what it held at first.
    Guard(Guard, Vec<u32>),
    /// A reference of our own to a buffer that was dropped.
    Dropped(usize),
    Unblocks(#[expect(dead_code, reason = "its drop is the signal")] Sender<()>),
}

/// What the host saw, and what the program has from now on.
pub type Outcome = Result<(Vec<u32>, Option<Object>)>;

pub struct Performer<'a> {
    program: &'a Program,
    profiler: Option<&'a Profiler>,
    objects: BTreeMap<Id, Object>,
}

impl<'a> Performer<'a> {
    pub fn new(program: &'a Program, profiler: Option<&'a Profiler>) -> Self {
        Self { program, profiler, objects: BTreeMap::new() }
    }

    /// Makes each call on a thread of its own, all within some microseconds.
    pub fn perform(&mut self, round: &Round) -> Vec<Reply> {
        let inputs = Vec::from_iter(round.iter().map(|(_, call)| self.inputs(call)));
        let taken = Vec::from_iter(round.iter().map(|(_, it)| self.objects.remove(&it.takes()?)));
        let (program, profiler, ready) = (self.program, self.profiler, &AtomicUsize::new(0));
        let outcomes = thread::scope(|scope| {
            let calls = round.iter().zip(inputs).zip(taken);
            let threads = Vec::from_iter(calls.map(|(((id, call), inputs), taken)| {
                scope.spawn(move || {
                    ready.fetch_add(1, Ordering::Relaxed);
                    while ready.load(Ordering::Relaxed) < round.len() {
                        thread::yield_now();
                    }
                    let start = Instant::now() + Duration::from_nanos(fastrand::u64(..10_000));
                    while Instant::now() < start {
                        hint::spin_loop();
                    }
                    Caller { id: *id, program, profiler, inputs }.call(call, taken)
                })
            }));
            Vec::from_iter(threads.into_iter().map(|thread| thread.join().unwrap()))
        });
        let reply = |((id, call), outcome): (&(Id, Call), Outcome)| {
            let (words, object) = outcome?;
            let id = if let Call::Wait(map) | Call::Await(map) = call { map } else { id };
            self.objects.extend(object.map(|object| (*id, object)));
            Ok(words.chunks(log_words()).map(log).collect())
        };
        round.iter().zip(outcomes).map(reply).collect()
    }

    /// Returns when the runtime has released a buffer that was dropped.
    pub fn wait_for_release(&mut self, id: Id) {
        let Some(Object::Dropped(address)) = self.objects.remove(&id) else { unreachable!() };
        let (raw, mut count) = (ptr::with_exposed_provenance_mut::<c_void>(address), 2u32);
        // SAFETY: we have a reference, and the count has four bytes.
        unsafe {
            while count > 1 {
                thread::sleep(Duration::from_micros(50));
                let (key, out) = (cl_sys::CL_MEM_REFERENCE_COUNT, (&raw mut count).cast());
                assert_eq!(cl_sys::clGetMemObjectInfo(raw, key, 4, out, ptr::null_mut()), 0);
            }
            cl_sys::clReleaseMemObject(raw);
        }
    }

    fn inputs(&self, call: &Call) -> Inputs {
        let queue = |id| match &self.objects[&id] {
            Object::Queue(queue) => queue.clone(),
            _ => unreachable!(),
        };
        let event = |id| match &self.objects[id] {
            Object::Gate(gate) => Event::clone(gate),
            Object::Event(event) => event.clone(),
            Object::Transfer(pending) => pending.event().clone(),
            Object::Map(pending) => pending.event().clone(),
            _ => unreachable!(),
        };
        match call {
            Call::Finish(id) => Inputs { queue: Some(queue(*id)), ..Inputs::default() },
            Call::Send(command) => Inputs {
                queue: Some(queue(command.queue)),
                after: command.after.iter().map(event).collect(),
                buffer: command.part.as_ref().and_then(|part| {
                    match self.objects.get(&part.buffer)? {
                        Object::Buffer(all) if part.logs.len() == LOGS => Some(all[0].clone()),
                        Object::Buffer(all) => Some(all[1 + part.logs.start].clone()),
                        _ => unreachable!(),
                    }
                }),
            },
            _ => Inputs::default(),
        }
    }
}

/// Clones, so that another thread may drop the originals meanwhile.
#[derive(Default)]
struct Inputs {
    queue: Option<Queue>,
    buffer: Option<Memory>,
    after: Vec<Event>,
}

struct Caller<'a> {
    id: Id,
    program: &'a Program,
    profiler: Option<&'a Profiler>,
    inputs: Inputs,
}

impl Caller<'_> {
    fn call(self, call: &Call, taken: Option<Object>) -> Outcome {
        let context = self.program.context();
        let made = |object| Ok((Vec::new(), Some(object)));
        match (call, taken) {
            (Call::NewQueue { is_in_order }, _) => {
                let mut properties = QueueProperties::PROFILING_ENABLE;
                properties.set(QueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE, !is_in_order);
                let queue = Queue::with_properties(context, &context.devices()[0], properties)?;
                self.profiler.map_or(Ok(()), |profiler| profiler.attach(&queue))?;
                made(Object::Queue(queue))
            }
            (Call::NewBuffer(storage), _) => {
                let kept = context.kept_bytes();
                let memory = Memory::with_parts(context, *storage)?;
                REUSES.fetch_add((context.kept_bytes() < kept).into(), Ordering::Relaxed);
                made(Object::Buffer(memory))
            }
            (Call::NewGate, _) => made(Object::Gate(UserEvent::new(context)?)),
            (Call::DropUnused, _) => {
                let buffer = Buffer::from_slice(context, &[0u8])?;
                let raw = RawHandle::<kind::Mem>::raw_handle(&buffer);
                // SAFETY: the buffer is alive.
                assert_eq!(unsafe { cl_sys::clRetainMemObject(raw) }, 0);
                made(Object::Dropped(raw.expose_provenance()))
            }
            (Call::BlockClosures, _) => {
                let (gate, (sender, receiver)) = (UserEvent::new(context)?, channel());
                gate.on_completion(move |_| _ = receiver.recv())?;
                made(Object::Unblocks(sender))
            }
            (Call::Send(command), taken) => self.send(command, taken),
            (Call::Finish(_), _) => self.inputs.queue.unwrap().finish().map(nothing),
            (Call::SetGate(_, setting), Some(Object::Gate(gate))) => match setting {
                Setting::Complete => gate.complete().map(nothing),
                Setting::Fail => gate.fail().map(nothing),
                Setting::Drop => Ok(nothing(gate)),
            },
            (Call::Drop(_), Some(Object::Guard(guard, first))) => {
                Ok(nothing(self.write(guard, &first)))
            }
            (Call::Drop(_), object) => Ok(nothing(object)),
            (call, Some(Object::Event(event))) => end(call, event, |it| it.wait(), nothing),
            (call, Some(Object::Transfer(pending))) => pending.end(call),
            (call, Some(Object::Map(pending))) => end(call, pending, Pending::wait, mapped),
            _ => unreachable!(),
        }
    }

    fn send(&self, command: &Command, taken: Option<Object>) -> Outcome {
        let Inputs { queue: Some(queue), buffer, after } = &self.inputs else { unreachable!() };
        let transfer =
            |memory| Transfer { queue, memory, after, way: (command.host, command.ending) };
        match (command.work, buffer, taken) {
            (Work::Marker, ..) => self.send_on_device(queue.marker(), command.ending),
            (Work::Barrier, ..) => self.send_on_device(queue.barrier(), command.ending),
            (Work::Unmap(_), _, Some(Object::Guard(guard, first))) => {
                self.send_on_device(queue.unmap(self.write(guard, &first)), command.ending)
            }
            (Work::Append { spins }, Some(buffer), _) => {
                let (kernel, logs) = (self.program.kernel("append")?, buffer.len() / log_words());
                let is_gpu = queue.device().device_type()?.contains(DeviceType::GPU);
                let spins = if is_gpu { spins / GPU_SLOWDOWN } else { spins };
                let memory: &dyn KernelArg = match buffer {
                    Memory::Buffer(buffer) => &{ buffer },
                    Memory::Svm(memory) => &{ memory },
                };
                let args = [memory, &self.id, &spins, &(log_words() as u32)];
                // SAFETY: each work-item stays inside its own log.
                let launch = unsafe { queue.launch(&kernel, logs, &args[..]) };
                self.send_on_device(launch, command.ending)
            }
            (Work::Overwrite, Some(buffer), _) => {
                let mut words = vec![0; buffer.len()];
                append(&mut words, self.id);
                transfer(buffer).write(words)
            }
            (Work::Read, Some(buffer), _) => transfer(buffer).read(),
            (Work::Map, Some(buffer), _) if command.host == Host::Replacing => {
                let (words, guard) = mapped(queue.map_write(buffer.all()).after_all(after).wait()?);
                assert!(words == vec![0; words.len()], "a map for writing is not zero");
                Ok((Vec::new(), guard))
            }
            (Work::Map, Some(buffer), _) => {
                let map = queue.map_mut(buffer.all()).after_all(after);
                match command.ending {
                    Ending::Wait => map.wait().map(mapped),
                    _ => Ok((Vec::new(), Some(Object::Map(map.start()?)))),
                }
            }
            _ => unreachable!(),
        }
    }

    fn send_on_device<'a>(
        &'a self,
        command: command::Command<'a, impl Operation>,
        ending: Ending,
    ) -> Outcome {
        let command = command.after_all(&self.inputs.after);
        match ending {
            Ending::Enqueue => command.enqueue().map(nothing),
            Ending::Keep => Ok((Vec::new(), Some(Object::Event(command.event()?)))),
            Ending::Wait => command.wait().map(nothing),
        }
    }

    fn write(&self, mut guard: Guard, first: &[u32]) -> Guard {
        assert!(*hint::black_box(&*guard) == *first, "a mapped slice has changed");
        append(&mut guard, self.id);
        guard
    }
}

/// Waits, awaits or times out, as the call says.
pub fn end<P: IntoFuture<Output = Result<T>>, T>(
    call: &Call,
    pending: P,
    wait: impl FnOnce(P) -> Result<T>,
    outcome: impl FnOnce(T) -> (Vec<u32>, Option<Object>),
) -> Outcome {
    match call {
        Call::Wait(_) => wait(pending).map(outcome),
        Call::Await(_) => pollster::block_on(pending).map(outcome),
        _ => {
            let mut context = task::Context::from_waker(Waker::noop());
            Ok(nothing(pin!(pending.into_future()).poll(&mut context)))
        }
    }
}

pub fn nothing<T>(_dropped: T) -> (Vec<u32>, Option<Object>) {
    (Vec::new(), None)
}

fn mapped(guard: Guard) -> (Vec<u32>, Option<Object>) {
    let first = guard.to_vec();
    (first.clone(), Some(Object::Guard(guard, first)))
}

fn log(words: &[u32]) -> Log {
    words.iter().skip(1).take(words[0] as usize).copied().collect()
}

fn append(words: &mut [u32], id: Id) {
    for log in words.chunks_mut(log_words()) {
        log[0] += 1;
        log[log[0] as usize] = id;
    }
}
