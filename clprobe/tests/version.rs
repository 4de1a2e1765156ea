//! With a test here, `cargo test` builds the binary that the workspace's end-to-end tests run.

#[test]
fn version_is_the_packages() {
    let mut clprobe = std::process::Command::new(env!("CARGO_BIN_EXE_clprobe"));
    let output = clprobe.arg("--version").output().unwrap();
    assert_eq!(output.stdout, concat!("clprobe ", env!("CARGO_PKG_VERSION"), "\n").as_bytes());
}
