//! The registers and spills that NVIDIA's assembler writes into a build log.

use crate::isolate::job_data::Registers;

/// The build option that makes the assembler log them, on devices with [`EXTENSION`].
pub const OPTION: &str = "-cl-nv-verbose";
pub const EXTENSION: &str = "cl_nv_compiler_options";

impl Registers {
    pub fn in_log(log: &str, kernel: &str) -> Option<Self> {
        let mut parts = log.split("Compiling entry function '");
        let own =
            parts.find(|part| part.split_once('\'').is_some_and(|(name, _)| name == kernel))?;
        // The first figures are the kernel's own. Those of the functions that it calls come later.
        let before = |words| own.split_once(words)?.0.rsplit(' ').next()?.parse().ok();
        Some(Self {
            count: before(" registers")?,
            spill_store_bytes: before(" bytes spill stores")?,
            spill_load_bytes: before(" bytes spill loads")?,
        })
    }
}

/// What the log would be without [`OPTION`].
pub fn without_statistics(log: &str) -> String {
    let is_statistic =
        |line: &str| line.starts_with("ptxas info") || line.contains(" bytes stack frame, ");
    String::from_iter(log.split_inclusive('\n').filter(|line| !is_statistic(line)))
        .trim()
        .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kernel_has_its_own_figures_and_the_warnings_stay() {
        let log = std::fs::read_to_string("../tests/data/ptx/kernels.log").unwrap();
        let log =
            log.replacen("0 bytes spill stores, 0 bytes", "176 bytes spill stores, 312 bytes", 1);
        let figures = |kernel| {
            Registers::in_log(&log, kernel)
                .map(|it| [it.count, it.spill_store_bytes, it.spill_load_bytes])
        };
        assert_eq!(
            ["sample", "lookup", "look"].map(figures),
            [Some([10, 176, 312]), Some([12, 0, 0]), None]
        );
        let rest = without_statistics(&log);
        assert_eq!([rest.lines().count(), rest.matches("Warning").count()], [4, 4]);
    }
}
