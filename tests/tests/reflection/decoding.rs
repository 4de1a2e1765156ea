use cl_runtime::types::{Decode, DeviceType, ExecutionStatus, Partition, PartitionType, Version};
use cl_runtime::{Query, Status, Value, info};
use serde_json::json;

fn decode<Q: Query>(_: Q, reply: impl AsRef<[u8]>) -> Option<Q::Value> {
    Q::Format::decode(reply.as_ref())
}

fn saved(query: impl Query, reply: impl AsRef<[u8]>) -> serde_json::Value {
    let value: Value = decode(query, reply).expect("a valid reply").into();
    json!(value)
}

fn words(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_ne_bytes()).collect()
}

fn longs(numbers: &[u64]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_ne_bytes()).collect()
}

fn name_field(name: &[u8]) -> Vec<u8> {
    name.iter().copied().chain(std::iter::repeat(b'#')).take(64).collect()
}

#[test]
fn strings_are_cut_at_the_nul_and_trimmed() {
    for reply in [&b"GPU\0"[..], b"GPU", b"  GPU \t\0\0\0", b"GPU\0garbage\xff\0"] {
        assert_eq!(decode(info::CL_DEVICE_NAME, reply).unwrap(), "GPU");
    }
    assert_eq!(decode(info::CL_DEVICE_NAME, b"Radeon\xae\0").unwrap(), "Radeon\u{fffd}");
    assert_eq!(decode(info::CL_DEVICE_NAME, b"").unwrap(), "");
}

#[test]
fn a_log_keeps_the_text_after_its_nuls_and_source_keeps_its_lines() {
    let log = decode(info::CL_PROGRAM_BUILD_LOG, b"\nfirst\n\0\0  second\n\0");
    assert_eq!(log.unwrap(), "first\n  second");
    assert_eq!(decode(info::CL_PROGRAM_SOURCE, b"\nkernel\n\0").unwrap(), "\nkernel\n");
}

#[test]
fn separated_lists_keep_their_order_and_drop_empty_items() {
    assert_eq!(decode(info::CL_DEVICE_EXTENSIONS, b" b  a\nc \0d").unwrap(), ["b", "a", "c"]);
    assert_eq!(decode(info::CL_DEVICE_BUILT_IN_KERNELS, b"b; a;;\0").unwrap(), ["b", "a"]);
}

#[test]
fn a_name_field_is_cut_at_its_nul_or_used_whole() {
    let version = words(&[3 << 22 | 1 << 12 | 7]);
    let reply = [&version[..], &name_field(b"short \0"), &version, &name_field(b"")].concat();
    assert_eq!(
        saved(info::CL_DEVICE_ILS_WITH_VERSION, reply),
        json!([{ "name": "short", "version": "3.1.7" }, { "name": "#".repeat(64), "version": "3.1.7" }])
    );
}

#[test]
fn numbers_come_in_either_width_if_they_fit() {
    assert_eq!(decode(info::CL_DEVICE_GLOBAL_MEM_SIZE, words(&[7])), Some(7));
    assert_eq!(decode(info::CL_DEVICE_MAX_COMPUTE_UNITS, longs(&[7])), Some(7));
    assert_eq!(decode(info::CL_DEVICE_MAX_COMPUTE_UNITS, longs(&[1 << 32])), None);
    assert_eq!(decode(info::CL_DEVICE_MAX_COMPUTE_UNITS, [1, 2, 3]), None);
    assert_eq!(decode(info::CL_DEVICE_CORE_TEMPERATURE_ALTERA, (-5i32).to_ne_bytes()), Some(-5));
    assert_eq!(decode(info::CL_DEVICE_AVAILABLE, words(&[2])), Some(true));
    assert_eq!(decode(info::CL_DEVICE_AVAILABLE, [0]), Some(false));
}

#[test]
fn an_array_may_end_in_part_of_a_zero_but_not_in_part_of_a_value() {
    assert_eq!(decode(info::CL_DEVICE_PARTITION_PROPERTIES, [0; 4]), Some(vec![]));
    assert_eq!(decode(info::CL_DEVICE_PARTITION_TYPE, [0; 4]), Some(PartitionType(None)));
    let ragged = [longs(&[8]), words(&[9])].concat();
    assert_eq!(decode(info::CL_DEVICE_MAX_WORK_ITEM_SIZES, ragged), None);
}

#[test]
fn unknown_bits_values_and_statuses_are_kept() {
    let bits = longs(&[0b110 | 0b11 << 40]);
    assert!(
        decode(info::CL_DEVICE_TYPE, &bits).unwrap().contains(DeviceType::CPU | DeviceType::GPU)
    );
    assert_eq!(
        saved(info::CL_DEVICE_TYPE, bits),
        json!(["CL_DEVICE_TYPE_CPU", "CL_DEVICE_TYPE_GPU", "0x30000000000"])
    );
    assert_eq!(saved(info::CL_DEVICE_LOCAL_MEM_TYPE, words(&[0xbeef])), "0xbeef");
    let status = decode(info::CL_EVENT_COMMAND_EXECUTION_STATUS, (-9999i32).to_ne_bytes());
    assert_eq!(status, Some(ExecutionStatus::Failed(Status::new(-9999))));
}

#[test]
fn partitions_name_their_scheme() {
    let by_counts = longs(&[0x1087, 3, 1, 0, 0]);
    let partition = decode(info::CL_DEVICE_PARTITION_TYPE, &by_counts).unwrap();
    assert_eq!(partition.0, Some(Partition::ByCounts(vec![3, 1])));
    assert_eq!(
        saved(info::CL_DEVICE_PARTITION_TYPE, longs(&[0x1088, 1, 0])),
        json!(["CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN", "CL_DEVICE_AFFINITY_DOMAIN_NUMA"])
    );
    assert_eq!(
        saved(info::CL_DEVICE_PARTITION_PROPERTIES, longs(&[0x1086, 0x77, 0])),
        json!(["CL_DEVICE_PARTITION_EQUALLY", "0x77"])
    );
}

#[test]
fn vendor_structs_decode_field_by_field() {
    let topology = |kind| [words(&[kind]), vec![0xee; 17], vec![0x86, 0x1f, 7]].concat();
    assert_eq!(saved(info::CL_DEVICE_TOPOLOGY_AMD, topology(1)), "0000:86:1f.7");
    assert_eq!(saved(info::CL_DEVICE_TOPOLOGY_AMD, topology(0)), json!(null));

    let family = [longs(&[2, 1 << 26]), words(&[4]), name_field(b"ccs\0"), vec![0xee; 4]].concat();
    let expected = json!({
        "name": "ccs",
        "count": 4,
        "properties": ["CL_QUEUE_PROFILING_ENABLE"],
        "capabilities": ["CL_QUEUE_CAPABILITY_KERNEL_INTEL"],
    });
    let families = saved(info::CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL, family.repeat(2));
    assert_eq!(families, json!([expected, expected]));

    let query = info::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT;
    let speedups = decode(query, words(&[0, 1, 0, 0, 0, 1])).unwrap();
    assert!(
        speedups.unsigned && speedups.accumulating_saturating_mixed_signedness && !speedups.signed
    );
}

#[test]
fn a_version_string_may_hold_no_version() {
    assert_eq!(Version::from_text("OpenCL 1.2 CUDA"), Some(Version::new(1, 2)));
    for text in ["", "OpenCL", "OpenCL 3.", "vendor-1.5.0-RC1 (Name)", "OpenCL 99999999.0"] {
        assert_eq!(Version::from_text(text), None, "{text}");
    }
}

#[test]
fn unified_svm_has_flags_for_each_type_and_imaginations_controls_skip_bits() {
    assert_eq!(
        saved(info::CL_DEVICE_SVM_TYPE_CAPABILITIES_KHR, longs(&[0x4001, 0])),
        json!([
            ["CL_SVM_CAPABILITY_SINGLE_ADDRESS_SPACE_KHR", "CL_SVM_CAPABILITY_INDIRECT_ACCESS_KHR"],
            []
        ])
    );
    assert_eq!(
        saved(info::CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_IMG, longs(&[0x410])),
        json!(["CL_DEVICE_WORK_GROUP_EXECUTE_COUNT_IMG", "0x10"])
    );
}
