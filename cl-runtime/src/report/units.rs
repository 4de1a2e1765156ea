//! Numbers as people read them.

use crate::info::Unit;

impl Unit {
    /// A number of this unit as the report shows it, such as `48 KiB`.
    #[inline]
    pub fn show(self, number: i128) -> String {
        match self {
            Self::Bits => format!("{number} bits"),
            Self::Bytes => bytes(number),
            Self::Kibibytes => bytes(number * 1024),
            Self::Pixels => format!("{number} pixels"),
            Self::Megahertz => format!("{number} MHz"),
            Self::Nanoseconds => format!("{number} ns"),
            Self::Celsius => format!("{number} °C"),
            Self::Hex => format!("{number:#x}"),
        }
    }
}

/// A rounded size keeps the exact one beside it, because people allocate up to these limits.
#[inline]
fn bytes(count: i128) -> String {
    let units = [(50, "PiB"), (40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units.into_iter().find(|(shift, _)| count >> shift > 0) {
        None if count == 1 => "1 byte".to_owned(),
        None => format!("{count} bytes"),
        Some((shift, unit)) if count % (1 << shift) == 0 => format!("{} {unit}", count >> shift),
        Some((shift, unit)) => {
            format!("{:.2} {unit} ({count} bytes)", count as f64 / (1u64 << shift) as f64)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_exact_or_show_the_exact_count() {
        assert_eq!(bytes(0), "0 bytes");
        assert_eq!(bytes(1023), "1023 bytes");
        assert_eq!(bytes(48 << 10), "48 KiB");
        assert_eq!(bytes(3 << 29), "1.50 GiB (1610612736 bytes)");
        assert_eq!(Unit::Kibibytes.show(2048), "2 MiB");
    }
}
