//! A sample of the program `combinations`. `./dev combinations` runs every case.

use cl_property_tests::emulation::{WineLacks, is_qemu};
use cl_property_tests::programs::{built, command, stdout_of};

use crate::bad_driver::run_with_fault;
use crate::faults::NEEDS_ITS_NAME;
use crate::rig::on_each_device_in_a_child;

#[test]
fn each_command_does_what_the_model_says_on_each_kind_of_memory() {
    on_each_device_in_a_child(&[], |index| {
        let cases = if is_qemu() { 140 } else { 2100 };
        let mut sample = command(built("combinations"));
        let tally = stdout_of(sample.arg(cases.to_string()).env("DEVICE", index));
        for (verdict, fewest) in [("Right", cases / 4), ("Refused", cases / 20)] {
            let count = tally.lines().find_map(|it| it.strip_suffix(verdict)?.trim().parse().ok());
            assert!(count >= Some(fewest), "too few are {verdict}:\n{tally}");
        }
    });
}

#[test]
fn images_are_filled_also_with_the_remedies_of_an_unknown_driver() {
    if WineLacks::LAYERS.rules_out() {
        return;
    }
    on_each_device_in_a_child(&[NEEDS_ITS_NAME], |index| {
        let mut fills = command(built("combinations"));
        let tally = run_with_fault(
            fills.args(["only", "Fill(Place(Image("]).env("DEVICE", index),
            "unknown",
        );
        assert!(tally.contains("Right"), "{tally}");
    });
}
