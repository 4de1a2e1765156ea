//! Finds changes to the host memory of a transfer that the host has not waited for.
//!
//! The memory is hashed once the transfer has what it needs of it, and again when the host learns that
//! the transfer has ended. Memory that anything but the host may change is never judged.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use clprobe_layer::protocol::Function;
use clprobe_layer::protocol::sanitize::{Access, Code};

use super::fault::Fault;
use super::order::{Id, Order, WINDOW};
use super::ranges::{Ranges, Region};
use crate::driver::Handle;
use crate::system;

/// The memory is copied for hashing in pieces of this size, which stay in the cache.
const PIECE_BYTES: usize = 64 << 10;

pub struct Transfer {
    pub id: Id,
    pub function: Function,
    pub site: u32,
    pub made_at: u32,
    pub host: Region,
    /// What the transfer does to the host's memory.
    pub access: Access,
}

#[derive(Default)]
pub struct Transfers {
    /// The transfers that the host has not waited for, each with the hash of its memory.
    watched: VecDeque<(Transfer, u64)>,
    /// The host's memory that commands may still write.
    changing: VecDeque<(Id, Ranges)>,
    /// The host's memory that a device may write at any time, by the object that has it.
    shared: BTreeMap<Handle, Range<usize>>,
    pub faults: Vec<Fault>,
}

impl Transfers {
    pub fn watch(&mut self, it: Transfer) {
        let meets = |other: &Ranges| it.host.bytes.first_shared(other).is_some();
        let all = it.host.bytes.as_slice();
        let is_in_hull = |range: &&Range<usize>| {
            all.first()
                .zip(all.last())
                .is_some_and(|(a, z)| a.start < range.end && range.start < z.end)
        };
        let is_the_hosts = !self.changing.iter().any(|(_, bytes)| meets(bytes))
            && !self.shared.values().filter(is_in_hull).any(|range| meets(&range.clone().into()));
        if let Some(hash) =
            (it.host.is_exact && is_the_hosts).then(|| hash(&it.host.bytes)).flatten()
        {
            self.watched.push_back((it, hash));
        }
    }

    /// Notes that the command `id` will write this memory. Until now only the host could have.
    pub fn expect_change(&mut self, id: Id, bytes: Ranges, site: u32) {
        self.give_up(&bytes, site);
        self.changing.drain(..self.changing.len().saturating_sub(2 * WINDOW));
        self.changing.push_back((id, bytes));
    }

    /// Notes that the command `id` has ended or was refused, whether or not the host knows.
    pub fn end_change(&mut self, id: Id) {
        self.changing.retain(|(of, _)| *of != id);
    }

    /// Whether a native kernel may be unfinished. It may wait for the host, so the layer must not wait
    /// for anything behind it.
    pub fn awaits_host_code(&self) -> bool {
        self.changing.iter().any(|(_, bytes)| bytes.as_slice().first() == Some(&(0..usize::MAX)))
    }

    pub fn share(&mut self, owner: Handle, range: Range<usize>, site: u32) {
        self.give_up(&range.clone().into(), site);
        self.shared.insert(owner, range);
    }

    pub fn is_shared(&self, address: usize) -> bool {
        self.shared.values().any(|range| range.contains(&address))
    }

    /// Commands up to `latest` may still write the memory of an object that has been released.
    pub fn unshare(&mut self, owner: Handle, latest: Id, site: u32) {
        if let Some(range) = self.shared.remove(&owner) {
            self.expect_change(latest, range.into(), site);
        }
    }

    /// Judges the transfers that meet these bytes for the last time.
    pub fn give_up(&mut self, bytes: &Ranges, site: u32) {
        self.judge(site, |it| it.host.bytes.first_shared(bytes).is_some());
    }

    /// Judges the transfers that the host has just waited for, at `site`.
    pub fn settle(&mut self, order: &Order, site: u32) {
        self.changing.retain(|(id, _)| !order.is_known_to_have_ended(*id));
        self.judge(site, |it| order.is_known_to_have_ended(it.id));
    }

    pub fn stop_watching(&mut self) {
        self.watched.clear();
    }

    /// Keeps the list short in a program that never waits.
    pub fn drop_old(&mut self, order: &Order, site: u32) {
        let old = self.watched.iter().take_while(|(it, _)| !order.is_in_window(it.id)).count();
        self.faults.extend(self.watched.drain(..old).filter_map(|it| fault(&it, site)));
    }

    fn judge(&mut self, site: u32, is_due: impl Fn(&Transfer) -> bool) {
        self.watched.retain(|watched| {
            let is_due = is_due(&watched.0);
            self.faults.extend(is_due.then(|| fault(watched, site)).flatten());
            !is_due
        });
    }
}

fn fault((it, before): &(Transfer, u64), seen_at: u32) -> Option<Fault> {
    let deed = match hash(&it.host.bytes) {
        Some(now) if now == *before => return None,
        Some(_) => "changed",
        None => "freed",
    };
    let (name, role) =
        (it.function.name(), if it.access == Access::Read { "source" } else { "destination" });
    Some(Fault {
        code: Code::HostMemoryInUse,
        access: Some(it.access),
        kernel: String::new(),
        argument: String::new(),
        headline: format!(
            "the host {deed} the {role} of a non-blocking {name} before it had waited for the transfer"
        ),
        site: it.site,
        made_at: it.made_at,
        other: ("the change was noticed", seen_at),
    })
}

/// Gives `None` if the memory cannot be read. Each step maps the hash one to one, so a change of one
/// word is always seen.
fn hash(bytes: &Ranges) -> Option<u64> {
    let step =
        |hash: u64, word: u64| (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    let (mut hash, mut piece) = (0, Vec::new());
    for range in bytes.as_slice() {
        for start in range.clone().step_by(PIECE_BYTES) {
            piece.resize(PIECE_BYTES.min(range.end - start), 0);
            system::read_own_memory(start, &mut piece).then_some(())?;
            let (words, rest) = piece.as_chunks();
            let words = words.iter().map(|word| u64::from_ne_bytes(*word));
            hash = words.chain(rest.iter().map(|byte| u64::from(*byte))).fold(hash, step);
        }
    }
    Some(hash)
}
