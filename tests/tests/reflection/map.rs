use cl_property_tests::recording::{NVIDIA, Recording};
use cl_runtime::{Entry, InfoSource, Properties, PropertyMap, Status, Value, cl_property, kind};
use serde_json::json;

#[cl_property("CL_DEVICE_NAME")]
#[cl_property("CL_DEVICE_SEMAPHORE_TYPES_KHR")]
#[cl_property("CL_DEVICE_BOARD_NAME_AMD")]
#[cl_property("CL_DEVICE_MAX_WORK_GROUP_SIZES")]
#[cl_property("CL_DEVICE_TYPE")]
#[cl_property("CL_DEVICE_ILS_WITH_VERSION")]
struct Gpu(Recording);

impl InfoSource<kind::Device> for Gpu {
    fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, Status> {
        InfoSource::<kind::Device>::read_info(&self.0, id, out)
    }
}

fn map() -> PropertyMap {
    let spirv = [&(1u32 << 22).to_ne_bytes()[..], b"SPIR-V", &[0; 58]].concat();
    let gpu: &dyn Properties =
        &Gpu(Recording::parse(NVIDIA).with("CL_DEVICE_ILS_WITH_VERSION", spirv));
    gpu.properties()
}

#[test]
fn keys_are_in_declaration_order_under_their_one_spelling() {
    let expected = [
        "CL_DEVICE_NAME",
        "CL_DEVICE_SEMAPHORE_TYPES_KHR",
        "CL_DEVICE_BOARD_NAME_AMD",
        "CL_DEVICE_MAX_WORK_ITEM_SIZES",
        "CL_DEVICE_TYPE",
        "CL_DEVICE_ILS_WITH_VERSION",
    ];
    assert!(map().keys().eq(expected));
}

#[test]
fn any_spelling_finds_a_value_also_after_saving() {
    for map in [map(), serde_json::from_value(json!(map())).unwrap()] {
        for key in ["CL_DEVICE_MAX_WORK_ITEM_SIZES", "CL_DEVICE_MAX_WORK_GROUP_SIZES"] {
            assert_eq!(map.get(key), Some(&Value::from([1024, 1024, 64])));
        }
        assert_eq!(map.get("CL_DEVICE_SEMAPHORE_TYPES_KHR"), None);
        assert_eq!(map.entry("CL_DEVICE_VENDOR"), None);
    }
}

#[test]
fn display_shows_values_and_errors_and_leaves_out_the_unsupported() {
    let expected = "\
CL_DEVICE_NAME: NVIDIA H200
CL_DEVICE_SEMAPHORE_TYPES_KHR: <error: CL_INVALID_VALUE>
CL_DEVICE_MAX_WORK_ITEM_SIZES: [1024, 1024, 64]
CL_DEVICE_TYPE: [CL_DEVICE_TYPE_GPU]
CL_DEVICE_ILS_WITH_VERSION: [{name: SPIR-V, version: 1.0.0}]
";
    assert_eq!(map().to_string(), expected);
}

#[test]
fn flattening_leaves_only_scalars() {
    let expected = "\
CL_DEVICE_NAME: NVIDIA H200
CL_DEVICE_SEMAPHORE_TYPES_KHR: <error: CL_INVALID_VALUE>
CL_DEVICE_MAX_WORK_ITEM_SIZES[0]: 1024
CL_DEVICE_MAX_WORK_ITEM_SIZES[1]: 1024
CL_DEVICE_MAX_WORK_ITEM_SIZES[2]: 64
CL_DEVICE_TYPE[0]: CL_DEVICE_TYPE_GPU
CL_DEVICE_ILS_WITH_VERSION[0].name: SPIR-V
CL_DEVICE_ILS_WITH_VERSION[0].version: 1.0.0
";
    assert_eq!(map().flattened().to_string(), expected);
}

#[test]
fn the_saved_form_is_properties_and_errors() {
    let expected = json!({
        "properties": {
            "CL_DEVICE_NAME": "NVIDIA H200",
            "CL_DEVICE_MAX_WORK_ITEM_SIZES": [1024, 1024, 64],
            "CL_DEVICE_TYPE": ["CL_DEVICE_TYPE_GPU"],
            "CL_DEVICE_ILS_WITH_VERSION": [{ "name": "SPIR-V", "version": "1.0.0" }],
        },
        "errors": { "CL_DEVICE_SEMAPHORE_TYPES_KHR": "CL_INVALID_VALUE" },
    });
    assert_eq!(serde_json::to_string(&map()).unwrap(), expected.to_string());
}

#[test]
fn maps_differ_by_a_value_or_an_error() {
    for key in ["CL_DEVICE_NAME", "CL_DEVICE_SEMAPHORE_TYPES_KHR"] {
        let mut fewer = map();
        fewer.retain(|kept, _| kept != key);
        assert_ne!(fewer, map());
    }
    let mut supported = map();
    supported.retain(|_, entry| *entry != Entry::Unsupported);
    assert_eq!(supported, map());
}

#[test]
fn a_key_with_a_value_and_an_error_is_refused() {
    let both = json!({ "properties": { "K": 1 }, "errors": { "K": "failed" } });
    let error = serde_json::from_value::<PropertyMap>(both).unwrap_err();
    assert_eq!(error.to_string(), "\"K\" has both a value and an error");
}
