//! Compiles `library/` into the shared library whose bytes this package exports.
//!
//! Stable Cargo cannot hand one package's `cdylib` to another, so this script calls rustc itself.

use std::env::{var, var_os};
use std::error::Error;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The library runs in someone else's hot loop, so it is optimised in every profile.
const CODEGEN_FLAGS: [&str; 6] = [
    "-Copt-level=3",
    "-Ccodegen-units=1",
    "-Cembed-bitcode",
    "-Cpanic=abort",
    "-Cforce-unwind-tables",
    "-Cstrip=debuginfo",
];

/// Rustflags with these words are not passed on. They would make the library need a runtime that the
/// traced program lacks, write files into that program's folder, or not link as a shared library.
const UNFIT_FLAGS: [&str; 6] =
    ["coverage", "profile-generate", "sanitizer", "sancov", "crt-static", "prefer-dynamic"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=library");
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-check-cfg=cfg(has_library)");
    if var("CARGO_CFG_TARGET_OS")? != "linux" || var("CARGO_CFG_TARGET_ENV")? != "gnu" {
        return Ok(());
    }

    let out = PathBuf::from(var_os("OUT_DIR").ok_or("Cargo has not set OUT_DIR")?);
    fs::create_dir_all(out.join("collect"))?;
    for (name, text) in cl_profile::collect::SOURCE_FILES {
        fs::write(out.join("collect").join(name), text)?;
    }
    fs::write(out.join("cl_profile.rs"), "pub mod collect;")?;

    compile("cl_profile", &out.join("cl_profile.rs"), &out, &["--crate-type=rlib"])?;
    compile("clprobe_layer", "src/lib.rs".as_ref(), &out, &["--crate-type=rlib"])?;
    let flags = [
        "--crate-type=cdylib",
        "--extern=cl_profile",
        "--extern=clprobe_layer",
        "-Clto",
        // A loader closes a library that has no platforms, while drivers' tables still point into it.
        "-Clink-arg=-Wl,-z,nodelete",
    ];
    compile("layer", "library/lib.rs".as_ref(), &out, &flags)?;
    println!("cargo::rustc-cfg=has_library");
    Ok(())
}

/// Compiles one crate for the target into `out`, where later crates find it.
fn compile(name: &str, root: &Path, out: &Path, flags: &[&str]) -> Result<(), Box<dyn Error>> {
    // `RUSTC_WORKSPACE_WRAPPER` is left out. It is how clippy runs, and clippy sees this code anyway.
    let wrapper = var_os("RUSTC_WRAPPER").filter(|wrapper| !wrapper.is_empty());
    let programs = Vec::from_iter(wrapper.into_iter().chain([OsString::from(var("RUSTC")?)]));
    let mut rustc = Command::new(&programs[0]);
    rustc.args(&programs[1..]).arg(root).args(["--crate-name", name, "--edition=2024"]);
    rustc.args(["--cap-lints=allow", "--target", &var("TARGET")?]);
    rustc.arg("--out-dir").arg(out).arg("-L").arg(out);
    rustc.args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    // The last of two flags wins, so ours follow the user's.
    rustc.args(user_flags()).args(CODEGEN_FLAGS).args(flags);
    match rustc.status()?.success() {
        true => Ok(()),
        false => Err(format!("the layer's crate `{name}` did not compile").into()),
    }
}

/// The rustflags of this build, without the [`UNFIT_FLAGS`].
fn user_flags() -> Vec<String> {
    // An option is joined to its value, so that the two are dropped together.
    let joined = (var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default())
        .replace("--codegen\x1f", "-C")
        .replace("--codegen=", "-C")
        .replace("-C\x1f", "-C")
        .replace("-Z\x1f", "-Z");
    let is_unfit = |flag: &str| {
        (flag.starts_with("-C") || flag.starts_with("-Z"))
            && UNFIT_FLAGS.iter().any(|word| flag.contains(word))
    };
    joined.split_terminator('\x1f').filter(|flag| !is_unfit(flag)).map(String::from).collect()
}
