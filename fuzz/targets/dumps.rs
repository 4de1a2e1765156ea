//! Any text as clinfo's output: opened, asked, shown, saved and read back.

#![no_main]

use cl_runtime::{Device, Report};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let Ok(report) = Report::open(&file) else { return };
    let _ = Device::select().matching("a").extension("cl_khr_fp64").all_in(&report);
    assert!(!report.to_string().contains(|letter: char| letter.is_control() && letter != '\n'));
    if report.host.is_partial() {
        let saved = serde_json::to_string(&report).unwrap();
        assert_eq!(
            serde_json::from_str::<Report>(&saved).unwrap().platforms.len(),
            report.platforms.len()
        );
    }
});
