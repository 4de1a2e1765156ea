//! Any JSON as a saved profile: merged, written in every form, and read back.

#![no_main]

use cl_runtime::Profile;
use cl_runtime::profile::Format::*;

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    let Ok(mut profile) = serde_json::from_slice::<Profile>(json) else { return };
    for _ in 0..2 {
        let [table, saved, ..] = [Table, Json, KeyValue, Csv, ChromeTrace, Html].map(|format| {
            let mut text = Vec::new();
            profile.write(&mut text, format).unwrap();
            String::from_utf8(text).unwrap()
        });
        assert!(!table.contains(|letter: char| letter.is_control() && letter != '\n'));
        serde_json::from_str::<Profile>(&saved).unwrap();
        profile.timeline.spans().for_each(drop);
        profile.merge(profile.clone());
    }
});
