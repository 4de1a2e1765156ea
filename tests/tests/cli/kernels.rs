use std::fs;

use cl_property_tests::programs::as_people_save_it;

use crate::clprobe;

const SOURCE: &str = "#include \"real.h\"\n\
    __attribute__((reqd_work_group_size(SIDE, 1, 1)))\n\
    kernel void scale(global float* x, \\\n real by) { x[0] *= by; } // größe\n";

#[test]
fn a_source_shows_the_same_kernels_however_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("scale.cl");
    fs::write(folder.path().join("real.h"), "typedef float real;").unwrap();
    let args = ["kernels", file.to_str().unwrap(), "--options", "-D SIDE=8"];
    for bytes in as_people_save_it(SOURCE) {
        fs::write(&file, bytes).unwrap();
        clprobe(&args).is(
            0,
            &["kernel scale(global float* x, real by)", "[8, 1, 1]", "CL_KERNEL_LOCAL_MEM_SIZE"],
        );
    }
    let kernel = &clprobe(&[&args[..], &["--json"]].concat()).json()["kernels"][0];
    assert_eq!(kernel["arguments"][1]["properties"]["CL_KERNEL_ARG_NAME"], "by");
    assert_eq!(kernel["properties"]["CL_KERNEL_COMPILE_WORK_GROUP_SIZE"][0], 8);
}

#[test]
fn a_failed_build_is_a_no_with_the_files_name_and_line() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let name = file.path().to_str().unwrap();
    fs::write(name, "\nkernel void k() { oops; }").unwrap();
    clprobe(&["kernels", name]).is(1, &["Did not build", &format!("{name}:2:"), "oops"]);

    file.as_file().set_len(17 << 20).unwrap();
    clprobe(&["kernels", name]).is(2, &["limit of 16 MiB"]);
    clprobe(&["kernels", "/nowhere.cl"]).is(2, &["/nowhere.cl: cannot read it"]);
}
