//! The environment variables that both the layer and the tool read.

/// The variable that lists the layers which a loader is to load.
pub const LAYERS_VARIABLE: &str = "OPENCL_LAYERS";
/// The variable that lists drivers. The layer is listed there too, for loaders that ignore layers.
pub const DRIVERS_VARIABLE: &str = "OCL_ICD_FILENAMES";

/// The variable that names the library to which NVTX reports a program's ranges.
pub const NVTX_VARIABLE: &str =
    if usize::BITS == 64 { "NVTX_INJECTION64_PATH" } else { "NVTX_INJECTION32_PATH" };

/// Where launchers put a process's rank. Slurm's variable is last, because a batch script has it too.
const RANK_VARIABLES: [&str; 7] = [
    "OMPI_COMM_WORLD_RANK",
    "PMIX_RANK",
    "PMI_RANK",
    "MV2_COMM_WORLD_RANK",
    "PALS_RANKID",
    "ALPS_APP_PE",
    "SLURM_PROCID",
];

/// The rank that an MPI launcher or Slurm has given this process.
pub fn rank() -> Option<u32> {
    RANK_VARIABLES.iter().find_map(|name| std::env::var(name).ok()?.parse().ok())
}
