//! Queries that an extension has only from some revision on, or with a capability bit.

use cl_property_tests::recording::{Recording, revisions};
use cl_runtime::types::SchedulingControlsArm;
use cl_runtime::{
    ClProperties, Entry, InfoSource, Properties, Query, Status, cl_property, cl_query, info, kind,
};

use crate::every_query::EveryQuery;
use crate::support::{device, outcome};

const REVISIONS: &str = "CL_DEVICE_EXTENSIONS_WITH_VERSION";
const SCHEDULING: &str = "cl_arm_scheduling_controls";
const CONTROLS: &str = "CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_ARM";
const WARPS: &str = "CL_DEVICE_MAX_WARP_COUNT_ARM";
const REGISTERS: &str = "CL_DEVICE_SUPPORTED_REGISTER_ALLOCATIONS_ARM";
const ACCELERATION: &str = "CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR";

/// A query, its extension, the last revision without it and the first with it.
#[rustfmt::skip]
const LATER_QUERIES: [(&str, &str, [u32; 3], [u32; 3]); 9] = [
    ("CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR", "cl_khr_command_buffer", [0, 9, 5], [0, 9, 6]),
    ("CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR", "cl_khr_external_memory", [0, 9, 2], [0, 9, 3]),
    (ACCELERATION, "cl_khr_integer_dot_product", [1, 0, 0], [2, 0, 0]),
    ("CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR", "cl_khr_integer_dot_product", [1, 0, 0], [2, 0, 0]),
    (REGISTERS, SCHEDULING, [0, 2, 0], [0, 3, 0]),
    (WARPS, SCHEDULING, [0, 3, 0], [0, 4, 0]),
    ("CL_DEVICE_WORKGROUP_PROTECTION_SVM_CAPABILITIES_IMG", "cl_img_safety_mechanisms", [0, 2, 1], [0, 3, 0]),
    ("CL_DEVICE_WORKGROUP_PROTECTION_DEVICE_ENQUEUE_CAPABILITIES_IMG", "cl_img_safety_mechanisms", [0, 4, 0], [0, 5, 0]),
    ("CL_DEVICE_SAFETY_MEM_SIZE_IMG", "cl_img_safety_mechanisms", [0, 5, 0], [0, 6, 0]),
];

/// It has every capability bit.
fn with_revision(extension: &str, revision: [u32; 3]) -> Recording {
    device("OpenCL 3.0", extension)
        .with(REVISIONS, revisions(extension, revision))
        .with(CONTROLS, [0xFF; 8])
}

#[test]
fn a_query_is_promised_from_its_revision_on_and_not_asked_before() {
    for (key, extension, before, first) in LATER_QUERIES {
        assert_eq!(outcome(with_revision(extension, before), key), ("unsupported", false), "{key}");
        for revision in [first, [10, 0, 0]] {
            assert_eq!(outcome(with_revision(extension, revision), key), ("error", true), "{key}");
        }
    }
}

#[test]
fn the_first_revisions_queries_are_promised_by_the_name_alone() {
    let key = "CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR";
    assert_eq!(outcome(with_revision("cl_khr_external_memory", [0, 9, 1]), key), ("error", true));
    assert_eq!(outcome(device("OpenCL 1.2", "cl_khr_external_memory"), key), ("error", true));
}

#[test]
fn where_no_revision_is_told_a_refusal_means_unsupported() {
    for (key, extension, _, first) in LATER_QUERIES {
        let told = with_revision(extension, first);
        for source in [
            told.clone().with("CL_DEVICE_VERSION", "OpenCL 2.0"),
            told.clone().refusing(REVISIONS, Status::OUT_OF_RESOURCES),
            told.clone().with(REVISIONS, [1; 67]),
            told.with(REVISIONS, revisions("cl_khr_fp16", first)),
            with_revision(extension, [0, 0, 0]),
        ] {
            assert_eq!(outcome(source.clone(), key), ("unsupported", true), "{key}");
            assert_eq!(
                outcome(source.refusing(key, Status::OUT_OF_RESOURCES), key),
                ("error", true)
            );
        }
    }
    let answered = device("OpenCL 2.0", "cl_khr_integer_dot_product").with(ACCELERATION, [0; 24]);
    assert_eq!(outcome(answered, ACCELERATION), ("value", true));
}

#[test]
fn revisions_are_read_before_opencl_3_only_with_extended_versioning() {
    let old = with_revision(SCHEDULING, [0, 3, 0]).with("CL_DEVICE_VERSION", "OpenCL 2.1");
    assert_eq!(outcome(old.clone(), REVISIONS), ("unsupported", false));
    let versioned =
        old.with("CL_DEVICE_EXTENSIONS", format!("{SCHEDULING} cl_khr_extended_versioning"));
    assert_eq!(outcome(versioned, WARPS), ("unsupported", false));
}

#[test]
fn a_core_version_promises_a_query_whatever_the_revision() {
    let source = with_revision("cl_khr_integer_dot_product", [1, 0, 0])
        .with("CL_DEVICE_VERSION", "OpenCL 3.1");
    assert_eq!(outcome(source, ACCELERATION), ("error", true));
}

#[test]
fn a_query_is_promised_only_with_its_capability_bit() {
    for (key, bit) in [
        (WARPS, SchedulingControlsArm::WARP_THROTTLING),
        (REGISTERS, SchedulingControlsArm::REGISTER_ALLOCATION),
    ] {
        let mali = with_revision(SCHEDULING, [0, 6, 0]);
        let with =
            |bits: SchedulingControlsArm| mali.clone().with(CONTROLS, bits.bits().to_ne_bytes());
        assert_eq!(outcome(with(bit), key), ("error", true));
        assert_eq!(outcome(with(!bit), key), ("unsupported", false));
        let no_revision = with(!bit).refusing(REVISIONS, Status::INVALID_VALUE);
        assert_eq!(outcome(no_revision, key), ("unsupported", false));
        let no_bits = mali.refusing(CONTROLS, Status::INVALID_VALUE);
        assert_eq!(outcome(no_bits, key), ("unsupported", true));
    }
}

#[test]
fn queries_that_came_in_revisions_that_no_driver_reports_may_be_refused() {
    for (extension, key) in [
        ("cl_arm_core_id", "CL_DEVICE_COMPUTE_UNITS_BITFIELD_ARM"),
        ("cl_amd_device_attribute_query", "CL_DEVICE_PCIE_ID_AMD"),
        ("cl_amd_device_attribute_query", "CL_DEVICE_WAVEFRONT_WIDTH_AMD"),
        ("cl_nv_device_attribute_query", "CL_DEVICE_PCI_DOMAIN_ID_NV"),
        ("cl_img_mem_properties", "CL_DEVICE_MEMORY_CAPABILITIES_IMG"),
    ] {
        let source = with_revision(extension, [1, 0, 0]);
        assert_eq!(outcome(source.clone(), key), ("unsupported", true), "{key}");
        assert_eq!(outcome(source.with(key, 1u32.to_ne_bytes()), key), ("value", true), "{key}");
    }
}

#[test]
fn only_a_launch_that_has_ended_has_a_reason_for_it() {
    let key = "CL_EVENT_COMMAND_TERMINATION_REASON_ARM";
    for status in [Status::INVALID_EVENT, Status::INVALID_OPERATION] {
        assert_eq!(outcome(Recording::default().refusing(key, status), key), ("unsupported", true));
    }
}

#[derive(ClProperties, Debug, PartialEq)]
struct GatedFirst {
    #[cl_property("CL_DEVICE_MAX_WARP_COUNT_ARM")]
    warps: Option<u32>,
    #[cl_property("CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_ARM")]
    controls: Option<SchedulingControlsArm>,
}

#[test]
fn what_gates_a_query_is_asked_once_whether_it_is_listed_before_or_after() {
    let mali = with_revision(SCHEDULING, [0, 6, 0]).with(WARPS, 16u32.to_ne_bytes());
    let times =
        |source: &Recording| [REVISIONS, CONTROLS, WARPS].map(|key| source.times_asked(key));

    let source = EveryQuery(mali.clone());
    let map = source.properties();
    assert!([REVISIONS, CONTROLS, WARPS].iter().all(|key| map.get(key).is_some()));
    assert_eq!(times(&source.0), [1; 3]);

    let expected = GatedFirst { warps: Some(16), controls: Some(SchedulingControlsArm::all()) };
    assert_eq!(GatedFirst::query(&mali), Ok(expected));
    assert_eq!(times(&mali), [1; 3]);
}

#[test]
fn a_refused_accessor_names_the_revision_and_the_bit() {
    let source = Recording::default();
    let warps = info::CL_DEVICE_MAX_WARP_COUNT_ARM::read(&source).unwrap_err().to_string();
    let needs = "cl_arm_scheduling_controls 0.4.0 with CL_DEVICE_SCHEDULING_WARP_THROTTLING_ARM)";
    assert!(warps.ends_with(needs), "{warps}");
    let packed = info::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT::read(&source);
    assert!(
        packed
            .unwrap_err()
            .to_string()
            .ends_with("OpenCL 3.1 or cl_khr_integer_dot_product 2.0.0)")
    );
}

cl_query!(FAN: kind::Platform = 0x4F00, u32, needs "cl_acme_fan", since "1.10.2");

#[cl_property(self::FAN)]
struct Acme(Recording);

impl InfoSource<kind::Platform> for Acme {
    fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, Status> {
        InfoSource::<kind::Platform>::read_info(&self.0, id, out)
    }
}

#[test]
fn a_platforms_query_of_ones_own_follows_the_platforms_revisions() {
    let is_unsupported = |revision| {
        let platform = with_revision("cl_acme_fan", [9, 0, 0])
            .with("CL_PLATFORM_VERSION", "OpenCL 3.0")
            .with("CL_PLATFORM_EXTENSIONS", "cl_acme_fan")
            .with("CL_PLATFORM_EXTENSIONS_WITH_VERSION", revisions("cl_acme_fan", revision));
        Acme(platform).properties().entry("FAN") == Some(&Entry::Unsupported)
    };
    assert_eq!([[1, 10, 1], [1, 10, 2]].map(is_unsupported), [true, false]);
}
