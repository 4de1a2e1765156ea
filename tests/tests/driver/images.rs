use cl_runtime::command::Color;
use cl_runtime::types::*;
use cl_runtime::{Image, ImageShape, Sampler};

use crate::faults::*;
use crate::rig::*;

pub const RGBA8: ImageFormat = ImageFormat::new(ChannelOrder::RGBA, ChannelType::UNSIGNED_INT8);

fn pixels(numbers: impl IntoIterator<Item = u8>) -> Vec<[u8; 4]> {
    numbers.into_iter().map(|number| [number; 4]).collect()
}

/// Pixels that count from 0.
fn image(rig: &Rig, shape: impl Into<ImageShape>, len: u8) -> Option<Image<[u8; 4]>> {
    rig.if_supported(Image::from_slice(&rig.context, RGBA8, shape, &pixels(0..len)))
}

#[test]
fn every_shape_is_read_written_and_mapped() {
    on_each_device(|rig| {
        for (shape, size) in [
            (ImageShape::Line(12), [12, 1, 1]),
            (ImageShape::Plane([4, 3]), [4, 3, 1]),
            (ImageShape::Volume([3, 2, 2]), [3, 2, 2]),
            (ImageShape::LineArray([4, 3]), [4, 3, 1]),
            (ImageShape::PlaneArray([3, 2, 2]), [3, 2, 2]),
        ] {
            let Some(image) = image(rig, shape, 12) else { continue };
            assert_eq!(rig.queue.read_to_vec(&image).unwrap(), pixels(0..12), "{shape:?}");
            let last = size.map(|length| length - 1);
            rig.queue.write(image.region(last, [1; 3]), pixels([99])).wait().unwrap();

            let mapped = rig.queue.map_image(&image).wait().unwrap();
            let rows = (0..size[2]).flat_map(|z| (0..size[1]).map(move |y| (y, z)));
            let all: Vec<_> = rows.flat_map(|(y, z)| mapped.row(y, z).unwrap().to_vec()).collect();
            assert_eq!(all, pixels((0..11).chain([99])), "{shape:?}");
            assert_eq!(mapped.row(size[1], 0), None);
        }
    });
}

#[test]
fn regions_are_copied_between_images_and_buffers() {
    on_each_device_without(&[NO_COPY_INTO_IMAGE], |rig| {
        let (Some(from), Some(into)) = (image(rig, [4, 3], 12), image(rig, [2, 2], 4)) else {
            return;
        };
        let (queue, buffer) = (&rig.queue, rig.buffer(&pixels([0; 4])));
        queue.copy(from.region([1, 1], [2, 2]), &into).enqueue().unwrap();
        queue.copy(&into, &buffer).enqueue().unwrap();
        assert_eq!(rig.contents(&buffer), pixels([5, 6, 9, 10]));

        queue.copy(buffer.slice(2..), into.region([0, 0], [2, 1])).enqueue().unwrap();
        queue.map_image_mut(into.region([1, 1], [1, 1])).wait().unwrap().row_mut(0, 0).unwrap()
            [0] = [7; 4];
        let read = queue.read(&into, pixels([0; 6])).host_rect([3, 2], [1, 0]);
        assert_eq!(read.wait().unwrap(), pixels([0, 9, 10, 0, 9, 7]));
    });
}

#[test]
fn a_fill_takes_a_color_of_the_channels_type() {
    on_each_device(|rig| {
        let Some(image) = image(rig, [2, 2], 4) else { return };
        let fill = |color| rig.queue.fill_image(image.region([0, 1], [2, 1]), color).wait();
        let Some(()) = rig.if_supported(fill(Color::Uint([8; 4]))) else { return };
        assert_eq!(rig.queue.read_to_vec(&image).unwrap(), pixels([0, 1, 8, 8]));
        assert_refused(fill(Color::Float([1.0; 4])), &["CL_UNSIGNED_INT8"]);
    });
}

#[test]
fn a_kernel_reads_an_image_through_a_sampler() {
    const SOURCE: &str =
        "kernel void look(read_only image2d_t image, sampler_t sampler, global uint* out) {
        *out = read_imageui(image, sampler, (int2)(9, 1)).x;
    }";
    on_each_device_without(&[IMAGE_KERNELS_ABORT], |rig| {
        let Some(plane) = image(rig, [4, 3], 12) else { return };
        let sampler =
            Sampler::new(&rig.context, AddressingMode::CLAMP_TO_EDGE, FilterMode::NEAREST).unwrap();
        let (kernel, out) = (rig.kernel(SOURCE, "look"), rig.buffer(&[0u32]));
        unsafe { rig.queue.launch(&kernel, 1, (&plane, &sampler, &out)) }.enqueue().unwrap();
        assert_eq!(rig.contents(&out), [7]);

        if !NO_ARGUMENT_INFO.rules_out(&rig.device) {
            let volume = image(rig, [2, 2, 2], 8).unwrap();
            assert_refused(
                unsafe { rig.queue.launch(&kernel, 1, (&volume, &sampler, &out)) }.wait(),
                &["image2d_t", "image3d_t"],
            );
            assert_refused(
                unsafe { rig.queue.launch(&kernel, 1, (&out, &sampler, &out)) }.wait(),
                &["argument 0"],
            );
            assert_refused(
                unsafe { rig.queue.launch(&kernel, 1, (&plane, 8u64, &out)) }.wait(),
                &["sampler_t", "u64"],
            );
        }
    });
}

#[test]
fn pixels_must_fit_the_format_and_the_shape() {
    on_each_device(|rig| {
        let Some(image) = image(rig, [2, 2], 4) else { return };
        assert!(rig.context.image_formats(MemObjectType::IMAGE2D).unwrap().contains(&RGBA8));
        assert_refused(Image::<u8>::zeroed(&rig.context, RGBA8, [2, 2]), &["`u8`", "CL_RGBA"]);
        assert_refused(
            Image::from_slice(&rig.context, RGBA8, [2, 2], &pixels(0..3)),
            &["3 pixels"],
        );
        assert_refused(Image::<u32>::zeroed(&rig.context, RGBA8, [usize::MAX, 2]), &["overflows"]);
        assert_refused(Image::<u32>::zeroed(&rig.context, RGBA8, [0, 2]), &["size of zero"]);
        assert_refused(rig.queue.read_to_vec(image.region([1, 1], [2, 1])), &["not inside"]);
    });
}
