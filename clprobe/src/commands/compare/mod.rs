// Each module imports only from those above it.
mod args;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod devices;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod picture;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod runner;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod sanitizer;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod tally;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod report;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod saving;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod referee;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod text;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod linux;

pub use self::args::Args;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use self::linux::run;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn run(_: Args, _: std::time::Duration) -> anyhow::Result<std::process::ExitCode> {
    anyhow::bail!("compare is not supported on this system: it needs Linux with glibc")
}
