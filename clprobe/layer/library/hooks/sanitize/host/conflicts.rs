//! Finds two uses of the same bytes that nothing orders, of which one writes.
//!
//! A mapping is a use that lasts from its map to its unmap, so one rule finds both `queue-race` and
//! `mapped-memory`.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use clprobe_layer::protocol::Function;
use clprobe_layer::protocol::sanitize::{Access, Code};

use super::fault::Fault;
use super::order::{Id, Order, WINDOW};
use super::ranges::Region;
use crate::driver::Handle;

/// The most uses of one root that are remembered, and the most ranges that they may have together.
const MAX_USES: usize = 512;
const MAX_RANGES: usize = 1 << 16;

/// The end of a mapping that has no unmap yet.
const NEVER: Id = Id::MAX;

#[derive(Clone)]
pub enum User {
    Call(Function),
    Launch {
        kernel: String,
        argument: String,
    },
    /// The host, through a mapping.
    Mapping(Function),
}

pub struct Use {
    pub user: User,
    pub id: Id,
    pub site: u32,
    pub made_at: u32,
    pub region: Region,
    pub is_write: bool,
}

/// A use, and the command with which it ends.
struct Span(Use, AtomicU64);

#[derive(Default)]
pub struct Conflicts {
    uses: BTreeMap<Handle, VecDeque<Arc<Span>>>,
    /// The mappings without an unmap, by root, address and command, each with its length on the host.
    mapped: BTreeMap<(Handle, usize, Id), (Arc<Span>, usize)>,
    /// The pairs that a gate may yet put in order, with the bytes that they share.
    suspects: VecDeque<([Arc<Span>; 2], Range<usize>)>,
    pub faults: Vec<Fault>,
}

impl Conflicts {
    pub fn has_mappings(&self) -> bool {
        !self.mapped.is_empty()
    }

    /// Enters the use of a command. `is_latest` says that every earlier command has entered its uses.
    pub fn add(&mut self, root: Handle, it: Use, order: &Order, is_latest: bool) {
        let end = it.id.into();
        let new = Arc::new(Span(it, end));
        self.compare(root, &new, order);
        if !new.0.region.is_exact {
            return;
        }
        // What would conflict with a use that is dropped here also conflicts with the new use.
        let is_replaced = |old: &Span| {
            order.is_before(old.end(), new.0.id)
                && (new.0.is_write || !old.0.is_write)
                && new.0.region.bytes.covers(&old.0.region.bytes)
        };
        self.uses.entry(root).or_default().retain(|old| {
            let is_spent = || order.is_known_to_have_ended(old.end()) || is_replaced(old);
            order.is_in_window(old.end()) && !(is_latest && is_spent())
        });
        self.remember(root, new);
    }

    pub fn map(&mut self, root: Handle, it: Use, host: Range<usize>, order: &Order) {
        let new = Arc::new(Span(it, NEVER.into()));
        self.compare(root, &new, order);
        self.mapped.insert((root, host.start, new.0.id), (new, host.len()));
    }

    /// Ends a mapping with the command `id`, and gives its bytes on the host.
    pub fn unmap(&mut self, root: Handle, address: usize, id: Id) -> Option<Range<usize>> {
        // Nothing tells which of several mappings at one address is meant, so the strictest one ends.
        let mappings = self.mapped.range((root, address, 0)..=(root, address, NEVER));
        let key = *mappings.max_by_key(|(_, (span, len))| (span.0.is_write, *len))?.0;
        let (span, len) = self.mapped.remove(&key)?;
        span.1.store(id, Relaxed);
        self.remember(root, span);
        Some(address..address + len)
    }

    pub fn forget(&mut self, root: Handle) {
        self.uses.remove(&root);
        self.mapped.retain(|(of, ..), _| *of != root);
    }

    /// Judges the suspects again, after a gate has been set.
    pub fn review(&mut self, order: &Order) {
        for (pair, shared) in std::mem::take(&mut self.suspects) {
            self.judge(pair, shared, order);
        }
    }

    fn remember(&mut self, root: Handle, span: Arc<Span>) {
        let (uses, mut ranges) = (self.uses.entry(root).or_default(), 0);
        let fits = |it: &&Arc<Span>| {
            ranges += it.0.region.bytes.as_slice().len();
            ranges <= MAX_RANGES
        };
        let kept = uses.iter().rev().take(MAX_USES - 1).take_while(fits).count();
        uses.drain(..uses.len() - kept);
        uses.push_back(span);
    }

    fn compare(&mut self, root: Handle, new: &Arc<Span>, order: &Order) {
        let mapped = self.mapped.range((root, 0, 0)..=(root, usize::MAX, NEVER)).map(|it| &it.1.0);
        let others = self.uses.get(&root).into_iter().flatten().chain(mapped);
        let others =
            others.filter(|old| can_conflict(&old.0, &new.0) && !old.is_ordered_with(new, order));
        let with_bytes = |old: &Arc<Span>| {
            Some((old.clone(), old.0.region.bytes.first_shared(&new.0.region.bytes)?))
        };
        // One command is one occurrence of an error, however many others it conflicts with.
        let (mut held, mut free): (Vec<_>, Vec<_>) = others
            .filter_map(with_bytes)
            .partition(|(old, _)| order.is_held(old.0.id) || order.is_held(new.0.id));
        if let Some(latest) = free.pop() {
            held = vec![latest];
        }
        for (old, shared) in held {
            let mut pair = [old, new.clone()];
            pair.sort_by_key(|span| span.0.id);
            self.judge(pair, shared, order);
        }
    }

    fn judge(&mut self, pair: [Arc<Span>; 2], shared: Range<usize>, order: &Order) {
        let [earlier, later] = &pair;
        if earlier.is_ordered_with(later, order) || !order.is_in_window(later.0.id) {
            return;
        }
        if order.is_held(earlier.0.id) || order.is_held(later.0.id) {
            self.suspects.extend((self.suspects.len() < WINDOW).then_some((pair, shared)));
        } else {
            self.faults.push(fault(&earlier.0, &later.0, shared));
        }
    }
}

impl Span {
    fn end(&self) -> Id {
        self.1.load(Relaxed)
    }

    fn is_ordered_with(&self, other: &Self, order: &Order) -> bool {
        order.is_before(self.end(), other.0.id) || order.is_before(other.end(), self.0.id)
    }
}

/// A guess of the bytes is enough to say that mapped memory is used, but never to claim a race.
fn can_conflict(old: &Use, new: &Use) -> bool {
    let is_mapping = |it: &Use| matches!(it.user, User::Mapping(_));
    let is_sure =
        old.region.is_exact && (new.region.is_exact || (is_mapping(old) && old.id < new.id));
    is_sure
        && old.id != new.id
        && (old.is_write || new.is_write)
        && !(is_mapping(old) && is_mapping(new))
}

fn fault(earlier: &Use, later: &Use, Range { start, end }: Range<usize>) -> Fault {
    let name = |it: &Use| match &it.user {
        User::Call(function) | User::Mapping(function) => function.name().to_owned(),
        User::Launch { kernel, argument } => format!("`{kernel}` (argument `{argument}`)"),
    };
    let verb = |it: &Use| match (it.region.is_exact, it.is_write) {
        (false, _) => "may use",
        (true, true) => "writes",
        (true, false) => "reads",
    };
    let (code, label, rest) = match earlier.user {
        User::Mapping(_) => {
            let purpose = if earlier.is_write { "writing" } else { "reading" };
            let rest = format!("are mapped for {purpose}, and no unmap is ordered before it");
            (Code::MappedMemory, "the memory was mapped", rest)
        }
        _ => {
            let rest = format!("{} {}, and nothing orders the two", name(earlier), verb(earlier));
            (Code::QueueRace, "the other command was enqueued", rest)
        }
    };
    // A launch is named even if it was enqueued first, so that the error has its kernel either way.
    let (kernel, argument) = [later, earlier]
        .into_iter()
        .find_map(|it| match &it.user {
            User::Launch { kernel, argument } => Some((kernel.clone(), argument.clone())),
            _ => None,
        })
        .unwrap_or_default();
    let access = if later.is_write { Access::Write } else { Access::Read };
    Fault {
        code,
        access: Some(access).filter(|_| later.region.is_exact),
        kernel,
        argument,
        headline: format!("{} {} bytes {start}..{end}, which {rest}", name(later), verb(later)),
        site: later.site,
        made_at: later.made_at,
        other: (label, earlier.site),
    }
}
