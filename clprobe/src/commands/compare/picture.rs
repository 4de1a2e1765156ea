//! A picture of two-dimensional results: the reference's in grey, and those that differ in red.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use anyhow::Result;

use crate::capture::{Given, Manifest};
use crate::replay::Expectation;

/// Larger data is scaled down, and smaller data up, to a longer side between these.
const SIDES: [usize; 2] = [256, 2048];

const RED: [u8; 3] = [255, 0, 0];

/// The lightest grey, beside which red still stands out.
const WHITE: f64 = 200.0;

pub struct Picture {
    size: [usize; 2],
    pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// `None` if the argument of this index is not known to have two dimensions.
    pub fn of(
        manifest: &Manifest,
        argument: usize,
        right: Expectation<'_>,
        found: &[u8],
    ) -> Option<Self> {
        let elements = found.len() / right.element.size;
        let width = elements / rows_of(manifest, argument, elements)?;
        let (data, longer) = ([width, elements / width], width.max(elements / width));
        let (up, down) = (SIDES[0].div_ceil(longer), longer.div_ceil(SIDES[1]));
        let size = data.map(|it| (it * up).div_ceil(down));
        let element_at =
            |pixel: usize| pixel / size[0] * down / up * width + pixel % size[0] * down / up;
        let numbers =
            Vec::from_iter((0..size[0] * size[1]).map(|it| right.first_number(element_at(it))));
        let mut pixels = greys(&numbers);
        for index in right.wrong_elements(found).into_iter().filter(|it| *it < elements) {
            let [x, y] = [index % width, index / width].map(|it| it * up / down);
            (y..y + up).for_each(|y| pixels[y * size[0] + x..][..up].fill(RED));
        }
        Some(Self { size, pixels })
    }

    pub fn save(&self, file: &Path) -> Result<()> {
        let [width, height] = self.size.map(|it| it as u32);
        let mut encoder = png::Encoder::new(BufWriter::new(File::create_new(file)?), width, height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        Ok(writer.finish()?)
    }
}

/// The few highest and lowest numbers do not set the scale, since they may be marks or padding.
fn greys(numbers: &[f64]) -> Vec<[u8; 3]> {
    let mut sorted = Vec::from_iter(numbers.iter().copied().filter(|it| it.is_finite()));
    sorted.sort_unstable_by(f64::total_cmp);
    let percentile = |share: usize| sorted.get(sorted.len() * share / 100).copied().unwrap_or(0.0);
    let (low, high) = (percentile(1), percentile(99));
    numbers
        .iter()
        .map(|it| [(((it - low) / (high - low)).clamp(0.0, 1.0) * WHITE) as u8; 3])
        .collect()
}

/// The number of rows in the argument. The layers of a volume lie below one another.
///
/// A buffer does not tell. But a launch over rows has about as many work-items along y, and if that number
/// was rounded up to whole groups, the kernel is given the true one.
fn rows_of(manifest: &Manifest, argument: usize, elements: usize) -> Option<usize> {
    if let Given::Image { image, .. } = &manifest.arguments[argument].given {
        return (image.size.len() > 1).then(|| image.size[1..].iter().product());
    }
    let items = manifest.global.get(1..).filter(|rest| !rest.is_empty())?.iter().product::<usize>();
    let given = manifest.arguments.iter().filter_map(|it| match &it.given {
        Given::Value { hex } => Some(u32::from_ne_bytes(hex[..].try_into().ok()?) as usize),
        _ => None,
    });
    let rows = given
        .chain([items])
        .filter(|rows| (2..elements).contains(rows) && elements.is_multiple_of(*rows));
    rows.min_by_key(|rows| rows.abs_diff(items))
}
