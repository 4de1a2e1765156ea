//! `replay --export`: the launch as one C file, for someone who has no `clprobe`.

// Each module imports only from those above it.
mod c_file;

mod code;
mod launch;

use std::fs;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cl_profile::shown_bytes;
use cl_profile::text::Printable;
use tempfile::NamedTempFile;

use self::c_file::{CFile, literal};
use crate::capture::Manifest;
use crate::isolate::{Judge, Locals, Replay};
use crate::replay::{Element, Parameter};

const FILE: &str = "repro.c";

/// A C compiler needs several times as much memory as the file has data.
const MOST_BYTES: usize = 512 << 20;

/// Fails before anything has run, if the launch cannot be exported to `folder`.
pub fn check(manifest: &Manifest, folder: &Path) -> Result<()> {
    let bytes: usize = manifest.memory.iter().map(|it| it.before.bytes).sum();
    let [has, most] = [bytes, MOST_BYTES].map(|it| shown_bytes(it as u64));
    ensure!(
        bytes <= MOST_BYTES,
        "the launch has {has} of memory, and a C file may have {most}: capture a smaller run"
    );
    let file = folder.join(FILE);
    ensure!(
        file.symlink_metadata().is_err(),
        "{} exists, and nothing is overwritten",
        file.display()
    );
    Ok(())
}

/// Writes the file, and gives its path. The program runs on `device` unless it is told otherwise. `doubts`
/// say why results that match may prove nothing.
pub fn write(job: &Replay, device: &str, doubts: &[String], folder: &Path) -> Result<PathBuf> {
    let (manifest, standard, mut file) = (&job.capture.manifest, &job.standard, CFile::default());
    let judge = judge_of(job)?;
    let local = if let Locals::One(local) = &job.locals { local } else { &manifest.local };
    file.add(format_args!("open_device(argc > 1 ? argv[1] : {}, argc > 1);", literal(device)));
    code::build(&job.recipe, &mut file)?;
    file.add("");
    launch::make_memory(manifest, standard, &mut file)?;
    file.add("");
    launch::launch(manifest, local, &mut file);
    file.add("");
    file.add("int is_wrong = 0;");
    launch::check(manifest, standard, &judge, &mut file)?;
    let otherwise = match doubts {
        [] => "The results are right.".to_owned(),
        _ => format!("No result is wrong, but that proves little. {}", doubts.join(" ")),
    };
    file.add(format_args!("puts(is_wrong ? \"The results are wrong.\" : {});", literal(otherwise)));
    file.add(format_args!("return is_wrong ? 1 : {};", if doubts.is_empty() { 0 } else { 2 }));

    let [kernel, captured_on, driver] =
        [&manifest.kernel, &manifest.device, &manifest.driver].map(Printable);
    let comment = format!(
        "Runs the OpenCL kernel `{kernel}` once, and checks its results against those of\n{captured_on}, with the driver {driver}.\n\n\
         cc {FILE} -lOpenCL && ./a.out [A PART OF THE DEVICE'S OR ITS PLATFORM'S NAME]\n\n\
         The exit status is 0 if the results are right, 1 if they are wrong, and 2 if that cannot be told.\n\
         The launch is in main(). The kernel's source follows that, and then the data."
    );
    let path = folder.join(FILE);
    let save = || {
        fs::create_dir_all(folder)?;
        let mut unfinished = NamedTempFile::new_in(folder)?;
        file.write(&comment, &mut BufWriter::new(&mut unfinished))?;
        unfinished.persist_noclobber(&path).map_err(std::io::Error::from)
    };
    save().with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

/// Whether a kernel that does nothing would fail.
pub fn has_evidence(job: &Replay) -> Result<bool> {
    let read = |files: &[PathBuf]| files.iter().map(fs::read).collect::<Result<Vec<_>, _>>();
    let Some(expected) = &job.standard.expected else { return Ok(false) };
    Ok(judge_of(job)?.has_evidence(&read(&job.standard.start)?, &read(expected)?))
}

fn judge_of(Replay { capture, standard, .. }: &Replay) -> Result<Judge> {
    let parameters = standard.parameters.clone().unwrap_or_else(|| as_captured(&capture.manifest));
    Judge::new(standard, &capture.manifest.arguments, &parameters)
}

/// What the capture itself tells of the parameters, for code that does not run here.
fn as_captured(manifest: &Manifest) -> Vec<Parameter> {
    let parameter = |it: &crate::capture::Argument| {
        let element =
            Element::of_argument(&it.given, it.type_name.as_deref()).unwrap_or_else(Element::byte);
        Parameter { name: it.name.clone(), element, may_be_written: true }
    };
    manifest.arguments.iter().map(parameter).collect()
}
