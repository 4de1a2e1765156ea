use cl_runtime::{Device, InfoSource, PropertyMap, cl_property};

#[derive(InfoSource)]
struct KindTwice(#[cl_source(kind = Device)] Device, #[cl_source(kind = Device)] Device);

#[derive(InfoSource)]
struct KindMissing(#[cl_source(kind = Device)] Device, #[cl_source] PropertyMap);

#[derive(InfoSource)]
#[cl_property("CL_QUEUE_SIZE")]
struct WrongField(#[cl_source(kind = Queue)] Device);

fn main() {}
