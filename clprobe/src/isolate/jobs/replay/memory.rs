//! The captured arguments as objects of one context.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Context as _, Result, bail, ensure};
use cl_runtime::bytemuck::{Pod, cast_slice, cast_vec};
use cl_runtime::kernel::KernelArgInfo;
use cl_runtime::types::{AccessQualifier, AddressQualifier, AddressingMode, FilterMode, MemFlags};
use cl_runtime::{
    ArgList, Buffer, Context, Image, ImageShape, Local, Nullable, Queue, RawArg, Sampler,
};

use super::program::is_constant;
use crate::capture::{self, Access, Given, Manifest, Place, Shape};

/// A buffer of this element type suits a pointer to anything.
type Byte = [u8; 1];

/// A buffer or an image of any pixel.
pub trait Memory {
    fn write(&self, queue: &Queue, bytes: &[u8]) -> Result<()>;

    fn read(&self, queue: &Queue) -> Result<Vec<u8>>;

    fn pass(&self, to: &mut ArgList<'_>);
}

macro_rules! memory {
    ($($type:ident),*) => {$(
        impl<T: Pod> Memory for $type<T> {
            fn write(&self, queue: &Queue, bytes: &[u8]) -> Result<()> {
                Ok(queue.write(self, cast_slice::<u8, T>(bytes)).wait().map(drop)?)
            }

            fn read(&self, queue: &Queue) -> Result<Vec<u8>> {
                Ok(cast_vec(queue.read_to_vec(self)?))
            }

            fn pass(&self, to: &mut ArgList<'_>) {
                to.push(self.clone());
            }
        }
    )*};
}

memory!(Buffer, Image);

/// What the object of a block of memory must be like.
#[derive(Clone, PartialEq)]
pub struct Form {
    bytes: usize,
    flags: MemFlags,
    /// The image that is all of the block, if that needs no buffer under it.
    image: Option<capture::Image>,
}

/// The object of a block of memory.
#[derive(Clone)]
pub struct Block {
    pub form: Form,
    pub memory: Rc<dyn Memory>,
    buffer: Option<Buffer<Byte>>,
}

impl Block {
    /// The block has no contents yet.
    pub fn new(context: &Context, form: Form) -> Result<Self> {
        if let Some(image) = &form.image {
            let memory = new_image(context, image, Storage::Own(form.flags))?.into();
            return Ok(Self { form, memory, buffer: None });
        }
        // SAFETY: a run writes all of it first, unless the program had not.
        let buffer = unsafe { Buffer::<Byte>::uninit_with_flags(context, form.bytes, form.flags) }?;
        Ok(Self { form, memory: Rc::new(buffer.clone()), buffer: Some(buffer) })
    }

    /// Shows the block's bytes to `look`, without a copy if they are in the host's memory.
    pub fn inspect<T>(&self, queue: &Queue, look: impl FnOnce(&[u8]) -> T) -> Result<T> {
        Ok(match &self.buffer {
            Some(buffer) => look(queue.map(buffer).wait()?.as_flattened()),
            None => look(&self.memory.read(queue)?),
        })
    }
}

pub struct Objects<'a> {
    pub blocks: Vec<Block>,
    pub arguments: ArgList<'a>,
}

impl<'a> Objects<'a> {
    /// `block` gives the object for the block of an index. There is a parameter for each argument.
    pub fn new<'k>(
        context: &Context,
        manifest: &'a Manifest,
        parameters: impl Iterator<Item = KernelArgInfo<'k>>,
        mut block: impl FnMut(usize, Form) -> Result<Block>,
    ) -> Result<Self> {
        let parameters = Vec::from_iter(parameters);
        let blocks = manifest.memory.iter().enumerate().map(|(index, it)| {
            let (flags, image) =
                (flags_of(index, manifest, &parameters), manifest.image_alone_in(index));
            let form = Form { bytes: it.before.bytes, flags, image: image.cloned() };
            block(index, form).with_context(|| format!("cannot make memory {index}"))
        });
        let blocks = blocks.collect::<Result<Vec<_>>>()?;

        let (mut arguments, mut views) = (ArgList::new(), Vec::<(&Given, Box<dyn Memory>)>::new());
        for (index, (argument, parameter)) in manifest.arguments.iter().zip(parameters).enumerate()
        {
            let (given, named) = (&argument.given, || format!("argument {index}"));
            match given.place().map(|place| (place, &blocks[place.memory].buffer)) {
                None => {
                    pass_plain(context, given, parameter, &mut arguments).with_context(named)?
                }
                Some((place, None)) => blocks[place.memory].memory.pass(&mut arguments),
                Some((place, Some(block))) => {
                    if !views.iter().any(|(earlier, _)| *earlier == given) {
                        views.push((given, view_of(block, place, given).with_context(named)?));
                    }
                    let same = views.iter().filter(|(earlier, _)| *earlier == given);
                    same.for_each(|(_, view)| view.pass(&mut arguments));
                }
            }
        }
        Ok(Self { blocks, arguments })
    }
}

/// The access flag of a block, if its arguments agree on one and no parameter's qualifier contradicts
/// it. Drivers run a launch with such a contradiction, so it can be captured, but cl-runtime would
/// refuse it.
fn flags_of(block: usize, manifest: &Manifest, parameters: &[KernelArgInfo<'_>]) -> MemFlags {
    let each = manifest.arguments.iter().map(|argument| &argument.given).zip(parameters);
    let users = each.filter(|(given, _)| given.place().is_some_and(|place| place.memory == block));
    let flags = users.map(|(given, parameter)| {
        let is_declared = |it| parameter.arg_access_qualifier().ok().is_none_or(|own| own == it);
        match given {
            Given::Buffer { access: Access::ReadOnly, .. } => MemFlags::READ_ONLY,
            Given::Buffer { access: Access::WriteOnly, .. } if !is_constant(parameter) => {
                MemFlags::WRITE_ONLY
            }
            Given::Image { image, .. } => match image.access {
                Access::ReadOnly if is_declared(AccessQualifier::READ_ONLY) => MemFlags::READ_ONLY,
                Access::WriteOnly if is_declared(AccessQualifier::WRITE_ONLY) => {
                    MemFlags::WRITE_ONLY
                }
                _ => MemFlags::READ_WRITE,
            },
            _ => MemFlags::READ_WRITE,
        }
    });
    let common = flags.reduce(|one, next| if one == next { one } else { MemFlags::READ_WRITE });
    common.unwrap_or(MemFlags::READ_WRITE)
}

/// Where an image's pixels are.
#[derive(Clone, Copy)]
enum Storage<'a> {
    Own(MemFlags),
    In(&'a Buffer<Byte>),
}

fn view_of(block: &Buffer<Byte>, place: Place, given: &Given) -> Result<Box<dyn Memory>> {
    let part = || block.sub_buffer(place.range());
    match given {
        // PoCL makes no image of a sub-buffer, and an image may be shorter than its buffer.
        Given::Image { image, .. } => {
            let is_at_start = place.offset == 0 && block.len().is_multiple_of(image.pixel_size()?);
            new_image(
                block.context(),
                image,
                Storage::In(&if is_at_start { block.clone() } else { part()? }),
            )
        }
        _ => Ok(Box::new(if place.bytes == block.len() { block.clone() } else { part()? })),
    }
}

fn new_image(
    context: &Context,
    image: &capture::Image,
    storage: Storage<'_>,
) -> Result<Box<dyn Memory>> {
    fn of<T: Pod>(
        context: &Context,
        image: &capture::Image,
        storage: Storage<'_>,
    ) -> Result<Box<dyn Memory>> {
        let shape = match (image.shape, &image.size[..]) {
            (Shape::Image1d | Shape::Image1dBuffer, &[width]) => ImageShape::Line(width),
            (Shape::Image1dArray, &[width, layers]) => ImageShape::LineArray([width, layers]),
            (Shape::Image2d, &[x, y]) => ImageShape::Plane([x, y]),
            (Shape::Image2dArray, &[x, y, layers]) => ImageShape::PlaneArray([x, y, layers]),
            (Shape::Image3d, &[x, y, z]) => ImageShape::Volume([x, y, z]),
            (shape, size) => bail!("{size:?} is not the size of an {shape:?}"),
        };
        Ok(Box::new(match storage {
            Storage::In(buffer) => Image::from_buffer(&buffer.cast::<T>()?, image.format(), shape)?,
            Storage::Own(flags) => {
                Image::<T>::zeroed_with_flags(context, image.format(), shape, flags)?
            }
        }))
    }

    let make = match image.pixel_size()? {
        1 => of::<[u8; 1]>,
        2 => of::<[u8; 2]>,
        4 => of::<[u8; 4]>,
        8 => of::<[u8; 8]>,
        _ => of::<[u8; 16]>,
    };
    make(context, image, storage)
}

fn pass_plain<'a>(
    context: &Context,
    given: &'a Given,
    parameter: KernelArgInfo<'_>,
    to: &mut ArgList<'a>,
) -> Result<()> {
    let space = parameter.arg_address_qualifier().ok();
    let is_memory = matches!(space, Some(AddressQualifier::GLOBAL | AddressQualifier::CONSTANT));
    match *given {
        Given::Value { ref hex } if is_memory && *hex == [0; size_of::<usize>()] => {
            to.push(Nullable::<Byte>(None))
        }
        Given::Value { ref hex } => {
            let is_plain = space.is_none_or(|space| space == AddressQualifier::PRIVATE);
            let is_sampler = parameter.arg_type_name().is_ok_and(|name| name == "sampler_t");
            ensure!(is_plain && !is_sampler, "it is `{parameter:?}`, but was captured as a value");
            // SAFETY: the parameter takes a value, as far as the driver tells.
            to.push(unsafe { RawArg::new(&hex[..]) })
        }
        Given::LocalOrNull { .. } if is_memory => to.push(Nullable::<Byte>(None)),
        Given::Local { bytes } | Given::LocalOrNull { bytes } => to.push(Local::<u8>::new(bytes)),
        Given::Sampler { normalized, addressing, filter } => {
            to.push(sampler(context, (normalized, addressing, filter))?)
        }
        Given::Null | Given::Buffer { .. } | Given::Image { .. } => to.push(Nullable::<Byte>(None)),
    };
    Ok(())
}

type SamplerSettings = (bool, AddressingMode, FilterMode);

/// A list of arguments cannot own a sampler, so each kind is made once and kept. A worker has one context.
fn sampler(context: &Context, settings: SamplerSettings) -> Result<&'static Sampler> {
    thread_local! {
        static KEPT: RefCell<Vec<(SamplerSettings, &'static Sampler)>> = RefCell::default();
    }
    KEPT.with_borrow_mut(|kept| {
        if let Some((_, sampler)) = kept.iter().find(|(own, _)| *own == settings) {
            return Ok(*sampler);
        }
        let (normalized, addressing, filter) = settings;
        let new = if normalized { Sampler::normalized } else { Sampler::new };
        let sampler = &*Box::leak(Box::new(new(context, addressing, filter)?));
        kept.push((settings, sampler));
        Ok(sampler)
    })
}
