//! What the tests and benchmarks share.

pub mod by_hand;
pub mod capturing;
pub mod comparing;
pub mod emulation;
pub mod memory;
pub mod odd_builds;
pub mod pages;
pub mod programs;
pub mod random_kernels;
pub mod random_types;
pub mod raw;
pub mod recording;
pub mod sanitizing;
mod skips;
pub mod tracing;
pub mod tuning;

pub use skips::skip;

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
        profile_readme = "libs/cl-profile/README.md",
        findings = "docs/findings.md",
        macros = "docs/macros.md",
        properties = "docs/properties.md",
        runtime = "docs/runtime.md",
        memory = "docs/memory.md",
        programs = "docs/programs.md",
        kernels = "docs/kernels.md",
        profiling = "docs/profiling.md",
        bindings = "docs/bindings.md",
    }
}
