//! `clprobe sanitize` finds each planted mistake of the host at its line, and passes its correct twin.

use cl_property_tests::emulation::qemu_rules_out;
use cl_property_tests::sanitizing::Sanitized;

/// `words` are a part of the headline.
#[track_caller]
fn finds(code: &str, family: &str, way: &str, words: &str) -> Sanitized {
    let clean = Sanitized::scenario(&[], &format!("planted clean {family} {way}"));
    assert_eq!(clean.status, 0, "{way}: {}", clean.stderr);
    let buggy = Sanitized::scenario(&[], &format!("planted buggy {family} {way}"));
    let (error, context) = (buggy.error(), format!("{way}: {}", buggy.stderr));
    assert_eq!(
        (&error["code"], &buggy.report["exit_status"]),
        (&code.into(), &0.into()),
        "{context}"
    );
    assert_eq!(error["site"]["line"], buggy.line_of("site"), "{context}");
    assert_eq!(error["other_site"]["line"], buggy.line_of("other"), "{context}");
    assert!(error["made_at"]["line"].is_u64() && buggy.stderr.contains(words), "{context}");
    buggy
}

const RACE: &str = "clEnqueueCopyBuffer reads bytes 32..64, which clEnqueueFillBuffer writes";

#[test]
fn each_way_of_waiting_orders_two_queues() {
    for way in ["wait-list", "finish", "wait", "poll", "blocking", "callback", "thread", "gate"] {
        finds("queue-race", "order", way, RACE);
    }
}

#[test]
fn barriers_and_awaited_markers_order_an_out_of_order_queue() {
    for way in ["barrier", "old-barrier", "marker"] {
        finds("queue-race", "one-queue", way, RACE);
    }
}

#[test]
fn only_shared_bytes_make_a_race() {
    for (way, bytes) in [("sub-buffer", "512..513"), ("rect", "7..8"), ("image", "12..16")] {
        finds("queue-race", "bytes", way, &format!("writes bytes {bytes},"));
    }
}

#[test]
fn the_host_may_not_change_the_memory_of_a_running_transfer() {
    if qemu_rules_out("there is no process_vm_readv") {
        return;
    }
    for way in ["write", "pinned", "read-back", "never-waited"] {
        finds("host-memory-in-use", "transfer", way, "changed the source of a non-blocking");
    }
    finds("host-memory-in-use", "transfer", "read", "changed the destination of a non-blocking");
}

#[test]
fn a_command_may_not_use_mapped_memory() {
    for way in ["unmap", "unordered-unmap", "for-reading", "beside"] {
        finds("mapped-memory", "mapped", way, "reads bytes 60..64, which are mapped for writing");
    }
    let launch = finds("mapped-memory", "mapped", "launch", "which are mapped for writing");
    assert_eq!(launch.error()["kernel"], "increment");
}

#[test]
fn an_unchecked_launch_may_not_use_mapped_memory_either() {
    let run = Sanitized::scenario(&["--skip", "increment"], "planted buggy mapped launch");
    assert_eq!(run.error()["code"], "mapped-memory");
    assert!(run.stderr.contains("may use bytes 0..64"), "{}", run.stderr);
}

#[test]
fn a_call_with_a_released_object_is_reported_and_refused() {
    for way in ["copy", "wait-list", "parent"] {
        finds("released-object", "released", way, "after its last release");
    }
    for way in ["set-argument", "launch"] {
        let run = finds("released-object", "released", way, "as the argument");
        assert_eq!(run.error()["kernel"], "increment");
    }
}
