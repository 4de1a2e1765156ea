//! Drivers' own faults that rule a test out. `docs/drivers.md` lists each.

use cl_property_tests::skip;
use cl_runtime::Device;

#[derive(Clone, Copy)]
pub struct Fault {
    /// For each driver with the fault, parts of its platform's name and version and device's name.
    drivers: &'static [&'static [&'static str]],
    reason: &'static str,
}

impl Fault {
    pub fn affects(&self, device: &Device) -> bool {
        let platform = device.platform();
        let names =
            [platform.name(), platform.version(), device.name()].map(Result::unwrap).join(" ");
        self.drivers.iter().any(|parts| parts.iter().all(|part| names.contains(part)))
    }

    /// As `affects`, and says so.
    pub fn rules_out(&self, device: &Device) -> bool {
        let is_affected = self.affects(device);
        if is_affected {
            skip(format_args!("on {device:?}, {}", self.reason));
        }
        is_affected
    }
}

macro_rules! faults {
    ($($name:ident on $($driver:ident),+: $reason:literal;)*) => {
        $(pub const $name: Fault = Fault { drivers: &[$($driver),+], reason: $reason };)*

        #[test]
        fn the_docs_list_every_fault() {
            $(assert!(include_str!("../../../docs/drivers.md").contains($reason), $reason);)*
        }
    };
}

const POCL_3: &[&str] = &["PoCL 3."];
const POCL_3_BASIC: &[&str] = &["PoCL 3.", "basic"];
const RUSTICL: &[&str] = &["rusticl"];
const CLOVER: &[&str] = &["Clover"];
const OCLGRIND: &[&str] = &["Oclgrind"];

faults! {
    GATES_DEADLOCK on POCL_3_BASIC: "setting a user event under a command deadlocks";
    CONSTANT_TIMESTAMPS on RUSTICL: "timestamps are always 0, 1, 2 and 3";
    NO_ARGUMENT_INFO on CLOVER: "kernels do not describe their arguments";
    NOT_THREAD_SAFE on OCLGRIND: "the driver is not thread-safe";
    REFUSES_A_PROMISED_QUERY on POCL_3: "an advertised command-buffer query is refused";
}
