//! The code that stands between a program's own line and the driver.

use std::path::Path;

use cl_profile::Site;
use clprobe_layer::protocol::Function;

/// How the file names of such libraries begin.
const MODULES: [&str; 6] =
    ["libclprobe_layer", "libOpenCL", "libc.so", "libc-2.", "libstdc++", "libffi"];

const NAMESPACES: [&str; 12] = [
    "cl::",
    "boost::compute::",
    "cl_runtime::",
    "opencl3::",
    "cl3::",
    "opencl_sys::",
    "ocl::",
    "ocl_core::",
    "std::",
    "core::",
    "alloc::",
    "__gnu_cxx::",
];

/// An inlined function may have no namespace in the debug info, but it has its file.
const PATHS: [&str; 8] = [
    "/CL/cl.hpp",
    "/CL/cl2.hpp",
    "/CL/opencl.hpp",
    "/boost/compute/",
    "/include/c++/",
    "/rustc/",
    "/rustlib/src/",
    "/cl-runtime/src/",
];

/// Rust's bindings. Cargo unpacks each into a folder named after the crate and its version.
const CRATES: [&str; 6] = ["cl-runtime", "opencl3", "cl3", "opencl-sys", "ocl", "ocl-core"];

pub fn is_system_module(module: &Path) -> bool {
    let name = module.file_name().unwrap_or_default().to_string_lossy();
    MODULES.iter().any(|start| name.starts_with(start))
}

pub fn is_wrapper(Site { function, file, .. }: &Site) -> bool {
    function.as_deref().is_some_and(is_wrappers_function)
        || file.as_deref().is_some_and(is_wrappers_file)
}

/// A loader that is linked in has OpenCL's own names.
fn is_wrappers_function(name: &str) -> bool {
    // Rust writes a method as `<Type>::name` or `<Type as Trait>::name`.
    let path = name.trim_start_matches(['<', '&']).trim_start_matches("mut ");
    let is_wrappers_trait =
        || name.split_once(" as ").is_some_and(|(_, it)| it.starts_with("cl_runtime::"));
    NAMESPACES.iter().any(|start| path.starts_with(start))
        || is_wrappers_trait()
        || Function::named(name).is_some()
}

fn is_wrappers_file(path: &str) -> bool {
    let is_crate = |folder: &str| {
        folder.rsplit_once('-').is_some_and(|(name, version)| {
            CRATES.contains(&name) && version.starts_with(char::is_numeric)
        })
    };
    PATHS.iter().any(|part| path.contains(part)) || path.split('/').any(is_crate)
}
