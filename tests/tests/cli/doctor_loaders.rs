//! `doctor` under each loader. A verdict is checked against the devices that the loader really shows.
//!
//! The loaders are the system's and a stand-in, or those in `TEST_LOADERS`, which `./dev loaders` sets.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use cl_property_tests::programs::stdout_of;

use crate::Ran;
use crate::doctor::{assert_finds, doctor, levels};
use crate::installation::{CUDA_LIKE_LOADER, Fake, Installation};

const VENDORS: &str = "OCL_ICD_VENDORS";

struct Loader {
    /// `ocl-icd`, `conda` for conda-forge's build of it, `khronos`, or `cuda` for CUDA's build of that.
    build: String,
    path: PathBuf,
}

fn loaders() -> impl Iterator<Item = Loader> {
    let list = std::env::var("TEST_LOADERS")
        .unwrap_or_else(|_| format!("ocl-icd=libOpenCL.so.1:cuda={}", CUDA_LIKE_LOADER.display()));
    let pairs = list.split(':').map(|pair| pair.split_once('=').unwrap());
    let loaders = pairs.map(|(build, path)| Loader { build: build.into(), path: path.into() });
    Vec::from_iter(loaders).into_iter().inspect(|loader| println!("under {}", loader.build))
}

impl Loader {
    fn is_ocl_icd(&self) -> bool {
        matches!(&*self.build, "ocl-icd" | "conda")
    }

    fn doctor(&self, installation: &Installation) -> Command {
        let mut command = doctor(installation);
        command.env("CL_RUNTIME_LIBRARY", &self.path);
        command
    }

    fn doctor_with(&self, of: &Installation, name: &str, value: impl AsRef<OsStr>) -> Command {
        let mut command = self.doctor(of);
        command.env(name, value);
        command
    }
}

/// Asserts that the loader shows the fake's device so many times.
#[track_caller]
fn assert_shows(command: &mut Command, times: usize) {
    let text = Ran::of(command).stdout;
    assert_eq!(text.matches("H200 has no compiler").count(), times, "{text}");
}

/// Asserts that the fake's device is shown, and that nothing is said against the installation.
#[track_caller]
fn assert_works(command: &mut Command) {
    let diagnosis = Ran::of(command).is(0, &["H200 has no compiler"]).json();
    for finding in diagnosis["findings"].as_array().unwrap() {
        let is_expected = ["no-compiler", "hidden-by-variable"].map(|code| finding["code"] == code);
        assert!(finding["level"] == "ok" || is_expected.contains(&true), "{diagnosis:#}");
    }
}

fn line_for(installation: &Installation, library: &str) -> String {
    format!("{}\n", installation.path(library).display())
}

#[test]
fn the_loader_is_named() {
    let installation = Installation::of(Fake::healthy());
    for loader in loaders() {
        let name = if loader.is_ocl_icd() { "which is ocl-icd" } else { "which is Khronos's" };
        assert_works(&mut loader.doctor(&installation));
        Ran::of(&mut loader.doctor(&installation)).is(0, &[name]);
    }
}

#[test]
fn only_ocl_icd_passes_over_what_follows_the_first_line() {
    for rest in ["\n", "# a comment\n"] {
        let installation = Installation::of(Fake::healthy());
        let text = line_for(&installation, "fake.so") + rest;
        let installation = installation.icd("fake", text);
        for loader in loaders() {
            let command = &mut loader.doctor(&installation);
            if loader.is_ocl_icd() {
                assert_works(command);
                let mut info = installation.command(&["--json"]);
                let report = Ran::of(info.env("CL_RUNTIME_LIBRARY", &loader.path)).json();
                assert_eq!(report["problems"], serde_json::json!([]));
            } else {
                assert_shows(command, 0);
                assert_finds(command, 1, "bad-icd-file", ["has a second line", "fake.icd"]);
            }
        }
    }
}

#[test]
fn only_ocl_icd_takes_a_file_for_the_folder() {
    let installation = Installation::of(Fake::healthy());
    let [icd, library] = ["vendors/fake.icd", "fake.so"].map(|name| installation.path(name));
    for loader in loaders() {
        for value in [&icd, &library, &"fake.icd".into()] {
            let command = &mut loader.doctor_with(&installation, VENDORS, value);
            if loader.is_ocl_icd() {
                assert_works(command);
            } else {
                assert_shows(command, 0);
                assert_finds(
                    command,
                    1,
                    "misread-variable",
                    ["only a folder", "OCL_ICD_FILENAMES"],
                );
                assert_finds(command, 1, "no-icd-file", [VENDORS, "above"]);
                assert!(levels(command, "driver").is_empty());
            }
        }
    }
}

#[test]
fn only_ocl_icd_takes_an_empty_variable_as_unset() {
    let installation = Installation::of(Fake::healthy());
    for loader in loaders() {
        let command = &mut loader.doctor_with(&installation, VENDORS, "");
        if loader.is_ocl_icd() {
            assert_works(command);
        } else {
            assert_finds(command, 1, "no-device", ["", ""]);
            assert_finds(command, 1, "misread-variable", ["is empty", "unset OCL_ICD_VENDORS"]);
        }
    }
}

#[test]
fn only_cudas_loader_needs_a_final_slash() {
    let installation = Installation::of(Fake::healthy());
    for loader in loaders() {
        let command = &mut loader.doctor_with(&installation, VENDORS, installation.path("vendors"));
        if loader.build == "cuda" {
            assert_shows(command, 0);
            assert_finds(command, 1, "misread-variable", ["final slash", "/vendors/"]);
        } else {
            assert_works(command);
        }
    }
}

#[test]
fn only_ocl_icd_reads_the_vendor_path() {
    let installation = Installation::of(Fake::healthy());
    for loader in loaders() {
        let mut command = loader.doctor(&installation);
        command.env_remove(VENDORS);
        if loader.is_ocl_icd() {
            assert_works(&mut command);
        } else {
            // The machine's own drivers are then in use, and decide the status.
            let text = Ran::of(&mut command).stdout;
            assert!(text.contains("ignores OPENCL_VENDOR_PATH, and so does not see"), "{text}");
            assert!(text.contains("(from /etc/OpenCL/vendors/pocl.icd) loads"), "{text}");
            assert!(!text.contains("fake.icd) loads") && !text.contains("H200 has no"), "{text}");
        }
    }
}

#[test]
fn only_khronos_reads_the_list_of_libraries() {
    let installation = Installation::of(Fake::healthy());
    let elsewhere = Installation::of(Fake::healthy());
    let list = format!("{}:libgone.so", elsewhere.path("fake.so").display());
    for loader in loaders() {
        let command = &mut loader.doctor_with(&installation, "OCL_ICD_FILENAMES", &list);
        if loader.is_ocl_icd() {
            assert_shows(command, 1);
            assert_finds(command, 0, "ignored-variable", ["ignores OCL_ICD_FILENAMES", "/vendors"]);
        } else {
            assert_shows(command, 2);
            assert_finds(command, 1, "missing-library", ["libgone.so", "out of OCL_ICD_FILENAMES"]);
        }
    }
}

#[test]
fn only_ocl_icd_shows_a_driver_twice() {
    let installation = Installation::of(Fake::healthy());
    let line = line_for(&installation, "fake.so");
    let installation = installation.icd("again", line);
    for loader in loaders() {
        let command = &mut loader.doctor(&installation);
        if loader.is_ocl_icd() {
            assert_shows(command, 2);
            assert_finds(command, 0, "listed-twice", ["again.icd", "remove "]);
        } else {
            assert_shows(command, 1);
            assert_works(command);
        }
    }
}

#[test]
fn only_ocl_icd_takes_a_function_that_is_exported_and_not_handed_out() {
    let installation = Installation::of(Fake::healthy().fault("find", "none"));
    for loader in loaders() {
        let command = &mut loader.doctor(&installation);
        if loader.is_ocl_icd() {
            assert_works(command);
        } else {
            assert_shows(command, 0);
            assert_finds(command, 1, "not-a-driver", ["clIcdGetPlatformIDsKHR", "fake.icd"]);
        }
    }
}

#[test]
fn only_ocl_icd_takes_a_driver_with_an_undefined_symbol() {
    let installation = Installation::of(Fake::healthy());
    let source = installation.path("wrapper.c");
    fs::write(&source, "void absent(void); void unused(void) { absent(); }").unwrap();
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-Wl,-z,lazy,--no-as-needed", "-o"]);
    stdout_of(cc.args([installation.path("wrapper.so"), source, installation.path("fake.so")]));
    let line = line_for(&installation, "wrapper.so");
    let installation = installation.icd("fake", line);
    for loader in loaders() {
        let command = &mut loader.doctor(&installation);
        if loader.is_ocl_icd() {
            assert_works(command);
        } else {
            assert_shows(command, 0);
            assert_finds(command, 1, "unloadable-library", ["undefined symbol: absent", ""]);
        }
    }
}

#[test]
fn only_condas_loader_enters_subfolders() {
    let (installation, inner) = (Installation::new(), Installation::of(Fake::healthy()));
    std::os::unix::fs::symlink(inner.path("vendors"), installation.path("vendors/inner")).unwrap();
    for loader in loaders() {
        let command = &mut loader.doctor(&installation);
        if loader.build == "conda" {
            assert_works(command);
            Ran::of(command).is(0, &["vendors/inner/fake.icd) loads"]);
        } else {
            assert_shows(command, 0);
            assert_finds(command, 1, "no-icd-file", ["has no .icd file", "install"]);
        }
    }
}

#[test]
fn only_condas_loader_has_another_folder_than_the_systems() {
    for loader in loaders() {
        let mut command = loader.doctor(&Installation::new());
        let text = Ran::of(command.env_remove(VENDORS).env_remove("OPENCL_VENDOR_PATH")).stdout;
        let is_conda = loader.build == "conda";
        assert_eq!(text.contains("(from /etc/OpenCL/vendors/pocl.icd) loads"), !is_conda, "{text}");
        assert_eq!(text.contains("this loader reads "), is_conda, "{text}");
    }
}

/// Asserts one clash, which names these `.icd` files and no other, and says what is lost.
#[track_caller]
fn assert_clash(command: &mut Command, pair: [&str; 2], loss: &str) {
    let diagnosis = Ran::of(command).is(1, &[]).json();
    let findings = diagnosis["findings"].as_array().unwrap();
    let clashes = Vec::from_iter(findings.iter().filter(|one| one["code"] == "driver-clash"));
    let [clash] = clashes[..] else { panic!("{diagnosis:#}") };
    let [cause, cure] = ["cause", "cure"].map(|field| clash[field].as_str().unwrap());
    assert!(cause.contains(loss) && cure.matches("remove ").count() == 2, "{diagnosis:#}");
    for file in pair.map(|name| format!("/{name}.icd")) {
        assert!(cause.contains(&file) && cure.contains(&file), "{diagnosis:#}");
    }
    assert!(findings.iter().all(|one| one["code"] != "platform-without-devices"), "{diagnosis:#}");
}

fn among_bystanders(installation: Installation) -> Installation {
    installation.fake("first", Fake::healthy()).fake("last", Fake::healthy())
}

#[test]
fn two_drivers_that_clash_are_named_among_others() {
    // Whichever is loaded second meets the other.
    let pair = |at: &str, kind: &str| {
        let beside = |other| Fake::healthy().fault(at, &format!("{kind} beside {other}"));
        among_bystanders(Installation::new().fake("a", beside("b")).fake("b", beside("a")))
    };
    for (installation, loss) in [
        (pair("devices", "none"), "shows no device"),
        (pair("platforms", "none"), "is gone"),
        (pair("load", "crash"), "crashed"),
        (pair("devices", "exit"), "no licence"),
    ] {
        for loader in loaders() {
            assert_clash(&mut loader.doctor(&installation), ["a", "b"], loss);
        }
    }
}

#[test]
fn a_driver_that_breaks_anothers_compiler_is_named() {
    let spoiler = Fake::healthy().fault("load", "set POCL_EXTRA_BUILD_FLAGS=-Dprobe=+");
    let installation = among_bystanders(Installation::new().pocl().fake("spoiler", spoiler));
    for loader in loaders() {
        assert_clash(&mut loader.doctor(&installation), ["pocl", "spoiler"], "cannot run a kernel");
    }
}

#[test]
fn a_driver_that_fails_alone_too_is_no_clash() {
    for (at, kind) in [("devices", "crash"), ("load", "crash"), ("context", "crash")] {
        let installation = among_bystanders(Installation::of(Fake::new().fault(at, kind)));
        for loader in loaders() {
            let ran = Ran::of(&mut loader.doctor(&installation)).is(1, &["driver-fault"]);
            assert!(!ran.stdout.contains("driver-clash"), "{}", ran.stdout);
        }
    }
}

#[test]
fn a_loaders_own_driver_is_no_clash() {
    let (installation, own) =
        (among_bystanders(Installation::new()), Installation::of(Fake::healthy()));
    let loader = Loader { build: "cuda".into(), path: CUDA_LIKE_LOADER.clone() };
    let command = &mut loader.doctor_with(&installation, "BUILT_IN_DRIVER", own.path("fake.so"));
    assert_shows(command, 3);
    assert_works(command);
}

#[test]
#[ignore = "needs PoCL 7 from conda-forge: run ./dev loaders"]
fn two_builds_of_pocl_are_named() {
    let newer = fs::read(std::env::var_os("TEST_POCL7_ICD").unwrap()).unwrap();
    let older = fs::read("/etc/OpenCL/vendors/pocl.icd").unwrap();
    // Both orders, whichever way the folder is listed.
    for (a, b) in [(&older, &newer), (&newer, &older)] {
        let installation = among_bystanders(Installation::new().icd("a", a).icd("b", b));
        for loader in loaders() {
            assert_clash(&mut loader.doctor(&installation), ["a", "b"], "alone, but");
        }
    }
}
