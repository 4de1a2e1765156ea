// Each module imports only from those above it.
mod args;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod text;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod linux;

pub use self::args::Args;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use self::linux::run;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn run(_: Args) -> anyhow::Result<std::process::ExitCode> {
    anyhow::bail!("sanitize is not supported on this system: it needs Linux with glibc")
}
