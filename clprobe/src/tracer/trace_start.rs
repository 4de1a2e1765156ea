//! Tells whether a file still has the text that a build has read.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// When the trace began, on the clock of files. The default is now.
#[derive(Clone, Copy)]
pub struct TraceStart(Duration);

impl Default for TraceStart {
    fn default() -> Self {
        Self(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
    }
}

impl TraceStart {
    /// The tool sees a header only some time after a build has read it. So the two are known to
    /// have read the same text only if the file is older than the trace.
    pub fn finds_unchanged(self, header: &Path) -> bool {
        let began = (self.0.as_secs() as i64, i64::from(self.0.subsec_nanos()));
        header.metadata().is_ok_and(|file| (file.ctime(), file.ctime_nsec()) < began)
    }
}
