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

/// A project may have a `lib/python3` of its own. Python itself knows its library by the module `os`.
fn is_in_standard_library(file: &str) -> bool {
    let is_library = |folder: &Path| {
        folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python3"))
            && (folder.extension().is_some_and(|end| end == "zip")
                || ["os.py", "os.pyc"].iter().any(|it| folder.join(it).exists()))
    };
    Path::new(file).ancestors().skip(1).any(is_library)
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
            ("/usr/lib64/python39.zip/threading.py", Plumbing),
            ("/home/me/project/lib/python3/solver.py", Own),
            ("<frozen runpy>", Generated),
            ("__init__", Generated),
        ] {
            assert_eq!(Origin::of(file), origin, "{file}");
        }
    }

    #[test]
    fn the_standard_library_is_the_folder_that_has_its_modules() {
        let root = std::env::temp_dir().join(format!("clprobe-origin-{}", std::process::id()));
        let folder = root.join("lib/python3.11");
        let origin = || Origin::of(&folder.join("asyncio/tasks.py").to_string_lossy());
        std::fs::create_dir_all(&folder).unwrap();
        let without = origin();
        std::fs::write(folder.join("os.py"), "").unwrap();
        let with = origin();
        std::fs::remove_dir_all(&root).unwrap();
        assert_eq!((without, with), (Own, Plumbing));
    }
}
