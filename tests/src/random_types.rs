//! Random structs, unions, enums and typedefs in OpenCL C.

use fastrand::Rng;

const SCALARS: [&str; 9] =
    ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float"];

/// Defines the records `r0` and so on, and a kernel `take` with a pointer to each. `more_scalars`
/// are those that only some devices have.
pub fn source(seed: u64, records: usize, more_scalars: &[&str]) -> String {
    let scalars = SCALARS.iter().chain(more_scalars).copied().collect();
    let mut writer = Writer { rng: Rng::with_seed(seed), scalars, items: Vec::new(), names: 0 };
    let definitions = String::from_iter((0..records).map(|index| writer.definitions(index)));
    let parameters = Vec::from_iter((0..records).map(|index| format!("global r{index}* p{index}")));
    format!("{definitions}kernel void take({}) {{}}\n", parameters.join(", "))
}

struct Writer<'a> {
    rng: Rng,
    scalars: Vec<&'a str>,
    /// The latest types, which later ones may hold, and whether an array of each is allowed.
    items: Vec<(String, bool)>,
    names: usize,
}

impl Writer<'_> {
    /// A record, and now and then an enum or a typedef before it.
    fn definitions(&mut self, index: usize) -> String {
        // Starting again keeps the sizes small.
        if index.is_multiple_of(5) {
            self.items.clear();
        }
        let other = match self.rng.u8(..6) {
            0 => self.enumeration(),
            1 => self.typedef(),
            _ => String::new(),
        };
        let mut record = format!("typedef {} r{index};\n", self.record(2));
        if self.one_in(8) {
            record = format!(
                "#pragma pack(push, {})\n{record}#pragma pack(pop)\n",
                1 << self.rng.u8(..5)
            );
        }
        self.items.push((format!("r{index}"), true));
        other + &record
    }

    fn enumeration(&mut self) -> String {
        let values =
            ["0", "-1", "200", "40000", "-40000", "1 << 30", "0xffffffffu", "sizeof(int3)"];
        let (name, value) = (self.name(), values[self.rng.usize(..values.len())]);
        let packed = if self.one_in(3) { "__attribute__((packed))" } else { "" };
        self.items.push((name.clone(), true));
        format!("typedef enum {packed} {{ {name}_a, {name}_b = {value} }} {name};\n")
    }

    fn typedef(&mut self) -> String {
        let (name, number, is_aligned) = (self.name(), self.number(), self.one_in(2));
        let rest = if is_aligned { self.aligned() } else { self.lengths() };
        self.items.push((name.clone(), !is_aligned));
        format!("typedef {number} {name}{rest};\n")
    }

    fn record(&mut self, depth: u8) -> String {
        let keyword = if self.one_in(5) { "union" } else { "struct" };
        let fields = String::from_iter((0..self.rng.u8(1..6)).map(|_| self.field(depth)));
        format!("{keyword} {{ {fields}}}{}", self.attributes())
    }

    fn field(&mut self, depth: u8) -> String {
        let (ty, allows_array) = match self.rng.u8(..12) {
            0 if depth > 0 => return self.record(depth - 1) + "; ",
            1 if depth > 0 => (self.record(depth - 1), true),
            2..6 if !self.items.is_empty() => {
                self.items[self.rng.usize(..self.items.len())].clone()
            }
            _ => (self.number(), true),
        };
        let lengths = if allows_array && self.one_in(4) { self.lengths() } else { String::new() };
        format!("{ty} {}{lengths}{}; ", self.name(), self.attributes())
    }

    fn number(&mut self) -> String {
        let lanes = ["", "", "", "", "", "2", "3", "3", "4", "8", "16"];
        let scalar = self.scalars[self.rng.usize(..self.scalars.len())];
        format!("{scalar}{}", lanes[self.rng.usize(..lanes.len())])
    }

    fn lengths(&mut self) -> String {
        (0..self.rng.u8(1..3)).map(|_| format!("[{}]", self.rng.u8(1..4))).collect()
    }

    fn attributes(&mut self) -> String {
        let packed = if self.one_in(6) { " __attribute__((packed))" } else { "" };
        format!("{packed}{}", if self.one_in(6) { self.aligned() } else { String::new() })
    }

    fn aligned(&mut self) -> String {
        format!(" __attribute__((aligned({})))", 1 << self.rng.u8(..8))
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn one_in(&mut self, cases: u8) -> bool {
        self.rng.u8(..cases) == 0
    }
}
