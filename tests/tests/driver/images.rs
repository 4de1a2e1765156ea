use cl_runtime::command::Color;
use cl_runtime::types::*;
use cl_runtime::{Image, ImageShape, RawHandle, Sampler, kind};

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
    on_each_device(|rig| {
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

#[test]
fn a_map_of_later_layers_gives_those_layers() {
    on_each_device(|rig| {
        let Some(lines) = image(rig, ImageShape::LineArray([4, 3]), 12) else { return };
        let mut mapped = rig.queue.map_image_mut(lines.region([1, 1], [2, 2])).wait().unwrap();
        assert_eq!(
            [0, 1].map(|y| mapped.row(y, 0).unwrap().to_vec()),
            [pixels([5, 6]), pixels([9, 10])]
        );
        mapped.row_mut(1, 0).unwrap()[0] = [99; 4];
        drop(mapped);
        assert_eq!(rig.queue.read_to_vec(&lines).unwrap(), pixels((0..9).chain([99, 10, 11])));

        let planes = image(rig, ImageShape::PlaneArray([3, 2, 2]), 12).unwrap();
        let mapped = rig.queue.map_image(planes.region([1, 1, 1], [2, 1, 1])).wait().unwrap();
        assert_eq!(mapped.row(0, 0).unwrap(), pixels([10, 11]));
    });
}

fn assert_starts_as_zeros<const N: usize>(rig: &Rig, format: ImageFormat, shape: ImageShape) {
    let zeroed = || Image::<[u8; N]>::zeroed(&rig.context, format, shape);
    let Some(first) = rig.if_supported(zeroed()) else { return };
    // Freed memory is the likeliest to come back.
    let len = rig.queue.read_to_vec(&first).unwrap().len();
    rig.queue.write(&first, vec![[0xff; N]; len]).wait().unwrap();
    drop(first);
    let read = rig.queue.read(&zeroed().unwrap(), vec![[1; N]; len]).wait().unwrap();
    assert!(read.as_flattened().iter().all(|byte| *byte == 0), "{format:?} {shape:?}");
}

#[test]
fn a_large_image_of_any_format_and_shape_starts_as_zeros() {
    on_each_device(|rig| {
        let formats = rig.context.image_formats(MemObjectType::IMAGE2D);
        let Some(formats) = rig.if_supported(formats) else { return };
        for format in formats {
            let check = match format.pixel_size() {
                Some(1) => assert_starts_as_zeros::<1>,
                Some(2) => assert_starts_as_zeros::<2>,
                Some(4) => assert_starts_as_zeros::<4>,
                Some(8) => assert_starts_as_zeros::<8>,
                Some(16) => assert_starts_as_zeros::<16>,
                _ => continue,
            };
            check(rig, format, [512, 512 / format.pixel_size().unwrap()].into());
        }
        let (flat, deep) = ([1024, 64], [64, 64, 16]);
        for shape in [deep.into(), ImageShape::LineArray(flat), ImageShape::PlaneArray(deep)] {
            assert_starts_as_zeros::<4>(rig, RGBA8, shape);
        }
    });
}

#[test]
fn an_image_takes_flags() {
    on_each_device_without(&[OPENCL_1_1], |rig| {
        let flags = MemFlags::READ_ONLY | MemFlags::HOST_WRITE_ONLY;
        let formats = rig.context.image_formats_with_flags(MemObjectType::IMAGE2D, flags).unwrap();
        assert!(formats.contains(&RGBA8));
        let small = Image::with_flags(&rig.context, RGBA8, [2, 2], &pixels(0..4), flags).unwrap();
        let large = Image::zeroed_with_flags(&rig.context, RGBA8, [512, 512], flags).unwrap();
        for image in [small, large] {
            assert!(image.flags().unwrap().contains(flags));
            assert_refused(rig.queue.read_to_vec(&image), &["flags forbid"]);
        }
        let lent = Image::<u32>::zeroed_with_flags(&rig.context, RGBA8, 4, MemFlags::USE_HOST_PTR);
        assert_refused(lent, &["CL_MEM_USE_HOST_PTR"]);
    });
}

#[test]
fn an_image_of_a_buffer_is_the_same_memory() {
    const SOURCE: &str = "kernel void look(read_only image1d_buffer_t line, global uint* out) {
        *out = read_imageui(line, 2).x;
    }";
    on_each_device_without(&[OPENCL_1_1], |rig| {
        let (queue, buffer, out) = (&rig.queue, rig.buffer(&pixels(0..4)), rig.buffer(&[0u32]));
        let line = Image::from_buffer(&buffer, RGBA8, 4).unwrap();
        let adopted =
            unsafe { Image::<u32>::retain_raw(RawHandle::<kind::Mem>::raw_handle(&line)) };
        let kernel = rig.kernel(SOURCE, "look");
        queue.write(buffer.slice(2..3), pixels([42])).wait().unwrap();
        unsafe { queue.launch(&kernel, 1, (&line, &out)) }.enqueue().unwrap();
        assert_eq!(rig.contents(&out), [42]);
        unsafe { queue.launch(&kernel, 1, (adopted.as_ref().unwrap(), &out)) }.wait().unwrap();

        let plain = image(rig, 4, 4).unwrap();
        assert_refused(
            unsafe { queue.launch(&kernel, 1, (&plain, &out)) }.wait(),
            &["from_buffer"],
        );
        assert_refused(Image::from_buffer(&buffer, RGBA8, 5), &["4 pixels"]);
        assert_refused(Image::from_buffer(&buffer, RGBA8, [1, 2, 2]), &["a line or a plane"]);
        assert_refused(queue.copy(&line, &buffer).wait(), &["second buffer"]);
        let mapped = queue.map(&buffer).wait().unwrap();
        assert_refused(unsafe { queue.launch(&kernel, 1, (&line, &out)) }.wait(), &["mapped"]);
        drop((mapped, buffer));
        assert_eq!(queue.read_to_vec(&line).unwrap(), pixels([0, 1, 42, 3]));
    });
}

#[test]
fn a_plane_of_a_buffer_has_its_rows() {
    on_each_device_without(&[OPENCL_1_1], |rig| {
        let buffer = rig.buffer(&Vec::from_iter(0..512u32));
        let Some(plane) = rig.if_supported(Image::from_buffer(&buffer, RGBA8, [256, 2])) else {
            return;
        };
        assert_eq!(rig.queue.read_to_vec(plane.region([3, 0], [1, 2])).unwrap(), [3, 259]);
    });
}

#[test]
fn a_kernel_reads_a_depth_image() {
    const SOURCE: &str = "kernel void look(read_only image2d_depth_t depth, global float* out) {
        *out = read_imagef(depth, (int2)(1, 1));
    }";
    const DEPTH: ImageFormat = ImageFormat::new(ChannelOrder::DEPTH, ChannelType::FLOAT);
    on_each_device(|rig| {
        if !rig.device.extensions().unwrap().iter().any(|name| name == "cl_khr_depth_images") {
            return cl_property_tests::skip("the device lacks cl_khr_depth_images");
        }
        let depth =
            Image::from_slice(&rig.context, DEPTH, [2, 2], &[0.0, 0.1, 0.2, 0.75f32]).unwrap();
        let (kernel, out) = (rig.kernel(SOURCE, "look"), rig.buffer(&[0f32]));
        unsafe { rig.queue.launch(&kernel, 1, (&depth, &out)) }.enqueue().unwrap();
        assert_eq!(rig.contents(&out), [0.75]);
        let color = image(rig, [2, 2], 4).unwrap();
        let launch = unsafe { rig.queue.launch(&kernel, 1, (&color, &out)) };
        assert_refused(launch.wait(), &["image2d_depth_t", "image2d_t"]);
    });
}

#[test]
fn a_buffers_image_is_filled_as_any_other_in_every_format() {
    fn compare<T: bytemuck::Pod + PartialEq + std::fmt::Debug>(rig: &Rig, format: ImageFormat) {
        let color = match format.data_type.to_string() {
            name if name.contains("UNSIGNED") => Color::Uint([1, 20, 130, 240]),
            name if name.contains("SIGNED") => Color::Int([1, -20, 120, -100]),
            // PoCL rounds down, so these are nearer to the step below them in every channel type.
            _ => Color::Float([567.0, 711.0, 880.0, 1024.0].map(|it| it / 1024.0)),
        };
        let of_buffer = Image::from_buffer(&rig.buffer(&[T::zeroed(); 64]), format, 64).unwrap();
        let pixels = [of_buffer, Image::zeroed(&rig.context, format, 64).unwrap()].map(|image| {
            rig.queue.fill_image(image.region(1, 2), color).enqueue().unwrap();
            rig.queue.read_to_vec(image.region(0, 4)).unwrap()
        });
        assert_ne!(pixels[0][1], T::zeroed(), "{format:?}");
        assert_eq!(pixels[0], pixels[1], "{format:?}");
    }

    on_each_device_without(&[OPENCL_1_1], |rig| {
        let formats = rig.context.image_formats(MemObjectType::IMAGE1D_BUFFER).unwrap();
        assert!(formats.len() >= 10, "{formats:?}");
        for format in formats {
            match format.pixel_size() {
                Some(1) => compare::<u8>(rig, format),
                Some(2) => compare::<u16>(rig, format),
                Some(4) => compare::<u32>(rig, format),
                Some(8) => compare::<u64>(rig, format),
                Some(16) => compare::<[u32; 4]>(rig, format),
                _ => {}
            }
        }
    });
}

#[test]
fn commands_on_an_image_keep_their_place_in_a_sub_devices_queue() {
    on_each_device_without(&[OPENCL_1_1], |rig| {
        let Ok(parts) = rig.device.partition(&Partition::Equally(1)) else { return };
        let part = Rig::new(parts[0].clone());
        let (queue, data) = (&part.queue, part.buffer(&[0, 0]));
        let image = Image::<i32>::zeroed(&part.context, RGBA8, [512, 512]).unwrap();
        let corner = || image.region([510, 511], [2, 1]);
        assert_eq!(queue.read_to_vec(corner()).unwrap(), [0, 0]);

        let (gate, copy) = (part.gate(), part.buffer(&[0, 0]));
        queue.fill(&data, 7).after(&gate).enqueue().unwrap();
        queue.copy(&data, corner()).enqueue().unwrap();
        queue.copy(corner(), &copy).enqueue().unwrap();
        queue.fill(&data, 1).enqueue().unwrap();
        gate.complete().unwrap();
        assert_eq!(part.contents(&copy), [7, 7]);

        queue.fill_image(corner(), Color::Uint([1, 0, 0, 0])).enqueue().unwrap();
        queue.map_image_mut(corner()).wait().unwrap().row_mut(0, 0).unwrap()[1] += 1;
        assert_eq!(queue.read_to_vec(corner()).unwrap(), [1, 2]);

        let gate = part.gate();
        let failed = queue.copy(&data, corner()).after(&gate).event().unwrap();
        drop(gate);
        failed.wait().unwrap_err();
        assert_eq!(queue.read_to_vec(corner()).unwrap(), [1, 2]);
    });
}

#[test]
fn a_launch_whose_only_memory_is_an_image_of_a_buffer_runs_or_is_refused() {
    const SOURCE: &str = "kernel void paint(write_only image1d_buffer_t line) { write_imageui(line, 1, (uint4)(7)); }";
    on_each_device_without(&[OPENCL_1_1], |rig| {
        let (kernel, buffer) = (rig.kernel(SOURCE, "paint"), rig.buffer(&pixels([0, 0])));
        let line = Image::from_buffer(&buffer, RGBA8, 2).unwrap();
        match unsafe { rig.queue.launch(&kernel, 1, (&line,)) }.wait() {
            Err(error) => assert!(error.to_string().contains("add a buffer"), "{error}"),
            Ok(()) => assert_eq!(rig.contents(&buffer), pixels([0, 7])),
        }
    });
}
