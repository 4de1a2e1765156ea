//! Each kind of argument.

use cl_property_tests::memory::status_bytes;
use cl_runtime::types::{
    AddressingMode, ChannelOrder, ChannelType, FilterMode, ImageFormat, MemFlags,
};
use cl_runtime::{ArgList, Buffer, Image, ImageShape, Pipe, Program, Queue, Sampler, Svm};

use super::*;

/// Each result shows one thing that a replay could lose.
const MIX: &str = "
typedef float4 real;
typedef struct { char tag; int count; float2 at; } Item;
constant int PRIMES[4] = {2, 3, 5, 7};

kernel void mix_all(global real* out, global int* whole, global int* part, global int* again,
                    constant int* table, global int* absent, local int* pair, local float4* shared,
                    Item item, float3 by, short step) {
    size_t id = 0, member = 0, group = 0;
    for (int axis = get_work_dim() - 1; axis >= 0; axis--) {
        id = id * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
        member = member * get_local_size(axis) + get_local_id(axis);
        group = group * get_num_groups(axis) + get_group_id(axis);
    }
    shared[member] = (float4)(get_global_id(0), get_global_id(1), get_global_id(2), group);
    if (member < 2) pair[member] = item.tag + member;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] += shared[member ^ 1] + by.z * item.at.y + pair[id % 2];
    part[id] += table[id % 4] * PRIMES[id % 4] + step;
    barrier(CLK_GLOBAL_MEM_FENCE);
    whole[id] = whole[1024 + id] + item.count;
    barrier(CLK_GLOBAL_MEM_FENCE);
    again[64 + id] = again[id] + (absent == 0);
}";

/// Three launches of 64 work-items, each of which changes what the next one reads.
pub fn of_every_kind(rig: &Rig, dimensions: usize) {
    #[repr(C, align(8))]
    struct Item([u8; 4], i32, [f32; 2]);

    let (kernel, numbers) = (kernel_of(rig, MIX), Vec::from_iter(0..1088));
    let (out, whole) = (buffer_of(rig, 0, &[0.5f32; 256]), buffer_of(rig, 0, &numbers));
    let region = [4096usize, 256];
    let part = made(|status| unsafe {
        clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, region.as_ptr().cast(), status)
    });
    let hidden = if rig.is_at_least(1, 2) { CL_MEM_HOST_NO_ACCESS } else { 0 };
    let table = buffer_of(rig, CL_MEM_READ_ONLY | hidden, &[10, 20, 30, 40]);
    (0..).zip([out, whole, part, whole, table]).for_each(|(index, it)| set(kernel, index, it));
    (5..).zip([8, 8, 256]).for_each(|(index, size)| set_without_value(kernel, index, size));
    set(kernel, 8, Item([7, 0, 0, 0], 1000, [0.25, 0.75]));
    set(kernel, 9, [1.0f32, 2.0, 4.0, 0.0]);
    let sizes: [&[usize]; 3] = match dimensions {
        1 => [&[5], &[64], &[16]],
        2 => [&[5, 9], &[8, 8], &[4, 2]],
        _ => [&[5, 9, 3], &[4, 4, 4], &[2, 4, 2]],
    };
    for step in 1..=3i16 {
        set(kernel, 10, step);
        launch(rig.queue, kernel, sizes, &[]);
    }
    print_contents(rig, out, 1024);
    print_contents(rig, whole, 4352);
}

fn launch_once(rig: &Rig, source: &str, arguments: &ArgList<'_>) -> Queue {
    let queue = Queue::new(&rig.context, &rig.device).unwrap();
    let options = if source.contains("pipe") { "-cl-std=CL3.0" } else { "" };
    let kernel = Program::build(&rig.context, source, options).unwrap().kernel("work").unwrap();
    unsafe { queue.launch(&kernel, [4, 2], arguments) }.wait().unwrap();
    queue
}

const FLOATS: ImageFormat = ImageFormat::new(ChannelOrder::RGBA, ChannelType::FLOAT);

fn pixels(count: usize) -> Vec<[f32; 4]> {
    (0..count).map(|index| [index as f32 / 4096.0, 0.01, 0.02, 0.03]).collect()
}

/// The plane and the volume are copied in several pieces, and the host may not read the plane.
pub fn images(rig: &Rig) {
    const SOURCE: &str = "
    kernel void work(write_only image2d_t out, read_only image1d_t line, read_only image1d_array_t lines,
                     read_only image2d_t plane, read_only image2d_array_t planes,
                     read_only image3d_t volume, sampler_t sampler) {
        int x = get_global_id(0), y = get_global_id(1);
        float4 sum = read_imagef(line, x) + read_imagef(lines, (int2)(x, y))
            + read_imagef(plane, sampler, (float2)(1.0001f + x / 1024.0f, 0.999f)) / 4096
            + read_imagef(planes, (int4)(x, y, 2, 0)) + read_imagef(volume, (int4)(x, y, 69, 0)) / 4096;
        write_imagef(out, (int2)(x, y), sum);
    }";
    let bytes = ImageFormat::new(ChannelOrder::RGBA, ChannelType::UNORM_INT8);
    let out = Image::<[u8; 4]>::zeroed(&rig.context, bytes, [4, 2]).unwrap();
    let sampler =
        Sampler::normalized(&rig.context, AddressingMode::REPEAT, FilterMode::NEAREST).unwrap();
    let mut arguments = ArgList::new();
    arguments.push(&out);
    use ImageShape::*;
    for (shape, count) in [
        (Line(4), 4),
        (LineArray([4, 2]), 8),
        (Plane([1024, 1100]), 1024 * 1100),
        (PlaneArray([4, 2, 3]), 24),
        (Volume([128, 128, 70]), 128 * 128 * 70),
    ] {
        let flags =
            if matches!(shape, Plane(_)) { MemFlags::HOST_NO_ACCESS } else { MemFlags::READ_ONLY };
        arguments
            .push(Image::with_flags(&rig.context, FLOATS, shape, &pixels(count), flags).unwrap());
    }
    println!("{:?}", launch_once(rig, SOURCE, arguments.push(&sampler)).read_to_vec(&out).unwrap());
}

pub fn image_of_buffer(rig: &Rig) {
    const SOURCE: &str =
        "kernel void work(global float4* buffer, read_only image1d_buffer_t image) {
        int id = get_global_id(0) + 4 * get_global_id(1);
        buffer[8 + id] = read_imagef(image, 7 - id);
    }";
    let buffer = Buffer::from_slice(&rig.context, &pixels(16)).unwrap();
    let image = Image::from_buffer(&buffer, FLOATS, 8).unwrap();
    let queue = launch_once(rig, SOURCE, ArgList::new().push(&buffer).push(image));
    println!("{:?}", queue.read_to_vec(&buffer).unwrap());
}

pub fn svm(rig: &Rig) {
    let source = "kernel void work(int n, global int* nodes) { nodes[get_global_id(0) + 4 * get_global_id(1)] = n; }";
    let nodes = Svm::<i32>::zeroed(&rig.context, 8).unwrap();
    let queue = launch_once(rig, source, ArgList::new().push(3).push(&nodes));
    println!("{:?}", queue.read_to_vec(&nodes).unwrap());
}

pub fn pipe(rig: &Rig) {
    let source =
        "kernel void work(write_only pipe int out) { int one = 1; write_pipe(out, &one); }";
    let pipe = Pipe::<i32>::new(&rig.context, 8).unwrap();
    launch_once(rig, source, ArgList::new().push(&pipe));
}

/// Prints the most memory that the process has had.
pub fn gibibyte(rig: &Rig, is_gated: bool) {
    const QUARTER: usize = 256 << 20;
    let source = "kernel void work(global int* a, global int* b, global int* c, global int* d) {
        size_t at = get_global_id(0) << 16;
        a[at]++, b[at]++, c[at]++, d[at]++;
    }";
    let (kernel, context) = (kernel_of(rig, source), rig.context.raw_handle());
    for index in 0..4 {
        let buffer =
            made(|status| unsafe { clCreateBuffer(context, 0, QUARTER, null_mut(), status) });
        let pattern = (&raw const index).cast();
        check(unsafe {
            clEnqueueFillBuffer(rig.queue, buffer, pattern, 4, 0, QUARTER, 0, null(), null_mut())
        });
        set(kernel, index, buffer);
    }
    let gates = Vec::from_iter(is_gated.then(|| rig.new_gate()));
    launch(rig.queue, kernel, [&[], &[1024], &[]], &gates);
    gates.iter().for_each(|gate| check(unsafe { clSetUserEventStatus(*gate, CL_COMPLETE) }));
    rig.finish();
    println!("{}", status_bytes("self", "VmHWM:").unwrap());
}

const INCREMENT: &str = "kernel void work(global int* out) { out[0] += 1; }";

/// The argument is a buffer of `cl_arm_import_memory`.
pub fn imported(rig: &Rig) {
    type Import =
        unsafe extern "system" fn(cl_context, u64, usize, *mut i32, usize, *mut i32) -> cl_mem;
    let (import, host) =
        (rig.function::<Import>("clImportMemoryARM").unwrap(), Box::leak(Box::new(41)));
    let kernel = kernel_of(rig, INCREMENT);
    set(
        kernel,
        0,
        made(|status| unsafe {
            import(rig.context.raw_handle(), CL_MEM_READ_WRITE, 0, host, 4, status)
        }),
    );
    launch(rig.queue, kernel, [&[], &[1], &[]], &[]);
    print_contents(rig, rig.buffer, 4);
}

/// The kernel may reach any USM of the host, as each one of DPC++ may.
pub fn indirect(rig: &Rig, has_usm: bool) {
    type Allocate = unsafe extern "system" fn(cl_context, usize, usize, u32, *mut i32) -> cl_mem;
    const INDIRECT_HOST_ACCESS: u32 = 0x4200;
    if has_usm {
        let allocate = rig.function::<Allocate>("clHostMemAllocINTEL").unwrap();
        made(|status| unsafe { allocate(rig.context.raw_handle(), 0, 64, 0, status) });
    }
    let (kernel, is_on) = (kernel_of(rig, INCREMENT), CL_TRUE);
    check(unsafe {
        clSetKernelExecInfo(kernel, INDIRECT_HOST_ACCESS, 4, (&raw const is_on).cast())
    });
    set(kernel, 0, rig.buffer);
    launch(rig.queue, kernel, [&[], &[1], &[]], &[]);
    print_contents(rig, rig.buffer, 4);
}
