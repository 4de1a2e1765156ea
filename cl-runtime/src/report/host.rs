use crate::ffi::{Loader, loader};
use crate::{Properties, PropertyMap, cl_properties, cl_property};

/// The facts that a bug report needs besides the drivers' own.
struct Host {
    loader: Option<&'static Loader>,
}

/// The map for [`Report::host`](super::Report::host). Without `opens_loader`, no OpenCL library is
/// loaded, and the map lacks the loader's facts.
#[inline]
pub fn host_facts(opens_loader: bool) -> PropertyMap {
    Host { loader: opens_loader.then(loader).and_then(Result::ok) }.properties()
}

#[cl_properties]
impl Host {
    #[cl_property("HOST_OS")]
    fn os(&self) -> &'static str {
        std::env::consts::OS
    }

    #[cl_property("HOST_ARCH")]
    fn arch(&self) -> &'static str {
        std::env::consts::ARCH
    }

    #[cl_property("HOST_NUM_CORES")]
    #[inline]
    fn cores(&self) -> Option<usize> {
        std::thread::available_parallelism().ok().map(usize::from)
    }

    #[cl_property("HOST_LITTLE_ENDIAN")]
    fn is_little_endian(&self) -> bool {
        cfg!(target_endian = "little")
    }

    #[cl_property("CL_BINDING_COMPILER")]
    fn compiler(&self) -> &'static str {
        env!("CL_RUNTIME_COMPILER")
    }

    #[cl_property("CL_BINDING_VERSION")]
    fn version(&self) -> &'static str {
        env!("CARGO_PKG_VERSION")
    }

    #[cl_property("CL_BINDING_LOADER")]
    fn loader_path(&self) -> Option<&'static str> {
        Some(&self.loader?.path)
    }

    #[cl_property("CL_BINDING_UNAVAILABLE_FUNCTIONS")]
    #[inline]
    fn unavailable_functions(&self) -> Option<Vec<&'static str>> {
        Some(self.loader?.unavailable_functions())
    }
}
