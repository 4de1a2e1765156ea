use std::marker::PhantomData;

use cl_property_tests::recording::{CLOVER, NVIDIA, Recording};
use cl_runtime::types::{DeviceType, SemicolonSeparated};
use cl_runtime::{
    ClProperties, Entry, Error, InfoSource, Properties, Result, Status, Value, cl_properties,
    cl_property, cl_query, kind,
};

fn nvidia() -> Recording {
    Recording::parse(NVIDIA)
}

fn keys(object: &impl Properties) -> Vec<String> {
    object.properties().keys().map(String::from).collect()
}

/// Makes a tuple struct answer as its first field does.
macro_rules! device_source {
    ($([$($params:tt)*])? for $type:ty) => {
        impl $(<$($params)*>)? InfoSource<kind::Device> for $type {
            fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, Status> {
                InfoSource::<kind::Device>::read_info(&self.0, id, out)
            }
        }
    };
}

#[test]
fn a_generic_wrapper_gets_accessors_under_cfg_too() {
    #[cl_property("CL_DEVICE_NAME")]
    #[derive(Clone)]
    #[cl_runtime::cl_property(CL_DEVICE_TYPE)]
    #[cfg_attr(test, cl_property("CL_DEVICE_MAX_COMPUTE_UNITS", name = cores))]
    #[cfg_attr(not(test), cl_property("CL_DEVICE_VENDOR"))]
    #[cl_property("CL_DRIVER_VERSION")]
    struct Gpu<'a, S, const N: usize = 1>(S, PhantomData<&'a ()>)
    where
        S: Clone;
    device_source!([S: InfoSource<kind::Device> + Clone, const N: usize] for Gpu<'_, S, N>);

    let gpu: Gpu<_> = Gpu(nvidia(), PhantomData).clone();
    assert_eq!(gpu.name().unwrap(), "NVIDIA H200");
    assert_eq!(gpu.device_type(), Ok(DeviceType::GPU));
    assert_eq!(gpu.cores(), Ok(132));
    assert_eq!(gpu.driver_version().unwrap(), "580.178.04");
    assert_eq!(
        keys(&gpu),
        ["CL_DEVICE_NAME", "CL_DEVICE_TYPE", "CL_DEVICE_MAX_COMPUTE_UNITS", "CL_DRIVER_VERSION"]
    );
}

#[derive(Debug, PartialEq)]
struct OwnError(Option<Status>);

impl From<Error> for OwnError {
    fn from(error: Error) -> Self {
        Self(error.status())
    }
}

#[test]
fn methods_keep_their_names_and_error_type() {
    type OwnResult<T> = std::result::Result<T, OwnError>;
    struct Card<S>(S);
    device_source!([S: InfoSource<kind::Device>] for Card<S>);

    #[cl_properties]
    impl<S> Card<S>
    where
        S: InfoSource<kind::Device>,
    {
        const LANES: [u32; 1] = { [32] };

        #[cl_property("CL_DEVICE_WARP_SIZE_NV")]
        fn warp(&self) -> OwnResult<u32>;

        fn is_usual(&self) -> bool {
            self.warp() == Ok(Self::LANES[0])
        }

        #[cfg(test)]
        #[cl_property("CL_DEVICE_NAME")]
        fn title(&self) -> OwnResult<String>;

        #[cfg(not(test))]
        #[cl_property("CL_DEVICE_NAME")]
        fn title(&self) -> OwnResult<String>;

        #[cfg_attr(test, cfg_attr(all(), cl_property("present")))]
        #[cfg_attr(not(test), cl_property("absent"))]
        fn constant(&self) -> u32 {
            7
        }
    }

    assert!(Card(nvidia()).is_usual());
    assert_eq!(Card(Recording::parse(CLOVER)).warp(), Err(OwnError(Some(Status::INVALID_VALUE))));
    assert_eq!(keys(&Card(nvidia())), ["CL_DEVICE_WARP_SIZE_NV", "CL_DEVICE_NAME", "present"]);
}

#[test]
fn a_computed_property_is_a_value_unsupported_or_an_error() {
    struct Computed;

    #[cl_properties]
    impl Computed {
        #[cl_property("failing")]
        fn failing(&self) -> Result<u32, std::num::ParseIntError> {
            "x".parse()
        }

        #[cl_property("any key at all")]
        fn ratio(&self) -> Result<Vec<f64>> {
            Ok(vec![0.5])
        }

        #[cl_property(missing)]
        fn missing(&self) -> Option<&str> {
            None
        }
    }

    let map = Computed.properties();
    let expected = "failing: <error: invalid digit found in string>\nany key at all: [0.5]\n";
    assert_eq!(map.to_string(), expected);
    assert_eq!(map.entry("missing"), Some(&Entry::Unsupported));
}

#[test]
fn a_bodiless_method_works_alone_and_in_traits() {
    struct Card(Recording);
    device_source!(for Card);

    impl Card {
        #[cl_property("CL_DEVICE_MAX_COMPUTE_UNITS")]
        fn cores(&self) -> Result<u32>;
    }

    trait Provided: InfoSource<kind::Device> {
        #[cl_property("CL_DEVICE_WARP_SIZE_NV")]
        fn warp(&self) -> Result<u32>;
    }
    impl<T: InfoSource<kind::Device> + ?Sized> Provided for T {}

    trait Required {
        fn clock(&self) -> Result<u32>;
    }
    #[cl_properties]
    impl Required for Card {
        #[cl_property("CL_DEVICE_MAX_CLOCK_FREQUENCY")]
        fn clock(&self) -> Result<u32>;
    }

    let card = Card(nvidia());
    let erased: &dyn InfoSource<kind::Device> = &card;
    assert_eq!((card.cores(), erased.warp(), card.clock()), (Ok(132), Ok(32), Ok(1980)));
    assert_eq!(keys(&card), ["CL_DEVICE_MAX_CLOCK_FREQUENCY"]);
}

#[test]
fn sections_come_in_their_stated_order() {
    struct Card(Recording);
    device_source!(for Card);

    #[cl_properties(section = "Second")]
    impl Card {
        #[cl_property("CL_DEVICE_VENDOR")]
        fn vendor(&self) -> Result<String>;
    }

    #[cl_properties(sections("First", "Second"))]
    impl Card {
        #[cl_property("CL_DEVICE_NAME")]
        fn name(&self) -> Result<String>;
    }

    #[cl_properties(section = "First")]
    impl Card {
        #[cl_property("CL_DEVICE_PROFILE")]
        fn profile(&self) -> Result<String>;
    }

    assert_eq!(keys(&Card(nvidia())), ["CL_DEVICE_NAME", "CL_DEVICE_PROFILE", "CL_DEVICE_VENDOR"]);
}

#[test]
fn a_snapshot_is_read_once_and_lists_its_fields() {
    #[derive(ClProperties)]
    struct Limits<T> {
        #[cl_property("CL_DEVICE_GLOBAL_MEM_SIZE")]
        memory: u64,
        #[cfg(not(test))]
        #[cl_property("CL_DEVICE_NAME")]
        name: String,
        #[cl_property("CL_DEVICE_WAVEFRONT_WIDTH_AMD")]
        wavefront: Option<u32>,
        tag: PhantomData<T>,
    }

    let source = nvidia();
    let limits = Limits::<()>::query(&source).unwrap();
    assert_eq!((limits.memory, limits.wavefront), (150_109_880_320, None));
    assert_eq!(limits.properties().to_string(), "CL_DEVICE_GLOBAL_MEM_SIZE: 150109880320\n");
    assert_eq!(source.times_asked("CL_DEVICE_GLOBAL_MEM_SIZE"), 1);
}

mod acme {
    use super::*;

    cl_query!(pub CL_DEVICE_FANS_ACME | CL_DEVICE_FANS: kind::Device = 0x4F00, SemicolonSeparated);
    cl_query!(pub CL_DEVICE_RPM_ACME: kind::Device = 0x4F01, u32, needs "cl_acme_rpm");
}

#[test]
fn a_path_names_the_callers_own_marker() {
    #[cl_property(acme::CL_DEVICE_FANS_ACME)]
    #[cl_property(acme::CL_DEVICE_RPM_ACME)]
    struct Card(Recording);
    device_source!(for Card);

    let mut source = nvidia();
    source.replies.insert(0x4F00, Ok(b"front;back\0".to_vec()));
    source.replies.insert(0x4F01, Ok(900u32.to_ne_bytes().to_vec()));
    let card = Card(source);
    assert_eq!(card.rpm_acme(), Ok(900));
    assert_eq!(card.properties().get("CL_DEVICE_FANS"), Some(&Value::from(["front", "back"])));
    assert_eq!(card.properties().entry("CL_DEVICE_RPM_ACME"), Some(&Entry::Unsupported));
}
