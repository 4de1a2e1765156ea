//! Where the compiler looks for headers: beside the file, in each `-I` folder, and then in the current one.
//!
//! Drivers look in their current folder first, so the build runs in the file's. And they disagree on quotes
//! in options, so a folder whose path would need them is named by a link.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

#[derive(Default)]
pub struct Includes {
    /// The file's folder, where the build runs.
    pub folder: String,
    /// The user's options, and each `-I` in a form that all drivers take from there.
    pub options: String,
    /// Each folder as the compiler is told it, and as the user wrote it. The file's is the first.
    names: Vec<(String, PathBuf)>,
    links: Option<TempDir>,
}

impl Includes {
    pub fn new(file: &Path, options: &str) -> Result<Self> {
        let (folders, others) = split_off_folders(options)?;
        let mut includes = Self::default();
        includes.folder = includes.add(file.parent().unwrap_or(Path::new("")))?;
        for folder in folders {
            includes.add(folder.as_ref())?;
        }
        // It may have been removed.
        if std::env::current_dir().is_ok() {
            includes.add(Path::new(""))?;
        }
        let folders = includes.names.iter().map(|(told, _)| match is_plain(told) {
            true => format!("-I {told}"),
            false => format!("-I \"{told}\""),
        });
        includes.options = folders.chain(others).collect::<Vec<_>>().join(" ");
        Ok(includes)
    }

    /// `log` with each header under a path that opens from the current folder. `file` has one already.
    pub fn as_the_user_names_them(&self, log: &str, file: &str) -> String {
        let renamed = |word: &str| {
            let (path, place) = word.split_once(':').filter(|(path, _)| *path != file)?;
            let in_folder = self.names.iter().filter_map(|(told, written)| {
                Some((written, Path::new(path).strip_prefix(told).ok()?))
            });
            let beside = || Some((&self.names.first()?.1, Path::new(path.strip_prefix("./")?)));
            let nearest = in_folder.min_by_key(|(_, name)| name.as_os_str().len());
            let (folder, name) = nearest.or_else(beside)?;
            let path = folder.join(name);
            path.is_file().then(|| format!("{}:{place}", path.display()))
        };
        let words = log.split_inclusive(char::is_whitespace);
        words.map(|word| renamed(word).unwrap_or_else(|| word.to_owned())).collect()
    }

    fn add(&mut self, folder: &Path) -> Result<String> {
        let cannot = || format!("cannot look for headers in {}", folder.join(".").display());
        let absolute = std::path::absolute(Path::new(".").join(folder)).with_context(cannot)?;
        let told = match absolute.to_str() {
            Some(path) if is_plain(path) => path.to_owned(),
            _ => self.link_to(&absolute).with_context(cannot)?,
        };
        self.names.push((told.clone(), folder.to_owned()));
        Ok(told)
    }

    #[cfg(unix)]
    fn link_to(&mut self, folder: &Path) -> std::io::Result<String> {
        let links = match self.links.take() {
            Some(links) => links,
            None => {
                let usual = std::path::absolute(std::env::temp_dir()).ok();
                let usual = usual.filter(|path| path.to_str().is_some_and(is_plain));
                tempfile::tempdir_in(usual.unwrap_or("/tmp".into()))?
            }
        };
        let link = self.links.insert(links).path().join(self.names.len().to_string());
        std::os::unix::fs::symlink(folder, &link)?;
        Ok(link.display().to_string())
    }

    /// Links need a privilege on Windows, so the path is quoted there.
    #[cfg(not(unix))]
    fn link_to(&mut self, folder: &Path) -> std::io::Result<String> {
        let _ = &self.links;
        Ok(folder.display().to_string())
    }
}

fn is_plain(path: &str) -> bool {
    let marks = if cfg!(windows) { "/._-+\\:" } else { "/._-+" };
    path.chars().all(|character| character.is_ascii_alphanumeric() || marks.contains(character))
}

/// The folder of each `-I`, without its quotes, and the other options as they were written.
fn split_off_folders(options: &str) -> Result<(Vec<String>, Vec<String>)> {
    let (mut folders, mut others, mut rest) = (Vec::new(), Vec::new(), options.trim_start());
    while !rest.is_empty() {
        let after_flag = rest.strip_prefix("-I").map(str::trim_start);
        let start = after_flag.unwrap_or(rest);
        let (unquoted, length) = first_word(start);
        match after_flag {
            Some(_) if unquoted.is_empty() => bail!("-I in --options needs a folder"),
            Some(_) => folders.push(unquoted),
            None => others.push(start[..length].to_owned()),
        }
        rest = start[length..].trim_start();
    }
    Ok((folders, others))
}

/// The word without its quotes, and its length with them. A quote that nothing closes is a letter.
fn first_word(text: &str) -> (String, usize) {
    let (mut word, mut rest) = (String::new(), text);
    while let Some(next) = rest.chars().next().filter(|next| !next.is_whitespace()) {
        rest = &rest[next.len_utf8()..];
        // The apostrophe in a folder such as `bob's` opens nothing.
        let opens = next == '"' || next == '\'' && (word.is_empty() || word.ends_with('='));
        match opens.then(|| rest.split_once(next)).flatten() {
            Some((quoted, after)) => {
                word += quoted;
                rest = after;
            }
            None => word.push(next),
        }
    }
    (word, text.len() - rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_lose_their_quotes_and_other_options_stay_as_written() {
        let options = r#" -Ia -I  "b c" -DT="x -I y" -I'd e' -I bob's -I é/"f g" -DC=' ' -DQ=" "#;
        let (folders, others) = split_off_folders(options).unwrap();
        assert_eq!(folders, ["a", "b c", "d e", "bob's", "é/f g"]);
        assert_eq!(others, [r#"-DT="x -I y""#, "-DC=' '", r#"-DQ=""#]);
    }
}
