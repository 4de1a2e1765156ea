//! `#[cl_kernels]` in a crate outside the workspace.

use std::fs;

use cl_property_tests::programs::{command, stdout_of, workspace};
use cl_property_tests::random_types;

use crate::consumers::{cargo_run, new_crate};

#[test]
fn a_changed_header_rebuilds_the_program_which_needs_its_files_only_to_reload() {
    let dependency =
        "opencl = { package = 'cl-runtime', path = 'ROOT/cl-runtime', features = ['kernels'] }";
    let folder = new_crate("typed_kernels", dependency);
    let kernels = folder.path().join("my kernels");
    let write = |name: &str, text: &str| fs::write(kernels.join(name), text).unwrap();
    fs::create_dir(&kernels).unwrap();
    write("random.cl", &random_types::source(1, 100, &["double"]));
    write("arguments.cl", include_str!("../../kernels/arguments.cl"));
    write("generic.cl", include_str!("../../kernels/generic.cl"));
    let script = format!(
        "fn main() {{ std::fs::write(std::env::var(\"OUT_DIR\").unwrap() + \"/constants.cl\", {:?}).unwrap() }}",
        include_str!("../../kernels/constants.cl")
    );
    fs::write(folder.path().join("build.rs"), script).unwrap();
    write("sized.cl", "#include \"block.h\"\nkernel void clear(global block* x) {}");

    let output = |size| format!("(Kernels([\"take\"]), Kernels([\"clear\"])) {size}\n");
    for size in [3, 5] {
        write(
            "block.h",
            &format!("typedef struct {{ char bytes[{size}]; }} block;\n#define BY 2.0f"),
        );
        assert_eq!(cargo_run(folder.path()), output(size));
    }
    let program = workspace().join("target/consumers/debug/typed_kernels");
    let (edits, outcomes): (Vec<_>, String) = [
        ("void clear(global block* x) {} kernel void more() {}", "2"),
        ("void clear(global block* y) {}", "kernel `clear`: the device has no argument `x`"),
        (
            "void clear(global block* x) {}\n#undef BY\n#define BY 2",
            "cannot reload the kernels: Rust has the constant `float BY = 2.0`, and the files no longer do",
        ),
        (
            "void clear(global block* x) {",
            "cannot reload the kernels: my kernels/sized.cl:2: a bracket here is never closed",
        ),
    ]
    .map(|(edit, outcome)| (format!("#include \"block.h\"\nkernel {edit}"), format!("{outcome}\n")))
    .into_iter()
    .unzip();
    assert_eq!(stdout_of(command(&program).args(edits)), output(5) + &outcomes);

    folder.close().unwrap();
    assert_eq!(stdout_of(&mut command(program)), output(5));
}
