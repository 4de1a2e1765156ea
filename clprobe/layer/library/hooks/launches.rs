//! Sends a launch the way that the tool's plan asks for.

use super::call::Call;
use super::capture::{self, Launch};
use super::{commands, compare, replace, sanitize};
use crate::driver::Status;

#[inline(always)]
pub unsafe fn launch<A: Launch>(it: A, call: &mut Call) -> Status {
    // SAFETY: see the docs of `hooks`.
    unsafe {
        if !call.keeps_inventory() {
            return commands::run(it, call);
        }
        // The cold path works on a copy, so that a plain trace can keep the call in registers.
        let mut copy = call.clone();
        let status = match (call.wanted(), call.chosen()) {
            (Some(wanted), _) => capture::launch(it, wanted, &mut copy),
            (_, Some(chosen)) => compare::launch(it, chosen, &mut copy),
            _ if call.checks().is_none() => replace::launch(it, &mut copy),
            _ => sanitize::launch(it, &mut copy),
        };
        *call = copy;
        status
    }
}
