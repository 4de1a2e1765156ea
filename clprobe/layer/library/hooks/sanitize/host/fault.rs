//! An error on its way to the tool.

use clprobe_layer::protocol::records::HostFault;
use clprobe_layer::protocol::sanitize::{Access, Code};

use crate::stream::Writer;

pub struct Fault {
    pub code: Code,
    pub access: Option<Access>,
    /// The kernel and its argument. Both are empty unless the faulty call is a launch.
    pub kernel: String,
    pub argument: String,
    pub headline: String,
    pub site: u32,
    pub made_at: u32,
    /// A second call that has a part in the error: the words that introduce it, and its site.
    pub other: (&'static str, u32),
}

impl Fault {
    pub fn send(&self, writer: &Writer) {
        let Self { site, made_at, other: (label, other_site), .. } = *self;
        let (code, access) = (self.code as u16, self.access.map_or(0, |it| it as u16));
        let texts = [&self.kernel, &self.argument, &self.headline, label].map(str::as_bytes);
        writer.write_with(HostFault { site, other_site, made_at, code, access }, &texts);
    }
}
