//! Making, writing and reading a 2D image with four bytes in a pixel.

use std::cell::RefCell;

use bytemuck::{cast_slice, cast_slice_mut};
use cl_runtime::Image;
use cl_runtime::types::{ChannelOrder, ChannelType, ImageFormat};
use ocl::enums::{ImageChannelDataType, ImageChannelOrder, MemObjectType};
use opencl3::memory::{
    CL_MEM_COPY_HOST_PTR, CL_MEM_OBJECT_IMAGE2D, CL_MEM_READ_WRITE, CL_RGBA, CL_UNORM_INT8,
};
use opencl3::types::{CL_BLOCKING, cl_image_desc, cl_image_format};

use super::bindings::{Binding, Bindings};
use super::race::{Race, RoundTrip, Size, Tail};

pub fn run(race: &Race<'_>) {
    if race.bindings.ours.device().image_support().unwrap() {
        lives(race);
        transfers(race);
    }
}

pub fn our_image(bindings: &Bindings, size: Size, pixels: &[u8]) -> Image<Tail> {
    let format = ImageFormat::new(ChannelOrder::RGBA, ChannelType::UNORM_INT8);
    let context = bindings.ours.context();
    Image::from_slice(context, format, [size.width, size.height], cast_slice(pixels)).unwrap()
}

pub fn opencl3_image(bindings: &Bindings, size: Size, pixels: &[u8]) -> opencl3::memory::Image {
    let format =
        cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
    let shape = cl_image_desc {
        image_type: CL_MEM_OBJECT_IMAGE2D,
        image_width: size.width,
        image_height: size.height,
        ..unsafe { std::mem::zeroed() }
    };
    let (context, flags) = (&bindings.opencl3_context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR);
    let pixels = pixels.as_ptr().cast_mut().cast();
    unsafe { opencl3::memory::Image::create(context, flags, &format, &shape, pixels) }.unwrap()
}

pub fn ocl_image(bindings: &Bindings, size: Size, pixels: &[u8]) -> ocl::Image<u8> {
    ocl::Image::builder()
        .channel_order(ImageChannelOrder::Rgba)
        .channel_data_type(ImageChannelDataType::UnormInt8)
        .image_type(MemObjectType::Image2d)
        .dims((size.width, size.height))
        .copy_host_slice(pixels)
        .queue(bindings.ocl.clone())
        .build()
        .unwrap()
}

fn read_in_opencl3(
    bindings: &Bindings,
    image: &opencl3::memory::Image,
    [origin, region]: [[usize; 3]; 2],
    host: &mut [u8],
) {
    let (origin, region, host) = (origin.as_ptr(), region.as_ptr(), host.as_mut_ptr().cast());
    let queue = &bindings.opencl3;
    unsafe { queue.enqueue_read_image(image, CL_BLOCKING, origin, region, 0, 0, host, &[]) }
        .unwrap();
}

/// A driver may leave the pixels on the host until a command needs them, so one pixel is read.
fn lives(race: &Race<'_>) {
    let (bindings, size) = (race.bindings, race.size);
    let (x, y) = (size.width - 1, size.height - 1);
    let ours = |pixels: &[u8]| {
        let image = our_image(bindings, size, pixels);
        bindings.ours.read(image.region([x, y], [1, 1]), [Tail::default()]).wait().unwrap()[0]
    };
    let opencl3 = |pixels: &[u8]| {
        let (image, mut tail) = (opencl3_image(bindings, size, pixels), Tail::default());
        read_in_opencl3(bindings, &image, [[x, y, 0], [1; 3]], &mut tail);
        tail
    };
    let ocl = |pixels: &[u8]| {
        let (image, mut tail) = (ocl_image(bindings, size, pixels), Tail::default());
        image.read(&mut tail).origin([x, y, 0]).region([1; 3]).enq().unwrap();
        tail
    };
    race.lives(
        "image_life",
        "image made, used and dropped",
        &[(Binding::Ours, &ours), (Binding::Opencl3, &opencl3), (Binding::Ocl, &ocl)],
    );
}

fn transfers(race: &Race<'_>) {
    let (bindings, size) = (race.bindings, race.size);
    let black = vec![0; size.bytes()];

    let (queue, image) = (&bindings.ours, &our_image(bindings, size, &black));
    let ours = RoundTrip::new(
        Binding::Ours,
        |host| _ = queue.write(image, cast_slice::<_, Tail>(host)).wait().unwrap(),
        |host| _ = queue.read(image, cast_slice_mut::<_, Tail>(host)).wait().unwrap(),
    );

    let (queue, image) = (&bindings.opencl3, &RefCell::new(opencl3_image(bindings, size, &black)));
    let whole = [[0; 3], [size.width, size.height, 1]];
    let opencl3 = RoundTrip::new(
        Binding::Opencl3,
        |host| unsafe {
            let (origin, region) = (whole[0].as_ptr(), whole[1].as_ptr());
            let (image, host) = (&mut *image.borrow_mut(), host.as_mut_ptr().cast());
            queue.enqueue_write_image(image, CL_BLOCKING, origin, region, 0, 0, host, &[]).unwrap();
        },
        |host| read_in_opencl3(bindings, &image.borrow(), whole, host),
    );

    let image = &ocl_image(bindings, size, &black);
    let ocl = RoundTrip::new(
        Binding::Ocl,
        |host| image.write(host).enq().unwrap(),
        |host| image.read(host).enq().unwrap(),
    );

    race.round_trips("image", ["image written", "image read"], &[ours, opencl3, ocl]);
}
