//! Captures of the kernels in `tunable.cl`.

use crate::capturing::Bench;
use crate::programs::{Ran, built, clprobe, workspace};

/// A captured launch of a script of the program `launcher`.
#[derive(Debug)]
pub struct Tunable {
    /// The folder that has the capture `launch`.
    pub bench: Bench,
    program: [String; 4],
}

impl Tunable {
    /// `kernel` may have further flags of `capture` after it. The program is built with `options`.
    #[track_caller]
    pub fn capture(kernel: &str, options: &str, script: &str) -> Self {
        let file = workspace().join("tests/kernels/planted/tunable.cl");
        let program = [
            built("launcher").display().to_string(),
            file.display().to_string(),
            options.into(),
            script.into(),
        ];
        let bench = Bench::new(None);
        Ran::of(bench.capturing(kernel).args(&program)).is(0, &[]);
        Self { bench, program }
    }

    /// `scale` over 1,024 numbers three times, and once over half of them.
    #[track_caller]
    pub fn scale() -> Self {
        let launches = "launch scale 1024 8 a b;".repeat(3) + "launch scale 512 8 b a";
        Self::capture(
            "scale",
            "-DSTYLE=0",
            &format!("buffer a 1024; buffer b 1024; {launches}; print b"),
        )
    }

    /// Runs `clprobe tune` on the capture, with these variables set.
    #[track_caller]
    pub fn tune(&self, flags: &str, variables: &[(&str, &str)]) -> Ran {
        Ran::of(
            self.bench
                .inside(clprobe(&["tune", "launch"]))
                .args(flags.split(' '))
                .envs(variables.iter().copied()),
        )
    }

    /// Traces the program.
    #[track_caller]
    pub fn trace(&self, flags: &str) -> Ran {
        Ran::of(
            self.bench
                .inside(clprobe(&["trace"]))
                .args(flags.split(' '))
                .arg("--")
                .args(&self.program),
        )
    }
}
