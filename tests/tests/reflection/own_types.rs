//! `raw`, `into`, `with` and `Option`, in each of the three forms.

use std::ffi::c_void;

use cl_property_tests::recording::{CLOVER, NVIDIA, Recording, revisions};
use cl_runtime::types::raw::{
    cl_device_topology_amd, cl_name_version, cl_queue_family_properties_intel,
};
use cl_runtime::types::{NameVersion, Version};
use cl_runtime::{
    ClProperties, Entry, Error, InfoSource, Properties, PropertyMap, Result, Status, cl_properties,
    cl_property,
};

#[derive(Clone, Debug, PartialEq)]
struct Bytes(u64);

impl From<u64> for Bytes {
    fn from(count: u64) -> Self {
        Self(count)
    }
}

impl From<Bytes> for u64 {
    fn from(bytes: Bytes) -> Self {
        bytes.0
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Extension(String, Version);

impl From<NameVersion> for Extension {
    fn from(NameVersion { name, version }: NameVersion) -> Self {
        Self(name, version)
    }
}

impl From<Extension> for NameVersion {
    fn from(Extension(name, version): Extension) -> Self {
        Self { name, version }
    }
}

fn fp64() -> Extension {
    Extension("cl_khr_fp64".into(), Version::new(1, 0))
}

fn device() -> Recording {
    Recording::parse(NVIDIA)
        .with("CL_DEVICE_EXTENSIONS", " cl_khr_fp64  cl_nv_device_attribute_query \0junk")
        .with("CL_DEVICE_EXTENSIONS_WITH_VERSION", revisions("cl_khr_fp64", [1, 0, 0]))
}

#[derive(InfoSource)]
#[cl_property("CL_DEVICE_TYPE")]
#[cl_property("CL_DEVICE_EXTENSIONS")]
#[cl_property("CL_DEVICE_LOCAL_MEM_SIZE")]
#[cl_property("CL_DEVICE_EXTENSIONS_WITH_VERSION")]
#[cl_property("CL_DEVICE_WARP_SIZE_NV")]
#[cl_property("CL_DEVICE_SIMD_WIDTH_AMD")]
struct Plain(Recording);

/// The map that each form must give, whatever the types of its accessors.
fn plain_map() -> PropertyMap {
    Plain(device()).properties()
}

#[test]
fn methods_choose_their_types_and_the_map_keeps_the_querys() {
    #[derive(InfoSource)]
    struct Card(Recording);

    #[cl_properties]
    impl Card {
        #[cl_property("CL_DEVICE_TYPE", raw, into)]
        fn device_type(&self) -> Result<Bytes>;
        #[cl_property("CL_DEVICE_EXTENSIONS", raw)]
        fn extensions(&self) -> Result<String>;
        #[cl_property("CL_DEVICE_LOCAL_MEM_SIZE", into)]
        fn scratch(&self) -> Result<Option<Bytes>>;
        #[cl_property("CL_DEVICE_EXTENSIONS_WITH_VERSION", into)]
        fn revisions(&self) -> Result<Vec<Extension>>;
        #[cl_property("CL_DEVICE_WARP_SIZE_NV")]
        fn warp(&self) -> Result<Option<u32>>;
        #[cl_property("CL_DEVICE_SIMD_WIDTH_AMD", into)]
        fn simd_width(&self) -> Result<Option<u64>>;
    }

    let card = Card(device());
    assert_eq!(card.device_type(), Ok(Bytes(4)));
    assert_eq!(card.extensions().unwrap(), " cl_khr_fp64  cl_nv_device_attribute_query ");
    assert_eq!(card.scratch(), Ok(Some(Bytes(49152))));
    assert_eq!(card.revisions(), Ok(vec![fp64()]));
    assert_eq!((card.warp(), card.simd_width()), (Ok(Some(32)), Ok(None)));
    assert_eq!(card.properties(), plain_map());

    assert_eq!(card.0.times_asked("CL_DEVICE_SIMD_WIDTH_AMD"), 0);
    let broken = Card(device().refusing("CL_DEVICE_WARP_SIZE_NV", Status::INVALID_VALUE));
    assert_eq!(broken.warp().unwrap_err().status(), Some(Status::INVALID_VALUE));
}

#[test]
fn a_wrapper_names_its_types() {
    #[derive(InfoSource)]
    #[cl_property("CL_DEVICE_TYPE", raw)]
    #[cl_property("CL_DEVICE_EXTENSIONS", raw, into = usize, with = |text: String| text.len())]
    #[cl_property("CL_DEVICE_LOCAL_MEM_SIZE", into = Bytes)]
    #[cl_property("CL_DEVICE_EXTENSIONS_WITH_VERSION", into = Vec<Extension>, optional)]
    #[cl_property("CL_DEVICE_WARP_SIZE_NV", optional)]
    #[cl_property("CL_DEVICE_SIMD_WIDTH_AMD", optional, raw)]
    struct Gpu<S>(S);

    let gpu = Gpu(device());
    assert_eq!((gpu.device_type(), gpu.extensions()), (Ok(4), Ok(43)));
    assert_eq!(gpu.local_mem_size(), Ok(Bytes(49152)));
    assert_eq!(gpu.extensions_with_version(), Ok(Some(vec![fp64()])));
    assert_eq!((gpu.warp_size_nv(), gpu.simd_width_amd()), (Ok(Some(32)), Ok(None)));
    assert_eq!(gpu.properties(), plain_map());
}

#[test]
fn a_snapshot_converts_its_fields_back_for_the_map() {
    #[derive(ClProperties)]
    struct Limits {
        #[cl_property("CL_DEVICE_TYPE", raw, into)]
        device_type: Bytes,
        #[cl_property("CL_DEVICE_EXTENSIONS", raw)]
        extensions: String,
        #[cl_property("CL_DEVICE_LOCAL_MEM_SIZE", with = Bytes)]
        scratch: Option<Bytes>,
        #[cl_property("CL_DEVICE_EXTENSIONS_WITH_VERSION", into)]
        revisions: Vec<Extension>,
        #[cl_property("CL_DEVICE_WARP_SIZE_NV", raw)]
        warp: Option<u32>,
        #[cl_property("CL_DEVICE_SIMD_WIDTH_AMD", raw)]
        simd_width: Option<u32>,
    }

    let limits = Limits::query(&device()).unwrap();
    assert_eq!((&limits.device_type, &limits.scratch), (&Bytes(4), &Some(Bytes(49152))));
    assert_eq!((&limits.revisions[..], limits.warp), (&[fp64()][..], Some(32)));
    assert_eq!(limits.properties(), plain_map());
    assert_eq!(limits.properties().entry("CL_DEVICE_SIMD_WIDTH_AMD"), Some(&Entry::Unsupported));
}

#[test]
fn a_snapshot_without_a_way_back_is_still_read() {
    #[derive(ClProperties)]
    struct Cores {
        #[cl_property("CL_DEVICE_MAX_COMPUTE_UNITS", into)]
        count: f64,
    }

    assert_eq!(Cores::query(&device()).unwrap().count, 132.0);
}

#[test]
fn with_converts_a_value_or_each_item_and_aliases_do_no_harm() {
    type Scratch = Result<Bytes>;
    #[derive(InfoSource)]
    struct Card(Recording);

    fn packed_version(extension: cl_name_version) -> u32 {
        extension.version
    }

    impl Card {
        #[cl_property("CL_DEVICE_EXTENSIONS_WITH_VERSION", raw, with = packed_version)]
        fn versions(&self) -> Result<Vec<u32>>;
        #[cl_property("CL_DEVICE_MAX_COMPUTE_UNITS", with = |count| vec![count])]
        fn cores(&self) -> Result<Vec<u32>>;
        #[cl_property("CL_DEVICE_MAX_WORK_ITEM_SIZES", into)]
        fn sizes(&self) -> Result<Option<Vec<usize>>>;
        #[cl_property("CL_DEVICE_LOCAL_MEM_SIZE", into)]
        fn scratch(&self) -> Scratch;
    }

    let card = Card(device());
    assert_eq!((card.versions(), card.cores()), (Ok(vec![1 << 22]), Ok(vec![132])));
    assert_eq!((card.sizes(), card.scratch()), (Ok(Some(vec![1024, 1024, 64])), Ok(Bytes(49152))));
}

#[test]
fn raw_keeps_what_the_querys_own_value_drops() {
    #[derive(ClProperties)]
    struct Raw {
        #[cl_property("CL_DEVICE_AVAILABLE", raw)]
        available: u32,
        #[cl_property("CL_DEVICE_PLATFORM", raw)]
        platform: *mut c_void,
        #[cl_property("CL_DEVICE_PARTITION_PROPERTIES", raw)]
        partitions: Vec<isize>,
        #[cl_property("CL_DEVICE_TOPOLOGY_AMD", raw)]
        topology: cl_device_topology_amd,
        #[cl_property("CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL", raw)]
        families: Vec<cl_queue_family_properties_intel>,
    }

    let mut family = [&[0; 16][..], &7u32.to_ne_bytes(), b"ccs"].concat();
    family.resize(88, 0);
    let source = Recording::parse(CLOVER)
        .with("CL_DEVICE_AVAILABLE", [1])
        .with("CL_DEVICE_PLATFORM", 0x40usize.to_ne_bytes())
        .with("CL_DEVICE_PARTITION_PROPERTIES", [0x1086, 0].map(isize::to_ne_bytes).concat())
        .with("CL_DEVICE_TOPOLOGY_AMD", [&1u32.to_ne_bytes()[..], &[9; 17], &[3, 2, 1]].concat())
        .with("CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL", family.repeat(2));
    let raw = Raw::query(&source).unwrap();
    assert_eq!(
        (raw.available, raw.platform.addr(), &raw.partitions[..]),
        (1, 0x40, &[0x1086, 0][..])
    );
    assert_eq!((raw.topology.unused, raw.topology.bus, raw.families[1].count), ([9; 17], 3, 7));

    let family = "{name: ccs, count: 7, properties: [], capabilities: []}";
    let expected = format!(
        "CL_DEVICE_AVAILABLE: true\nCL_DEVICE_PLATFORM: 0x40\n\
         CL_DEVICE_PARTITION_PROPERTIES: [CL_DEVICE_PARTITION_EQUALLY]\n\
         CL_DEVICE_TOPOLOGY_AMD: 0000:03:02.1\n\
         CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL: [{family}, {family}]\n"
    );
    assert_eq!(raw.properties().to_string(), expected);

    let cut_short = Raw::query(&source.with("CL_DEVICE_TOPOLOGY_AMD", [1; 23]));
    assert!(matches!(cut_short, Err(Error::MalformedReply { size: 23, .. })));
}
