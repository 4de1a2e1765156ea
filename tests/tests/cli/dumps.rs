//! clinfo's output, where a report is expected.

use cl_property_tests::programs::as_people_save_it;
use cl_runtime::{PropertyMap, Report};
use serde_json::{Value, json};

use crate::clprobe;
use crate::saved_files::{edited, saved, with_file};

const TEXT: &str = "clinfo-text.md";
const AMD: &str = "clinfo-amd.txt";
const RAW: &str = "clinfo-raw.txt";
const JSON: &str = "clinfo.json";

#[track_caller]
fn read(contents: impl AsRef<[u8]>) -> Value {
    with_file(contents, &["show", "FILE", "--json"]).is(0, &[]).json()
}

/// Without `CL_DEVICE_` in its keys.
fn device(report: &Value, platform: usize, device: usize) -> Value {
    let properties = report["platforms"][platform]["devices"][device]["properties"].as_object();
    let short =
        |(key, value): (&String, &Value)| (key.replacen("CL_DEVICE_", "", 1), value.clone());
    Value::Object(properties.unwrap().iter().map(short).collect())
}

#[test]
fn the_text_gives_its_rows_and_nothing_of_what_is_around_and_inside_it() {
    let report = read(saved(TEXT));
    let version = |version| json!({ "name": "OpenCL C", "version": version });
    assert_eq!(
        device(&report, 1, 0),
        json!({
            "NAME": "Rocket 9", "VENDOR_ID": 0x1234, "VERSION": "OpenCL 3.0 Acme",
            "OPENCL_C_ALL_VERSIONS": [version("1.2.0"), version("3.0.0")],
            "TYPE": ["CL_DEVICE_TYPE_DEFAULT", "CL_DEVICE_TYPE_GPU"], "AVAILABLE": true,
            "MAX_COMPUTE_UNITS": 12, "MAX_CLOCK_FREQUENCY": 1410,
            "COMPUTE_CAPABILITY_MAJOR_NV": 8, "COMPUTE_CAPABILITY_MINOR_NV": 6,
            "MAX_WORK_ITEM_SIZES": [1024, 512, 64],
            "PREFERRED_VECTOR_WIDTH_HALF": 0, "NATIVE_VECTOR_WIDTH_HALF": 2,
            "ADDRESS_BITS": 64, "ENDIAN_LITTLE": true, "GLOBAL_MEM_SIZE": 8u64 << 30,
            "SVM_CAPABILITIES": ["CL_DEVICE_SVM_COARSE_GRAIN_BUFFER", "CL_DEVICE_SVM_ATOMICS"],
            "GLOBAL_MEM_CACHE_TYPE": "CL_READ_WRITE_CACHE", "IMAGE_SUPPORT": true,
            "IMAGE2D_MAX_WIDTH": 16384, "IMAGE2D_MAX_HEIGHT": 8192,
            "QUEUE_ON_HOST_PROPERTIES": ["CL_QUEUE_PROFILING_ENABLE"], "BUILT_IN_KERNELS": [],
            "EXTENSIONS": ["cl_khr_fp64", "cl_khr_int64_base_atomics", "cl_khr_icd"],
        })
    );
    let [empty, acme] = &report["platforms"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!((&empty["devices"], &report["problems"]), (&json!([]), &json!([])));
    assert_eq!(acme["properties"]["CL_PLATFORM_NUMERIC_VERSION"], "3.0.0");
    assert_eq!(acme["devices"].as_array().unwrap().len(), 2);
    assert_eq!(
        acme["devices"][0]["errors"],
        json!({ "CL_DEVICE_MAX_WORK_GROUP_SIZE": "CL_OUT_OF_RESOURCES" })
    );
}

#[test]
fn amds_program_is_read_and_rocminfo_beside_it_is_not() {
    let report = read(saved(AMD));
    assert_eq!(
        device(&report, 0, 0),
        json!({
            "TYPE": ["CL_DEVICE_TYPE_GPU"], "VENDOR_ID": 0x1002, "BOARD_NAME_AMD": "AMD Radeon VII",
            "TOPOLOGY_AMD": "0000:c1:00.1", "MAX_WORK_ITEM_DIMENSIONS": 3,
            "MAX_WORK_ITEM_SIZES": [1024, 512, 256], "MAX_CLOCK_FREQUENCY": 1801,
            "IMAGE2D_MAX_WIDTH": 16384, "GLOBAL_MEM_SIZE": 17_163_091_968u64,
            "LOCAL_MEM_TYPE": "CL_LOCAL", "ERROR_CORRECTION_SUPPORT": false, "ENDIAN_LITTLE": true,
            "QUEUE_ON_HOST_PROPERTIES": ["CL_QUEUE_PROFILING_ENABLE"], "NAME": "gfx906",
            "VERSION": "OpenCL 2.0", "EXTENSIONS": ["cl_khr_fp64", "cl_amd_device_attribute_query"],
        })
    );
    assert_eq!(report["problems"], json!(["the dump shows 1 of the 2 devices of platform 0"]));
}

#[test]
fn amds_board_is_shown_and_matched() {
    for command in [&["list", "--from", AMD][..], &["show", AMD], &["check", "2.0", "--from", AMD]]
    {
        clprobe(&[command, &["-d", "radeon vii"]].concat()).is(0, &["gfx906 (AMD Radeon VII)"]);
    }
    assert_eq!(clprobe(&["get", "name", "--from", AMD]).stdout, "gfx906\n");
}

#[test]
fn raw_and_json_give_the_same_typed_values() {
    let report = read(saved(RAW));
    assert_eq!(read(saved(JSON)), report);
    assert_eq!(
        read(format!("$ clinfo --json\nwarning {{x}}\n```json\n{}```\n", saved(JSON))),
        report
    );
    assert_eq!(report["platforms"][0]["devices"].as_array().unwrap().len(), 1);

    let device = device(&report, 0, 0);
    assert_eq!(device.as_object().unwrap().len(), 14);
    assert_eq!(device["NAME"], "4090");
    assert_eq!(device["UUID_KHR"], "00112233445566778899aabbccddeeff");
    assert_eq!(device["PCI_BUS_INFO_KHR"], "0001:86:00.2");
    assert_eq!(device["PARTITION_PROPERTIES"], json!([]));
    assert_eq!(device["BUILT_IN_KERNELS"], json!(["blur", "sharpen"]));
    assert_eq!(device["QUEUE_FAMILY_PROPERTIES_INTEL"][1]["name"], "linked bcs");
    assert_eq!(device["SIMULTANEOUS_INTEROPS_INTEL"], json!([0x2008, 0x200B, 0, 0x401D, 0]));
}

#[test]
fn a_dump_reads_the_same_however_it_was_pasted_or_saved() {
    for name in [TEXT, AMD, RAW] {
        let (text, expected) = (saved(name), read(saved(name)));
        let each_line = |edit: fn(&str) -> String| text.lines().map(edit).collect::<String>();
        let pasted = [
            each_line(|line| format!("> {line}\n")),
            each_line(|line| format!("# {line}\n")),
            each_line(|line| format!("{}\n\n", line.trim())),
            each_line(|line| line.replace(' ', "\u{a0}") + "\n"),
            each_line(|line| format!("\x1b[1;32m{line}\x1b[0m\n")),
            each_line(|line| Vec::from_iter(line.split_whitespace()).join(" ") + "\n"),
            expected.to_string(),
        ];
        for bytes in as_people_save_it(&text).into_iter().chain(pasted.map(String::into_bytes)) {
            assert_eq!(read(&bytes), expected, "{}", String::from_utf8_lossy(&bytes));
        }
    }
}

#[test]
fn a_key_that_a_dump_does_not_show_is_unknown_also_once_it_is_saved() {
    for file in [saved(TEXT), read(saved(TEXT)).to_string()] {
        let check = |requirement| {
            with_file(&file, &["check", "--from", "FILE", "-d", "rocket", requirement])
        };
        check("cl_khr_fp64").is(0, &["yes  1.0"]);
        check("cl_khr_fp16").is(1, &["no   1.0", "it lacks cl_khr_fp16"]);
        check("local_mem_size >= 1KiB")
            .is(2, &["?    1.0", "cannot tell", "CL_DEVICE_LOCAL_MEM_SIZE"]);
        with_file(&file, &["get", "--from", "FILE", "vendor"])
            .is(2, &["does not show CL_DEVICE_VENDOR"]);
        with_file(&file, &["show", "FILE"]).is(0, &["What it does not show is unknown"]);
    }
}

#[test]
fn diff_compares_what_both_show_without_handles() {
    let report = |memory: u64| {
        let mut report = read(saved(RAW));
        let device = &mut report["platforms"][0]["devices"][0];
        device["partial"] = json!(false);
        let properties = &mut device["properties"];
        properties["CL_DEVICE_VENDOR"] = json!("Acme");
        properties["CL_DEVICE_GLOBAL_MEM_SIZE"] = json!(memory);
        properties["CL_DEVICE_P2P_DEVICES_AMD"] = json!(["0x7f0000001000"]);
        edited("report-pocl.json", |file| file["platforms"] = report["platforms"].take())
    };
    assert_eq!(with_file(report(8 << 30), &["diff", "FILE", RAW]).is(0, &[]).stdout, "");
    with_file(report(8 << 30), &["diff", "FILE", RAW, "--all"]).is(1, &["P2P_DEVICES"]);
    let changed = with_file(report(1), &["diff", RAW, "FILE"]).is(1, &[]);
    assert_eq!(changed.stdout, "device 0.0 4090\n  CL_DEVICE_GLOBAL_MEM_SIZE: 8589934592 -> 1\n");
}

#[test]
fn excerpts_several_dumps_and_lookalikes_are_told_apart() {
    let excerpt = read("  Device Name    Anvil\n  Max compute units    4\n");
    assert_eq!(device(&excerpt, 0, 0), json!({ "NAME": "Anvil", "MAX_COMPUTE_UNITS": 4 }));

    let none = "Number of platforms      0\n";
    with_file(none, &["list", "--from", "FILE"]).is(1, &["clinfo found no OpenCL platform"]);
    with_file([none, &saved(TEXT), &saved(AMD)].concat(), &["list", "--from", "FILE"])
        .is(0, &["Rocket 9", "3 dumps, and only number 2 was read"]);

    let too_long = saved(TEXT) + &"\n".repeat(16 << 20);
    for (contents, problem) in [
        (
            "Number of platforms:    1\n  Index:    0\n  Name:    Acme\n",
            "neither a report nor a profile",
        ),
        ("Device Name is what I asked for\n", "neither a report nor a profile"),
        (&saved(JSON)[..45], "it is cut off"),
        (&too_long, "up to 16 MiB"),
    ] {
        with_file(contents, &["show", "FILE"]).is(2, &[problem]);
    }
}

#[test]
fn wherever_a_dump_is_cut_it_gives_only_values_of_the_whole() {
    fn maps(report: &Report) -> impl Iterator<Item = ((usize, usize), &PropertyMap)> {
        report.platforms.iter().enumerate().flat_map(|(platform, it)| {
            let maps = [&it.properties].into_iter().chain(&it.devices).enumerate();
            maps.map(move |(index, map)| ((platform, index), map))
        })
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let open = |text: &str| std::fs::write(&file, text).ok().and(Report::open(&file).ok());
    for name in [TEXT, AMD, RAW, JSON] {
        let text = saved(name);
        let (whole, mut opened) = (open(&text).unwrap(), 0);
        for end in (0..text.len()).step_by(7) {
            let Some(cut) = open(&text[..end]) else { continue };
            opened += 1;
            for (place, map) in maps(&cut) {
                let same = maps(&whole).find(|it| it.0 == place).expect(&text[..end]).1;
                assert!(
                    map.keys().all(|key| map.entry(key) == same.entry(key)),
                    "{}",
                    &text[..end]
                );
            }
        }
        assert!(opened > text.len() / 10, "{name}: {opened}");
    }
}

#[test]
fn what_a_cut_has_taken_is_unknown_and_the_rest_is_known() {
    let cut = |name, words: &str| {
        let text = saved(name);
        text[..text.find(words).unwrap() + words.len()].to_owned()
    };
    for name in [RAW, TEXT, JSON] {
        let run = |args: &[&str]| with_file(cut(name, "8589"), &[args, &["FILE"]].concat());
        run(&["get", "global_mem_size", "--from"]).is(2, &["cut short", "does not show"]);
        run(&["get", "type", "--from"]).is(0, &["GPU"]);
        run(&["diff", name]).is(2, &["cannot tell"]);
    }
    for (words, key) in [
        ("0x402000 (1.2.0)\n", "opencl_c_all_versions"),
        ("_ba\nse", "extensions"),
        ("_ba\n", "extensions"),
    ] {
        with_file(cut(TEXT, words), &["get", key, "--from", "FILE"]).is(2, &["does not show"]);
    }
    let first_device = cut(TEXT, "cl_khr_icd\n\n  Device N");
    for command in [&["check", "max_compute_units > 32"][..], &["list", "-d", "cpu"]] {
        with_file(&first_device, &[command, &["--from", "FILE"]].concat()).is(2, &["cannot tell"]);
    }
}
