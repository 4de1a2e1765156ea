//! Where the compiler looks for headers: beside the file, in each `-I` folder, and then in the current one.
//!
//! Drivers look in their current folder first, so the build runs in the file's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cl_runtime::Program;
use cl_source::options::BuildOptions;

#[derive(Default)]
pub struct Includes {
    /// The file's folder, where the build runs.
    pub folder: String,
    /// The user's options, with each `-I` as a path that opens from there.
    pub options: String,
    /// Each folder as the compiler is told it, and as the user wrote it. The file's own comes first.
    names: Vec<(String, PathBuf)>,
}

impl Includes {
    pub fn new(file: &Path, options: &str) -> Result<Self> {
        let options = BuildOptions::parse(options)?;
        let mut includes = Self::default();
        includes.folder = includes.add(file.parent().unwrap_or(Path::new("")))?;
        for folder in options.include_folders() {
            includes.add(folder.as_ref())?;
        }
        // The current folder may have been removed.
        if std::env::current_dir().is_ok() {
            includes.add(Path::new(""))?;
        }
        includes.options += &options.without_folders();
        Ok(includes)
    }

    /// `log` with each header under a path that opens from the current folder. The path `file` stays.
    pub fn as_the_user_names_them(&self, log: &str, file: &str) -> String {
        let renamed = |word: &str| {
            // On Windows a colon may also follow a drive's letter.
            let is_after_path = |(at, _): &(usize, _)| !cfg!(windows) || *at != 1;
            let (path, place) = word.split_at(word.match_indices(':').find(is_after_path)?.0);
            (path != file).then_some(())?;
            let in_folder = self.names.iter().filter_map(|(told, written)| {
                Some((written, Path::new(path).strip_prefix(told).ok()?))
            });
            let beside = || Some((&self.names.first()?.1, Path::new(path.strip_prefix("./")?)));
            let nearest = in_folder.min_by_key(|(_, name)| name.as_os_str().len());
            let (folder, name) = nearest.or_else(beside)?;
            let path = folder.join(name);
            path.is_file().then(|| format!("{}{place}", path.display()))
        };
        let words = log.split_inclusive(char::is_whitespace);
        words.map(|word| renamed(word).unwrap_or_else(|| word.to_owned())).collect()
    }

    fn add(&mut self, folder: &Path) -> Result<String> {
        let cannot = || format!("cannot look for headers in {}", folder.join(".").display());
        let absolute = std::path::absolute(Path::new(".").join(folder)).with_context(cannot)?;
        let option = Program::include_option(&absolute)?;
        let told = String::from_iter(BuildOptions::parse(&option)?.include_folders());
        self.options.extend([&option, " "]);
        self.names.push((told.clone(), folder.to_owned()));
        Ok(told)
    }
}
