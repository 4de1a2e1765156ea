//! All that a build depends on.

use blake3::Hash;
use cl_source::headers::Headers;
use serde::Serialize;

use crate::ffi::steady_settings;
use crate::object::Context;
use crate::object::program::saved::Target;

#[derive(PartialEq)]
pub(super) struct Inputs {
    /// Equal for builds that give the same program.
    pub key: Hash,
    /// Changes whenever a header is written. `None` without headers.
    edition: Option<Hash>,
}

impl Inputs {
    /// `None` if the inputs cannot all be known.
    pub fn read(context: &Context, source: &str, options: &str) -> Option<Self> {
        let files = Headers::of_build(source, options).filter(|it| !it.reads_clock)?.files;
        let contents = Vec::from_iter(files.iter().map(|it| (it.path.as_os_str(), &it.bytes)));
        let stamps = Vec::from_iter(files.iter().map(|it| it.stamp));
        let compiler =
            (env!("CARGO_PKG_VERSION"), Target::each_of(context).ok()?, steady_settings()?);
        Some(Self {
            key: hash_of(&(compiler, source, options, &contents))?,
            edition: if contents.is_empty() { None } else { Some(hash_of(&(contents, stamps))?) },
        })
    }

    /// The options, made to differ whenever the headers do.
    // Fault::DriverCacheMissesHeaders
    pub fn marked(&self, options: &str) -> String {
        match self.edition {
            Some(edition) => format!("-D CL_RUNTIME_HEADERS_{edition} {options}"),
            None => options.to_owned(),
        }
    }
}

fn hash_of(value: &impl Serialize) -> Option<Hash> {
    postcard::to_stdvec(value).ok().map(|bytes| blake3::hash(&bytes))
}
