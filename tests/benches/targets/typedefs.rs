//! What asking the compiler about typedefs adds to a build and a first launch. Each round is a
//! process of its own, because a process asks about one source only once.

use std::env;
use std::time::Duration;

use cl_property_tests::programs::{command, stdout_of};
use cl_runtime::{ArgList, Buffer, Context, Device, Kernel, Local, Program, Queue};

use crate::cache::{DRIVER_CACHES_OFF, matrix_product, source_or};
use crate::table::{Contender, compare, time};

/// Names the kernel to launch, in the place of the source's first.
const KERNEL: &str = "BENCH_KERNEL";
/// Tells a child which constructor to build with.
const CONSTRUCTOR: &str = "BENCH_CONSTRUCTOR";
const ROUNDS: usize = 3;

pub fn run() {
    if let Ok(constructor) = env::var(CONSTRUCTOR) {
        return one_round(&constructor);
    }
    for (title, constructor, settings) in [
        ("With typedefs, driver's cache off", "build", &DRIVER_CACHES_OFF[..]),
        ("With typedefs, driver's cache warm", "build", &[]),
        ("With typedefs, `build_cached` warm", "build_cached", &[]),
    ] {
        let caches = tempfile::tempdir().unwrap();
        let mut child = command(env::current_exe().unwrap());
        child.env(CONSTRUCTOR, constructor).envs(settings.iter().copied());
        for variable in ["CL_RUNTIME_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"] {
            child.env(variable, caches.path().join(variable));
        }
        // The first round fills the caches, and `compare` does not count it.
        let rounds = [(); ROUNDS + 1].map(|()| {
            let times = stdout_of(&mut child);
            let (rest, asking) = times.lines().last().unwrap().split_once(' ').unwrap();
            [rest, asking].map(|it| Duration::from_nanos(it.parse().unwrap()))
        });
        let mut with = rounds.iter().map(|[rest, asking]| *rest + *asking);
        let mut without = rounds.iter().map(|[rest, _]| *rest);
        compare(
            title,
            (ROUNDS, 1),
            &[("build and first launch", 1.3)],
            &mut [
                Contender("checked", Box::new(|| with.next().unwrap())),
                Contender("build and first launch", Box::new(|| without.next().unwrap())),
            ],
        );
    }
}

/// Prints the nanoseconds of the build and the launch, and those of learning the types.
fn one_round(constructor: &str) {
    let source = source_or(|| format!("typedef float real; {}", matrix_product("real", "16")));
    let device = Device::best().unwrap();
    let context = Context::new(&device).unwrap();
    let queue = Queue::new(&context, &device).unwrap();

    let build = if constructor == "build" { Program::build } else { Program::build_cached };
    let mut kernel = None;
    let building = time(|| {
        let program = build(&context, &source, "").unwrap();
        let name = env::var(KERNEL).unwrap_or_else(|_| program.kernel_names().unwrap().remove(0));
        kernel = Some(program.kernel(&name).unwrap());
    });
    let kernel = &kernel.unwrap();
    let asking = time(|| assert!(kernel.checks_arguments()));

    let group = kernel.work_group_info(&device).unwrap().compile_work_group_size().unwrap();
    let (size, args) = (group.map(|items| items.max(1)), zeros_for(kernel));
    // SAFETY: one group of a kernel whose numbers are all zero stays inside buffers of this size.
    let launching = time(|| unsafe { queue.launch(kernel, size, &args) }.wait().unwrap());
    println!("{} {}", (building + launching).as_nanos(), asking.as_nanos());
}

/// The kernel may take buffers, local memory and scalars.
fn zeros_for(kernel: &Kernel) -> ArgList<'static> {
    let mut args = ArgList::new();
    for parameter in kernel.args() {
        // A loaded program may lack the driver's account, and its kernel's own is in its `Debug`.
        let declaration = format!("{parameter:?}");
        match declaration.split(' ').next().unwrap() {
            "global" | "constant" => {
                args.push(Buffer::<[u8; 1]>::zeroed(kernel.context(), 1 << 20).unwrap())
            }
            "local" => args.push(Local::<u8>::new(4096)),
            _ => match parameter.built_in_type().unwrap() {
                "int" => args.push(0i32),
                "uint" => args.push(0u32),
                "long" => args.push(0i64),
                "ulong" => args.push(0u64),
                "float" => args.push(0f32),
                "double" => args.push(0f64),
                _ => panic!("this benchmark cannot pass `{declaration}`"),
            },
        };
    }
    args
}
