//! Records the compiler's version for the report, and makes the guides into pages for rustdoc.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    let version = Command::new(rustc).arg("--version").output()?.stdout;
    println!("cargo::rustc-env=CL_RUNTIME_COMPILER={}", String::from_utf8_lossy(&version).trim());
    // The guides are not watched, or each edit of one would compile the library again.
    println!("cargo::rerun-if-changed=build.rs");
    let out = env::var_os("OUT_DIR").unwrap_or_default();
    fs::write(Path::new(&out).join("guides.rs"), guides_as_modules())
}

const GUIDES: &str = "macros properties bindings runtime programs memory kernels profiling findings \
                      page clprobe tracing python failures sanitize compare capture tuning doctor clinfo drivers benchmarks";

/// A checkout without symbolic links has no folder `docs` here, and so gets no pages.
fn guides_as_modules() -> String {
    let mut modules = String::new();
    for name in GUIDES.split(' ') {
        if let Ok(guide) = fs::read_to_string(format!("docs/{name}.md")) {
            modules += &format!("#[doc = {:?}] pub mod {name} {{}}\n", with_rustdoc_links(&guide));
        }
    }
    modules
}

/// Points links between guides at their modules. A link to another file becomes its text.
fn with_rustdoc_links(mut rest: &str) -> String {
    let mut page = String::new();
    while let Some((before, after)) = rest.split_once("](")
        && let (Some((lead, text)), Some((target, next))) =
            (before.rsplit_once('['), after.split_once(')'))
    {
        let (name, anchor) = target.split_once(".md").unwrap_or_default();
        page += &if GUIDES.split(' ').any(|guide| guide == name) {
            format!("{lead}[{text}](../{name}/index.html{anchor})")
        } else if target.starts_with('#') || target.starts_with("https:") || target.contains(' ') {
            format!("{lead}[{text}]({target})")
        } else {
            format!("{}{text}", lead.trim_end_matches('!'))
        };
        rest = next;
    }
    page + rest
}
