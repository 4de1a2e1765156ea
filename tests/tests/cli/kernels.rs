use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

use cl_property_tests::emulation::WineLacks;
use cl_property_tests::programs::{self, as_people_save_it};

use crate::{Ran, clprobe};

const SOURCE: &str = "#include \"real.h\"\n\
    __attribute__((reqd_work_group_size(SIDE, 1, 1)))\n\
    kernel void scale(global float* x, \\\n real by) { x[0] *= by; } // größe\n";

#[test]
fn a_source_shows_the_same_kernels_however_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("scale.cl");
    fs::write(folder.path().join("real.h"), "typedef float real;").unwrap();
    // From its folder, where even a driver behind wine finds the header.
    let clprobe = |args: &[&str]| Ran::of(programs::clprobe(args).current_dir(&folder));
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
    clprobe(&["kernels", name])
        .is(1, &["Did not build", &format!("{}:2:", name.replace('\\', "/")), "oops"]);

    file.as_file().set_len(17 << 20).unwrap();
    clprobe(&["kernels", name]).is(2, &["limit of 16 MiB"]);
    clprobe(&["kernels", "/nowhere.cl"]).is(2, &["/nowhere.cl: cannot read it"]);
}

/// Files in a new folder, which is the current one for `kernels`.
struct Project(tempfile::TempDir);

impl Project {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, file: impl AsRef<Path>, text: &str) {
        let file = self.0.path().join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    fn kernels(&self, file: impl AsRef<OsStr>, options: &str) -> Command {
        let mut command = programs::clprobe(&["kernels", "--options", options]);
        command.arg(file).current_dir(self.0.path());
        command
    }
}

/// The kernel's name tells which header was found.
const NAMED_BY_HEADER: &str = "#include \"name.h\"\nkernel void NAME(global int* x) { *x = 1; }";

#[test]
fn a_header_beside_the_file_wins_whatever_the_folder_is_called() {
    if WineLacks::PATHS.rules_out() {
        return;
    }
    let names = ["plain", "my kernels", "bob's", "größe"].map(OsStr::new).into_iter();
    #[cfg(target_os = "linux")]
    let names = names.chain(
        [&b"bob's \"best\""[..], b"latin\xe9"].map(std::os::unix::ffi::OsStrExt::from_bytes),
    );
    for folder in names.map(Path::new) {
        let project = Project::new();
        project.write(folder.join("k.cl"), NAMED_BY_HEADER);
        project.write(folder.join("name.h"), "#define NAME beside");
        Ran::of(&mut project.kernels(folder.join("k.cl"), "")).is(0, &["kernel beside("]);

        project.write("name.h", "#define NAME current");
        for file in [folder.join("k.cl"), project.0.path().join(folder).join("k.cl")] {
            Ran::of(&mut project.kernels(file, "-I .")).is(0, &["kernel beside("]);
        }
    }
}

#[test]
fn the_include_folders_come_next_and_the_current_folder_last() {
    if WineLacks::PATHS.rules_out() {
        return;
    }
    let project = Project::new();
    project.write("src/k.cl", NAMED_BY_HEADER);
    project.write("name.h", "#define NAME current");
    project.write("lib/name.h", "#define NAME lib");
    project.write("my lib/name.h", "#define NAME spaced");
    project.write("src/lib/name.h", "#define NAME relative_to_the_file");
    for (options, name) in [
        ("", "current"),
        ("-I missing -Ilib", "lib"),
        (r#"-I "my lib" -I lib"#, "spaced"),
        ("-D UNUSED=1 -I'my lib'", "spaced"),
    ] {
        Ran::of(&mut project.kernels("src/k.cl", options)).is(0, &[&format!("kernel {name}(")]);
    }
    Ran::of(&mut project.kernels("src/k.cl", "-I")).is(2, &["-I in the options needs a folder"]);
}

#[test]
fn computed_nested_and_parent_includes_start_at_the_file_too() {
    if WineLacks::PATHS.rules_out() {
        return;
    }
    let project = Project::new();
    let source =
        "#define HEADER \"inner/first.h\"\n#include HEADER\nkernel void NAME(global int* x) {}";
    project.write("a b/src/k.cl", source);
    project.write("a b/src/inner/first.h", "#include \"second.h\"");
    project.write("a b/src/second.h", "#include \"../third.h\"");
    project.write("a b/third.h", "#define NAME beside");
    project.write("inner/first.h", "#error current");
    project.write("second.h", "#error current");
    Ran::of(&mut project.kernels("a b/src/k.cl", "")).is(0, &["kernel beside("]);
}

#[test]
fn the_log_names_a_header_by_a_path_that_opens() {
    if WineLacks::PATHS.rules_out() {
        return;
    }
    let project = Project::new();
    project.write("my src/k.cl", "#include \"near.h\"\n#include \"far.h\"\n");
    project.write("my src/near.h", "oops a;\n");
    project.write("my lib/far.h", "\noops b;\n");
    Ran::of(&mut project.kernels("./my src/k.cl", "-I 'my lib'"))
        .is(1, &[" ./my src/near.h:1:", " my lib/far.h:2:"]);
}

#[cfg(target_os = "linux")]
#[test]
fn relative_paths_in_the_environment_still_start_at_the_current_folder() {
    let project = Project::new();
    project.write("my src/k.cl", NAMED_BY_HEADER);
    project.write("my src/name.h", "#define NAME beside");
    project.write("my tmp/empty", "");
    project.write("vendors/pocl.icd", &fs::read_to_string("/etc/OpenCL/vendors/pocl.icd").unwrap());
    let mut command = project.kernels("my src/k.cl", "");
    command.envs([
        ("POCL_CACHE_DIR", "cache"),
        ("TMPDIR", "my tmp"),
        ("OCL_ICD_VENDORS", "vendors/"),
    ]);
    Ran::of(&mut command).is(0, &["kernel beside("]);
    let count = |folder| fs::read_dir(project.0.path().join(folder)).unwrap().count();
    assert!(count("my src") == 2 && count("cache") > 0);
}
