//! `trace --with`: gives the layer the code of the kernels that it is to launch instead.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cl_runtime::Program;
use clprobe_layer::protocol::capture::RECIPES_FOLDER;
use clprobe_layer::protocol::replace::{Extent, Likeness, Replacing, Shape};
use clprobe_layer::protocol::substitute::{Answer, Code as Text, Question};

use super::capture::{Source, Sources, caches, take_units};
use super::layer_folder::LayerFolder;
use super::namesakes::{Namesakes, definition_of};
use super::pinned_headers::with_pinned_headers;
use super::process::Replacements;
use super::request::Request;
use super::run::{TakeInterim, Trace, trace_in};
use crate::capture::{Code, Given, Place};
use crate::output;
use crate::replay::{Changes, Declared, Recipe};
use crate::source_file::SourceFile;
use crate::tuning::{Best, Saved, Subject, check_expected_macros, code_hash};

/// The file of `--with`.
pub enum With {
    Tuned(Box<(Subject, Best)>),
    Edited(SourceFile),
}

impl With {
    pub fn open(path: &Path) -> Result<Self> {
        // A search is JSON, and no OpenCL C starts with a brace.
        let is_search = fs::read(path)
            .is_ok_and(|it| it.iter().find(|it| it.is_ascii_graphic()) == Some(&b'{'));
        if !is_search {
            return SourceFile::read(path).map(Self::Edited);
        }
        let Saved { subject, best, .. } = Saved::open(path)?;
        let best = best.with_context(|| {
            format!(
                "{} names no best variant: its latest search has not ended, or has found none",
                path.display()
            )
        })?;
        let (sizes, dimensions) = (&best.setting, subject.global.len());
        let is_sound = sizes.global.len() == dimensions
            && sizes.local.as_ref().is_none_or(|it| it.len() == dimensions);
        ensure!(
            is_sound && !subject.kernel.contains(char::is_control),
            "{} is damaged",
            path.display()
        );
        if best.ratio.is_none() {
            output::note(format_args!(
                "the best of {} is the captured launch, so the replacement is the same code",
                path.display()
            ));
        }
        Ok(Self::Tuned((subject, best).into()))
    }

    fn replacing(&self) -> Replacing {
        let Self::Tuned(tuned) = self else { return Replacing::Edited };
        let (subject, Best { setting, .. }) = &**tuned;
        let wide = |sizes: &[usize]| Vec::from_iter(sizes.iter().map(|it| *it as u64));
        let [own_local, local] =
            [&subject.local, &setting.local].map(|it| wide(it.as_deref().unwrap_or_default()));
        let shape = Shape {
            global: wide(&subject.global),
            local: own_local,
            offset: wide(&subject.offset),
            arguments: likenesses_of(&subject.arguments),
        };
        Replacing::Tuned {
            kernel: subject.kernel.clone(),
            shape: shape.into(),
            global: wide(&setting.global),
            local,
        }
    }
}

/// Answers the layer's questions from the file.
enum Replacer<'a> {
    Tuned(&'a Subject, &'a Best),
    Edited(&'a SourceFile, Box<Namesakes<'a>>),
}

impl<'a> Replacer<'a> {
    fn new(with: &'a With) -> Self {
        match with {
            With::Tuned(tuned) => Self::Tuned(&tuned.0, &tuned.1),
            With::Edited(file) => Self::Edited(file, Namesakes::of(file).into()),
        }
    }

    /// The program's own source is saved in `folder`.
    fn answer(&mut self, question: &Question, sources: &Sources, folder: &Path) -> Answer {
        let replacement = match self {
            Self::Tuned(subject, best) => {
                tuned((subject, best), question, sources, folder).map(text_of)
            }
            Self::Edited(file, namesakes) => edited((file, namesakes), question, sources, folder),
        };
        match replacement {
            Ok(Some(text)) => Answer::Kernel(text, Vec::new()),
            Ok(None) => Answer::Refusal(String::new()),
            Err(cause) => Answer::Refusal(format!("{cause:#}")),
        }
    }

    fn check_replacements(&self, sources: &Sources) -> Result<()> {
        let Self::Edited(_, namesakes) = self else { return Ok(()) };
        namesakes.check_replacements(sources)
    }
}

fn text_of(recipe: Recipe) -> Option<Text> {
    let Recipe::Source { mut sources, .. } = recipe else { return None };
    sources.pop().map(|it| Text { id: 0, options: it.options, source: it.text })
}

fn tuned(
    (subject, best): (&Subject, &Best),
    question: &Question,
    sources: &Sources,
    folder: &Path,
) -> Result<Recipe> {
    let Question { device, units, kernel, may_have_variables, .. } = question;
    let code = &saved_code(source_of(units, sources)?, folder)?;
    ensure!(
        *device == subject.device,
        "it runs on {device}, and the variant was checked on {}",
        subject.device
    );
    ensure!(
        code_hash(code.units(), folder)? == subject.code,
        "its source or its options are not the tuned ones"
    );
    let original = Recipe::of(code, folder, kernel, &Changes::default())?;
    let recipe = best.setting.defines.applied_to(&original)?;
    check_fit(recipe.declared(kernel), original.declared(kernel), *may_have_variables)?;
    Ok(recipe)
}

/// `None` if the file has no such kernel.
fn edited(
    (file, namesakes): (&SourceFile, &mut Namesakes<'_>),
    Question { units, kernel, may_have_variables, .. }: &Question,
    sources: &Sources,
    folder: &Path,
) -> Result<Option<Text>> {
    let is_spelt_out = definition_of(kernel)?.is_match(&file.text);
    let source = match source_of(units, sources) {
        Err(_) if !is_spelt_out => return Ok(None),
        source => source?,
    };
    let (code, origin) = (saved_code(source, folder)?, source.origin());
    // A file inside a capture gets that capture's headers, which may have been edited too.
    let (base, place) =
        namesakes.home_of(&origin).map_or((&code, folder), |it| (&it.manifest.code, it.folder()));
    let changes = Changes {
        source: Some(&file.path),
        options: Some(&code.units()[0].options),
        ..Changes::default()
    };
    let mut recipe = Recipe::of(base, place, kernel, &changes)?;
    // The edit may need a header that the program's source does not, and that so has no copy.
    for searched in sources.folders_of(units[0]) {
        let option = Program::include_option(searched)?;
        recipe.sources_mut().for_each(|it| it.options += &format!(" {option}"));
    }
    let declared = recipe.declared(kernel);
    if !is_spelt_out && !declared.as_ref().is_some_and(|it| it.has_kernel) {
        return Ok(None);
    }
    namesakes.note_launch(kernel, &origin);
    namesakes.check(kernel, &origin, sources)?;
    let original = Recipe::of(&code, folder, kernel, &Changes::default())?;
    check_expected_macros(&recipe, &original)?;
    check_fit(declared, original.declared(kernel), *may_have_variables)?;
    for source in recipe.sources_mut() {
        source.text = with_pinned_headers(source, folder)?;
    }
    namesakes.note_replacement(kernel, origin);
    Ok(text_of(recipe))
}

/// `may_have_variables` is what the driver says of the original, and counts if our parser cannot read that.
fn check_fit(
    own: Option<Declared>,
    original: Option<Declared>,
    may_have_variables: bool,
) -> Result<()> {
    // Each replacement is a program of its own, and so has its own copy of such variables.
    ensure!(
        !original.as_ref().map_or(may_have_variables, |it| it.has_global_variables)
            && !own.as_ref().is_some_and(|it| it.has_global_variables),
        "a replacement cannot share global variables with the program's other launches"
    );
    let Some((own, original)) = own.zip(original) else { return Ok(()) };
    own.check_parameters(&original).context("the replacement does not fit")
}

fn source_of<'a>(units: &[u64], sources: &'a Sources) -> Result<&'a Source> {
    match *units {
        [unit] => sources.get(unit).context("a macro or an option names one of its headers"),
        [] => {
            bail!("its program was made from IL, or from a binary that no build of this run gave")
        }
        _ => bail!("its program was linked from several sources"),
    }
}

fn saved_code(source: &Source, folder: &Path) -> Result<Code> {
    Ok(Code::Source { units: vec![source.save(folder, "", "")?], link_options: None })
}

fn likenesses_of(arguments: &[Option<Given>]) -> Vec<Likeness> {
    let extents = Vec::from_iter(arguments.iter().map(|it| {
        let Place { memory, offset, bytes } = it.as_ref()?.place()?;
        Some(Extent { storage: memory, bytes: offset..offset.saturating_add(bytes) })
    }));
    let likeness_of = |(index, argument): (usize, &Option<Given>)| match argument {
        None => Likeness::ANY,
        Some(Given::Value { hex }) => Likeness::value(hex),
        Some(Given::Null) => Likeness::room(size_of::<usize>()),
        Some(Given::Local { bytes } | Given::LocalOrNull { bytes }) => Likeness::room(*bytes),
        Some(Given::Buffer { .. }) => Likeness::buffer(index, &extents),
        Some(Given::Image { image, .. }) => Likeness::image(
            index,
            &extents,
            &image.size,
            [image.order.code(), image.channel_type.code()],
        ),
        Some(Given::Sampler { normalized, addressing, filter }) => {
            Likeness::sampler(*normalized, addressing.code(), filter.code())
        }
    };
    arguments.iter().enumerate().map(likeness_of).collect()
}

/// Traces a program with some of its kernels replaced. The last result is an error if that has hit the wrong kernel.
pub fn trace_with(
    with: &With,
    command: &[OsString],
    request: Request,
    interim: TakeInterim<'_>,
) -> Result<(Trace, Replacements, Result<()>)> {
    super::program::survive_the_file_size_limit();
    let (folder, mut sources) = (LayerFolder::unpack()?, Sources::default());
    fs::create_dir(folder.path(RECIPES_FOLDER))?;
    let request =
        Request { replace: Some(with.replacing()), variables: caches::variables(), ..request };
    let mut replacer = Replacer::new(with);
    let trace = trace_in(&folder, command, &request, interim, &mut || {
        take_units(&folder, |id, told| sources.add(id, told, &folder));
        folder.answer_questions(|id, question| {
            replacer.answer(&question, &sources, &folder.path(&format!("code-{id}")))
        });
    })?;
    let mut replacements = Replacements::new();
    for (key, count) in
        trace.processes.iter().flat_map(|it| &it.replacements).filter(|(_, count)| **count > 0)
    {
        *replacements.entry(key.clone()).or_default() += count;
    }
    Ok((trace, replacements, replacer.check_replacements(&sources)))
}
