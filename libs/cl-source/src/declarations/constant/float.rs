//! C's `float` and `double`.

/// A finite value that its type holds exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Float {
    pub value: f64,
    pub is_double: bool,
}

impl Float {
    /// Rounds `value` to the type. `None` if the result is not finite.
    pub fn new(value: f64, is_double: bool) -> Option<Self> {
        let value = if is_double { value } else { f64::from(value as f32) };
        value.is_finite().then_some(Self { value, is_double })
    }

    /// A literal such as `0.5f`, `1e-6` or `0x1p-24f`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        let (number, is_double) = text.strip_suffix('f').map_or((&*text, true), |it| (it, false));
        let value = match number.strip_prefix("0x") {
            Some(digits) => hexadecimal(digits)?,
            None if !number.contains(['.', 'e']) => return None,
            None if is_double => number.parse().ok()?,
            // Going through a `double` would round twice.
            None => number.parse::<f32>().ok()?.into(),
        };
        Self::new(value, is_double)
    }
}

/// What follows the `0x`. `None` if a `double` might not hold the value exactly.
fn hexadecimal(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u64::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let biased = u64::try_from(exponent + 1023).ok().filter(|it| (1..2047).contains(it))?;
    (mantissa >> f64::MANTISSA_DIGITS == 0).then(|| mantissa as f64 * f64::from_bits(biased << 52))
}
