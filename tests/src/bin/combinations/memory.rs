//! Each kind of memory, made on the device.

use cl_runtime::bytemuck::{self, Pod};
use cl_runtime::command::Pending;
use cl_runtime::types::{ChannelOrder, ChannelType, ImageFormat, MemFlags};
use cl_runtime::{ArgList, Buffer, Context, Error, Image, ImageShape, Queue, Result, Status, Svm};

/// The elements of an image, and of the part of a buffer that a case works on.
pub const LEN: usize = 512;

/// A type of element, and of pixel if it has a format.
pub trait Element: Pod + Send + Sync + PartialEq + std::fmt::Debug {
    const FORMAT: Option<ImageFormat>;

    /// What a kernel reads from such a pixel, with zeros for the channels that it lacks.
    fn color(self) -> [u32; 4];

    fn random(random: &mut fastrand::Rng, len: usize) -> Vec<Self> {
        let mut elements = vec![Self::zeroed(); len];
        random.fill(bytemuck::cast_slice_mut(&mut elements));
        elements
    }
}

macro_rules! elements {
    ($($type:ty: $format:expr, |$pixel:pat_param| $color:expr;)*) => {$(
        impl Element for $type {
            const FORMAT: Option<ImageFormat> = $format;

            fn color(self) -> [u32; 4] {
                let $pixel = self;
                $color
            }
        }
    )*};
}

elements! {
    u8: Some(ImageFormat::new(ChannelOrder::R, ChannelType::UNSIGNED_INT8)), |red| [red.into(), 0, 0, 0];
    [u8; 4]: Some(ImageFormat::new(ChannelOrder::RGBA, ChannelType::UNSIGNED_INT8)), |it| it.map(u32::from);
    [u32; 3]: None, |[red, green, blue]| [red, green, blue, 0];
    [u32; 4]: Some(ImageFormat::new(ChannelOrder::RGBA, ChannelType::UNSIGNED_INT32)), |it| it;
}

/// Who allocates a buffer's bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Device,
    /// `ALLOC_HOST_PTR`.
    Pinned,
    /// `Buffer::from_owner`.
    Host,
}

/// How a buffer is derived from the one that owns the storage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Whole,
    Cast,
    Sub,
    SubOfSub,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Line,
    Plane,
    Volume,
    LineArray,
    PlaneArray,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Buffer(Storage, Part),
    Svm,
    Image(Shape),
    ImageOf(Storage, Part, Shape),
}

impl Kind {
    pub fn all() -> impl Iterator<Item = Self> {
        use {Part::*, Shape::*, Storage::*};
        let buffers = [Whole, Cast, Sub, SubOfSub].map(|part| (Device, part));
        let buffers = buffers.into_iter().chain([(Pinned, Whole), (Host, Whole), (Host, Sub)]);
        let under_images = [(Device, Whole), (Device, Sub), (Host, Whole)].into_iter();
        (buffers.map(|(storage, part)| Self::Buffer(storage, part)))
            .chain([Self::Svm])
            .chain([Line, Plane, Volume, LineArray, PlaneArray].map(Self::Image))
            .chain(under_images.flat_map(|(a, b)| [Line, Plane].map(|it| Self::ImageOf(a, b, it))))
    }

    pub fn storage(self) -> Option<Storage> {
        let (Self::Buffer(storage, _) | Self::ImageOf(storage, ..)) = self else { return None };
        Some(storage)
    }

    pub fn shape(self) -> Option<Shape> {
        let (Self::Image(shape) | Self::ImageOf(.., shape)) = self else { return None };
        Some(shape)
    }

    pub fn is_image(self) -> bool {
        self.shape().is_some()
    }

    /// How many times the alignment of sub-buffers it starts into its storage.
    fn steps(self) -> usize {
        match self {
            Self::Buffer(_, Part::Sub) | Self::ImageOf(_, Part::Sub, _) => 1,
            Self::Buffer(_, Part::SubOfSub) => 2,
            _ => 0,
        }
    }
}

impl Shape {
    pub fn size(self) -> [usize; 3] {
        match self {
            Self::Line => [LEN, 1, 1],
            Self::Plane | Self::LineArray => [64, 8, 1],
            Self::Volume | Self::PlaneArray => [16, 8, 4],
        }
    }

    fn of_image(self) -> ImageShape {
        let size @ [width, height, _] = self.size();
        match self {
            Self::Line => ImageShape::Line(width),
            Self::Plane => ImageShape::Plane([width, height]),
            Self::Volume => ImageShape::Volume(size),
            Self::LineArray => ImageShape::LineArray([width, height]),
            Self::PlaneArray => ImageShape::PlaneArray(size),
        }
    }
}

#[derive(Clone)]
pub enum Object<T> {
    Buffer(Buffer<T>),
    Svm(Svm<T>),
    Image(Image<T>),
}

/// The object that owns some storage, and what the model says that it holds.
pub struct Root<T> {
    pub object: Object<T>,
    pub contents: Vec<T>,
    /// The elements from one place where a sub-buffer may start to the next.
    step: usize,
}

/// The object that a command names.
pub struct Memory<T> {
    pub object: Object<T>,
    /// Where in its root's contents it starts.
    pub start: usize,
    pub len: usize,
}

impl<T: Element> Root<T> {
    /// Has room for memory of each of these kinds. `None` if the device cannot have the first.
    pub fn new(kinds: &[Kind], queue: &Queue, random: &mut fastrand::Rng) -> Option<Self> {
        let (context, bits) = (queue.context(), queue.device().mem_base_addr_align().unwrap());
        let step = bits as usize / 8 / (1 << size_of::<T>().trailing_zeros());
        // A plane of a buffer must start at a multiple of this many pixels.
        let step = step.max(queue.device().image_base_address_alignment().unwrap_or(0) as usize);
        let most_steps = kinds.iter().map(|kind| kind.steps()).max().unwrap();
        let contents = T::random(random, LEN + step * (most_steps + most_steps.min(1)));
        let object = match (kinds[0], kinds[0].storage()) {
            (Kind::Image(shape), _) => {
                Image::from_slice(context, T::FORMAT?, shape.of_image(), &contents)
                    .map(Object::Image)
            }
            (_, Some(storage)) => new_buffer(context, storage, &contents).map(Object::Buffer),
            (_, None) => Svm::zeroed(context, LEN).map(|memory| {
                queue.write(&memory, &contents).wait().unwrap();
                Object::Svm(memory)
            }),
        };
        Some(Self { object: if_supported(object)?, contents, step })
    }

    /// `None` if the device cannot have memory of this kind.
    pub fn derive(&self, kind: Kind) -> Option<Memory<T>> {
        let (start, step) = (kind.steps() * self.step, self.step);
        let (Object::Buffer(root), Kind::Buffer(_, part) | Kind::ImageOf(_, part, _)) =
            (&self.object, kind)
        else {
            return Some(Memory { object: self.object.clone(), start, len: LEN });
        };
        let buffer = match part {
            Part::Whole => Ok(root.clone()),
            Part::Cast => root.cast::<u8>().and_then(|bytes| bytes.cast()),
            Part::Sub => root.sub_buffer(step..step + LEN),
            Part::SubOfSub => {
                root.sub_buffer(step..).and_then(|it| it.sub_buffer(step..step + LEN))
            }
        };
        let buffer = if_supported(buffer)?;
        let Some(shape) = kind.shape() else {
            return Some(Memory { len: buffer.len(), object: Object::Buffer(buffer), start });
        };
        let image = if_supported(Image::from_buffer(&buffer, T::FORMAT?, shape.of_image()))?;
        Some(Memory { object: Object::Image(image), start, len: LEN })
    }
}

impl<T: Element> Object<T> {
    /// Starts to read all of it.
    pub fn read(&self, queue: &Queue) -> Pending<Vec<T>> {
        let zeros = |len| vec![T::zeroed(); len];
        let started = match self {
            Self::Buffer(buffer) => queue.read(buffer, zeros(buffer.len())).start(),
            Self::Svm(memory) => queue.read(memory, zeros(LEN)).start(),
            Self::Image(image) => queue.read(image, zeros(LEN)).start(),
        };
        started.unwrap()
    }

    pub fn push_to(&self, args: &mut ArgList<'_>) {
        match self.clone() {
            Self::Buffer(buffer) => args.push(buffer),
            Self::Svm(memory) => args.push(memory),
            Self::Image(image) => args.push(image),
        };
    }
}

fn new_buffer<T: Element>(context: &Context, storage: Storage, data: &[T]) -> Result<Buffer<T>> {
    match storage {
        Storage::Device => Buffer::from_slice(context, data),
        Storage::Pinned => Buffer::with_flags(context, data, MemFlags::ALLOC_HOST_PTR),
        Storage::Host => Buffer::from_owner(context, HostMemory::new(data), MemFlags::empty()),
    }
}

/// Elements that start at a page, and that a drop overwrites, so that a late use of them shows.
struct HostMemory<T: Element> {
    bytes: Vec<u8>,
    len: usize,
    element: std::marker::PhantomData<T>,
}

impl<T: Element> HostMemory<T> {
    const PAGE: usize = 4096;

    fn new(data: &[T]) -> Self {
        let bytes = vec![0; size_of_val(data) + Self::PAGE];
        let mut memory = Self { bytes, len: data.len(), element: std::marker::PhantomData };
        memory.as_mut().copy_from_slice(data);
        memory
    }
}

impl<T: Element> AsMut<[T]> for HostMemory<T> {
    fn as_mut(&mut self) -> &mut [T] {
        let start = self.bytes.as_ptr().align_offset(Self::PAGE);
        bytemuck::cast_slice_mut(&mut self.bytes[start..][..self.len * size_of::<T>()])
    }
}

impl<T: Element> Drop for HostMemory<T> {
    fn drop(&mut self) {
        self.bytes.fill(0xdd);
        std::hint::black_box(&self.bytes);
    }
}

/// `None` if the device or the loader lacks the feature. Any other error fails the case.
pub fn if_supported<T>(result: Result<T>) -> Option<T> {
    match result {
        Err(Error::Unsupported { .. }) => None,
        Err(error) if error.status() == Some(Status::IMAGE_FORMAT_NOT_SUPPORTED) => None,
        result => Some(result.unwrap()),
    }
}
