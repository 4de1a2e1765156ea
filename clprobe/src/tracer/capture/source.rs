//! A source with its headers, as they were when the program built it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use cl_source::mirror::Mirror;
use cl_source::options::BuildOptions;
use serde::Deserialize;

use super::caches::without_pyopencls_mark;
use crate::capture::{Inside, Unit};
use crate::tracer::origin::Origin;

/// What the layer tells of a source.
#[derive(Deserialize)]
pub struct Told {
    source: Vec<u8>,
    pub options: Vec<u8>,
    /// The names and texts that `clCompileProgram` was given.
    pub embedded: Vec<(Vec<u8>, Vec<u8>)>,
    /// The program's current folder.
    folder: Vec<u8>,
}

impl Told {
    pub fn source(&self) -> &[u8] {
        without_pyopencls_mark(&self.source)
    }

    pub fn folder(&self) -> &Path {
        OsStr::from_bytes(&self.folder).as_ref()
    }

    /// The whole path of each `-I` that exists.
    pub fn include_folders(&self) -> Vec<PathBuf> {
        let options = String::from_utf8_lossy(&self.options);
        let Ok(options) = BuildOptions::parse(&options) else { return Vec::new() };
        options
            .include_folders()
            .filter_map(|it| self.folder().join(it).canonicalize().ok())
            .collect()
    }
}

/// A mirror in which no path leads out of a capture.
#[derive(PartialEq, Eq, Hash)]
pub struct Source(Mirror);

impl Source {
    /// `None` if a capture cannot hold every header that the build may have read.
    pub fn gather(told: &Told) -> Option<Self> {
        let options = str::from_utf8(&told.options).ok()?;
        let mirror = Mirror::gather(told.source(), options, &told.embedded, told.folder())?;
        let mut paths = mirror.headers.keys().chain(&mirror.include).chain(&mirror.current);
        paths.all(|path| inside("headers", path).is_ok()).then_some(Self(mirror))
    }

    pub fn origin(&self) -> Origin {
        let Self(Mirror { text, headers, options, .. }) = self;
        Origin::new(text, headers.values(), options)
    }

    /// Writes the files into a capture's `folder`, with names that start with `prefix`. `suffix` keeps
    /// the units of a linked program apart.
    pub fn save(&self, folder: &Path, prefix: &str, suffix: &str) -> io::Result<Unit> {
        let Self(mirror) = self;
        let headers = format!("{prefix}headers{suffix}");
        let write = |name: Inside, text: &[u8]| {
            let path = folder.join(&name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, text).map(|()| name)
        };
        for passage in &mirror.passages {
            fs::create_dir_all(folder.join(&headers).join(passage))?;
        }
        let placed = |name: &PathBuf| inside(&headers, name);
        let saved = mirror.headers.iter().map(|(name, text)| write(placed(name)?, text));
        Ok(Unit {
            file: write(inside(&format!("{prefix}source{suffix}.cl"), "".as_ref())?, &mirror.text)?,
            options: mirror.options.clone(),
            current_folder: mirror.current.as_ref().map(placed).transpose()?,
            include: mirror.include.iter().map(placed).collect::<io::Result<_>>()?,
            headers: saved.collect::<io::Result<_>>()?,
        })
    }
}

fn inside(start: &str, rest: &Path) -> io::Result<Inside> {
    let path = PathBuf::from_iter(Path::new(start).join(rest).components());
    let name = path.into_os_string().into_string().or(Err(io::ErrorKind::InvalidFilename))?;
    Inside::try_from(name).map_err(io::Error::other)
}
