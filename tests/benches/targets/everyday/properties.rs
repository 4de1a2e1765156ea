//! `properties()` of each kind of object, beside each peer's getters for the keys that have values.

use std::time::Duration;

use cl_runtime::types::{AddressingMode, FilterMode};
use cl_runtime::{Program, Properties, Sampler, info};
use ocl::enums::{
    CommandQueueInfo, ContextInfo, EventInfo, ImageInfo, KernelInfo, MemInfo, PlatformInfo,
    ProgramInfo, SamplerInfo,
};
use opencl3::memory::{CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, ClMem, get_mem_object_info};

use super::bindings::Bindings;
use super::images::{ocl_image, opencl3_image, our_image};
use super::race::{SMALL, TARGET};
use crate::table::{Contender, compare};

const SOURCE: &str = "kernel void nothing() {}";
const ROUNDS: usize = 41;
const CALLS: u32 = 10;

/// The listed variants of one of ocl's enums, whose numbers are the queries' ids.
macro_rules! variants {
    ($keys:ident: $($name:ident)*) => {
        [$(($keys::$name as u32, $keys::$name)),*]
    };
}

const OCL_MEMORY_KEYS: [(u32, MemInfo); 9] = variants!(
    MemInfo: Type Flags Size HostPtr MapCount ReferenceCount Context AssociatedMemobject Offset
);

/// Asks ocl for the query with this id, if that is among `keys`.
fn in_ocl<K: Copy, T, E>(
    keys: &[(u32, K)],
    id: u32,
    get: impl FnOnce(K) -> Result<T, E>,
) -> Option<T> {
    keys.iter().find(|(known, _)| *known == id).and_then(|(_, key)| get(*key).ok())
}

pub fn run(bindings: &Bindings) {
    platform_and_device(bindings);
    context_and_queue(bindings);
    buffer_and_event(bindings);
    if bindings.ours.device().image_support().unwrap() {
        image(bindings);
        sampler(bindings);
    }
    program_and_kernel(bindings);
}

/// A peer that knows only some of the keys does less work, so its row says so and has no target.
fn race<A, B>(
    bindings: &Bindings,
    kind: &str,
    ours: &impl Properties,
    opencl3: impl Fn(u32) -> Option<A>,
    ocl: impl Fn(u32) -> Option<B>,
) {
    let map = ours.properties();
    let ids = Vec::from_iter(map.values().map(|(key, _)| info::find(key).unwrap().id));
    let mut peers = vec![each_known("opencl3", &ids, opencl3), each_known("ocl", &ids, ocl)];
    if let Some(python) = &bindings.python {
        let job = format!("properties.{kind}");
        let known = python.prepare(&job, ids.iter().map(|id| *id as usize));
        peers.push(("pyopencl", known, Box::new(|| python.batch(CALLS))));
    }
    let names = Vec::from_iter(peers.iter().map(|(name, known, _)| match *known == ids.len() {
        true => (*name).to_owned(),
        false => format!("{name}, {known} of them"),
    }));
    let mut contenders = vec![Contender::repeating("cl-runtime", CALLS, || ours.properties())];
    contenders.extend(names.iter().zip(peers).map(|(name, (.., batch))| Contender(name, batch)));
    compare(
        &format!("`properties()` of the {kind}, {} values", ids.len()),
        (ROUNDS, CALLS),
        &["opencl3", "ocl", "pyopencl"].map(|name| (name, TARGET)),
        &mut contenders,
    );
}

/// A peer's name, how many of the keys it answers, and a batch that gathers those answers.
type Peer<'a> = (&'static str, usize, Box<dyn FnMut() -> Duration + 'a>);

fn each_known<'a, T>(
    name: &'static str,
    ids: &[u32],
    get: impl Fn(u32) -> Option<T> + 'a,
) -> Peer<'a> {
    let known = Vec::from_iter(ids.iter().copied().filter(|id| get(*id).is_some()));
    let count = known.len();
    let gather = move || Vec::from_iter(known.iter().map(|id| get(*id)));
    (name, count, Contender::repeating(name, CALLS, gather).1)
}

fn platform_and_device(bindings: &Bindings) {
    let (ours, ocl) = (bindings.ours.device(), bindings.ocl.device());
    let opencl3 = opencl3::device::Device::new(bindings.opencl3_context.default_device());

    let platform = opencl3.platform().unwrap();
    let ocl_platform = bindings.ocl.context().platform().unwrap().unwrap();
    let keys = variants!(PlatformInfo: Profile Version Name Vendor Extensions);
    race(
        bindings,
        "platform",
        &ours.platform(),
        |id| opencl3::platform::platform::get_platform_info(platform, id).ok(),
        |id| in_ocl(&keys, id, |key| ocl_platform.info(key)),
    );

    // ocl's typed getter knows only OpenCL 1.2, so it gets the easier job of fetching bytes.
    race(
        bindings,
        "device",
        ours,
        |id| opencl3::device::get_device_info(opencl3.id(), id).ok(),
        |id| ocl.info_raw(id).ok(),
    );
}

fn context_and_queue(bindings: &Bindings) {
    let (opencl3, ocl) = (&bindings.opencl3_context, bindings.ocl.context());
    let keys = variants!(ContextInfo: ReferenceCount Devices Properties NumDevices);
    race(
        bindings,
        "context",
        bindings.ours.context(),
        |id| opencl3::context::context::get_context_info(opencl3.get(), id).ok(),
        |id| in_ocl(&keys, id, |key| ocl.info(key)),
    );

    let keys = variants!(CommandQueueInfo: Context Device ReferenceCount Properties);
    race(
        bindings,
        "queue",
        &bindings.ours,
        |id| opencl3::command_queue::get_command_queue_info(bindings.opencl3.get(), id).ok(),
        |id| in_ocl(&keys, id, |key| bindings.ocl.info(key)),
    );
}

fn buffer_and_event(bindings: &Bindings) {
    let bytes = SMALL.bytes();
    let (opencl3, ocl) = (bindings.opencl3_buffer(bytes), bindings.ocl_buffer(bytes));
    race(
        bindings,
        "buffer",
        &bindings.our_buffer(bytes),
        |id| get_mem_object_info(opencl3.get(), id).ok(),
        |id| in_ocl(&OCL_MEMORY_KEYS, id, |key| ocl.mem_info(key)),
    );

    let ours = bindings.ours.marker().event().unwrap();
    let opencl3 = unsafe { bindings.opencl3.enqueue_marker_with_wait_list(&[]) }.unwrap();
    let ocl = bindings.ocl.enqueue_marker(None::<&ocl::Event>).unwrap();
    ours.wait().unwrap();
    opencl3.wait().unwrap();
    ocl.wait_for().unwrap();
    let keys = variants!(
        EventInfo: CommandQueue CommandType ReferenceCount CommandExecutionStatus Context
    );
    race(
        bindings,
        "event",
        &ours,
        |id| opencl3::event::get_event_info(opencl3.get(), id).ok(),
        |id| in_ocl(&keys, id, |key| ocl.info(key)),
    );
}

fn image(bindings: &Bindings) {
    let pixels = &vec![0; SMALL.bytes()];
    let opencl3 = opencl3_image(bindings, SMALL, pixels);
    let ocl = ocl_image(bindings, SMALL, pixels);
    let keys = variants!(
        ImageInfo: Format ElementSize RowPitch SlicePitch Width Height Depth ArraySize Buffer
            NumMipLevels NumSamples
    );
    let is_about_images =
        |id| (ImageInfo::Format as u32..=ImageInfo::NumSamples as u32).contains(&id);
    race(
        bindings,
        "image",
        &our_image(bindings, SMALL, pixels),
        |id| match is_about_images(id) {
            true => opencl3::memory::get_image_info(opencl3.get(), id).ok(),
            false => get_mem_object_info(opencl3.get(), id).ok(),
        },
        |id| match is_about_images(id) {
            true => in_ocl(&keys, id, |key| ocl.info(key)).map(Ok),
            false => in_ocl(&OCL_MEMORY_KEYS, id, |key| ocl.mem_info(key)).map(Err),
        },
    );
}

fn sampler(bindings: &Bindings) {
    let ours = Sampler::new(bindings.ours.context(), AddressingMode::CLAMP, FilterMode::NEAREST);
    let context = &bindings.opencl3_context;
    let opencl3 = opencl3::memory::Sampler::create(context, 0, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
    let (addressing, filter) = (ocl::enums::AddressingMode::Clamp, ocl::enums::FilterMode::Nearest);
    let ocl = ocl::Sampler::new(&bindings.ocl.context(), false, addressing, filter);
    let (opencl3, ocl) = (opencl3.unwrap(), ocl.unwrap());
    let keys =
        variants!(SamplerInfo: ReferenceCount Context NormalizedCoords AddressingMode FilterMode);
    // opencl3 exports no typed getter of a sampler that takes an id.
    let in_opencl3 = |id| match keys.iter().find(|(known, _)| *known == id).map(|(_, key)| key) {
        Some(SamplerInfo::ReferenceCount) => opencl3.reference_count().ok().map(drop),
        Some(SamplerInfo::Context) => opencl3.context().ok().map(drop),
        Some(SamplerInfo::NormalizedCoords) => opencl3.normalized_coords().ok().map(drop),
        Some(SamplerInfo::AddressingMode) => opencl3.addressing_mode().ok().map(drop),
        Some(SamplerInfo::FilterMode) => opencl3.filter_mode().ok().map(drop),
        None => opencl3.get_data(id).ok().map(drop),
    };
    race(bindings, "sampler", &ours.unwrap(), in_opencl3, |id| {
        in_ocl(&keys, id, |it| ocl.info(it))
    });
}

fn program_and_kernel(bindings: &Bindings) {
    let ours = Program::build(bindings.ours.context(), SOURCE, "").unwrap();
    let context = &bindings.opencl3_context;
    let opencl3 = opencl3::program::Program::create_and_build_from_source(context, SOURCE, "");
    let ocl = ocl::Program::builder().src(SOURCE).build(&bindings.ocl.context());
    let (opencl3, ocl) = (opencl3.unwrap(), ocl.unwrap());
    let keys = variants!(
        ProgramInfo: ReferenceCount Context NumDevices Devices Source BinarySizes NumKernels
            KernelNames
    );
    race(
        bindings,
        "program",
        &ours,
        |id| opencl3::program::get_program_info(opencl3.get(), id).ok(),
        |id| in_ocl(&keys, id, |key| ocl.info(key)),
    );

    let opencl3 = opencl3::kernel::Kernel::create(&opencl3, "nothing").unwrap();
    let ocl = ocl::Kernel::builder().program(&ocl).name("nothing").build().unwrap();
    let keys =
        variants!(KernelInfo: FunctionName NumArgs ReferenceCount Context Program Attributes);
    race(
        bindings,
        "kernel",
        &ours.kernel("nothing").unwrap(),
        |id| opencl3::kernel::get_kernel_info(opencl3.get(), id).ok(),
        |id| in_ocl(&keys, id, |key| ocl.info(key)),
    );
}
