//! The size of a launch.

use crate::object::memory::Extent;

/// How many work-items a launch has, and how they are grouped.
///
/// A number or an array converts to one, and leaves the grouping to the driver.
///
/// ```
/// let size = cl_runtime::WorkSize::new([1920, 1080]).local([16, 8]).offset([0, 540]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct WorkSize {
    pub(in crate::object) dimensions: u32,
    pub(in crate::object) global: [usize; 3],
    pub(in crate::object) offset: [usize; 3],
    pub(super) local: Option<[usize; 3]>,
    /// Whether every part was given in the same number of dimensions.
    pub(super) is_consistent: bool,
}

impl WorkSize {
    /// This many work-items along each dimension. With a zero, the launch does nothing.
    #[inline]
    pub fn new(global: impl Extent) -> Self {
        let dimensions = global.numbers().len().clamp(1, 3) as u32;
        Self {
            dimensions,
            global: global.padded(1),
            offset: [0; 3],
            local: None,
            is_consistent: true,
        }
    }

    /// Enough whole work-groups of the size `local` to cover `items` work-items along each dimension. The
    /// kernel must ignore the work-items past the end.
    ///
    /// ```
    /// use cl_runtime::WorkSize;
    ///
    /// assert_eq!(WorkSize::covering(1000, 64), WorkSize::new(1024).local(64));
    /// assert_eq!(WorkSize::covering([30, 8], [16, 4]), WorkSize::new([32, 8]).local([16, 4]));
    /// ```
    #[inline]
    pub fn covering<E: Extent>(items: E, local: E) -> Self {
        let mut size = Self::new(items).local(local);
        for (global, local) in size.global.iter_mut().zip(local.padded(1)) {
            // The launch refuses a group of zero, and a size that could not be rounded up.
            *global = global.checked_next_multiple_of(local).unwrap_or(*global);
        }
        size
    }

    /// The size of a work-group.
    #[inline]
    pub fn local(self, local: impl Extent) -> Self {
        Self { local: Some(local.padded(1)), ..self.matching(local) }
    }

    /// The global id of the first work-item. Needs OpenCL 1.1.
    #[inline]
    pub fn offset(self, offset: impl Extent) -> Self {
        Self { offset: offset.padded(0), ..self.matching(offset) }
    }

    fn matching(self, part: impl Extent) -> Self {
        Self {
            is_consistent: self.is_consistent && part.numbers().len() == self.dimensions as usize,
            ..self
        }
    }
}

impl<E: Extent> From<E> for WorkSize {
    #[inline]
    fn from(global: E) -> Self {
        Self::new(global)
    }
}
