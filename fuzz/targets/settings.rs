//! Any text as the profiler's config file.

#![no_main]

use cl_runtime::profile::{Settings, Timeline};

libfuzzer_sys::fuzz_target!(|text: &str| {
    match text.parse::<Settings>() {
        Ok(settings) => assert!(settings.sample > 0 && settings.timeline <= Timeline::MAX_SPANS),
        Err(error) => {
            let message = error.to_string();
            assert!(
                message.starts_with("line ") && !message.contains(char::is_control),
                "{message:?}"
            );
        }
    }
});
