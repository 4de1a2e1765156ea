//! The names of C++ as people wrote them.

use cpp_demangle::{DemangleOptions, Symbol};

/// Without the parameters, and `None` if it is not mangled.
pub fn cpp(symbol: &str) -> Option<String> {
    // Any short word, such as `i`, is the name of some type.
    let symbol = Symbol::new(symbol.starts_with("_Z").then_some(symbol)?).ok()?;
    let name =
        symbol.demangle_with_options(&DemangleOptions::new().no_params().no_return_type()).ok()?;
    // SYCL names a kernel after a type.
    Some(name.strip_prefix("typeinfo name for ").unwrap_or(&name).to_owned())
}
