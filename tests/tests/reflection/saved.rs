//! A map, live or loaded, in the place of its object.

use cl_property_tests::recording::{CLOVER, NVIDIA, Recording};
use cl_runtime::types::{DeviceType, ExecutionStatus, NameVersion, PciAddress, Version};
use cl_runtime::{ClProperties, Entry, Error, InfoSource, Properties, PropertyMap, Query, Report};
use cl_runtime::{Device, Status, Value, cl_property, cl_query, info, kind};
use proptest::prelude::*;
use serde_json::json;

use crate::every_query::EveryQuery;

fn reloaded(map: &PropertyMap) -> PropertyMap {
    serde_json::from_value(json!(map)).unwrap()
}

/// `Debug` shows what the saved form leaves out, such as the bits of flags.
fn exactly(map: &PropertyMap) -> Vec<String> {
    map.values().map(|(key, value)| format!("{key}: {value:?}")).collect()
}

/// `EveryQuery` passes on only `read_info`, as a wrapper that is written by hand does.
#[track_caller]
fn assert_stands_in(live: &PropertyMap) {
    for map in [live.clone(), reloaded(live)] {
        assert_eq!(exactly(&EveryQuery(map).properties()), exactly(live));
    }
}

#[test]
fn each_query_gives_the_recorded_value_from_a_map() {
    for table in [NVIDIA, CLOVER] {
        let live = EveryQuery(Recording::parse(table)).properties();
        assert!(live.values().count() > 60);
        assert_stands_in(&live);
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    /// The recordings lack most vendors' queries, so here each gets the same bytes.
    #[test]
    fn each_query_gives_any_value_from_a_map(
        size in prop::sample::select(vec![0, 4, 8, 16, 24, 68, 88, 176]),
        bytes in prop::collection::vec(prop::sample::select(vec![0, 0, 0, 0, 1, 2, b' ', b';', b'a', 0x7f]), 176),
    ) {
        let mut recording = Recording::default();
        recording.replies = info::all().map(|query| (query.id, Ok(bytes[..size].to_vec()))).collect();
        // Without these, nothing is ruled out.
        recording.replies.retain(|id, _| !info::all().any(|it| it.id == *id && rules_out(it.key)));
        assert_stands_in(&EveryQuery(recording).properties());
    }
}

fn rules_out(key: &str) -> bool {
    ["_EXTENSIONS", "_EXTENSIONS_WITH_VERSION"].iter().any(|end| key.ends_with(end))
}

#[test]
fn partitions_and_statuses_come_back_too() {
    let words = |words: &[usize]| Vec::from_iter(words.iter().flat_map(|word| word.to_ne_bytes()));
    for (partition, status) in [
        (&[0x1086, 4, 0][..], 2),
        (&[0x1087, 3, 1, 0, 0], -5),
        (&[0x1088, 0x21, 0], -9999),
        (&[0x4052, 0, 7], 9),
    ] {
        let recording = Recording::default()
            .with("CL_DEVICE_PARTITION_TYPE", words(partition))
            .with("CL_EVENT_COMMAND_EXECUTION_STATUS", i32::to_ne_bytes(status));
        let live = EveryQuery(recording).properties();
        assert_eq!(live.values().count(), 2);
        assert_stands_in(&live);
    }
}

cl_query!(CL_DEVICE_FAN_ACME: kind::Device = 0x4F00, u32);
cl_query!(TYPE_AS_A_NUMBER: kind::Device = 0x1000, u64);

#[derive(InfoSource)]
#[cl_property("CL_DEVICE_MAX_COMPUTE_UNITS")]
#[cl_property("CL_DEVICE_VENDOR")]
#[cl_property("CL_DEVICE_SPIRV_EXTENSIONS_KHR")]
#[cl_property(self::CL_DEVICE_FAN_ACME)]
struct Gpu<'a>(&'a PropertyMap);

#[derive(ClProperties, Debug, PartialEq)]
struct Limits {
    #[cl_property("CL_DEVICE_GLOBAL_MEM_SIZE")]
    memory: u64,
    #[cl_property("CL_DEVICE_WARP_SIZE_NV")]
    warp: Option<u32>,
    #[cl_property("CL_DEVICE_SIMD_WIDTH_AMD")]
    simd: Option<u32>,
}

#[test]
fn a_snapshot_is_the_same_from_a_saved_device() {
    for (table, warp) in [(NVIDIA, Some(32)), (CLOVER, None)] {
        let recording = Recording::parse(table);
        let saved = reloaded(&EveryQuery(recording.clone()).properties());
        assert_eq!(Limits::query(&saved), Limits::query(&recording));
        assert_eq!(Limits::query(&Gpu(&saved)).unwrap().warp, warp);
    }
}

#[test]
fn errors_strings_behind_pointers_and_queries_of_ones_own_are_kept() {
    let file = json!({
        "properties": {
            "CL_DEVICE_TYPE": ["CL_DEVICE_TYPE_GPU", "0x100"], "CL_DEVICE_FAN_ACME": 900,
            "CL_DEVICE_SPIRV_EXTENSIONS_KHR": ["SPV_KHR_a", "SPV_KHR_b"], "CL_DEVICE_ADDRESS_BITS": "many",
        },
        "errors": { "CL_DEVICE_MAX_COMPUTE_UNITS": "CL_OUT_OF_RESOURCES", "CL_DEVICE_VENDOR": "the driver crashed" },
    });
    let map: PropertyMap = serde_json::from_value(file.clone()).unwrap();
    let gpu = Gpu(&map);
    assert_eq!((gpu.fan_acme(), TYPE_AS_A_NUMBER::read(&gpu)), (Ok(900), Ok(0x104)));
    assert_eq!(gpu.spirv_extensions_khr().unwrap(), ["SPV_KHR_a", "SPV_KHR_b"]);
    assert_eq!(gpu.max_compute_units().unwrap_err().status(), Some(Status::OUT_OF_RESOURCES));
    assert_eq!(json!(gpu.properties())["errors"], file["errors"]);
    let wrong = info::CL_DEVICE_ADDRESS_BITS::read(&map).unwrap_err().to_string();
    assert_eq!(wrong, "CL_DEVICE_ADDRESS_BITS: many is not of this query's type");
    assert_eq!(
        info::CL_DEVICE_WARP_SIZE_NV::read(&map),
        info::CL_DEVICE_WARP_SIZE_NV::read(&Recording::default())
    );
}

#[test]
fn a_partial_map_knows_only_what_it_shows_or_rules_out() {
    let partial = |extensions: &[&str]| -> PropertyMap {
        let properties =
            json!({ "CL_DEVICE_GLOBAL_MEM_SIZE": 1, "CL_DEVICE_EXTENSIONS": extensions });
        serde_json::from_value(json!({ "properties": properties, "partial": true })).unwrap()
    };
    assert_eq!(Limits::query(&partial(&[])), Ok(Limits { memory: 1, warp: None, simd: None }));
    let nvidia = partial(&["cl_nv_device_attribute_query"]);
    assert!(matches!(
        Limits::query(&nvidia),
        Err(Error::NotRecorded { key: "CL_DEVICE_WARP_SIZE_NV", .. })
    ));

    let listed = Gpu(&nvidia).properties();
    assert!(
        listed.is_partial() && reloaded(&listed).is_partial() && listed.flattened().is_partial()
    );
    assert_eq!((listed.entry("CL_DEVICE_VENDOR"), listed.errors().count()), (None, 0));
    assert_ne!(listed, PropertyMap::default());
}

#[test]
fn value_types_are_saved_as_in_a_map() {
    type Typed = (DeviceType, Version, NameVersion, PciAddress, ExecutionStatus);
    let file = json!([["CL_DEVICE_TYPE_CPU", "0x40"], "3.0.1", { "name": "a", "version": "0.9.0" }, "0000:86:1f.7", "CL_RUNNING"]);
    let typed: Typed = serde_json::from_value(file.clone()).unwrap();
    assert_eq!((typed.0.bits(), typed.1.patch, typed.3.device), (0x42, 1, 31));
    assert_eq!(json!(typed), file);
    let error = serde_json::from_value::<DeviceType>(json!(["CL_DEVICE_TYPE_QPU"])).unwrap_err();
    assert_eq!(error.to_string(), "[CL_DEVICE_TYPE_QPU] is not a DeviceType");
}

#[test]
fn as_text_is_the_same_before_and_after_saving() {
    let live = EveryQuery(Recording::parse(NVIDIA)).properties();
    let saved = reloaded(&live);
    assert!(live.values().all(|(key, value)| value.as_text() == saved.get(key).unwrap().as_text()));
    let version = live.get("CL_DEVICE_NUMERIC_VERSION").unwrap();
    assert_eq!(version.as_text().as_deref(), Some("3.0.0"));
    assert_eq!(Value::from(3u32).as_text(), None);
}

#[test]
fn requirements_are_tried_on_a_report() {
    let open = |name| {
        Report::open(cl_property_tests::programs::workspace().join("tests/data").join(name))
            .unwrap()
    };
    let (report, amd) = (open("clinfo-text.md"), open("clinfo-amd.txt"));
    let [rocket, anvil] = &report.platforms[1].devices[..] else { panic!("{report}") };
    assert_eq!(Device::select().all_in(&report).unwrap(), [rocket, anvil]);
    assert_eq!(Device::select().matching("1.1").all_in(&report).unwrap(), [anvil]);
    assert_eq!(
        Device::select().matching("acme").of_type(DeviceType::GPU).all_in(&report).unwrap(),
        [rocket]
    );
    assert_eq!(Device::select().name("radeon").all_in(&amd).unwrap().len(), 1);

    let selector = Device::select()
        .extension("cl_khr_fp64")
        .property(info::CL_DEVICE_MAX_COMPUTE_UNITS, |units| *units < 20);
    assert_eq!(selector.check(&Gpu(rocket)), Ok(()));
    let why = selector.check(anvil).unwrap_err().to_string();
    assert!(why.contains("Anvil: CL_DEVICE_EXTENSIONS: the dump does not show it; CL_DEVICE_MAX_COMPUTE_UNITS is 64"), "{why}");

    let mut report = report.clone();
    report.platforms[1].devices =
        vec![[("CL_DEVICE_AVAILABLE", Entry::Value(false.into()))].into_iter().collect()];
    assert!(Device::select().all_in(&report).is_err());
}
