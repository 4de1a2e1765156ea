//! Takes in each source that the program builds, since any may turn out to have the kernel.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use clprobe_layer::protocol::capture::{NEEDS_BINARY, UNIT};

use super::source::{Source, Told};
use crate::tracer::layer_folder::LayerFolder;
use crate::tracer::origin::Origin;

#[derive(Default)]
pub struct Sources {
    /// Each source, with the folders that its build was told to search.
    by_id: HashMap<u64, (Arc<Source>, Vec<PathBuf>)>,
    /// A program may build the same source without end.
    distinct: HashSet<Arc<Source>>,
}

/// Hands each new source to `take`, with its id. A thread of the program waits for each.
pub fn take_units(folder: &LayerFolder, mut take: impl FnMut(u64, Option<&Told>)) {
    for id in folder.notes(UNIT).iter().filter_map(|id| id.parse::<u64>().ok()) {
        let question = folder.path(&format!("{UNIT}{id}"));
        let told = fs::read(&question).ok().and_then(|json| serde_json::from_slice(&json).ok());
        take(id, told.as_ref());
        let _ = fs::remove_file(question);
    }
}

impl Sources {
    pub fn add(&mut self, id: u64, told: Option<&Told>, folder: &LayerFolder) {
        match told.and_then(Source::gather) {
            Some(source) => {
                let source = self.distinct.get(&source).cloned().unwrap_or(source.into());
                self.distinct.insert(Arc::clone(&source));
                self.by_id
                    .insert(id, (source, told.map(Told::include_folders).unwrap_or_default()));
            }
            None => _ = fs::write(folder.path(&format!("{NEEDS_BINARY}{id}")), ""),
        }
    }

    pub fn origins(&self) -> impl Iterator<Item = Origin> {
        self.distinct.iter().map(|it| it.origin())
    }

    pub fn get(&self, id: u64) -> Option<&Source> {
        self.by_id.get(&id).map(|(source, _)| &**source)
    }

    pub fn folders_of(&self, id: u64) -> &[PathBuf] {
        self.by_id.get(&id).map_or(&[], |(_, folders)| folders)
    }
}
