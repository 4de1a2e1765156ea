//! Random kernels that are right, and in which one access can be pushed out of range.
//!
//! A kernel takes `in` and `out` of [`ITEMS`] ints, and the number of the line to push, or 0. It runs in
//! groups of [`GROUP`].

use std::fmt::Write;

use fastrand::Rng;

/// The number of work-items.
pub const ITEMS: usize = 32;
/// The size of a group.
pub const GROUP: usize = 8;

const HELPERS: &str = "\
typedef struct { int pad, values[8]; } box;
#define AT(pointer, index) (*((pointer) + (index)))
constant int table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
static const global int* moved(const global int* from, int by) { return from + by; }
";

/// A source with one kernel, which is named `random`.
#[derive(Debug)]
pub struct RandomKernel {
    /// The source's text.
    pub source: String,
    /// The lines that every work-item reaches, and that have an access to push.
    pub pushable: Vec<usize>,
}

impl RandomKernel {
    /// The same seed gives the same kernel.
    pub fn new(seed: u64) -> Self {
        let (mut random, source) = (Rng::with_seed(seed), HELPERS.to_owned());
        let mut kernel = Self { source, pushable: Vec::new() };
        kernel.source += "\
kernel void random(const global int* in, global int* out, int pushed, int groups) {
local int tile[8]; int own[8] = {0}, me = get_local_id(0); box boxed = {0}; const global int* cursor = in;
uint sum = get_global_id(0); float mean = sum; tile[me] = sum; barrier(CLK_LOCAL_MEM_FENCE);
";
        kernel.add_block(&mut random, 0, (true, true));
        kernel.source +=
            "out[get_global_id(0)] = sum ^ as_int(mean) ^ own[me] ^ boxed.values[me];\n}\n";
        kernel
    }

    /// A block that `is_uniform` is entered by all of a group or by none, and may have barriers.
    fn add_block(
        &mut self,
        random: &mut Rng,
        depth: usize,
        (is_reached, is_uniform): (bool, bool),
    ) {
        for _ in 0..random.usize(2..7 - depth) {
            let (head, inside) = match random.usize(..if depth < 2 { 10 } else { 6 }) {
                6 => ("for (int turn = 0; turn < 3; turn++) {", (is_reached, is_uniform)),
                7 => ("if (sum & 4) {", (false, false)),
                8 => ("if (me == 0) {", (false, false)),
                9 => ("if (get_group_id(0) < groups) {", (false, is_uniform)),
                5 if is_uniform => {
                    let fence = "barrier(CLK_LOCAL_MEM_FENCE);";
                    let _ = writeln!(self.source, "{fence} tile[me] = sum; {fence}");
                    continue;
                }
                _ => {
                    self.add_access(random, is_reached);
                    continue;
                }
            };
            let _ = writeln!(self.source, "{head}");
            self.add_block(random, depth + 1, inside);
            self.source += "}\n";
        }
    }

    fn add_access(&mut self, random: &mut Rng, is_reached: bool) {
        const FORMS: [&str; 16] = [
            "sum += in[#];",
            "sum ^= AT(in, #) << 3;",
            "sum += (#)[table];",
            "sum = sum * 3 + tile[#];",
            "own[#] += sum & 255;",
            "own[#]++, sum += own[me];",
            "boxed.values[#] = sum;",
            "sum += (&boxed)->values[#];",
            "sum += moved(in, 8)[#];",
            "sum += (sum & 1 ? in : moved(in, 2))[#];",
            "cursor = in + 8; sum += *(cursor += #);",
            "sum += vload2(#, in).y;",
            "sum += ((const global int2*)in)[#].s1;",
            "sum += ((const global uchar*)in)[4 * (#)];",
            "sum += in[in[#] % 8];",
            "mean = mean * 0.3f + in[#] * 0.7f;",
        ];
        let line = self.source.lines().count() + 1;
        let index = ["sum % 8", "me", "5", "(sum >> 3) & 7"][random.usize(..4)];
        let far = if random.bool() { 40 } else { -40 };
        let index = format!("(int)({index}) + (pushed == {line} ? {far} : 0)");
        let _ =
            writeln!(self.source, "{}", FORMS[random.usize(..FORMS.len())].replace('#', &index));
        self.pushable.extend(is_reached.then_some(line));
    }
}
