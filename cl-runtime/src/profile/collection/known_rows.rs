//! Finding a command's row and variant without the ledger's lock, and without allocating.

use indexmap::{Equivalent, IndexMap};
use rustc_hash::FxBuildHasher;

use super::scope::with_current_scope;
use crate::object::{CommandInfo, CommandKind};
use crate::sync::Mutex;
use cl_profile::Variant;
use cl_profile::ledger::{Ledger, QueueId, RowId};

/// The most rows that are remembered. The ledger has its own limit.
const MAX_KNOWN_ROWS: usize = 1 << 14;

#[derive(Default)]
pub(super) struct KnownRows(IndexMap<(String, CommandKind, String), KnownRow, FxBuildHasher>);

struct KnownRow {
    plain: RowId,
    /// The row's variants, with the most recently used first. The ledger limits their number.
    variants: Vec<(Shape, RowId)>,
    /// Whether the ledger has refused a command a variant of its own.
    is_full: bool,
}

/// A [`Variant`] in numbers.
#[derive(Clone, Copy, Default)]
struct Shape {
    program_or_size_class: u64,
    global: [usize; 3],
    local: [usize; 3],
}

impl Shape {
    /// Compares in registers. A derived `==` would compare in memory, and so wait for the sizes to
    /// be stored.
    #[inline(always)]
    fn is(&self, other: &Self) -> bool {
        self.program_or_size_class == other.program_or_size_class
            && (0..3).all(|axis| {
                self.global[axis] == other.global[axis] && self.local[axis] == other.local[axis]
            })
    }

    /// The command's shape, or `None` for a command that has no variants.
    fn of(command: &CommandInfo<'_>) -> Option<Self> {
        let padded =
            |sizes: &[usize]| std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(0));
        match command.launch {
            Some(launch) => Some(Self {
                program_or_size_class: launch.program.fingerprint().hash,
                global: padded(launch.global),
                local: launch.local.map_or([0; 3], padded),
            }),
            None => (command.size > 0).then(|| Self {
                program_or_size_class: Variant::size_class(command.size as u64),
                ..Self::default()
            }),
        }
    }
}

fn variant_of(command: &CommandInfo<'_>) -> Variant {
    let Some(launch) = command.launch else { return Variant::transfer(command.size as u64) };
    let wide = |sizes: &[usize]| Vec::from_iter(sizes.iter().map(|size| *size as u64));
    let local = launch.local.map(wide);
    Variant::launch(&wide(launch.global), local.as_deref(), launch.program.fingerprint())
}

impl KnownRow {
    fn find(&mut self, shape: Option<Shape>) -> Option<RowId> {
        let Some(shape) = shape else { return Some(self.plain) };
        let index = self.variants.iter().position(|(known, _)| known.is(&shape))?;
        if index > 0 {
            self.variants[..=index].rotate_right(1);
        }
        Some(self.variants[0].1)
    }
}

impl KnownRows {
    /// Whether the command would be the first of its variant here.
    pub fn is_new(&mut self, command: &CommandInfo<'_>) -> bool {
        with_current_scope(|scope| {
            let row = self.0.get_mut(&RowName(scope, command.kind, command.name));
            row.is_none_or(|row| !row.is_full && row.find(Shape::of(command)).is_none())
        })
    }

    /// The row or variant that counts the command, and whether the command is the first there.
    pub fn find(
        &mut self,
        command: &CommandInfo<'_>,
        ledger: &Mutex<Ledger>,
        queue: QueueId,
    ) -> (RowId, bool) {
        with_current_scope(|scope| {
            let row = self.0.get_mut(&RowName(scope, command.kind, command.name));
            match row.and_then(|row| row.find(Shape::of(command))) {
                Some(id) => (id, false),
                None => self.add(scope, command, &mut ledger.lock(), queue),
            }
        })
    }

    #[cold]
    fn add(
        &mut self,
        scope: &str,
        command: &CommandInfo<'_>,
        ledger: &mut Ledger,
        queue: QueueId,
    ) -> (RowId, bool) {
        if self.0.len() >= MAX_KNOWN_ROWS {
            self.0.clear();
        }
        let key = (scope.to_owned(), command.kind, command.name.to_owned());
        let row = self.0.entry(key).or_insert_with(|| {
            let plain = ledger.row(queue, scope, command.kind, command.name);
            KnownRow { plain, variants: Vec::new(), is_full: false }
        });
        let Some(shape) = Shape::of(command) else { return (row.plain, true) };
        let (id, is_new) = (ledger.variant(row.plain, &variant_of(command)), !row.is_full);
        match id == row.plain {
            true => row.is_full = true,
            false => row.variants.push((shape, id)),
        }
        (id, is_new)
    }
}

/// Looks a row up without allocating its key. It hashes as the key's tuple does.
#[derive(Hash)]
struct RowName<'a>(&'a str, CommandKind, &'a str);

impl Equivalent<(String, CommandKind, String)> for RowName<'_> {
    fn equivalent(&self, (scope, kind, name): &(String, CommandKind, String)) -> bool {
        // An empty string's address is not readable, which makes some `memcmp`s very slow.
        let is_same = |ours: &str, theirs: &str| {
            ours.len() == theirs.len() && (ours.is_empty() || ours == theirs)
        };
        self.1 == *kind && is_same(self.2, name) && is_same(self.0, scope)
    }
}
