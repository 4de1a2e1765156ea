//! What the cure of each habit wins, beside what its finding said.

use std::time::Duration;

use cl_property_tests::programs::{built, command, stdout_of};
use cl_property_tests::tracing::Tracer;
use cl_runtime::Device;
use cl_runtime::profile::FindingCode;

use crate::table::print_win;

const ROUNDS: usize = 7;

pub fn run() {
    let best = Device::best().unwrap();
    let index = Device::all().unwrap().iter().position(|it| *it == best).unwrap().to_string();
    for code in FindingCode::ALL {
        let estimate = || {
            let is_deep = matches!(code, FindingCode::RepeatedUpload | FindingCode::RoundTrip);
            let flags: &[&str] = if is_deep { &["--deep"] } else { &[] };
            let traced =
                Tracer::new(flags).env("DEVICE", &index).of(&format!("habit {code} long")).run();
            traced.profile.findings.iter().find(|it| it.code == *code).map(|it| it.cost)
        };
        let untraced = |scenario| {
            let printed = stdout_of(
                command(built("traced"))
                    .args([scenario, code.name(), "long"])
                    .env("DEVICE", &index),
            );
            Duration::from_nanos(printed.split_whitespace().last().unwrap().parse().unwrap())
        };
        let round = |_| Some((untraced("habit").saturating_sub(untraced("cured")), estimate()?));
        print_win(code.name(), (0..ROUNDS).map_while(round).collect());
    }
}
