//! What a capture holds.

use anyhow::{Context, Result, bail, ensure};
use cl_profile::json::parse_json;
use cl_source::options::BuildOptions;
use serde::{Deserialize, Serialize};

use super::{Argument, Given, Image, Inside, Shape};

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub format: u32,
    pub kernel: String,
    /// The number of this launch among the kernel's launches, from 1.
    pub launch: u64,
    pub device: String,
    pub driver: String,
    pub code: Code,
    /// A second copy of the sources, which stays as it was captured when the first is edited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original: Option<Code>,
    /// Whether the program has variables that outlive a launch. A capture cannot hold their values.
    #[serde(default)]
    pub has_global_variables: bool,
    pub global: Vec<usize>,
    /// `None` leaves the local size to the driver.
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
    pub arguments: Vec<Argument>,
    pub memory: Vec<Block>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Code {
    /// Without options for a link, there is one unit, which was built in one step.
    Source {
        units: Vec<Unit>,
        link_options: Option<String>,
    },
    Il {
        module: Sealed,
        options: String,
    },
    Binary {
        binary: Sealed,
        options: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unit {
    pub file: Inside,
    /// The build's options, without any `-I`.
    pub options: String,
    /// The folder that the unit was built in, if that folder has a header.
    pub current_folder: Option<Inside>,
    /// The include folders, in the order in which they are searched.
    pub include: Vec<Inside>,
    pub headers: Vec<Inside>,
}

/// Memory that one argument reaches, or several that overlap.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Block {
    pub before: Sealed,
    /// `None` if the launch never ended.
    pub after: Option<Sealed>,
}

/// A file that nobody edits. A driver may crash on damaged code, and damaged data would look like a
/// kernel's fault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sealed {
    pub file: Inside,
    pub bytes: usize,
    pub blake3: String,
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Outline {
            format: u32,
        }

        match parse_json::<Outline>(text).map_err(anyhow::Error::msg)?.format {
            FORMAT => {}
            0 => bail!("there is no format 0"),
            newer => bail!(
                "format {newer} is newer than this release, which reads format {FORMAT}: upgrade it"
            ),
        }
        let manifest: Self = parse_json(text).map_err(anyhow::Error::msg)?;
        manifest.check().map(|()| manifest)
    }

    /// Whether the launch ended, so that there are results to compare with.
    pub fn has_results(&self) -> bool {
        self.memory.iter().all(|block| block.after.is_some())
    }

    /// Whether the kernel is given local memory.
    pub fn has_local_arguments(&self) -> bool {
        self.arguments.iter().any(|it| matches!(it.given, Given::Local { .. }))
    }

    /// The image that is all of a block, and needs no buffer under it.
    pub fn image_alone_in(&self, block: usize) -> Option<&Image> {
        let each = self.arguments.iter().map(|argument| &argument.given);
        let mut users =
            each.filter(|given| given.place().is_some_and(|place| place.memory == block));
        let first @ Given::Image { place, image } = users.next()? else { return None };
        let is_whole = place.bytes == self.memory[block].before.bytes;
        (is_whole && image.shape != Shape::Image1dBuffer && users.all(|other| other == first))
            .then_some(image)
    }

    /// How many times their captured size the `local` arguments get at a local size. They mostly hold
    /// something for each work-item, and a kernel that overruns them may be right by chance.
    pub fn local_growth(&self, local: Option<&[usize]>) -> usize {
        let items =
            |size: &[usize]| size.iter().fold(1usize, |items, it| items.saturating_mul(*it));
        let both = local.zip(self.local.as_deref()).filter(|_| self.has_local_arguments());
        both.map_or(1, |(asked, captured)| items(asked).div_ceil(items(captured)))
    }

    /// How much memory a pointer argument has at this local size.
    pub fn bytes_of(&self, given: &Given, local: Option<&[usize]>) -> usize {
        match *given {
            Given::Local { bytes } => bytes.saturating_mul(self.local_growth(local)),
            Given::LocalOrNull { bytes } => bytes,
            _ => given.place().map_or(0, |it| it.bytes),
        }
    }

    pub fn check(&self) -> Result<()> {
        let dimensions = self.global.len();
        ensure!((1..=3).contains(&dimensions), "the global size needs one to three numbers");
        for (name, sizes) in [("local size", &self.local), ("offset", &self.offset)] {
            let fits = sizes.as_ref().is_none_or(|sizes| sizes.len() == dimensions);
            ensure!(fits, "the {name} needs as many numbers as the global size");
        }
        ensure!(!self.local.iter().flatten().any(|size| *size == 0), "the local size has a zero");
        for (index, Block { before, after }) in self.memory.iter().enumerate() {
            let fits = after.as_ref().is_none_or(|after| after.bytes == before.bytes);
            ensure!(fits, "memory {index} has another size after the launch than before");
        }
        let sizes = Vec::from_iter(self.memory.iter().map(|block| block.before.bytes));
        for (index, argument) in self.arguments.iter().enumerate() {
            argument.given.check(&sizes).with_context(|| format!("argument {index}"))?;
        }
        let places = self.arguments.iter().filter_map(|argument| argument.given.place());
        let used = std::collections::BTreeSet::from_iter(places.map(|place| place.memory));
        ensure!(used.len() == sizes.len(), "there is memory that no argument reaches");
        self.codes().try_for_each(Code::check)
    }

    /// The code, and its original copy if there is one.
    pub fn codes(&self) -> impl Iterator<Item = &Code> {
        std::iter::once(&self.code).chain(&self.original)
    }
}

impl Code {
    pub fn units(&self) -> &[Unit] {
        if let Self::Source { units, .. } = self { units } else { &[] }
    }

    /// The options of each step of the build.
    pub fn options(&self) -> Vec<&String> {
        match self {
            Self::Source { units, link_options } => {
                units.iter().map(|unit| &unit.options).chain(link_options).collect()
            }
            Self::Il { options, .. } | Self::Binary { options, .. } => vec![options],
        }
    }

    fn check(&self) -> Result<()> {
        if let Self::Source { units, link_options } = self {
            ensure!(!units.is_empty(), "there is no source");
            ensure!(
                units.len() == 1 || link_options.is_some(),
                "several sources need link_options"
            );
        }
        for options in self.options() {
            if let Some(group) =
                BuildOptions::parse(options)?.groups().iter().find(|it| it.may_name_file())
            {
                bail!(
                    "the option {} may name a file outside the capture",
                    group.written().trim_end()
                );
            }
        }
        Ok(())
    }
}
