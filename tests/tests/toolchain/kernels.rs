//! `#[cl_kernels]` in a crate outside the workspace.

use std::fs;

use cl_property_tests::programs::{command, stdout_of, workspace};
use cl_property_tests::random_types;

use crate::consumers::{cargo_run, new_crate};

#[test]
fn a_changed_header_rebuilds_the_program_which_then_needs_no_files() {
    let dependency =
        "opencl = { package = 'cl-runtime', path = 'ROOT/cl-runtime', features = ['kernels'] }";
    let folder = new_crate("typed_kernels", dependency);
    let kernels = folder.path().join("my kernels");
    let write = |name: &str, text: &str| fs::write(kernels.join(name), text).unwrap();
    fs::create_dir(&kernels).unwrap();
    write("random.cl", &random_types::source(1, 100, &["double"]));
    write("arguments.cl", include_str!("../../kernels/arguments.cl"));
    write("sized.cl", "#include \"block.h\"\nkernel void clear(global block* x) {}");

    let output = |size| format!("(Kernels([\"take\"]), Kernels([\"clear\"])) {size}\n");
    for size in [3, 5] {
        write("block.h", &format!("typedef struct {{ char bytes[{size}]; }} block;"));
        assert_eq!(cargo_run(folder.path()), output(size));
    }
    folder.close().unwrap();
    let program = workspace().join("target/consumers/debug/typed_kernels");
    assert_eq!(stdout_of(&mut command(program)), output(5));
}
