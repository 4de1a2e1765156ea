//! Running `clprobe compare`.

use std::ffi::OsStr;

use serde_json::Value;

use crate::capturing::Bench;
use crate::programs::{Ran, built, clprobe, workspace};

/// What a compared run left.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Compared {
    pub ran: Ran,
    pub report: Value,
}

impl Compared {
    /// Compares a program in the bench's folder. The reference is its own device, with `-DREFERENCE`.
    #[track_caller]
    pub fn run(
        bench: &Bench,
        flags: &[&str],
        program: impl AsRef<OsStr>,
        arguments: &[&str],
    ) -> Self {
        let reference = ["compare", "--options", "{captured} -DREFERENCE", "--json", "report.json"];
        let ran = Ran::of(
            bench.inside(clprobe(&reference)).args(flags).arg("--").arg(program).args(arguments),
        );
        let json = std::fs::read(bench.path("report.json")).expect(&ran.stderr);
        Self { report: serde_json::from_slice(&json).expect(&ran.stderr), ran }
    }

    /// Compares a script of the program `launcher`, whose kernels are those of `sides.cl`.
    #[track_caller]
    pub fn script(bench: &Bench, flags: &[&str], script: &str) -> Self {
        let file = workspace().join("tests/kernels/planted/sides.cl");
        Self::run(bench, flags, built("launcher"), &[file.to_str().unwrap(), "", script])
    }

    /// Asserts the exit status, and that the output has each of these parts.
    #[track_caller]
    pub fn is(self, status: i32, parts: &[&str]) -> Self {
        Self { ran: self.ran.is(status, parts), ..self }
    }

    /// The fields called `names` of each entry in one of the report's lists.
    pub fn fields(&self, list: &str, names: &[&str]) -> Value {
        let entries = self.report[list].as_array().unwrap().iter();
        entries
            .map(|entry| Value::from_iter(names.iter().map(|name| entry[name].clone())))
            .collect()
    }
}
