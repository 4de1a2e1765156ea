//! `clprobe doctor` with drivers in the registry of Windows. It is a suite of its own, because every
//! other process would see them.

#![cfg(windows)]

use std::sync::{Mutex, PoisonError};

use cl_property_tests::programs::{Ran, clprobe, compile_library};
use cl_property_tests::recording::NVIDIA;
use cl_property_tests::skip;
use windows_registry::{Key, LOCAL_MACHINE};

const VENDORS: &str = r"SOFTWARE\Khronos\OpenCL\Vendors";
const DISPLAY_CLASS: &str = "{4d36e968-e325-11ce-bfc1-08002be10318}";
const ADAPTER: &str = r"SYSTEM\CurrentControlSet\Enum\PCI\VEN_FFFF&DEV_0001";

fn adapters_driver() -> String {
    format!(r"SYSTEM\CurrentControlSet\Control\Class\{DISPLAY_CLASS}\0099")
}

/// Gives the test the empty key of vendors, and the path of a driver that loads.
fn with_registry(test: impl FnOnce(&Key, &str)) {
    struct Cleared;
    impl Drop for Cleared {
        fn drop(&mut self) {
            for key in [VENDORS, ADAPTER, &adapters_driver()] {
                let _ = LOCAL_MACHINE.remove_tree(key);
            }
        }
    }

    static TURN: Mutex<()> = Mutex::new(());
    if std::env::var_os("TEST_MAY_WRITE_REGISTRY").is_none() {
        return skip("it would overwrite this machine's list of drivers");
    }
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    drop(Cleared);
    let (_cleared, folder) = (Cleared, tempfile::tempdir().unwrap());
    let driver = folder.path().join("driver.dll");
    compile_library("icd.rs", &driver);
    std::fs::write(folder.path().join("driver.dll.tsv"), NVIDIA).unwrap();
    test(&LOCAL_MACHINE.create(VENDORS).unwrap(), driver.to_str().unwrap());
}

#[track_caller]
fn doctor(status: i32, parts: &[&str]) -> String {
    Ran::of(&mut clprobe(&["doctor", "--timeout", "30"])).is(status, parts).stdout
}

#[test]
fn each_library_in_the_key_of_vendors_is_examined() {
    with_registry(|vendors, driver| {
        vendors.set_u32(driver, 0).unwrap();
        doctor(0, &[&format!(r"{driver} (from HKLM\{VENDORS}) loads")]);

        vendors.set_u32(r"C:\gone.dll", 0).unwrap();
        let gone = format!(r"C:\gone.dll (from HKLM\{VENDORS})");
        doctor(1, &[&format!("{gone} does not exist"), "remove its value"]);
        let report = Ran::of(&mut clprobe(&["info", "--json"])).json();
        assert!(
            report["problems"][0].as_str().unwrap().contains(&format!("{gone} failed to load"))
        );
    });
}

#[test]
fn a_value_that_the_loader_passes_over_is_a_warning() {
    with_registry(|vendors, _| {
        vendors.set_u32("a.dll", 1).unwrap();
        vendors.set_string("b.dll", "a text").unwrap();
        vendors.set_u32("c.dll", 0).unwrap();
        let causes = [
            ("a.dll", "its value is not 0"),
            ("b.dll", "its value is not a DWORD"),
            ("c.dll", "it stops at an earlier value"),
        ];
        let lines = causes.map(|(name, why)| format!(r"over {name} (from HKLM\{VENDORS}): {why}"));
        doctor(0, &lines.each_ref().map(String::as_str));
    });
}

#[test]
fn a_display_adapter_names_its_driver_in_either_type_of_string() {
    with_registry(|vendors, driver| {
        let adapter = LOCAL_MACHINE.create(format!(r"{ADAPTER}\0")).unwrap();
        adapter.set_string("ClassGUID", DISPLAY_CLASS).unwrap();
        adapter.set_string("DeviceDesc", "Test GPU").unwrap();
        adapter.set_string("Driver", format!(r"{DISPLAY_CLASS}\0099")).unwrap();
        let software = LOCAL_MACHINE.create(adapters_driver()).unwrap();
        assert!(!doctor(0, &[]).contains("Test GPU"));

        software.set_string("OpenCLDriverName", r"C:\gone.dll").unwrap();
        doctor(1, &[r"C:\gone.dll (from the display adapter Test GPU) does not exist"]);

        software.set_multi_string("OpenCLDriverName", &[driver, "unread.dll"]).unwrap();
        vendors.set_u32(driver, 0).unwrap();
        let findings = doctor(0, &["(from the display adapter Test GPU) loads", "is loaded once"]);
        assert!(!findings.contains("unread.dll"), "{findings}");
    });
}

#[test]
fn a_variable_that_the_loader_ignores_is_a_warning() {
    with_registry(|_, driver| {
        Ran::of(clprobe(&["doctor"]).env("OCL_ICD_FILENAMES", driver))
            .is(0, &["ignores OCL_ICD_FILENAMES", &format!(r"add each library to HKLM\{VENDORS}")]);
    });
}
