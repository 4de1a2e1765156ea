//! Whatever a process does to itself or its children, it runs on, and no loss is silent.

use crate::trace::on_basic;

#[test]
fn a_fork_during_another_threads_call_does_not_deadlock_the_child() {
    let traced = on_basic(&[]).of("fork-during-calls").run();
    assert_eq!(traced.status, 0, "{}", traced.stderr);
}
