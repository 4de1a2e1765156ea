use cl_property_tests::programs::{example, stdout_of};

use crate::devices;

#[test]
fn annotate_prints_a_real_device() {
    let line = format!("CL_DEVICE_NAME: {}\n", devices()[0].name().unwrap());
    assert!(stdout_of(&mut example("annotate")).contains(&line));
}
