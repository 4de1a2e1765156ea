//! For `clprobe capture`: hands one launch to the tool, with its code and its memory.

// Each module imports only from those above it.
mod json;

mod code;
mod memory;
mod settings;
mod sweeper;

mod arguments;
mod piece;

mod copier;

mod launch;

use std::io;
use std::path::PathBuf;

pub use self::code::{Embedded, begin_build, origin_of_link, undo_build};
pub use self::launch::launch;
pub use self::settings::*;
use super::arguments::Arguments;
use crate::driver::{SUCCESS, Status, Table};
use crate::folder;
use crate::protocol::capture::MEMORY_FOLDER;

/// Completes "the launch cannot be captured: ...".
struct Refusal(String);

impl Refusal {
    fn unwritten(error: io::Error) -> Self {
        Self(format!("its files cannot be written: {error}"))
    }

    fn failed(what: &str, status: Status) -> Self {
        Self(format!("{what} failed with status {status}"))
    }
}

impl From<&str> for Refusal {
    fn from(reason: &str) -> Self {
        Self(reason.to_owned())
    }
}

fn memory_file(name: &str) -> PathBuf {
    folder::path(MEMORY_FOLDER).join(name)
}

/// Makes a call of our own, which the driver must be able to take.
unsafe fn ask<A: Arguments>(driver: &Table, mut it: A) -> Result<A::Output, Refusal> {
    let (name, mut status) = (A::FUNCTION.name(), SUCCESS);
    let function =
        driver.entry(A::FUNCTION).ok_or_else(|| Refusal(format!("there is no {name}")))?;
    it.status_out().into_iter().for_each(|place| *place = &raw mut status);
    // SAFETY: the caller vouches for the arguments.
    unsafe {
        let output = it.pass_to(function as *mut ());
        match it.status(output) {
            SUCCESS => Ok(output),
            failure => Err(Refusal::failed(name, failure)),
        }
    }
}
