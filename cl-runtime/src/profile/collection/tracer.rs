//! Tells `clprobe trace` of the program's scopes, if the program runs under it.

use std::sync::LazyLock;

use libloading::Library;

/// The two functions that the tracer's layer exports for this. Each takes a path and its length.
pub(super) struct Tracer {
    set_scope: unsafe extern "C" fn(*const u8, usize),
    end_scope: unsafe extern "C" fn(*const u8, usize, i64),
    _layer: Library,
}

pub(super) static TRACER: LazyLock<Option<Tracer>> = LazyLock::new(Tracer::find);

impl Tracer {
    fn find() -> Option<Self> {
        let layers = std::env::var_os("OPENCL_LAYERS").filter(|_| !may_not_load())?;
        let file = std::env::split_paths(&layers)
            .filter(|it| it.ends_with("libclprobe_layer.so"))
            .last()?;
        // SAFETY: the OpenCL loader loads this library too, and its functions have these types.
        unsafe {
            let layer = Library::new(file).ok()?;
            let (set_scope, end_scope) =
                (*layer.get("clprobeSetScope").ok()?, *layer.get("clprobeEndScope").ok()?);
            Some(Self { set_scope, end_scope, _layer: layer })
        }
    }

    /// Files the calling thread's commands under `path`.
    pub fn set_scope(&self, path: &str) {
        // SAFETY: the path has that many bytes.
        unsafe { (self.set_scope)(path.as_ptr(), path.len()) }
    }

    /// Records a scope that has just ended, after `ns` nanoseconds.
    pub fn end_scope(&self, path: &str, ns: i64) {
        // SAFETY: the path has that many bytes.
        unsafe { (self.end_scope)(path.as_ptr(), path.len(), ns) }
    }
}

/// A setuid program must not load a library that its caller names.
#[cfg(target_os = "linux")]
fn may_not_load() -> bool {
    // SAFETY: this only reads a value that the kernel has given the process.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// Only Linux has the tracer, so other systems load nothing.
#[cfg(not(target_os = "linux"))]
fn may_not_load() -> bool {
    true
}
