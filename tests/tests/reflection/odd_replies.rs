//! Seeded property tests: no reply, however odd, panics a decoder or the read path.

use std::cell::Cell;

use cl_property_tests::recording::{NVIDIA, Recording};
use cl_runtime::{InfoSource, Properties, PropertyMap, Query, Status, info, kind};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::every_query::EveryQuery;

/// Mostly of the lengths and numbers that decoders care about.
fn reply() -> impl Strategy<Value = Vec<u8>> {
    let word = prop_oneof![Just(0), Just(u64::MAX), 0..8u64, 0x1086..0x1089u64, any::<u64>()];
    let words =
        vec(word, 0..24).prop_map(|words| words.iter().flat_map(|w| w.to_ne_bytes()).collect());
    prop_oneof![vec(any::<u8>(), 0..26), vec(any::<u8>(), 60..180), words]
}

/// Answers each call with the next outcome, whatever the buffer.
struct Erratic(Vec<Result<usize, Status>>, Cell<usize>);

impl InfoSource<kind::Device> for Erratic {
    fn read_info(&self, _: u32, out: &mut [u8]) -> Result<usize, Status> {
        out.iter_mut().take(20_000).for_each(|byte| *byte = b'x');
        self.0[self.1.replace(self.1.get() + 1) % self.0.len()]
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0x0C1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes_give_a_map_that_prints_and_survives_saving(reply in reply()) {
        let mut source = Recording::default();
        source.replies.extend(info::all().map(|query| (query.id, Ok(reply.clone()))));
        // Without these strings, every query is asked.
        for key in ["VERSION", "EXTENSIONS"] {
            for object in ["PLATFORM", "DEVICE"] {
                source = source.refusing(&format!("CL_{object}_{key}"), Status::INVALID_VALUE);
            }
        }
        let map = EveryQuery(source).properties();
        // The three queries that involve pointers are unsupported.
        prop_assert_eq!(map.values().count() + map.errors().count(), info::all().count() - 3);

        prop_assert!(!map.to_string().contains(|c: char| c.is_control() && c != '\n'));
        let saved = serde_json::to_string(&map).unwrap();
        let loaded: PropertyMap = serde_json::from_str(&saved).unwrap();
        prop_assert_eq!(serde_json::to_string(&loaded).unwrap(), saved);
        prop_assert_eq!(loaded.flattened(), map.flattened());
        prop_assert_eq!(loaded, map);
    }

    #[test]
    fn any_sizes_and_statuses_end_after_a_few_calls(outcomes in vec(prop_oneof![
        (0..300usize).prop_map(Ok),
        (8000..9000usize).prop_map(Ok),
        Just(Ok(usize::MAX)),
        Just(Err(Status::INVALID_VALUE)),
        any::<i32>().prop_map(|code| Err(Status::new(code))),
    ], 1..6)) {
        let driver = Erratic(outcomes, Cell::new(0));
        if let Ok(name) = info::CL_DEVICE_NAME::read(&driver) {
            prop_assert!(name.bytes().all(|byte| byte == b'x'));
        }
        let _ = info::CL_DEVICE_VENDOR_ID::read(&driver);
        let _ = info::CL_DEVICE_ILS_WITH_VERSION::read(&driver);
        prop_assert!(driver.1.get() < 60);
    }
}

#[test]
fn a_list_never_shows_the_bytes_of_an_earlier_reply() {
    /// Claims three sizes and writes none, after it has made a query of its own.
    struct Silent(Option<Recording>);

    impl InfoSource<kind::Device> for Silent {
        fn read_info(&self, _: u32, _: &mut [u8]) -> Result<usize, Status> {
            if let Some(inner) = &self.0 {
                assert!(info::CL_DEVICE_EXTENSIONS::read(inner).unwrap().len() > 3);
            }
            Ok(3 * size_of::<usize>())
        }
    }

    let nvidia = Recording::parse(NVIDIA);
    info::CL_DEVICE_EXTENSIONS::read(&nvidia).unwrap();
    assert_eq!(info::CL_DEVICE_MAX_WORK_ITEM_SIZES::read(&Silent(None)), Ok(vec![0; 3]));
    assert_eq!(info::CL_DEVICE_MAX_WORK_ITEM_SIZES::read(&Silent(Some(nvidia))), Ok(vec![0; 3]));
}
