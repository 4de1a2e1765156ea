//! A forked child has one thread, and must never wait for what another had begun.

use crate::{objects, python, session, system, thread};

/// Runs as the library is loaded, and so before any hook.
#[used]
#[unsafe(link_section = ".init_array")]
static REGISTER: extern "C" fn() = register;

extern "C" fn register() {
    thread::prepare();
    python::prepare();
    system::pthread_atfork(objects::lock_for_fork, objects::unlock_after_fork, in_child);
}

extern "C" fn in_child() {
    objects::unlock_after_fork();
    thread::forget();
    session::start_afresh();
}
