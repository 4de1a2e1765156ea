//! Compiles the layer, which `clprobe trace` embeds. `layer/lib.rs` says why it is no package.

use std::env::{var, var_os};
use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=layer");
    println!("cargo::rustc-check-cfg=cfg(has_layer)");
    if var("CARGO_CFG_TARGET_OS")? != "linux" || var("CARGO_CFG_TARGET_ENV")? != "gnu" {
        return Ok(());
    }

    let mut rustc = Command::new(var("RUSTC")?);
    rustc.args(["layer/lib.rs", "--crate-name=layer", "--crate-type=cdylib", "--edition=2024"]);
    // It runs in someone else's hot loop, so it is optimised in every profile.
    rustc.args([
        "-Copt-level=3",
        "-Clto",
        "-Ccodegen-units=1",
        "-Cpanic=abort",
        "-Cforce-unwind-tables",
        "-Cstrip=debuginfo",
    ]);
    // A loader closes a library that has no platforms, while drivers' tables still point into it.
    rustc.arg("-Clink-arg=-Wl,-z,nodelete");
    rustc.args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(["--target", &var("TARGET")?, "-o"]);
    rustc.arg(Path::new(&var_os("OUT_DIR").unwrap_or_default()).join("layer.so"));
    if !rustc.status()?.success() {
        return Err("the layer did not compile".into());
    }
    println!("cargo::rustc-cfg=has_layer");
    Ok(())
}
