//! Tells the user's own files from those of installed packages.

use std::path::Path;

/// Whose code a frame runs. Of a thread's frames, the innermost one of the highest origin is the site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Code that has no file, such as what pyopencl generates to set a kernel's arguments.
    Generated,
    /// The standard library, pyopencl, or the script with which pip starts an installed program.
    Plumbing,
    /// An installed package. It is the site only if the program itself is installed.
    Package,
    /// The code of `python -c`. Packages run generated code under that name too.
    CommandLine,
    Own,
}

impl Origin {
    pub fn of(file: &str) -> Self {
        const TYPED_IN: [&str; 3] = ["<stdin", "<python-input-", "<ipython-input-"];
        let folder = Path::new(file).parent().unwrap_or("".as_ref());
        let is_launcher =
            || folder.ends_with("bin") && !file.ends_with(".py") && folder.join("python3").exists();
        match file {
            "<string>" => Self::CommandLine,
            _ if TYPED_IN.iter().any(|start| file.starts_with(start)) => Self::Own,
            // The interpreter puts a frame of the file `__init__` below each call of a constructor.
            _ if file.starts_with('<') || file == "__init__" => Self::Generated,
            _ if file.contains("-packages/pyopencl/") => Self::Plumbing,
            _ if is_in_package(file) => Self::Package,
            _ if is_in_standard_library(file) || is_launcher() => Self::Plumbing,
            _ => Self::Own,
        }
    }
}

/// Whether a file of Python or of machine code belongs to a package, to Python or to the system.
pub fn is_installed(file: &str) -> bool {
    is_in_package(file) || is_in_standard_library(file) || file.starts_with("/usr/lib")
}

fn is_in_package(file: &str) -> bool {
    file.contains("/site-packages/") || file.contains("/dist-packages/")
}

fn is_in_standard_library(file: &str) -> bool {
    file.contains("/lib/python3") || file.contains("/lib64/python3")
}

#[cfg(test)]
mod tests {
    use super::Origin::*;
    use super::*;

    #[test]
    fn only_the_users_files_and_typed_lines_are_their_own() {
        for (file, origin) in [
            ("/home/me/pyopencl/demo.py", Own),
            ("/home/me/bin/solve", Own),
            ("<python-input-3>", Own),
            ("/env/lib/python3.12/site-packages/pyFAI/engine.py", Package),
            ("/usr/lib/python3/dist-packages/pyopencl/array.py", Plumbing),
            ("/usr/lib64/python3.9/threading.py", Plumbing),
            ("<frozen runpy>", Generated),
            ("__init__", Generated),
        ] {
            assert_eq!(Origin::of(file), origin, "{file}");
        }
    }
}
