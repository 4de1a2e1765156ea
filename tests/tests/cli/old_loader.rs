//! Devices of OpenCL 3.0 behind a loader of 1.2.

use cl_property_tests::programs::{command, compile_library, stdout_of};
use cl_property_tests::raw::LOADER;
use cl_property_tests::recording::Recording;
use cl_runtime::types::SvmCapabilities;
use cl_runtime::{Buffer, Context, Device, Entry, Error, Pipe, Program, Properties, Queue, Svm};

const OLD_LOADER: &str = "libOpenCL-1.2.so";

/// Runs this test again with the old loader, before the system's or else before a stand-in with these
/// replies. True in that process.
fn is_rerun(stand_in: Option<Recording>) -> bool {
    if std::env::var_os("BEHIND_LOADER").is_some() {
        return true;
    }
    let folder = tempfile::tempdir().unwrap();
    let [old, framework] = [OLD_LOADER, "libframework.so"].map(|name| folder.path().join(name));
    compile_library("old_loader.rs", &old);
    let mut this = command(std::env::current_exe().unwrap());
    this.args(["--exact", std::thread::current().name().unwrap()]);
    this.env("CL_RUNTIME_LIBRARY", old).env("BEHIND_LOADER", LOADER);
    if let Some(recording) = stand_in {
        compile_library("framework.rs", &framework);
        this.env("BEHIND_LOADER", framework)
            .env("REPLIES", crate::other_vendors::replies(&recording));
    }
    assert!(stdout_of(&mut this).contains("1 passed"));
    false
}

#[test]
fn a_queue_is_made_by_the_older_call_and_runs_a_kernel() {
    if !is_rerun(None) {
        return;
    }
    let device = Device::best().unwrap();
    let context = Context::new(&device).unwrap();
    let queue = Queue::with_profiling(&context, &device).unwrap();
    let source = "kernel void count(global int* x) { x[get_global_id(0)] += get_global_id(0); }";
    let kernel = Program::build(&context, source, "").unwrap().kernel("count").unwrap();
    let buffer = Buffer::<i32>::zeroed(&context, 3).unwrap();
    // SAFETY: each work-item has its element.
    unsafe { queue.launch(&kernel, 3, (&buffer,)) }.wait().unwrap();
    assert_eq!(queue.read_to_vec(&buffer).unwrap(), [0, 1, 2]);
}

#[test]
fn what_has_no_older_call_is_unsupported_and_names_the_loader() {
    let device = Recording::default()
        .with("CL_DEVICE_VERSION", "OpenCL 3.0")
        .with("CL_DEVICE_EXTENSIONS", "cl_khr_subgroups")
        .with("CL_DEVICE_IL_VERSION", "SPIR-V_1.0")
        .with("CL_DEVICE_PIPE_SUPPORT", 1u32.to_ne_bytes())
        .with("CL_DEVICE_SVM_CAPABILITIES", SvmCapabilities::all().bits().to_ne_bytes())
        .with("CL_DEVICE_MAX_NUM_SUB_GROUPS", 4u32.to_ne_bytes())
        .with("CL_KERNEL_NUM_ARGS", 0u32.to_ne_bytes());
    if !is_rerun(Some(device)) {
        return;
    }
    let device = Device::all().unwrap().remove(0);
    let context = Context::new(&device).unwrap();
    let kernel = Program::build(&context, "", "").unwrap().kernel("any").unwrap();
    let group = kernel.work_group_info(&device).unwrap();
    for (error, version) in [
        (Svm::<u8>::zeroed(&context, 1).err(), "2.0"),
        (Pipe::<u8>::new(&context, 1).err(), "2.0"),
        // SAFETY: no driver gets it.
        (unsafe { Program::from_spirv(&context, &[3, 2, 0x23, 7], "") }.err(), "2.1"),
        (group.max_sub_group_size_for_ndrange(&[64]).err(), "2.1"),
    ] {
        let Some(error @ Error::Unsupported { .. }) = error else { panic!("{error:?}") };
        let parts =
            [format!("a loader of OpenCL {version}"), format!("{OLD_LOADER} is of OpenCL 1.2")];
        assert!(parts.iter().all(|part| error.to_string().contains(part)), "{error}");
    }
    let properties = group.properties();
    assert!(matches!(properties.entry("CL_KERNEL_MAX_NUM_SUB_GROUPS"), Some(Entry::Unsupported)));
}
