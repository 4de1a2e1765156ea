//! Each kind of memory, made on the device.

use cl_property_tests::emulation::WineLacks;
use cl_runtime::bytemuck::{self, Pod};
use cl_runtime::command::Pending;
use cl_runtime::types::{ChannelOrder, ChannelType, ImageFormat, MemFlags};
use cl_runtime::{ArgList, Buffer, Error, Image, ImageShape, Queue, Result, Status, Svm};

/// The elements of an image, and of the part of a buffer that a case works on.
pub const LEN: usize = 512;

/// On most drivers, a smaller buffer is neither reused nor zeroed late.
const SMALLEST_KEPT: usize = 256 << 10;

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
        let bits = queue.device().mem_base_addr_align().unwrap();
        let step = bits as usize / 8 / (1 << size_of::<T>().trailing_zeros());
        // A plane of a buffer must start at a multiple of this many pixels.
        let step = step.max(queue.device().image_base_address_alignment().unwrap_or(0) as usize);
        let most_steps = kinds.iter().map(|kind| kind.steps()).max().unwrap();
        let len = LEN + step * (most_steps + most_steps.min(1));
        let can_be_blank = kinds[0].storage() != Some(Storage::Host);
        if !can_be_blank || random.u8(..4) > 0 {
            let contents = T::random(random, len);
            let object = Object::new(kinds[0], queue, len, Some(&contents))?;
            return Some(Self { object, contents, step });
        }
        // The case's command is the first on memory that had other contents, and that is yet to be zeroed.
        let is_padded = kinds[0].storage().is_some() && random.bool();
        let len = if is_padded { len.max(SMALLEST_KEPT.div_ceil(size_of::<T>())) } else { len };
        drop(Object::new(kinds[0], queue, len, Some(&T::random(random, 1).repeat(len)))?);
        let object = Object::new(kinds[0], queue, len, None)?;
        Some(Self { object, contents: bytemuck::zeroed_vec(len), step })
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
    /// A copy of `contents`, or else zeros. `None` if the device cannot have memory of this kind.
    fn new(kind: Kind, queue: &Queue, len: usize, contents: Option<&[T]>) -> Option<Self> {
        let context = queue.context();
        let is_pinned = kind.storage() == Some(Storage::Pinned);
        let flags = if is_pinned { MemFlags::ALLOC_HOST_PTR } else { MemFlags::READ_WRITE };
        if_supported(match (kind, kind.storage(), contents) {
            (Kind::Image(shape), _, Some(pixels)) => {
                Image::from_slice(context, T::FORMAT?, shape.of_image(), pixels).map(Self::Image)
            }
            (Kind::Image(shape), ..) => {
                Image::zeroed(context, T::FORMAT?, shape.of_image()).map(Self::Image)
            }
            (_, Some(Storage::Host), _) if WineLacks::MEMORY_CALLBACKS.rules_out() => return None,
            (_, Some(Storage::Host), data) => {
                Buffer::from_owner(context, HostMemory::new(data?), MemFlags::empty())
                    .map(Self::Buffer)
            }
            (_, Some(_), Some(data)) => Buffer::with_flags(context, data, flags).map(Self::Buffer),
            (_, Some(_), None) => Buffer::zeroed_with_flags(context, len, flags).map(Self::Buffer),
            (_, None, data) => Svm::zeroed(context, len).map(|memory| {
                data.inspect(|data| _ = queue.write(&memory, data).wait().unwrap());
                Self::Svm(memory)
            }),
        })
    }

    /// Starts to read all of it.
    pub fn read(&self, queue: &Queue) -> Pending<Vec<T>> {
        let zeros = bytemuck::zeroed_vec;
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
