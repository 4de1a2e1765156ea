//! Any bytes as the reply to any query, and as the name of a kernel parameter's type.

#![no_main]

#[path = "../../tests/tests/reflection/every_query/source.rs"]
mod every_query;

use cl_runtime::{InfoSource, Properties, PropertyMap, Status, info, types::Version};
use every_query::EveryQuery;

struct Reply<'a> {
    bytes: &'a [u8],
    /// Without a version and extensions, every query is asked.
    hides_promises: bool,
}

impl<K> InfoSource<K> for Reply<'_> {
    fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, Status> {
        let is_promise = [0x0901, 0x0904, 0x102f, 0x1030].contains(&id);
        if (is_promise && self.hides_promises) || (1..self.bytes.len()).contains(&out.len()) {
            return Err(Status::INVALID_VALUE);
        }
        out.iter_mut().zip(self.bytes).for_each(|(out, byte)| *out = *byte);
        Ok(self.bytes.len())
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((mode, bytes)) = bytes.split_first() else { return };
    let map = EveryQuery(Reply { bytes, hides_promises: mode % 4 != 0 }).properties();
    assert!(!map.to_string().contains(|letter: char| letter.is_control() && letter != '\n'));
    let saved = serde_json::to_string(&map).unwrap();
    let loaded: PropertyMap = serde_json::from_str(&saved).unwrap();
    assert_eq!(serde_json::to_string(&loaded).unwrap(), saved);
    // Other bytes may grow into more U+FFFD than a struct's name has room for.
    let asked_again = EveryQuery(loaded).properties();
    assert!(!bytes.is_ascii() || map.values().eq(asked_again.values()));

    let text = String::from_utf8_lossy(bytes);
    let _ = (
        Version::from_text(&text),
        info::find(&text),
        cl_source::built_in::Numeric::named(&text).map(|it| it.size()),
    );
});
