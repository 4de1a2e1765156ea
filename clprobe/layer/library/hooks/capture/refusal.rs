//! Why a launch cannot be captured or checked, and the calls of our own whose failure is such a reason.

use std::io;

use crate::driver::{SUCCESS, Status, Table};
use crate::hooks::arguments::Arguments;

/// A reason that completes "the launch cannot be captured: ..." or "the launch is unchecked: ...".
pub struct Refusal(pub String);

impl Refusal {
    pub fn unwritten(error: io::Error) -> Self {
        Self(format!("its files cannot be written: {error}"))
    }

    pub fn failed(what: &str, status: Status) -> Self {
        Self(format!("{what} failed with status {status}"))
    }
}

impl From<&str> for Refusal {
    fn from(reason: &str) -> Self {
        Self(reason.to_owned())
    }
}

/// Makes a call of our own to the driver. A missing function or a failure is a reason to refuse.
pub unsafe fn ask<A: Arguments>(driver: &Table, mut it: A) -> Result<A::Output, Refusal> {
    let (name, mut status) = (A::FUNCTION.name(), SUCCESS);
    it.status_out().into_iter().for_each(|place| *place = &raw mut status);
    // SAFETY: the caller vouches for the arguments.
    unsafe {
        let output = it.send_to(driver).ok_or_else(|| Refusal(format!("there is no {name}")))?;
        match it.status(output) {
            SUCCESS => Ok(output),
            failure => Err(Refusal::failed(name, failure)),
        }
    }
}
