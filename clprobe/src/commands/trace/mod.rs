// Each module imports only from those above it.
mod args;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod files;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod linux;

pub use self::args::Args;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use self::linux::run;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn run(_: Args, _: std::time::Duration) -> anyhow::Result<std::process::ExitCode> {
    anyhow::bail!("trace is not supported on this system: it needs Linux with glibc")
}
