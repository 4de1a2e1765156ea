//! The color that an image is filled with, and the pixel that it becomes.

use crate::types::{ChannelOrder, ChannelType, ImageFormat};

/// Red, green, blue and alpha, in the number type that kernels read from the image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Color {
    /// For normalised and floating-point channels.
    Float([f32; 4]),
    /// For `SIGNED_INT*` channels.
    Int([i32; 4]),
    /// For `UNSIGNED_INT*` channels.
    Uint([u32; 4]),
}

impl Color {
    /// The color as `clEnqueueFillImage` takes it, if it is of the channels' number type.
    #[inline]
    pub(super) fn bits_for(self, channel: ChannelType) -> Option<[u32; 4]> {
        use ChannelType as T;
        let is_signed = matches!(channel, T::SIGNED_INT8 | T::SIGNED_INT16 | T::SIGNED_INT32);
        let is_unsigned =
            matches!(channel, T::UNSIGNED_INT8 | T::UNSIGNED_INT16 | T::UNSIGNED_INT32);
        match self {
            Self::Float(color) => (!is_signed && !is_unsigned).then(|| color.map(f32::to_bits)),
            Self::Int(color) => is_signed.then(|| color.map(i32::cast_unsigned)),
            Self::Uint(color) => is_unsigned.then_some(color),
        }
    }
}

/// The bytes of a pixel with the color that [`Color::bits_for`] gave. `None` for the packed and sRGB
/// formats, which no driver that needs this function has.
#[inline]
pub(super) fn pixel_of(color: [u32; 4], format: ImageFormat) -> Option<Vec<u8>> {
    use ChannelOrder as O;
    let [red, green, blue, alpha] = color;
    let channels: &[u32] = match format.order {
        O::R | O::INTENSITY | O::LUMINANCE | O::DEPTH => &[red],
        O::A => &[alpha],
        O::RG => &[red, green],
        O::RA => &[red, alpha],
        O::RGBA => &[red, green, blue, alpha],
        O::BGRA => &[blue, green, red, alpha],
        O::ARGB => &[alpha, red, green, blue],
        O::ABGR => &[alpha, blue, green, red],
        _ => return None,
    };
    let channels = channels.iter().map(|bits| channel_of(*bits, format.data_type));
    Some(channels.collect::<Option<Vec<_>>>()?.concat())
}

/// Converts as `write_image` does: to the nearest value that the channel can hold.
#[inline]
fn channel_of(bits: u32, channel: ChannelType) -> Option<Vec<u8>> {
    use ChannelType as T;
    let (float, signed) = (f32::from_bits(bits), bits.cast_signed());
    // A cast from a float saturates, and makes a NaN zero.
    let scaled = |largest: f32| (float * largest).round_ties_even();
    Some(match channel {
        T::UNORM_INT8 => (scaled(255.0) as u8).to_ne_bytes().into(),
        T::UNORM_INT16 => (scaled(65535.0) as u16).to_ne_bytes().into(),
        T::SNORM_INT8 => (scaled(127.0) as i8).to_ne_bytes().into(),
        T::SNORM_INT16 => (scaled(32767.0) as i16).to_ne_bytes().into(),
        T::UNSIGNED_INT8 => (bits.min(255) as u8).to_ne_bytes().into(),
        T::UNSIGNED_INT16 => (bits.min(65535) as u16).to_ne_bytes().into(),
        T::SIGNED_INT8 => (signed.clamp(-128, 127) as i8).to_ne_bytes().into(),
        T::SIGNED_INT16 => (signed.clamp(-32768, 32767) as i16).to_ne_bytes().into(),
        T::HALF_FLOAT => nearest_half(float).to_ne_bytes().into(),
        T::UNSIGNED_INT32 | T::SIGNED_INT32 | T::FLOAT => bits.to_ne_bytes().into(),
        _ => return None,
    })
}

#[inline]
fn nearest_half(value: f32) -> u16 {
    const INFINITY: u32 = 0x7c00;
    const NAN: u16 = 0x7e00;
    if value.is_nan() {
        return NAN;
    }
    // Halves below 2^-14 have the spacing of those just above, which is 2^-24.
    let exponent = ((value.abs().to_bits() >> 23) as i32 - 127).clamp(-14, 16);
    let steps = (value.abs() * 2f32.powi(10 - exponent)).round_ties_even() as u32;
    let magnitude = (((exponent + 14) as u32) << 10).saturating_add(steps).min(INFINITY);
    (u16::from(value.is_sign_negative()) << 15) | magnitude as u16
}

#[test]
fn a_float_becomes_the_nearest_half() {
    let tiny = 2f32.powi(-24);
    let floats = [0.0, -2.0, 0.1, 65504.0, 65520.0, f32::NEG_INFINITY, tiny, tiny / 2.0, 2047.5];
    let halves = [0, 0xc000, 0x2e66, 0x7bff, 0x7c00, 0xfc00, 1, 0, 0x6800];
    assert_eq!(floats.map(nearest_half), halves);
}
