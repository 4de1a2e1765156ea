//! What `--out` gets: a capture of the first launch that differs, the reference's, and a picture.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::Result;
use cl_profile::json::write_pretty_json;
use clprobe_layer::protocol::HostNs;

use super::devices::Identity;
use super::picture::Picture;
use crate::capture::{MANIFEST_FILE, Manifest};
use crate::isolate::{Differing, Rerun};
use crate::replay::Expectation;
use crate::tracer::Destination;
use crate::tracer::compare::{Codes, Copied, Origin};

const REFERENCE_FOLDER: &str = "reference";
const PICTURE_FILE: &str = "differences.png";

pub struct Saver {
    out: Option<PathBuf>,
    /// The earliest launch so far, with the time at which it was enqueued.
    first: Option<(HostNs, Result<Unfinished>)>,
}

struct Unfinished {
    destination: Destination,
    manifest: Manifest,
    has_picture: bool,
}

impl Saver {
    /// Fails now if the folder cannot be made, and not once the program has run.
    pub fn new(out: Option<PathBuf>) -> Result<Self> {
        out.as_deref().map(Destination::prepare).transpose()?;
        Ok(Self { out, first: None })
    }

    /// Keeps a launch that differs, unless an earlier one has.
    pub fn offer(
        &mut self,
        codes: &Codes<'_>,
        (origin, copied): (&Origin, &Copied),
        (rerun, found): (&Rerun, &Differing),
        reference: Identity,
    ) {
        let is_first = self.first.as_ref().is_none_or(|(at, _)| origin.at < *at);
        let Some(out) = self.out.as_ref().filter(|_| is_first) else { return };
        self.first = None;
        let save = || {
            let destination = Destination::prepare(out)?;
            let (folder, of_reference) =
                (destination.unfinished(), destination.unfinished().join(REFERENCE_FOLDER));
            let manifest = codes.capture(
                origin,
                copied,
                |block| copied.blocks[block].after.file.clone(),
                folder,
            )?;
            fs::create_dir(&of_reference)?;
            let other = codes.capture(
                origin,
                copied,
                |block| rerun.evidence.expected(block),
                &of_reference,
            )?;
            let other = Manifest { device: reference.name, driver: reference.driver, ..other };
            write_pretty_json(&mut File::create_new(of_reference.join(MANIFEST_FILE))?, &other)?;
            let has_picture = draw(rerun, found, &folder.join(PICTURE_FILE))?;
            Ok(Unfinished { destination, manifest, has_picture })
        };
        self.first = Some((origin.at, save()));
    }

    /// Puts the folder in place, and gives the words for what it has.
    pub fn finish(self) -> Result<Option<String>> {
        let Some((out, (_, first))) = self.out.zip(self.first) else { return Ok(None) };
        let Unfinished { destination, manifest, has_picture } = first?;
        destination.finish(&manifest)?;
        let [reference, picture] =
            [REFERENCE_FOLDER, PICTURE_FILE].map(|it| out.join(it).display().to_string());
        let picture = if has_picture {
            format!(". {picture} shows where they differ")
        } else {
            String::new()
        };
        let Manifest { launch, kernel, .. } = manifest;
        Ok(Some(format!(
            "saved launch {launch} of {kernel} in {}, and with the reference's results in {reference}{picture}",
            out.display()
        )))
    }
}

/// Draws the first argument that differs, and says whether it has two dimensions.
fn draw(rerun: &Rerun, found: &Differing, file: &Path) -> Result<bool> {
    let index = found.differences[0].argument;
    let Some(place) = rerun.manifest.arguments[index].given.place() else { return Ok(false) };
    let files = [
        rerun.blocks[place.memory].before.file.clone(),
        rerun.evidence.expected(place.memory),
        rerun.evidence.found(place.memory),
    ];
    let [start, expected, results] =
        [fs::read(&files[0])?, fs::read(&files[1])?, fs::read(&files[2])?];
    let parameter = &found.parameters[index];
    let tolerances = &parameter.tolerances_among(index, &rerun.tolerances);
    let right = Expectation {
        element: &parameter.element,
        tolerances,
        start: &start[place.range()],
        expected: &expected[place.range()],
    };
    let picture = Picture::of(&rerun.manifest, index, right, &results[place.range()]);
    picture.map(|it| it.save(file)).transpose().map(|saved| saved.is_some())
}
