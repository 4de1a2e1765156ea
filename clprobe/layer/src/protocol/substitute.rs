//! How the layer gets a rewritten kernel from the tool, and how that kernel reports its faults.
//!
//! The layer leaves a [`Question`] in a file, and the tool leaves an [`Answer`] under the same id. The
//! fields of both are texts with a NUL between them, which no source and no option can hold.

use std::fmt;

use super::records::KernelFault;

/// Starts the name of a question's file. Its id follows.
pub const QUESTION: &str = "question-";
/// Starts the name of an answer's file. The question's id follows.
pub const ANSWER: &str = "answer-";

/// Asks for one kernel with checks in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    /// The device's name. For a kernel with checks, its driver's version follows, to tell compilers apart.
    pub device: String,
    /// The ids of the sources that the kernel's program was made of.
    pub units: Vec<u64>,
    /// The kernel's name.
    pub kernel: String,
    /// Whether the driver counts bytes of global variables in that program, as some do for constants too.
    pub may_have_variables: bool,
    /// The checks to put in.
    pub variant: Variant,
    /// The id of a probe that has been built, and the names of its kernels.
    pub probed: Option<(u64, String)>,
}

/// The ways in which one kernel can be built. Each has the checks of bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variant {
    /// Whether reads of unwritten bytes are found. Each pointer then has a further argument.
    pub tracks_writes: bool,
    /// Whether the bytes that are touched are noted, to find races.
    pub tracks_footprints: bool,
    /// The only local size that the kernel need run with, so that the compiler spares its registers.
    pub group: Option<[u64; 3]>,
}

/// What the tool says to a [`Question`].
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// Build this program, and ask again with its kernels' names.
    Probe(Code),
    /// The rewritten kernel, with the name and the kind of each parameter that the original has.
    Kernel(Code, Vec<(String, Passed)>),
    /// Why the kernel cannot be rewritten.
    Refusal(String),
}

/// A program to build.
#[derive(Clone, Debug, PartialEq)]
pub struct Code {
    /// The number by which the tool knows the probe or the rewritten program.
    pub id: u64,
    /// The build's options.
    pub options: String,
    /// The whole source.
    pub source: String,
}

/// What a kernel's parameter takes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each name says it all")]
pub enum Passed {
    Buffer,
    Local,
    ReadImage,
    WriteImage,
    Halves,
    Floats,
    Doubles,
    Other,
}

impl Passed {
    const ALL: [Self; 8] = {
        use Passed::*;
        [Buffer, Local, ReadImage, WriteImage, Halves, Floats, Doubles, Other]
    };
}

pub(super) fn numbers(text: &str) -> Option<Vec<u64>> {
    text.split_terminator(' ').map(|number| number.parse().ok()).collect()
}

pub(super) fn spaced(numbers: &[u64]) -> String {
    numbers.iter().map(|number| format!("{number} ")).collect()
}

impl Question {
    /// Reads the text that `Display` gives. Other text gives `None`.
    pub fn parse(text: &str) -> Option<Self> {
        let fields = Vec::from_iter(text.split('\0'));
        let [device, units, kernel, variables, writes, footprints, group, probe, names] =
            fields[..]
        else {
            return None;
        };
        let variant = Variant {
            tracks_writes: writes.parse().ok()?,
            tracks_footprints: footprints.parse().ok()?,
            group: numbers(group)?.try_into().ok(),
        };
        let probed = probe.parse().ok().map(|id| (id, names.to_owned()));
        Some(Self {
            device: device.into(),
            units: numbers(units)?,
            kernel: kernel.into(),
            may_have_variables: variables.parse().ok()?,
            variant,
            probed,
        })
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            device,
            kernel,
            may_have_variables,
            variant: Variant { tracks_writes, tracks_footprints, group },
            ..
        } = self;
        let (units, group) = (spaced(&self.units), group.map(|it| spaced(&it)).unwrap_or_default());
        write!(f, "{device}\0{units}\0{kernel}\0{may_have_variables}\0")?;
        write!(f, "{tracks_writes}\0{tracks_footprints}\0{group}\0")?;
        match &self.probed {
            Some((id, names)) => write!(f, "{id}\0{names}"),
            None => f.write_str("\0"),
        }
    }
}

impl Answer {
    /// Reads the text that `Display` gives. Other text gives `None`.
    pub fn parse(text: &str) -> Option<Self> {
        let code = |id: &str, options: &str, source: &str| {
            Some(Code { id: id.parse().ok()?, options: options.into(), source: source.into() })
        };
        let parameter = |text: &&str| {
            let (passed, name) = text.split_once(' ')?;
            Some((name.to_owned(), *Passed::ALL.get(passed.parse::<usize>().ok()?)?))
        };
        match Vec::from_iter(text.split('\0'))[..] {
            ["refusal", cause] => Some(Self::Refusal(cause.into())),
            ["probe", id, options, source] => code(id, options, source).map(Self::Probe),
            ["kernel", id, options, source, ref parameters @ ..] => {
                let parameters = parameters.iter().map(parameter).collect::<Option<_>>()?;
                Some(Self::Kernel(code(id, options, source)?, parameters))
            }
            _ => None,
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (word, Code { id, options, source }, parameters) = match self {
            Self::Refusal(cause) => return write!(f, "refusal\0{cause}"),
            Self::Probe(code) => ("probe", code, &[][..]),
            Self::Kernel(code, parameters) => ("kernel", code, &parameters[..]),
        };
        write!(f, "{word}\0{id}\0{options}\0{source}")?;
        parameters.iter().try_for_each(|(name, passed)| write!(f, "\0{} {name}", *passed as u8))
    }
}

macro_rules! shared_numbers {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub const $name: u32 = $value;)*

        /// Each of these numbers with its name, for the hooks' source.
        pub const NUMBERS: &[(&str, u32)] = &[$((stringify!($name), $name),)*];
    };
}

shared_numbers! {
    /// The word of a launch's state that is set once it has any fault.
    HAS_FAULTS = 0;
    /// The word that is set if there were more sorts of fault than slots.
    HAS_LOST_FAULTS = 1;
    /// The word that is set once the launch has read a NaN or an infinity.
    HAS_READ_NAN = 2;
    /// The word that counts the reads which were partly outside their buffers.
    PARTIAL_READS = 3;
    /// The word at which the first [`Slot`] starts.
    FIRST_SLOT = 16;
    /// The size of a [`Slot`], in words.
    SLOT_WORDS = size_of::<Slot>() as u32 / 4;
    /// The number of slots.
    SLOTS = 256;
    /// The word at which the copies of the latest partial reads start, which end at [`SCRATCH`].
    PARTIAL_COPIES = 4608;
    /// The word at which the memory starts that takes stray accesses.
    SCRATCH = 8192;
    /// The size of that memory.
    SCRATCH_BYTES = 32768;

    /// The fault of an access outside its object.
    OUTSIDE = 0;
    /// The fault of an index outside an array in a struct. The offset is the index.
    OUTSIDE_FIELD = 1;
    /// The fault of a read of unwritten bytes.
    UNWRITTEN = 2;
    /// The fault of an access that the buffer's flags forbid.
    DENIED = 3;
    /// The fault of a write of a NaN or an infinity.
    NOT_FINITE = 4;
    /// No fault of the kernel's, but an access that could not be checked.
    UNFOLLOWED = 5;

    /// The id of a null pointer's object. Smaller ids are the numbers of parameters.
    ID_NULL = 1 << 16;
    /// The id of the object of a pointer that was not followed.
    ID_UNKNOWN = ID_NULL + 1;
    /// The id that such a pointer gets if it is in none of the objects that it could be in.
    ID_NOWHERE = ID_NULL + 2;
    /// The id of the source's first variable.
    FIRST_VARIABLE = ID_NULL + 3;
}

/// The size of a launch's state, which starts as zeros.
pub const STATE_BYTES: usize = (4 * SCRATCH + SCRATCH_BYTES) as usize;

/// The faults of one sort in one launch, as the device writes them.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Slot {
    /// Tells the sorts apart, and is 0 in a free slot.
    pub key: u32,
    /// The low and the high word of the number of faults.
    pub count: [u32; 2],
    /// Twice the fault's number, plus 1 for a write.
    pub fault: u32,
    /// The number of the access in the source.
    pub access: u64,
    /// The object's id, and above it the size of the object's elements.
    pub id_and_unit: u64,
    /// The position of the first work-item that had the fault, counted along the first dimension first.
    pub work_item: u64,
    /// How far that access was from the object's start, in bytes.
    pub offset: i64,
    /// The size of the access.
    pub bytes: u64,
    /// The size of the object.
    pub size: u64,
}

impl Slot {
    /// The record of these faults, without the program, the work-item and the sites.
    pub fn as_record(&self) -> KernelFault {
        let Self { count: [low, high], fault, access, id_and_unit, offset, bytes, size, .. } =
            *self;
        KernelFault {
            count: u64::from(high) << 32 | u64::from(low),
            offset,
            bytes,
            size,
            access: access as u32,
            object: id_and_unit as u32,
            unit: (id_and_unit >> 32) as u32,
            fault,
            ..KernelFault::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn questions_and_answers_come_back_from_their_text() {
        let variant =
            Variant { tracks_writes: true, tracks_footprints: false, group: Some([8, 4, 1]) };
        let (device, kernel, probed) = ("a b".into(), "k".into(), Some((7, "x;y".into())));
        let full = Question {
            device,
            units: vec![1, 2],
            kernel,
            may_have_variables: true,
            variant,
            probed,
        };
        for question in
            [Question { variant: Variant::default(), probed: None, ..full.clone() }, full]
        {
            assert_eq!(Question::parse(&question.to_string()), Some(question));
        }
        let code = Code { id: 3, options: "-w\n".into(), source: "a\nb".into() };
        let parameters = Vec::from_iter(Passed::ALL.map(|passed| ("x".to_owned(), passed)));
        for answer in [
            Answer::Refusal("no".into()),
            Answer::Probe(code.clone()),
            Answer::Kernel(code, parameters),
        ] {
            assert_eq!(Answer::parse(&answer.to_string()), Some(answer));
        }
    }
}
