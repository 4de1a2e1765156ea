//! The statements that build the kernel's program.

use std::fs;
use std::path::{Component, Path};

use anyhow::{Context, Result, ensure};
use cl_source::mirror::Mirror;

use super::c_file::{CFile, literal};
use crate::replay::{Recipe, Source};

/// The exported program puts its folder of headers in the place of this byte.
const FOLDER: char = '\u{1}';

/// Declares `program`, and builds it.
pub fn build(recipe: &Recipe, file: &mut CFile) -> Result<()> {
    let options = match recipe {
        Recipe::Source { sources, link_options: None } => {
            let (source, options) = unit(0, &sources[0], file)?;
            file.add(format_args!("cl_program program = from_source({source});"));
            options
        }
        Recipe::Source { sources, link_options: Some(options) } => {
            file.add(format_args!("cl_program units[{}];", sources.len()));
            for (index, source) in sources.iter().enumerate() {
                let ((source, options), it) =
                    (unit(index, source, file)?, format!("units[{index}]"));
                file.add(format_args!("{it} = from_source({source});"));
                file.add(format_args!("check_build(clCompileProgram({it}, 1, &device, {options}, 0, NULL, NULL, NULL, NULL), {it}, \"clCompileProgram\");"));
            }
            let (options, count) = (literal(options), sources.len());
            file.add(format_args!("cl_program program = clLinkProgram(context, 1, &device, {options}, {count}, units, NULL, NULL, &status);"));
            file.add("check_build(status, program, \"clLinkProgram\");");
            return Ok(());
        }
        Recipe::Compiled { file: path, options, is_il } => {
            let bytes = fs::read(path)?;
            let (len, code) = (bytes.len(), file.data("CODE".into(), bytes));
            file.needs_opencl_2_1 = *is_il;
            file.add(format_args!("const unsigned char *code = {code};"));
            file.add(match is_il {
                true => format!("cl_program program = clCreateProgramWithIL(context, code, {len}, &status);"),
                false => format!("cl_program program = clCreateProgramWithBinary(context, 1, &device, (size_t[]){{{len}}}, &code, NULL, &status);"),
            });
            file.add("check(status, \"Loading the code\");");
            literal(options)
        }
    };
    file.add(format_args!("check_build(clBuildProgram(program, 1, &device, {options}, NULL, NULL), program, \"clBuildProgram\");"));
    Ok(())
}

/// Adds the statements that write a source's headers, and gives expressions for its text and its options.
fn unit(index: usize, source: &Source, file: &mut CFile) -> Result<(String, String)> {
    let mirror = Mirror::gather(source.own_text().as_bytes(), &source.options, &[], &source.folder);
    let mirror = mirror
        .context("a macro or an option names a header, so the source cannot be exported whole")?;
    let source = file.text(format!("SOURCE_{index}"), &mirror.text);
    if mirror.headers.is_empty() {
        return Ok((source, literal(&mirror.options)));
    }
    if !std::mem::replace(&mut file.has_headers, true) {
        file.add("make_header_folder();");
    }
    let placed = |path: &Path| {
        ensure!(
            path.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir)),
            "{} leads out of the headers' folder",
            path.display()
        );
        Ok(format!("{index}/{}", path.display()).replace('\\', "/"))
    };
    for passage in &mirror.passages {
        file.add(format_args!("enter({});", literal(placed(passage)?)));
    }
    for (number, (path, text)) in mirror.headers.iter().enumerate() {
        let (path, text) = (placed(path)?, file.text(format!("HEADER_{index}_{number}"), text));
        let (folder, name) = path.rsplit_once('/').unwrap_or_default();
        file.add(format_args!("write_header({}, {}, {text});", literal(folder), literal(name)));
    }
    file.add(format_args!(
        "enter({});",
        literal(mirror.current.as_deref().map_or(Ok(String::new()), placed)?)
    ));
    let mut options = String::new();
    for folder in mirror.include.iter().chain(&mirror.current) {
        let quote = if folder.to_string_lossy().contains(' ') { "\"" } else { "" };
        options += &format!("-I {quote}{FOLDER}/{}{quote} ", placed(folder)?);
    }
    Ok((source, format!("with_folder({})", literal(options + &mirror.options))))
}
