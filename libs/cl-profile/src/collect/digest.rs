//! The hash by which programs are told apart.

/// The FNV-1a hash of the parts, with a zero byte between them. It is the same in every run and release.
pub fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u64 {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    parts.into_iter().enumerate().fold(0xcbf2_9ce4_8422_2325, |hash, (index, part)| {
        part.iter().fold(if index == 0 { hash } else { step(hash, &0) }, step)
    })
}
