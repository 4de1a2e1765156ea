//! A quick run of the program `model`. `./dev soak` makes a long one.

use cl_property_tests::emulation::{WineLacks, is_qemu};
use cl_property_tests::programs::{built, command, stdout_of};

use crate::bad_driver::run_with_fault;
use crate::faults::*;
use crate::rig::on_each_device_in_a_child;

const EXCLUDED: &[Fault] = &[GATES_DEADLOCK, OPENCL_1_1];

#[track_caller]
fn assert_has_met_everything(tally: &str, programs: usize) {
    for what in
        ["programs", "reads that show an order", "failures", "transient refusals", "releases"]
    {
        let count = tally.lines().find_map(|line| line.strip_suffix(what)?.trim().parse().ok());
        assert!(count >= Some(programs), "too few {what}:\n{tally}");
    }
}

#[test]
fn random_programs_do_what_the_model_allows() {
    on_each_device_in_a_child(EXCLUDED, |index| {
        // Under qemu, 300 take seven minutes and 10 GB.
        let programs = if is_qemu() { 50 } else { 300 };
        let tally =
            stdout_of(command(built("model")).arg(programs.to_string()).env("DEVICE", index));
        assert_has_met_everything(&tally, programs);
        let device = crate::devices().remove(index.parse().unwrap());
        assert!(KEEPS_NOTHING.rules_out(&device) || !tally.contains("\n0 reuses"), "{tally}");
    });
}

#[test]
fn they_do_so_also_when_most_waits_fail() {
    if WineLacks::LAYERS.rules_out() {
        return;
    }
    on_each_device_in_a_child(EXCLUDED, |index| {
        let mut model = command(built("model"));
        let tally = run_with_fault(model.args(["50", "1000"]).env("DEVICE", index), "some-waits");
        assert_has_met_everything(&tally, 50);
    });
}

#[test]
fn they_do_so_also_on_a_driver_whose_name_is_hidden() {
    if WineLacks::LAYERS.rules_out() {
        return;
    }
    on_each_device_in_a_child(&[NEEDS_ITS_NAME], |index| {
        for fault in ["unknown", "intel-gpu"] {
            let mut model = command(built("model"));
            let tally = run_with_fault(model.args(["50", "2000"]).env("DEVICE", index), fault);
            assert_has_met_everything(&tally, 50);
        }
    });
}
