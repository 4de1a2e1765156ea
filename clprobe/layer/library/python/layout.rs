//! Where each version of CPython keeps what the layer reads, as offsets in bytes on a 64-bit system.
//!
//! The numbers are what `offsetof` gives with that version's headers. Each field names its C field.

use super::line_table::Format;

#[derive(Clone, Copy)]
pub struct Layout {
    /// The pointers that lead from a `PyThreadState` to its innermost frame: `frame`, `cframe` and
    /// `current_frame`, or `current_frame` alone.
    pub to_frame: &'static [usize],
    /// A frame's `f_back` or `previous`.
    pub caller: usize,
    /// A frame's `f_code` or `f_executable`.
    pub code: usize,
    pub instruction: Instruction,
    /// Whether a frame that only marks a call from C comes below those that run code.
    pub has_markers: bool,
    /// What a build without the GIL adds to every object's header. The offsets below leave that out.
    pub longer_header: usize,
    /// A code object's `co_filename`, which `co_name` follows.
    pub file: usize,
    /// `co_firstlineno`.
    pub first_line: usize,
    /// `co_lnotab` or `co_linetable`.
    pub lines: usize,
    pub lines_format: Format,
    /// The sizes of `PyASCIIObject` and `PyCompactUnicodeObject`, which a string's characters follow.
    pub string_sizes: [usize; 2],
    /// The first bit of `kind` in a string's `state`. The bits `compact` and `ascii` follow its three.
    pub kind_bit: u32,
}

/// How a frame keeps its place in the bytecode.
#[derive(Clone, Copy)]
pub enum Instruction {
    /// The `int` `f_lasti`, which counts in units of this many bytes.
    Index { field: usize, unit: usize },
    /// The pointer `prev_instr` or `instr_ptr`, into the code object's `co_code_adaptive`.
    Pointer { bytecode: usize },
    /// A pointer into the copy that the frame's `tlbc_index` picks from the code's `co_tlbc`.
    PointerIntoCopy { index: usize, copies: usize },
}

/// The offset of `prev_instr` or `instr_ptr`, which is the same in every version.
pub const INSTRUCTION_POINTER: usize = 56;
/// An object's `ob_type`.
pub const TYPE: usize = 8;
/// The length of a string or of bytes.
pub const LENGTH: usize = 16;
/// A string's `state`, and the contents of bytes.
pub const STATE_OR_BYTES: usize = 32;

const V3_9: Layout = Layout {
    to_frame: &[24],
    caller: 24,
    code: 32,
    instruction: Instruction::Index { field: 104, unit: 1 },
    has_markers: false,
    longer_header: 0,
    file: 104,
    first_line: 40,
    lines: 120,
    lines_format: Format::Starts,
    string_sizes: [48, 72],
    kind_bit: 2,
};

const V3_10: Layout = Layout {
    instruction: Instruction::Index { field: 96, unit: 2 },
    lines_format: Format::Lengths,
    ..V3_9
};

const V3_11: Layout = Layout {
    to_frame: &[56, 8],
    caller: 48,
    instruction: Instruction::Pointer { bytecode: 184 },
    file: 112,
    first_line: 72,
    lines: 136,
    lines_format: Format::Locations,
    ..V3_10
};

const V3_12: Layout = Layout {
    to_frame: &[56, 0],
    caller: 8,
    code: 0,
    has_markers: true,
    instruction: Instruction::Pointer { bytecode: 192 },
    first_line: 68,
    string_sizes: [40, 56],
    ..V3_11
};

const V3_13: Layout =
    Layout { to_frame: &[72], instruction: Instruction::Pointer { bytecode: 200 }, ..V3_12 };

const V3_14: Layout = Layout { instruction: Instruction::Pointer { bytecode: 208 }, ..V3_13 };

const V3_13_WITHOUT_GIL: Layout = Layout { longer_header: 16, ..V3_13 };

const V3_14_WITHOUT_GIL: Layout = Layout {
    instruction: Instruction::PointerIntoCopy { index: 72, copies: 208 },
    kind_bit: 8,
    ..V3_13_WITHOUT_GIL
};

impl Layout {
    /// The layout of the version that `Py_GetVersion` names, as in `3.12.1 (main, ...`. An alpha or a
    /// beta has none, because its structs may still change.
    pub fn of(version: &str, has_gil: bool) -> Option<Self> {
        let (minor, patch) = version.split(' ').next()?.strip_prefix("3.")?.split_once('.')?;
        if patch.contains(['a', 'b']) || usize::BITS != 64 || cfg!(target_endian = "big") {
            return None;
        }
        Some(match (minor, has_gil) {
            ("9", true) => V3_9,
            ("10", true) => V3_10,
            ("11", true) => V3_11,
            ("12", true) => V3_12,
            ("13", true) => V3_13,
            ("14" | "15", true) => V3_14,
            ("13", false) => V3_13_WITHOUT_GIL,
            ("14" | "15", false) => V3_14_WITHOUT_GIL,
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_released_versions_in_the_table_have_a_layout() {
        let versions = [
            "3.9.18 (main, Jan 1)",
            "3.15.0rc2 | packaged by",
            "3.15.0b1 (",
            "3.8.1",
            "3.99.0",
            "",
        ];
        let known = versions.map(|version| Layout::of(version, true).is_some());
        assert_eq!(known, [true, true, false, false, false, false]);
    }
}
