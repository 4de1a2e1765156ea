//! What the layer says of one launch.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clprobe_layer::protocol::HostNs;
use serde::Deserialize;

use crate::isolate::{Copies, Snapshot};
use crate::tracer::capture::Draft;

/// The layer leaves the launch's files as they are until this value is dropped.
#[derive(Deserialize)]
pub struct Launch {
    #[serde(flatten)]
    pub origin: Origin,
    /// The launch's code, arguments and memory, or why they could not be copied.
    pub copy: Result<Copied, String>,
    #[serde(skip)]
    ticket: PathBuf,
}

/// Which launch of the program is meant.
#[derive(Clone, Deserialize)]
pub struct Origin {
    pub kernel: String,
    /// The launch's number among its kernel's in its process, from 1.
    pub number: u64,
    /// When the launch was enqueued.
    pub at: HostNs,
    pub(super) site: u32,
    #[serde(skip)]
    pub(super) pid: u32,
}

#[derive(Deserialize)]
pub struct Copied {
    pub draft: Draft,
    /// The program's IL or binary, if it has no source.
    pub(super) code_file: Option<PathBuf>,
    pub blocks: Vec<Copies>,
    /// If the copies may not have ended yet, a file whose byte the device sets once they have.
    done: Option<Snapshot>,
    /// Whether another command may have written the launch's buffers while it ran.
    pub may_overlap: bool,
    /// How long the layer has waited for the launch.
    pub took_ns: u64,
}

impl Launch {
    /// Reads the ticket of this number in a process's folder, if it is there yet.
    pub(super) fn read(folder: &Path, pid: u32, number: u64) -> Result<Option<Self>> {
        let ticket = folder.join(number.to_string());
        let Ok(json) = fs::read(&ticket) else { return Ok(None) };
        let mut launch: Self = serde_json::from_slice(&json).context("cannot read a launch")?;
        (launch.ticket, launch.origin.pid) = (ticket, pid);
        if let Ok(Copied { code_file, blocks, done, .. }) = &mut launch.copy {
            for block in blocks.iter_mut() {
                let mut hasher = DefaultHasher::new();
                (folder, block.id).hash(&mut hasher);
                block.id = hasher.finish();
            }
            let snapshots =
                blocks.iter_mut().flat_map(|it| [&mut it.before, &mut it.after]).chain(done);
            snapshots
                .map(|it| &mut it.file)
                .chain(code_file)
                .for_each(|file| *file = folder.join(&file));
        }
        Ok(Some(launch))
    }

    /// Whether the layer did not wait for the launch.
    pub(super) fn was_held(&self) -> bool {
        self.copy.as_ref().is_ok_and(|it| it.done.is_some())
    }

    pub(super) fn has_ended(&self) -> bool {
        let done = self.copy.as_ref().ok().and_then(|it| it.done.as_ref());
        done.is_none_or(|done| fs::read(&done.file).is_ok_and(|byte| byte == [1]))
    }
}

impl Drop for Launch {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.ticket);
    }
}
