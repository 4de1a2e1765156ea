//! What the tests and benchmarks share.

pub mod by_hand;
pub mod memory;
pub mod programs;
pub mod raw;
pub mod recording;
pub mod tracing;

/// Says why a test checks nothing here. It writes past the harness, which hides a passing test's output.
pub fn skip(reason: impl std::fmt::Display) {
    use std::io::Write;

    let thread = std::thread::current();
    let line = format!("skipped {}: {reason}\n", thread.name().unwrap_or("a test"));
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// Runs the snippets in the docs.
#[cfg(doctest)]
mod docs {
    macro_rules! pages {
        ($($name:ident = $path:literal,)*) => {$(
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )*};
    }

    pages! {
        readme = "README.md",
        contributing = "CONTRIBUTING.md",
        library_readme = "cl-runtime/README.md",
        macros = "docs/macros.md",
        properties = "docs/properties.md",
        runtime = "docs/runtime.md",
        profiling = "docs/profiling.md",
        bindings = "docs/bindings.md",
    }
}
