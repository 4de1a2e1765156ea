//! Divides a row into groups of commands that do the same work.

use std::fmt;

use crate::Fingerprint;

/// The most variants of a row, not counting the one that holds all further commands.
pub(crate) const MAX_VARIANTS: usize = 64;

/// The commands of a row that do the same work: launches of one shape from one program, or
/// transfers of one size class. A variant whose fields are all `None` holds the row's other
/// commands.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Variant {
    /// A launch's global size along each dimension.
    pub global: Option<Vec<u64>>,
    /// The launch's local size. `None` if the driver chose it.
    pub local: Option<Vec<u64>>,
    /// A hash of the program's source or binaries and its build options, which is the same in every run.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub program: Option<String>,
    /// The first 200 characters of the build options.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub options: Option<String>,
    /// The size class of transfers, a power of two. Each transfer has at most this many bytes, and
    /// more than half as many.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub bytes_up_to: Option<u64>,
}

impl Variant {
    /// The variant of launches with these sizes, of a kernel from `program`.
    pub fn launch(global: &[u64], local: Option<&[u64]>, program: &Fingerprint) -> Self {
        Self {
            global: Some(global.to_vec()),
            local: local.map(<[u64]>::to_vec),
            program: Some(format!("{:016x}", program.hash)),
            options: (!program.options.is_empty()).then(|| program.options.clone()),
            bytes_up_to: None,
        }
    }

    /// The variant of transfers in the [size class](Self::size_class) of `bytes`.
    pub fn transfer(bytes: u64) -> Self {
        Self { bytes_up_to: Some(Self::size_class(bytes)), ..Self::default() }
    }

    /// The power of two under which a transfer of this many bytes is counted.
    pub fn size_class(bytes: u64) -> u64 {
        bytes.checked_next_power_of_two().unwrap_or(u64::MAX)
    }

    /// The work-items of a launch.
    pub(crate) fn items(&self) -> Option<u64> {
        self.global.as_deref().map(product)
    }

    /// The work-items of each group, if the launch gave that.
    pub(crate) fn items_per_group(&self) -> Option<u64> {
        self.local.as_deref().map(product)
    }

    /// The shortest label that tells this variant from the `others` of its row: its shape, and if
    /// their programs differ, its options or its program's hash.
    pub fn label_among<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> String {
        let rivals =
            others.into_iter().filter(|it| it.program.is_some() && it.program != self.program);
        let rivals = Vec::from_iter(rivals);
        let program = match (&self.program, &self.options) {
            _ if rivals.is_empty() => None,
            (_, Some(options)) if rivals.iter().all(|it| it.options != self.options) => {
                Some(options.clone())
            }
            (hash, _) => hash.as_ref().map(|hash| format!("program {hash:.8}")),
        };
        program.map_or(self.to_string(), |program| format!("{self}, {program}"))
    }
}

fn product(sizes: &[u64]) -> u64 {
    sizes.iter().copied().fold(1, u64::saturating_mul)
}

/// Shows the shape, such as `1920x1080 by 16x8` or `up to 4 KiB`.
impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes = |sizes: &[u64]| Vec::from_iter(sizes.iter().map(u64::to_string)).join("x");
        match (&self.global, &self.local, self.bytes_up_to) {
            (Some(global), Some(local), _) => write!(f, "{} by {}", sizes(global), sizes(local)),
            (Some(global), None, _) => f.write_str(&sizes(global)),
            (None, _, Some(bytes)) => {
                let step = (bytes.trailing_zeros() / 10).min(3);
                let unit = ["B", "KiB", "MiB", "GiB"][step as usize];
                write!(f, "up to {} {unit}", bytes >> (10 * step))
            }
            (None, _, None) => f.write_str("(other)"),
        }
    }
}
