//! This process's part in a search that the ranks of an MPI or Slurm job share.

use crate::inventory::Device;

/// Where launchers put a process's number among those of its own machine.
const LOCAL_RANK_VARIABLES: [&str; 4] =
    ["OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"];

#[derive(Clone, Copy)]
pub struct Ranks {
    own: usize,
    pub count: usize,
}

impl Ranks {
    pub fn of_this_process() -> Self {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        if let (Some(own), Some(count)) =
            (clprobe_layer::protocol::rank(), crate::commands::names::rank_count())
            && own < count
        {
            return Self { own: own as usize, count: count as usize };
        }
        Self { own: 0, count: 1 }
    }

    /// Each rank tries its own points, and learns from everybody's.
    pub fn owns(self, point: usize) -> bool {
        // Neighbouring points differ in their last define alone, so a remainder would give a rank one value of it.
        fastrand::Rng::with_seed((point / self.count) as u64).usize(..self.count)
            == (point + self.own) % self.count
    }

    /// The ranks of one machine take turns among the devices that are just like `first`.
    pub fn device_among<'a>(self, first: Device<'a>, fitting: &[Device<'a>]) -> Device<'a> {
        let alike = Vec::from_iter(fitting.iter().filter(|it| it.name() == first.name()));
        let local = LOCAL_RANK_VARIABLES.iter().find_map(|it| std::env::var(it).ok()?.parse().ok());
        match self.count {
            1 => first,
            _ => alike.get(local.unwrap_or(self.own) % alike.len().max(1)).map_or(first, |it| **it),
        }
    }
}
