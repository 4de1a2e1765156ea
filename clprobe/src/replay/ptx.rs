//! Makes the PTX of NVIDIA's OpenCL compiler fit for the CUDA driver.
//!
//! The two drivers differ in three ways. OpenCL's places `local` arguments, binds `constant` ones to
//! constant banks, and tells a launch's sizes in `%envreg` registers. CUDA's does none of that.

use anyhow::{Context, Result, bail, ensure};
use regex_lite::{Captures, Regex, escape};

use crate::capture::Given;

/// The array that holds all of a kernel's `local` arguments.
const LOCAL_MEMORY: &str = "clprobe_local_memory";

/// That of the widest load, which a kernel may make through a pointer to any type.
const LOCAL_ALIGNMENT: usize = 16;

/// A launch's sizes as CUDA takes them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub groups: [u32; 3],
    pub local: [u32; 3],
    offset: [u32; 3],
    dimensions: u32,
}

/// One kernel, for one launch.
#[derive(Debug)]
pub struct Module {
    pub text: String,
    /// The size of each parameter.
    pub parameters: Vec<usize>,
    pub local_bytes: usize,
}

impl Grid {
    /// The lists have one length, from one to three.
    pub fn new(global: &[usize], local: &[usize], offset: Option<&[usize]>) -> Result<Self> {
        const MOST_GROUPS: [usize; 3] = [i32::MAX as usize, 65_535, 65_535];
        let mut grid =
            Self { groups: [1; 3], local: [1; 3], offset: [0; 3], dimensions: global.len() as u32 };
        for (axis, (global, local)) in global.iter().zip(local).enumerate() {
            ensure!(
                global.is_multiple_of(*local),
                "CUDA has no partial groups, and {local} does not divide {global}"
            );
            let (groups, most) = (global / local, MOST_GROUPS[axis]);
            ensure!(
                groups <= most,
                "CUDA takes {most} groups along axis {axis}, not {groups}: try a larger --local"
            );
            let narrow = |number: usize| {
                u32::try_from(number).with_context(|| format!("{number} is too large for CUDA"))
            };
            grid.groups[axis] = narrow(groups)?;
            grid.local[axis] = narrow(*local)?;
            grid.offset[axis] = narrow(offset.map_or(0, |offset| offset[axis]))?;
        }
        Ok(grid)
    }

    fn register(&self, number: usize) -> Option<u32> {
        // OpenCL splits a launch with too many groups, and the first three say where a part starts.
        [[0; 3], self.offset, self.groups].concat().into_iter().chain([self.dimensions]).nth(number)
    }
}

impl Module {
    pub fn translate(ptx: &str, kernel: &str, arguments: &[&Given], grid: &Grid) -> Result<Self> {
        let mut text = with_only(ptx, kernel)?;
        let list = pattern(r"\.entry\s+[\w$]+\s*(?:\(([^)]*)\))?")?.captures(&text);
        let list = list.and_then(|found| found.get(1)).map_or("", |list| list.as_str()).to_owned();
        let declarations = Vec::from_iter(list.split(',').filter(|it| !it.trim().is_empty()));
        ensure!(
            declarations.len() == arguments.len(),
            "its PTX has {} parameters, not {}",
            declarations.len(),
            arguments.len()
        );

        let (mut parameters, mut local_bytes) = (Vec::new(), 0usize);
        for (index, (declaration, given)) in declarations.iter().zip(arguments).enumerate() {
            let parameter =
                Declaration::parse(declaration).with_context(|| format!("argument {index}"))?;
            parameters.push(parameter.size);
            match (parameter.local_alignment, given) {
                (Some(alignment), Given::Local { bytes } | Given::LocalOrNull { bytes }) => {
                    let start =
                        local_bytes.checked_next_multiple_of(alignment.max(LOCAL_ALIGNMENT));
                    let place = start.and_then(|start| Some(start..start.checked_add(*bytes)?));
                    let place = place.context("its local memory is too large")?;
                    (text, local_bytes) =
                        (with_local_at(&text, parameter.name, place.start)?, place.end);
                }
                (Some(_), _) | (None, Given::Local { .. }) => {
                    bail!("argument {index} is local memory on only one side of the call")
                }
                (None, _) => {}
            }
        }
        if list.contains(".const") {
            // A load does not say whether it is from an argument or from a table in the source.
            text = pattern(r"\.const\b")?.replace_all(&text, ".global").into_owned();
        }
        text = pattern(r"\.ptr\s*\.shared\s*(\.align\s+\d+)?")?.replace_all(&text, "").into_owned();
        if local_bytes > 0 {
            let array = format!("$0\n.extern .shared .align 128 .b8 {LOCAL_MEMORY}[];");
            text = pattern(r"(?m)^\.address_size.*")?.replace(&text, array).into_owned();
        }
        Ok(Self { text: with_sizes(&text, grid)?, parameters, local_bytes })
    }
}

struct Declaration<'a> {
    name: &'a str,
    size: usize,
    /// If it points to local memory.
    local_alignment: Option<usize>,
}

impl<'a> Declaration<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        let form = pattern(r"\.[busf](8|16|32|64)\s(.*\s)?([\w$]+)(?:\[(\d{1,6})\])?\s*$")?;
        let parts =
            form.captures(text).with_context(|| format!("CUDA has no `{}`", text.trim()))?;
        let part = |index| parts.get(index).map_or("", |part| part.as_str());
        let size = part(1).parse::<usize>()? / 8 * part(4).parse().unwrap_or(1);
        let alignment = part(2).split_whitespace().last().and_then(|last| last.parse().ok());
        let local_alignment = part(2).contains(".shared").then(|| alignment.unwrap_or(1));
        Ok(Self { name: part(3), size, local_alignment })
    }
}

fn pattern(text: &str) -> Result<Regex> {
    Ok(Regex::new(text)?)
}

/// The other kernels may have what CUDA refuses.
fn with_only(ptx: &str, kernel: &str) -> Result<String> {
    let (mut text, mut done, mut is_found) = (String::new(), 0, false);
    for entry in
        pattern(r"(?m)^[ \t]*(?:\.(?:visible|weak)\s+)?\.entry\s+([\w$]+)")?.captures_iter(ptx)
    {
        let start = entry.get(0).map_or(0, |whole| whole.start()).max(done);
        let end = start + length_of_entry(&ptx[start..]).context("its PTX is cut off")?;
        let is_wanted = &entry[1] == kernel;
        text += &ptx[done..if is_wanted { end } else { start }];
        (done, is_found) = (end, is_found || is_wanted);
    }
    ensure!(is_found, "the driver's binary is not PTX with a kernel {kernel}");
    Ok(text + &ptx[done..])
}

/// Up to the line that closes its body.
fn length_of_entry(ptx: &str) -> Option<usize> {
    let (mut length, mut opened, mut closed) = (0, 0, 0);
    for line in ptx.split_inclusive('\n') {
        let code = line.split("//").next()?;
        (opened, closed) = (opened + code.matches('{').count(), closed + code.matches('}').count());
        length += line.len();
        if opened > 0 && closed >= opened {
            return Some(length);
        }
    }
    None
}

fn with_local_at(ptx: &str, parameter: &str, offset: usize) -> Result<String> {
    let name = escape(parameter);
    let load = pattern(&format!(r"ld\.param\.[bus](32|64)\s+([%\w]+),\s*\[{name}(?:\+0)?\];"))?;
    let address = format!("mov.u$1 $2, {LOCAL_MEMORY}; add.u$1 $2, $2, {offset};");
    let text = load.replace_all(ptx, address).into_owned();
    let mentions = pattern(&format!(r"{name}\b"))?.find_iter(&text).count();
    ensure!(mentions == 1, "its PTX uses the local argument {parameter} in an unknown way");
    Ok(text)
}

fn with_sizes(ptx: &str, grid: &Grid) -> Result<String> {
    let mut unknown = None;
    let text = pattern(r"%envreg(\d+)")?.replace_all(ptx, |register: &Captures<'_>| {
        let value = register[1].parse().ok().and_then(|number| grid.register(number));
        if value.is_none() {
            unknown = Some(register[0].to_owned());
        }
        value.unwrap_or(0).to_string()
    });
    match unknown {
        Some(register) => bail!("its PTX reads {register}, which only OpenCL's driver can fill"),
        None => Ok(text.into_owned()),
    }
}
