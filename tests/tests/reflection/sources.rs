//! Types with several sources, and types that keep their source and our error to themselves.

use cl_property_tests::recording::{CLOVER, NVIDIA, Recording};
use cl_runtime::{
    ClProperties, Error, InfoSource, Properties, Result, Status, cl_properties, cl_property, kind,
};

fn kernel(name: &str) -> Recording {
    Recording::default().with("CL_KERNEL_FUNCTION_NAME", name).with("CL_KERNEL_ARG_NAME", name)
}

#[test]
fn each_kind_goes_to_its_own_field() {
    #[derive(InfoSource)]
    #[cl_property("CL_DEVICE_NAME")]
    #[cl_property("CL_KERNEL_ARG_NAME")]
    struct Rig<'a, K> {
        #[cl_source(kind = Device)]
        device: &'a Recording,
        #[cl_source(kind = Kernel, kind = kind::KernelArg)]
        kernel: K,
    }

    #[derive(ClProperties)]
    struct Names {
        #[cl_property("CL_DEVICE_NAME")]
        device: String,
        #[cl_property("CL_KERNEL_FUNCTION_NAME")]
        kernel: String,
    }

    let rig = Rig { device: &Recording::parse(NVIDIA), kernel: kernel("blur") };
    assert_eq!(
        rig.properties().to_string(),
        "CL_DEVICE_NAME: NVIDIA H200\nCL_KERNEL_ARG_NAME: blur\n"
    );
    let names = Names::query(&rig).unwrap();
    assert_eq!([names.device, names.kernel], ["NVIDIA H200", "blur"]);
}

fn code(error: Error) -> i32 {
    error.status().unwrap_or(Status::INVALID_VALUE).code()
}

#[test]
fn a_block_gives_its_source_and_error_to_each_method() {
    struct Kernel(Recording, Vec<Recording>);

    #[cl_properties(source = self.0, map_err = code)]
    impl Kernel {
        #[cl_property("CL_KERNEL_FUNCTION_NAME")]
        fn name(&self) -> Result<String, i32>;
        #[cl_property("CL_KERNEL_NUM_ARGS", map_err = |_| "none")]
        fn count(&self) -> Result<u32, &str>;
        #[cl_property("CL_KERNEL_ARG_NAME", source = self.1[index])]
        fn argument(&self, index: usize) -> Result<String, i32>;
        #[cl_property("arguments")]
        fn arguments(&self) -> usize {
            self.1.len()
        }
    }

    let blur = Kernel(kernel("blur"), vec![kernel("input"), Recording::default()]);
    assert_eq!((blur.name().unwrap(), blur.count()), ("blur".into(), Err("none")));
    assert_eq!((blur.argument(0).unwrap(), blur.argument(1)), ("input".into(), Err(-30)));
    let keys = ["CL_KERNEL_FUNCTION_NAME", "CL_KERNEL_NUM_ARGS", "arguments"];
    assert!(blur.properties().keys().eq(keys));
}

#[test]
fn a_wrapper_and_a_snapshot_have_the_callers_error_and_no_map() {
    #[cl_property(source = self.0, error = i32, map_err = code, no_map)]
    #[cl_property("CL_DEVICE_WARP_SIZE_NV")]
    #[cl_property("CL_DEVICE_SIMD_WIDTH_AMD", error = Error, vis = pub(crate))]
    struct Gpu(Recording);

    #[derive(ClProperties)]
    #[cl_property(error = i32, map_err = code, no_map, vis = pub(crate))]
    struct Lanes(#[cl_property("CL_DEVICE_WARP_SIZE_NV")] u32);

    // These impls would conflict with any that the macros had made.
    impl Properties for Gpu {
        fn properties(&self) -> cl_runtime::PropertyMap {
            Default::default()
        }
    }
    impl Properties for Lanes {
        fn properties(&self) -> cl_runtime::PropertyMap {
            Default::default()
        }
    }

    let gpu = Gpu(Recording::parse(CLOVER));
    assert_eq!(gpu.warp_size_nv(), Err(-30));
    assert_eq!(gpu.simd_width_amd().unwrap_err().status(), Some(Status::INVALID_VALUE));
    assert_eq!(Lanes::query(&gpu.0).map(|lanes| lanes.0), Err(-30));
}

#[test]
fn one_devices_extensions_do_not_decide_for_another() {
    #[cl_property("CL_DEVICE_SIMD_WIDTH_AMD", source = self.0)]
    #[cl_property("CL_DEVICE_WARP_SIZE_NV", source = self.1)]
    struct Pair<'a>(Recording, &'a Recording);

    let pair = Pair(Recording::parse(CLOVER), &Recording::parse(NVIDIA));
    assert_eq!(pair.properties().to_string(), "CL_DEVICE_WARP_SIZE_NV: 32\n");
}
