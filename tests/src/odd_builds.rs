//! Seeded builds with odd options, names and sources.

use cl_runtime::{Context, Program, Result};
use fastrand::Rng;

/// One way to make a program.
#[derive(Debug)]
pub struct OddBuild {
    body: &'static str,
    options: String,
    way: Way,
    kernel: String,
}

#[derive(Debug)]
enum Way {
    Build,
    Cached,
    Compile { headers: Vec<String> },
    Link,
    FromBinaries,
}

const OPTIONS: &[&str] = &[
    "-D",
    "-I",
    "-U",
    "-x",
    "-o",
    "-s",
    "-include",
    "-isystem",
    "-mllvm",
    "-",
    "--",
    "@",
    "@a",
    "c",
    "A=1",
    "-DA",
    "-DA=",
    "-DA=1",
    "-D=",
    "-UA",
    "-I.",
    "-I..",
    "-g",
    "-gx",
    "-w",
    "-Werror",
    "-O0",
    "-E",
    "-cl",
    "-cl-",
    "-cl-d",
    "-cl-std=",
    "-cl-std=CL1.1",
    "-cl-std=CL3.0",
    "-DB=-cl-std=",
    "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",
    "-cl-fast-relaxed-math",
    "-cl-opt-disable",
    "-cl-uniform-work-group-size",
    "-create-library",
    "-create-library -enable-link-options",
    "-x c",
    "-x spir",
    "-spir-std=1.2",
    "-DA='1 + 2'",
    "-DA=\"1 + 2\"",
    "\"-DA=1 + 2\"",
    "-DA=\\\"a\\\"",
    "-DA='1 -D",
    "-DA=1\\",
    "\"",
    "'",
    "\\",
    "\"\"",
    "-DA=é",
    "-DA=%s%n",
];

const SEPARATORS: &[&str] = &[" ", " ", " ", " ", " ", " ", "  ", "\t", "\n", ""];

const PARTS_OF_PATHS: &[&str] = &["a.h", "b", "..", "..", ".", "", "c d", "é", "%s", "\\", "*"];

const BODIES: &[&str] = &[
    "*x = 1;",
    "*x = 1;",
    "*x = recurse(*x);",
    "if (*x) goto b; a: barrier(1); x[1]++; b: barrier(1); if (x[2]--) goto a;",
    "for (;;) barrier(1);",
    "switch (*x) { case 1: do { barrier(1); case 2: x[1]++; } while (x[2]--); }",
    "*x = undefined(*x);",
    "__builtin_unreachable();",
    "__asm__(\"nonsense\");",
    "/*",
];

const LENGTHS: &[usize] = &[200, 252, 253, 256, 900, 1001, 1024, 5000];

impl OddBuild {
    /// A seed always gives the same build.
    pub fn new(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let way = match random.u8(..8) {
            0..3 => Way::Build,
            3 => Way::Cached,
            4 | 5 => Way::Compile { headers: (0..random.u8(1..3)).map(|_| path(random)).collect() },
            6 => Way::Link,
            _ => Way::FromBinaries,
        };
        // Most odd options are refused, and would keep odd names and sources from the compiler.
        let is_about_options = matches!(way, Way::Link | Way::FromBinaries) || random.bool();
        if is_about_options {
            return Self { way, options: options(random), kernel: "k".into(), body: BODIES[0] };
        }
        let kernel = if random.bool() { long_name(random) } else { "k".into() };
        Self { way, options: String::new(), kernel, body: pick(random, BODIES) }
    }

    /// Makes the program, and then each safe call that may reach the driver's compiler.
    pub fn run(&self, context: &Context) -> Result<()> {
        let program = self.program(context)?;
        let _ = program.kernel(&self.kernel);
        program.to_bytes().map(drop)
    }

    fn program(&self, context: &Context) -> Result<Program> {
        let Self { way, options, kernel, body } = self;
        let recursion = match body.contains("recurse") {
            true => "int recurse(int n) { return n < 2 ? 1 : recurse(n - 1) * recurse(n - 2); }",
            false => "",
        };
        let source = &format!(
            "int undefined(int); {recursion} kernel void {kernel}(global int* x) {{ {body} }}"
        );
        match way {
            Way::Build => Program::build(context, source, options),
            Way::Cached => Program::build_cached(context, source, options),
            Way::Compile { headers } => {
                let source = format!("#include \"{}\"\n{source}", headers[0]);
                let headers = Vec::from_iter(headers.iter().map(|name| (name.as_str(), "")));
                let object = Program::compile(context, &source, &headers, options)?;
                Program::link(context, &[&object], "")
            }
            Way::Link => {
                Program::link(context, &[&Program::compile(context, source, &[], "")?], options)
            }
            Way::FromBinaries => {
                let binaries = Program::build(context, source, "")?.binaries()?;
                // SAFETY: the driver has just made the binaries.
                unsafe { Program::from_binaries(context, &binaries, options) }
            }
        }
    }
}

fn pick<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())]
}

fn options(random: &mut Rng) -> String {
    let mut options = String::new();
    for _ in 0..random.u8(1..4) {
        let option = [pick(random, SEPARATORS), pick(random, OPTIONS)].concat();
        options += &option.repeat(pick(random, &[1, 1, 1, 1, 2, 9, 100]));
    }
    options
}

fn long_name(random: &mut Rng) -> String {
    "k".repeat(pick(random, LENGTHS))
}

fn path(random: &mut Rng) -> String {
    let count = random.u8(1..5);
    let part = |_| match random.u8(..6) {
        0 => long_name(random),
        _ => pick(random, PARTS_OF_PATHS).to_owned(),
    };
    Vec::from_iter((0..count).map(part)).join("/")
}
