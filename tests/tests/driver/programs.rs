use std::fs;

use cl_property_tests::emulation::WineLacks;
use cl_runtime::types::Partition;
use cl_runtime::{Context, Error, Program, Queue};

use crate::faults::*;
use crate::rig::*;

/// Runs the program's `increment` on a 1, and returns the result.
pub fn increment_one(rig: &Rig, program: &Program) -> i32 {
    let (kernel, x) = (program.kernel("increment").unwrap(), rig.buffer(&[1]));
    unsafe { rig.queue.launch(&kernel, 1, (&x,)) }.enqueue().unwrap();
    rig.contents(&x)[0]
}

/// Asserts that the program's `increment` runs, and refuses what would crash it.
pub fn assert_checked(rig: &Rig, program: &Program) {
    let kernel = program.kernel("increment").unwrap();
    assert_eq!(kernel.checks_arguments(), !NO_ARGUMENT_INFO.affects(&rig.device));
    if kernel.checks_arguments() {
        let launched = unsafe { rig.queue.launch(&kernel, 1, (7u64,)) }.enqueue();
        assert_refused(launched, &["argument 0 is `global int* x`", "u64"]);
    }
    assert_eq!(increment_one(rig, program), 2);
}

#[test]
fn options_reach_the_compiler() {
    on_each_device(|rig| {
        let source = "kernel void increment(global int* x) { *x += STEP; }";
        assert_eq!(
            increment_one(rig, &Program::build(&rig.context, source, "-D STEP=5").unwrap()),
            6
        );
        assert_refused(Program::build(&rig.context, "ab\0c", ""), &["NUL at byte 2 of the source"]);
    });
}

const ADDS_STEP: &str = "#include <step.h>\nkernel void increment(global int* x) { *x += STEP; }";

#[cfg(unix)]
#[test]
fn an_include_folder_may_have_any_name() {
    let root = tempfile::tempdir().unwrap();
    let spellings = [
        ("plain", r#"-I "@/plain""#),
        ("a b", r#"-I "@/a b""#),
        ("c d", "-I'@/c d/'"),
        ("e f", r"-I @/e\ f"),
        ("bob's", "-I @/bob's"),
        (r#"the "best""#, r#"-I "@/the \"best\"""#),
        ("größe", "-I@/größe"),
    ];
    on_each_device(|rig| {
        for (step, (name, option)) in (1..).zip(spellings) {
            let folder = root.path().join(name);
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("step.h"), format!("#define STEP ({step} * SIGN)")).unwrap();
            let options = option.replace('@', root.path().to_str().unwrap()) + " -D SIGN=-1";
            let program = Program::build(&rig.context, ADDS_STEP, &options).unwrap();
            assert_eq!(increment_one(rig, &program), 1 - step, "{options}");

            let options = Program::include_option(&folder).unwrap() + " -D SIGN=1";
            let program = Program::build(&rig.context, ADDS_STEP, &options).unwrap();
            assert_eq!(increment_one(rig, &program), 1 + step, "{options}");
        }
    });
}

#[test]
fn logs_name_an_include_folder_as_it_was_written() {
    if WineLacks::PATHS.rules_out() {
        return;
    }
    let folder = tempfile::Builder::new().prefix("my headers").tempdir().unwrap();
    let options = format!("-I '{}'", folder.path().display());
    let header = folder.path().join("step.h");
    let place = header.to_str().unwrap();
    on_each_device(|rig| {
        fs::write(&header, "#define STEP 1\nmisspelt a;").unwrap();
        assert_refused(Program::build(&rig.context, ADDS_STEP, &options), &[place, "misspelt"]);
        if rig.is_at_least(1, 2) {
            let compiled = Program::compile(&rig.context, ADDS_STEP, &[], &options);
            assert_refused(compiled, &[place, "misspelt"]);
        }

        fs::write(&header, "#define STEP 1\n#warning careful").unwrap();
        let told = || {
            let program = Program::build(&rig.context, ADDS_STEP, &options).unwrap();
            let build = program.build_info(&rig.device).unwrap();
            let log = build.build_log().unwrap();
            assert_eq!(log.contains(place), log.contains("careful"), "{log}");
            build.build_options().unwrap()
        };
        assert_eq!(told(), told(), "the driver's own cache would miss");
    });
}

#[test]
fn an_include_option_that_would_crash_a_driver_is_refused() {
    on_each_device(|rig| {
        let build = |options| Program::build(&rig.context, INCREMENT, options);
        assert_refused(build("-D A -I "), &["-I in the options needs a folder"]);
        assert_refused(build("-I my headers"), &["`headers` follows `-I my`", "quote"]);
    });
}

#[test]
fn a_failed_build_carries_each_devices_log() {
    alone(|| {
        let devices = crate::devices()[0].platform().devices().unwrap();
        let context = Context::with_devices(&devices).unwrap();
        let error = Program::build(&context, "kernel void f(global int* x) { *x = misspelt; }", "")
            .unwrap_err();
        let Error::Build { logs, .. } = &error else { panic!("{error}") };
        assert!(
            logs.iter()
                .map(|log| log.device.clone())
                .eq(devices.iter().map(|device| device.name().unwrap()))
        );
        assert!(
            logs[0].log.contains("misspelt") && error.to_string().contains("misspelt"),
            "{error}"
        );
    });
}

#[test]
fn an_unknown_kernel_lists_those_that_exist() {
    on_each_device(|rig| {
        let source = format!("{INCREMENT} kernel void other(global int* x) {{ *x = 1; }}");
        let program = Program::build(&rig.context, &source, "").unwrap();
        assert_refused(program.kernel("incremnt"), &["`incremnt`", "increment", "other"]);
    });
}

#[test]
fn binaries_load_again() {
    on_each_device(|rig| {
        let binaries = Program::build(&rig.context, INCREMENT, "").unwrap().binaries().unwrap();
        let loaded = unsafe { Program::from_binaries(&rig.context, &binaries, "") }.unwrap();
        assert_checked(rig, &loaded);
        let again = loaded.binaries().unwrap();
        assert_checked(rig, &unsafe { Program::from_binaries(&rig.context, &again, "") }.unwrap());
        assert_refused(unsafe { Program::from_binaries(&rig.context, &[[]], "") }, &["empty"]);
        assert_refused(
            unsafe { Program::from_binaries(&rig.context, &[[1], [2]], "") },
            &["2 binaries for 1"],
        );
    });
}

#[test]
fn a_binary_keeps_the_whole_signature() {
    const SOURCE: &str = "typedef struct { int a; } Pair;
        kernel void many(global const float4* a, constant int* b, local uint* c, Pair d, float3 e) {}";
    on_each_device(|rig| {
        let built = Program::build(&rig.context, SOURCE, "").unwrap();
        let signature = |program: &Program| format!("{:?}", program.kernel("many").unwrap());
        let (before, binaries) = (signature(&built), built.binaries().unwrap());
        drop(built);
        let other = Context::new(&rig.device).unwrap();
        let loaded = unsafe { Program::from_binaries(&other, &binaries, "") }.unwrap();
        assert_eq!(signature(&loaded), before);
    });
}

#[test]
fn one_program_and_one_buffer_serve_every_device_of_a_context() {
    alone(|| {
        let devices = crate::devices()[0].platform().devices().unwrap();
        let context = Context::with_devices(&devices).unwrap();
        let binaries = Program::build(&context, INCREMENT, "").unwrap().binaries().unwrap();
        let program = unsafe { Program::from_binaries(&context, &binaries, "") }.unwrap();
        let kernel = program.kernel("increment").unwrap();
        let x = cl_runtime::Buffer::from_slice(&context, &[0]).unwrap();
        let mut last = None;
        for device in &devices {
            let queue = Queue::new(&context, device).unwrap();
            last =
                Some(unsafe { queue.launch(&kernel, 1, (&x,)) }.after_all(&last).event().unwrap());
        }
        assert_eq!(last.unwrap().queue().unwrap().read_to_vec(&x).unwrap(), [devices.len() as i32]);
    });
}

#[test]
fn parts_compile_with_headers_and_link() {
    if WineLacks::LINKING.rules_out() {
        return;
    }
    on_each_device_without(&[CANNOT_LINK], |rig| {
        let compile = |source| {
            Program::compile(&rig.context, source, &[("step.h", "int step_size(void);")], "")
        };
        let main =
            "#include \"step.h\"\nkernel void increment(global int* x) { *x += step_size(); }";
        let Some(main) = rig.if_supported(compile(main)) else { return };
        let library = compile("int step_size(void) { return 9; }").unwrap();
        assert_eq!(
            increment_one(rig, &Program::link(&rig.context, &[&main, &library], "").unwrap()),
            10
        );
        assert_refused(
            compile("int broken(void) { return misspelt; }"),
            &["clCompileProgram", "misspelt"],
        );
        assert_refused(Program::link(&rig.context, &[], ""), &["nothing to link"]);
    });
}

#[test]
fn linked_kernels_keep_their_checks_also_through_libraries_and_binaries() {
    if WineLacks::LINKING.rules_out() {
        return;
    }
    on_each_device_without(&[CANNOT_LINK], |rig| {
        let compile = |source| Program::compile(&rig.context, source, &[], "");
        let link =
            |parts: &[&Program], options| Program::link(&rig.context, parts, options).unwrap();
        let main = "int one(void); kernel void increment(global int* x) { *x += one(); }";
        let Some(main) = rig.if_supported(compile(main)) else { return };
        let one = compile("int one(void) { return 1; }").unwrap();
        let library = |part: &Program| link(&[part], "-create-library");

        let linked = link(&[&main, &one], "");
        assert_checked(rig, &linked);
        assert_checked(rig, &link(&[&main, &library(&one)], ""));
        assert_checked(rig, &link(&[&library(&library(&main)), &one], ""));
        let binaries = linked.binaries().unwrap();
        let loaded = unsafe { Program::from_binaries(&rig.context, &binaries, "") };
        assert_checked(rig, &loaded.unwrap());
    });
}

/// `kernel void increment(global int* x) { *x += 1; }`, assembled by hand.
pub fn increment_in_spirv() -> Vec<u8> {
    let text = |text: &[u8; 12]| bytemuck::pod_collect_to_vec::<u8, u32>(text);
    let instructions: [(u32, Vec<u32>); 17] = [
        (17, vec![4]),                                         // Capability Addresses
        (17, vec![6]),                                         // Capability Kernel
        (14, vec![2, 2]),                                      // MemoryModel Physical64 OpenCL
        (15, [vec![6, 1], text(b"increment\0\0\0")].concat()), // EntryPoint Kernel %1
        (19, vec![2]),                                         // %2 = TypeVoid
        (21, vec![3, 32, 0]),                                  // %3 = TypeInt 32
        (32, vec![4, 5, 3]),                                   // %4 = TypePointer CrossWorkgroup
        (33, vec![5, 2, 4]),                                   // %5 = TypeFunction
        (43, vec![3, 6, 1]),                                   // %6 = Constant 1
        (54, vec![2, 1, 0, 5]),                                // %1 = Function
        (55, vec![4, 7]),                                      // %7 = FunctionParameter
        (248, vec![8]),                                        // Label
        (61, vec![3, 9, 7]),                                   // %9 = Load %7
        (128, vec![3, 10, 9, 6]),                              // %10 = IAdd %9 %6
        (62, vec![7, 10]),                                     // Store %7 %10
        (253, vec![]),                                         // Return
        (56, vec![]),                                          // FunctionEnd
    ];
    let mut words = vec![0x0723_0203, 0x0001_0000, 0, 11, 0];
    for (opcode, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(operands);
    }
    bytemuck::pod_collect_to_vec(&words)
}

#[test]
fn spirv_runs_where_the_device_loads_it() {
    on_each_device(|rig| {
        let load = |module: &[u8]| unsafe { Program::from_spirv(&rig.context, module, "") };
        let Some(program) = rig.if_supported(load(&increment_in_spirv())) else { return };
        assert_eq!(increment_one(rig, &program), 2);
        let kernel = program.kernel("increment").unwrap();
        let is_described = kernel.args().all(|argument| argument.arg_address_qualifier().is_ok());
        assert_eq!(kernel.checks_arguments(), is_described, "{kernel:?}");
        assert_refused(load(INCREMENT.as_bytes()), &["not a SPIR-V module"]);
    });
}

#[test]
fn sub_devices_have_a_binary_each() {
    on_each_device(|rig| {
        let Ok(parts) = rig.device.partition(&Partition::Equally(1)) else { return };
        let program = Program::build(&Context::with_devices(&parts).unwrap(), INCREMENT, "");
        let binaries = program.unwrap().binaries().unwrap();
        assert_eq!(binaries.iter().filter(|binary| !binary.is_empty()).count(), parts.len());
    });
}
