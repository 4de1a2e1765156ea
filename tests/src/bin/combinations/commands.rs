//! Sends each command, and tells the model what OpenCL says that it does.

use std::collections::HashSet;

use cl_runtime::bytemuck::pod_read_unaligned;
use cl_runtime::command::{Color, Command as Described, Operation, Pending};
use cl_runtime::types::{AddressingMode, FilterMode};
use cl_runtime::{ArgList, Event, Result, Sampler};

use crate::case::{Command, Kernel, MapFor, Moment, Place};
use crate::memory::{Element, Kind, LEN, Memory, Object, Part, Storage, if_supported};
use crate::region::{Extent, Form, Region};
use crate::scene::{Scene, Sent, assert_same};

/// Runs `$body` with `$named` as the runtime's own name for a region, whose type varies.
macro_rules! with_region {
    ($memory:expr, $region:expr, |$named:ident| $body:expr) => {{
        let Region { form, shape, origin, size } = $region;
        match (&$memory.object, form) {
            (Object::Buffer(it), Form::Rect(_)) => {
                let $named = it.rect(shape, origin, size);
                $body
            }
            (Object::Image(it), _) => {
                let $named = it.region(origin, size);
                $body
            }
            _ => {
                let $named = slice(&$memory, $region);
                $body
            }
        }
    }};
}

fn slice<T>(memory: &Memory<T>, region: Region) -> cl_runtime::command::BufferSlice<'_, T> {
    // A buffer may be longer than the part that cases use, and `Outside` means past its own end.
    let start = if region.is_inside() { region.origin[0] } else { memory.len + 1 - region.len() };
    match &memory.object {
        Object::Buffer(buffer) => buffer.slice(start..start + region.len()),
        Object::Svm(shared) => shared.slice(start..start + region.len()),
        Object::Image(_) => panic!("an image has no slices"),
    }
}

type Wait = Result<Box<dyn FnOnce() -> Result<()>>>;

fn wait_for_event(event: Result<Event>) -> Wait {
    event.map(|event| Box::new(move || event.wait()) as _)
}

fn wait_and<R: Send + Sync>(pending: Result<Pending<R>>, then: impl FnOnce(R) + 'static) -> Wait {
    pending.map(|pending| Box::new(move || pending.wait().map(then)) as _)
}

fn values_at<T: Copy>(contents: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().filter_map(|index| contents.get(*index).copied()).collect()
}

impl Scene<'_> {
    /// `None` if the device cannot have the case's memory.
    pub fn send<T: Element>(&mut self, command: Command) -> Option<Sent> {
        match command {
            Command::Read(place, extent, is_inset) => self.read::<T>(place, extent, is_inset),
            Command::Write(place, extent, is_inset) => self.write::<T>(place, extent, is_inset),
            Command::Fill(place, extent) => self.fill::<T>(place, extent),
            Command::Map(place, extent, purpose) => self.map::<T>(place, extent, purpose),
            Command::Copy(from, into, extent) => self.copy::<T>(from, into, extent),
            Command::CopyWithin(from, into) => self.copy_within::<T>(from, into),
            Command::Launch(kind, kernel) if kind.is_image() => {
                self.launch_on_image::<T>(kind, kernel)
            }
            Command::Launch(kind, kernel) => self.launch_on_buffer::<T>(kind, kernel),
        }
    }

    fn gated<'c, O>(&'c self, command: Described<'c, O>) -> Described<'c, O> {
        command.after_all(self.gate.as_deref())
    }

    fn enqueue<'c>(&'c self, command: Described<'c, impl Operation>) -> Wait {
        wait_for_event(self.gated(command).event())
    }

    /// The host's array for a transfer, and the region's place in that.
    fn host<T: Element>(&mut self, region: Region, is_inset: bool) -> (Vec<T>, Region) {
        let tight = Region { shape: region.size, origin: [0; 3], ..region };
        let place = if is_inset { region.inset() } else { tight };
        (T::random(&mut self.random, place.shape.iter().product()), place)
    }

    fn read<T: Element>(&mut self, place: Place, extent: Extent, is_inset: bool) -> Option<Sent> {
        let (root, [memory]) = self.memory::<T, 1>([place.0])?;
        let region = Region::new(place, extent, &mut self.random);
        let (host, on_host) = self.host::<T>(region, is_inset);
        let (mut expected, values) =
            (host.clone(), values_at(&root.contents, &region.indices(memory.start)));
        on_host.indices(0).into_iter().zip(values).for_each(|(at, value)| expected[at] = value);
        self.expect(root, &memory, []);

        let started = with_region!(memory, region, |named| {
            let read = self.gated(self.begin().read(named, host));
            if is_inset { read.host_rect(on_host.shape, on_host.origin) } else { read }.start()
        });
        self.keep(memory);
        let wait = wait_and(started, move |host| assert_same(&host, &expected));
        Some(Sent { is_legal: region.is_inside(), wait })
    }

    fn write<T: Element>(&mut self, place: Place, extent: Extent, is_inset: bool) -> Option<Sent> {
        let (root, [memory]) = self.memory::<T, 1>([place.0])?;
        let region = Region::new(place, extent, &mut self.random);
        let (host, on_host) = self.host::<T>(region, is_inset);
        let values = values_at(&host, &on_host.indices(0));
        self.expect(root, &memory, region.indices(memory.start).into_iter().zip(values));

        let started = with_region!(memory, region, |named| {
            let write = self.gated(self.begin().write(named, host));
            if is_inset { write.host_rect(on_host.shape, on_host.origin) } else { write }.start()
        });
        self.keep(memory);
        Some(Sent { is_legal: region.is_inside(), wait: wait_and(started, drop) })
    }

    fn fill<T: Element>(&mut self, place: Place, extent: Extent) -> Option<Sent> {
        let (root, [memory]) = self.memory::<T, 1>([place.0])?;
        let region = Region::new(place, extent, &mut self.random);
        let value = T::random(&mut self.random, 1)[0];
        self.expect(root, &memory, region.indices(memory.start).into_iter().map(|at| (at, value)));

        let wait = match &memory.object {
            Object::Image(image) => {
                let pixels = image.region(region.origin, region.size);
                self.enqueue(self.begin().fill_image(pixels, Color::Uint(value.color())))
            }
            _ => self.enqueue(self.begin().fill(slice(&memory, region), value)),
        };
        self.keep(memory);
        Some(Sent { is_legal: region.is_inside() && size_of::<T>().is_power_of_two(), wait })
    }

    fn map<T: Element>(&mut self, place: Place, extent: Extent, purpose: MapFor) -> Option<Sent> {
        let (root, [memory]) = self.memory::<T, 1>([place.0])?;
        let region = Region::new(place, extent, &mut self.random);
        let (indices, new) =
            (region.indices(memory.start), T::random(&mut self.random, region.len()));
        let old = match purpose {
            MapFor::Replacing => vec![T::zeroed(); region.len()],
            _ => values_at(&root.contents, &indices),
        };
        let is_written = purpose != MapFor::Reading && self.moment != Moment::QueuedAndForgotten;
        self.expect(root, &memory, indices.into_iter().zip(new.clone()).filter(|_| is_written));

        let [width, height, depth] = region.size;
        let rows = (0..height * depth).map(move |row| (row % height, row / height, row * width));
        let queue = self.begin();
        let wait = match (&memory.object, purpose) {
            (Object::Image(image), MapFor::Reading) => {
                let map = self.gated(queue.map_image(image.region(region.origin, region.size)));
                wait_and(map.start(), move |guard| {
                    for (y, z, start) in rows {
                        assert_same(guard.row(y, z).unwrap(), &old[start..][..width]);
                    }
                })
            }
            (Object::Image(image), _) => {
                let map = self.gated(queue.map_image_mut(image.region(region.origin, region.size)));
                wait_and(map.start(), move |mut guard| {
                    for (y, z, start) in rows {
                        let row = guard.row_mut(y, z).unwrap();
                        assert_same(row, &old[start..][..width]);
                        row.copy_from_slice(&new[start..][..width]);
                    }
                })
            }
            (_, MapFor::Reading) => {
                let map = self.gated(queue.map(slice(&memory, region)));
                wait_and(map.start(), move |guard| assert_same(&guard, &old))
            }
            _ => {
                let map = match purpose {
                    MapFor::Replacing => queue.map_write(slice(&memory, region)),
                    _ => queue.map_mut(slice(&memory, region)),
                };
                wait_and(self.gated(map).start(), move |mut guard| {
                    assert_same(&guard, &old);
                    guard.copy_from_slice(&new);
                })
            }
        };
        self.keep(memory);
        Some(Sent { is_legal: region.is_inside(), wait })
    }

    fn copy<T: Element>(&mut self, from: Place, into: Place, extent: Extent) -> Option<Sent> {
        let (source_root, [source]) = self.memory::<T, 1>([from.0])?;
        let (target_root, [target]) = self.memory::<T, 1>([into.0])?;
        let mut extents = [extent; 2];
        if extent == Extent::Outside {
            extents[self.random.usize(..2)] = Extent::Row;
        }
        let regions = [(from, extents[0]), (into, extents[1])]
            .map(|(place, extent)| Region::new(place, extent, &mut self.random));
        let values = values_at(&source_root.contents, &regions[0].indices(source.start));
        self.expect(source_root, &source, []);
        self.expect(target_root, &target, regions[1].indices(target.start).into_iter().zip(values));
        Some(self.send_copy([from.0, into.0], [source, target], regions))
    }

    fn copy_within<T: Element>(&mut self, from: Place, into: Place) -> Option<Sent> {
        let (root, parts) = self.memory::<T, 2>([from.0, into.0])?;
        let extents = [Extent::One, Extent::Row, Extent::Plane, Extent::Plane, Extent::Volume];
        let extents =
            Vec::from_iter(extents.into_iter().filter(|it| it.suits(from) && it.suits(into)));
        let extent = self.random.choice(extents).unwrap();
        let meeting = (parts[0].start.max(parts[1].start) + self.random.usize(..LEN / 4)) as isize;
        let regions = [(from, &parts[0]), (into, &parts[1])].map(|(place, part)| {
            Region::near(meeting - part.start as isize, place, extent, &mut self.random)
        });
        let [read, written] = [0, 1].map(|side| regions[side].indices(parts[side].start));
        let are_apart = HashSet::<&usize>::from_iter(&read).is_disjoint(&written.iter().collect());
        let values = values_at(&root.contents, &read);
        self.expect(root, &parts[1], written.into_iter().zip(values));
        let sent = self.send_copy([from.0, into.0], parts, regions);
        Some(Sent { is_legal: sent.is_legal && are_apart, ..sent })
    }

    fn send_copy<T: Element>(
        &mut self,
        kinds: [Kind; 2],
        [source, target]: [Memory<T>; 2],
        [from, into]: [Region; 2],
    ) -> Sent {
        let wait = with_region!(source, from, |from| {
            with_region!(target, into, |into| self.enqueue(self.begin().copy(from, into)))
        });
        self.keep((source, target));
        let sizes_agree = match (from.form, into.form) {
            (Form::Slice, _) | (_, Form::Slice) => from.len() == into.len(),
            _ => from.size == into.size,
        };
        let has_no_command = (kinds[0] == Kind::Svm) != (kinds[1] == Kind::Svm);
        Sent {
            is_legal: from.is_inside() && into.is_inside() && sizes_agree && !has_no_command,
            wait,
        }
    }

    /// The other side of a launch.
    const PLAIN: Kind = Kind::Buffer(Storage::Device, Part::Whole);

    fn launch_on_buffer<T: Element>(&mut self, kind: Kind, kernel: Kernel) -> Option<Sent> {
        let kinds = if kernel == Kernel::Loads { [kind, Self::PLAIN] } else { [Self::PLAIN, kind] };
        let (source_root, [source]) = self.memory::<T, 1>([kinds[0]])?;
        let (target_root, [target]) = self.memory::<T, 1>([kinds[1]])?;
        let values = source_root.contents[source.start..][..LEN].to_vec();
        self.expect(source_root, &source, []);
        self.expect(target_root, &target, (target.start..).zip(values));

        let mut args = ArgList::new();
        source.object.push_to(&mut args);
        target.object.push_to(&mut args);
        args.push(size_of::<T>() as u32);
        self.keep((source, target));
        self.launch(kind, "copy_bytes", [LEN, 1, 1], args, None)
    }

    fn launch_on_image<T: Element>(&mut self, kind: Kind, kernel: Kernel) -> Option<Sent> {
        let (root, [image]) = self.memory::<T, 1>([kind])?;
        let (colors_root, [colors]) = self.memory::<[u32; 4], 1>([Self::PLAIN])?;
        let (size @ [width, ..], mut args) = (kind.shape()?.size(), ArgList::new());
        if kernel == Kernel::Stores {
            let (pixels, Object::Buffer(buffer)) =
                (T::random(&mut self.random, LEN), &colors.object)
            else {
                return None;
            };
            let given = Vec::from_iter(pixels.iter().map(|pixel| pixel.color()));
            self.bench.reader.write(buffer.slice(..LEN), given).wait().unwrap();
            self.expect(root, &image, (image.start..).zip(pixels));
            colors.object.push_to(&mut args);
            image.object.push_to(&mut args);
            self.keep((image, colors, colors_root));
            return self.launch(kind, "store_pixels", size, args, None);
        }

        let is_sampled = kernel == Kernel::Samples;
        let source_of = |index: usize| index + usize::from(is_sampled && index % width < width - 1);
        let seen =
            Vec::from_iter((0..LEN).map(|it| root.contents[image.start + source_of(it)].color()));
        self.expect(root, &image, []);
        self.expect(colors_root, &colors, (0..).zip(seen));
        image.object.push_to(&mut args);
        colors.object.push_to(&mut args);
        args.push(pod_read_unaligned::<T>(&vec![0xff; size_of::<T>()]).color());
        self.keep((image, colors));
        if !is_sampled {
            return self.launch(kind, "load_pixels", size, args, None);
        }
        let (clamp, nearest) = (AddressingMode::CLAMP_TO_EDGE, FilterMode::NEAREST);
        let sampler = if_supported(Sampler::new(&self.bench.context, clamp, nearest))?;
        self.launch(kind, "sample_pixels", size, args, Some(sampler))
    }

    /// The sampler is the last argument.
    fn launch(
        &mut self,
        kind: Kind,
        name: &str,
        size: [usize; 3],
        args: ArgList<'static>,
        sampler: Option<Sampler>,
    ) -> Option<Sent> {
        let is_sole_owner = self.random.u8(..16) == 0;
        let kernel = self.bench.kernel(kind, name, is_sole_owner)?;
        let mut args: ArgList<'_> = args;
        sampler.iter().for_each(|sampler| _ = args.push(sampler));
        // SAFETY: each work-item uses its own element of memory that has `LEN` or more.
        let wait = self.enqueue(unsafe { self.begin().launch(&kernel, size, &args) });
        drop(args);
        self.keep((kernel, sampler));
        Some(Sent { is_legal: true, wait })
    }
}
