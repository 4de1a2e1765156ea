//! The names of a program's kernels, for `Fault::LongNamesOverrunList`.

use super::Program;
use crate::error::Result;
use crate::fault::Fault;
use crate::{Query, info};

/// Lists of names of 130 bytes were measured to be safe, and some of 200 bytes to overrun.
const LONGEST_SAFE_NAME: usize = 120;

impl Program {
    /// The reply to a query of the kernels' names or number, if the driver must not be asked for it.
    pub(super) fn reply_about_names(&self, id: u32) -> Option<Result<Vec<u8>>> {
        let wants_names = id == info::CL_PROGRAM_KERNEL_NAMES::INFO.id;
        if !(wants_names || id == info::CL_PROGRAM_NUM_KERNELS::INFO.id)
            || !self.context().order().faults().has(Fault::LongNamesOverrunList)
        {
            return None;
        }
        let binaries = self.read_binaries().ok()?;
        let ptx = String::from_utf8_lossy(binaries.first()?);
        let names = entries_of(&ptx);
        names.iter().any(|name| name.len() > LONGEST_SAFE_NAME).then(|| match wants_names {
            true => Ok((names.join(";") + "\0").into_bytes()),
            false => Ok(names.len().to_ne_bytes().into()),
        })
    }
}

/// The kernels that a text of PTX defines, each on a line such as `.visible .entry NAME(`.
fn entries_of(ptx: &str) -> Vec<&str> {
    fn name_in(line: &str) -> Option<&str> {
        let mut words = line.split('(').next()?.split_ascii_whitespace();
        words.find(|word| !matches!(*word, ".visible" | ".weak")).filter(|it| *it == ".entry")?;
        words.next()
    }
    ptx.lines().filter_map(name_in).collect()
}

#[test]
fn only_the_entries_of_ptx_are_kernels() {
    let ptx = "// .entry remark(\n.func helper(\n.entry first(\n.visible .entry second()\n";
    assert_eq!(entries_of(ptx), ["first", "second"]);
}
