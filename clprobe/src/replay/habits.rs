//! What a kernel's code does that lets two right devices give different results.

use cl_source::rewrite::Needs;
use serde::{Deserialize, Serialize};

use super::element::Element;

/// The specification sets no limit for a linear filter. GPUs keep its weights in eight bits.
const FILTERED: f64 = 1.0 / 128.0;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Habits {
    /// The error of the kernel's linear filter, as a share of a result, or 0 if it has none.
    pub looseness: f64,
    pub is_relaxed: bool,
    pub has_floats: bool,
    pub has_atomics: bool,
    /// Whether work-items work together, so that another local size may break the kernel.
    pub shares_in_groups: bool,
    /// Whether the kernel asks anything about its work-group.
    pub knows_groups: bool,
    /// As in [`Needs`].
    pub floats_read: u32,
    pub floats_written: u32,
}

impl Habits {
    /// `code` holds the kernel, with its macros expanded if possible. `needs` are known if it was rewritten.
    pub fn of(code: &str, options: &str, has_linear_sampler: bool, needs: Needs) -> Self {
        let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '_';
        let has = |starts: &[&str]| {
            code.split(is_gap).any(|word| starts.iter().any(|start| word.starts_with(start)))
        };
        let is_relaxed =
            ["-cl-fast-relaxed-math", "-cl-unsafe-math"].iter().any(|it| options.contains(it));
        let has_fraction = code
            .as_bytes()
            .windows(2)
            .any(|it| matches!(it, [b'0'..=b'9', b'.'] | [b'.', b'0'..=b'9']));
        let is_filtered =
            has(&["read_image"]) && (has_linear_sampler || has(&["CLK_FILTER_LINEAR"]));
        let shares_in_groups = needs.local_memory
            || has(&["barrier", "work_group_", "sub_group_", "async_work", "reqd_work", "__local"]);
        Self {
            looseness: if is_filtered { FILTERED } else { 0.0 },
            is_relaxed,
            has_floats: has(&[
                "float",
                "double",
                "half",
                "convert_float",
                "read_imagef",
                "write_imagef",
            ]) || has_fraction,
            has_atomics: has(&["atomic_", "atom_"]),
            shares_in_groups,
            knows_groups: shares_in_groups
                || has(&["get_local_", "get_group_", "get_num_groups", "get_sub_"]),
            floats_read: needs.floats_read,
            floats_written: needs.floats_written,
        }
    }

    /// The habits of code that cannot be read.
    pub fn unknown(options: &str) -> Self {
        Self {
            shares_in_groups: true,
            knows_groups: true,
            ..Self::of("", options, false, Needs::default())
        }
    }
}

/// Libraries such as OpenCV declare every buffer as `uchar*`, and cast it. This gives the floating-point
/// type of the `words` of such a buffer, if the kernel moves numbers of that type (`sizes`, joined with
/// `|`) and nearly all the words are such numbers of an everyday size.
pub fn floats_in<'a>(sizes: u32, words: impl Fn(usize) -> Vec<&'a [u8]>) -> Option<Element> {
    let is_everyday = |word: &&[u8]| {
        let size = match (<[u8; 4]>::try_from(*word), <[u8; 8]>::try_from(*word)) {
            (Ok(bytes), _) => f64::from(f32::from_ne_bytes(bytes)).abs(),
            (_, Ok(bytes)) => f64::from_ne_bytes(bytes).abs(),
            _ => f64::NAN,
        };
        size == 0.0 || (1e-20..1e15).contains(&size)
    };
    // Half of the words of doubles are no everyday floats, but two floats can pass for a double.
    let mut moved = [(4, "float"), (8, "double")].into_iter().filter(|(size, _)| sizes & size != 0);
    let (_, name) = moved.find(|(size, _)| {
        let words = words(*size as usize);
        !words.is_empty()
            && 10 * words.iter().copied().filter(is_everyday).count() >= 9 * words.len()
    })?;
    Element::named(name)
}

#[cfg(test)]
mod tests {
    use cl_runtime::bytemuck::cast_slice;

    use super::*;

    #[test]
    fn only_a_linear_filter_loosens_the_comparison() {
        let looseness =
            |code, has_sampler| Habits::of(code, "", has_sampler, Needs::default()).looseness;
        assert_eq!(looseness("read_imagef(a, CLK_FILTER_NEAREST, b)", false), 0.0);
        assert_eq!(looseness("read_imagef(a, CLK_FILTER_LINEAR, b)", false), FILTERED);
        assert_eq!(
            [looseness("read_imagef(a, s, b)", true), looseness("x", true)],
            [FILTERED, 0.0]
        );
    }

    #[test]
    fn bytes_are_floats_only_if_the_kernel_and_the_data_agree() {
        let mut random = fastrand::Rng::with_seed(1);
        let doubles = Vec::from_iter((0..100).map(|_| random.f64()));
        let floats = Vec::from_iter(doubles.iter().map(|it| *it as f32));
        let noise = Vec::from_iter((0..800).map(|_| random.u8(..)));
        let name = |sizes, bytes: &[u8]| {
            floats_in(sizes, |size| bytes.chunks(size).collect()).map(|it| it.name)
        };
        assert_eq!(name(4 | 8, cast_slice(&floats)).as_deref(), Some("float"));
        assert_eq!(name(4 | 8, cast_slice(&doubles)).as_deref(), Some("double"));
        assert_eq!([name(0, cast_slice(&floats)), name(4 | 8, &noise)], [None, None]);
    }
}
