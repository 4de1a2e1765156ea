//! A launch under `clprobe sanitize`.

use clprobe_layer::protocol::capture::plain_name;
use clprobe_layer::protocol::records::Unchecked;

use super::host;
use crate::driver::{self, SUCCESS, Status};
use crate::hooks::call::Call;
use crate::hooks::capture::Launch;
use crate::hooks::commands;

#[cold]
pub unsafe fn launch<A: Launch>(it: A, call: &mut Call) -> Status {
    let (range, id) = (it.as_range(), host::this_launch());
    // SAFETY: see the docs of `hooks`.
    let status = unsafe { commands::run(it, call) };
    if let Some(thread) = call.thread.filter(|_| status == SUCCESS) {
        // SAFETY: the driver has accepted the queue and the kernel.
        let name = unsafe { driver::of(range.queue).text(range.kernel, driver::KERNEL_NAME) };
        let name = plain_name(name.as_deref().unwrap_or_default());
        let record = Unchecked { site: call.record.site.into() };
        thread.writer.write_with(record, &[name.as_bytes(), b"its source was not rewritten"]);
        host::touched_unknown(id, name);
    }
    status
}
