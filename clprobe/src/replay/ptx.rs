//! Makes the PTX of NVIDIA's OpenCL compiler fit for the CUDA driver.
//!
//! The two drivers differ in three ways. OpenCL's places `local` arguments, binds `constant` ones to
//! constant banks, and tells a launch's sizes in `%envreg` registers. CUDA's does none of that.

use anyhow::{Context, Result, bail, ensure};
use regex_lite::{Captures, Regex, escape};

use crate::capture::Given;

/// The array that holds all of a kernel's `local` arguments.
const LOCAL_MEMORY: &str = "clprobe_local_memory";

/// The alignment of the widest load, which a kernel may make through a pointer to any type.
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
            let space = pattern(r#"(?m)^([^"\n]*?)\.const\b"#)?;
            text = space.replace_all(&text, "$1.global").into_owned();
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
    /// The alignment, if the parameter points to local memory.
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

/// The length of the entry that `ptx` starts with, up to the line that closes its body.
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
    let mentions = pattern(&format!(r"[^\w$]{name}\b"))?.find_iter(&text).count();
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

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> String {
        std::fs::read_to_string("../tests/data/ptx/kernels.ptx").unwrap()
    }

    fn translate(ptx: &str, kernel: &str, arguments: &[&Given]) -> Result<Module> {
        Module::translate(
            ptx,
            kernel,
            arguments,
            &Grid::new(&[64, 30], &[4, 2], Some(&[100, 200]))?,
        )
    }

    /// Asserts that the module has each statement, whatever its spaces.
    #[track_caller]
    fn assert_has(module: &Module, statements: &[&str]) {
        let text = Vec::from_iter(module.text.split_whitespace()).join(" ");
        statements.iter().for_each(|it| assert!(text.contains(it), "no {it} in {}", module.text));
    }

    #[test]
    fn the_launchs_sizes_take_the_place_of_registers_also_in_functions() {
        let module = translate(&sample(), "sizes", &[&Given::Null]).unwrap();
        let offsets = ["%r5, 100;", "%r9, 200;", "%r1, 0;", "%r1, 100;"];
        let (groups, dimensions) =
            (["%r14, 16;", "%r15, 15;", "%r13, 1;", "%r18, 0;"], ["%r23, 2;"]);
        assert_has(
            &module,
            &[&offsets[..], &groups, &dimensions, &[".const .align 4 .b8 PRIMES"]].concat(),
        );
        assert_eq!(
            ["%envreg", ".entry", ".texref"].map(|it| module.text.matches(it).count()),
            [0, 1, 0]
        );
    }

    #[test]
    fn local_arguments_get_aligned_places_of_their_own() {
        let [tags, sums] = [Given::LocalOrNull { bytes: 8 }, Given::Local { bytes: 256 }];
        let with_helper = sample() + ".func block_scratch(.param .b64 block_scratch_param_1) {}";
        let module =
            translate(&with_helper, "scratch", &[&Given::Null, &tags, &sums, &Given::Null])
                .unwrap();
        assert_eq!((&module.parameters[..], module.local_bytes), (&[8, 8, 8, 24][..], 272));
        assert_has(
            &module,
            &[
                ".address_size 64 .extern .shared .align 128 .b8 clprobe_local_memory[];",
                ".param .u64 scratch_param_1, .param .u64 scratch_param_2,",
                "mov.u64 %rd2, clprobe_local_memory; add.u64 %rd2, %rd2, 0;",
                "mov.u64 %rd3, clprobe_local_memory; add.u64 %rd3, %rd3, 16;",
            ],
        );
    }

    #[test]
    fn constant_arguments_and_tables_become_global_and_a_files_name_stays() {
        let ptx = sample().replace("kernels.cl", "a.const.cl");
        let module = translate(&ptx, "lookup", &[&Given::Null; 2]).unwrap();
        let loads = ["ld.global.u32 %r5, [%rd10];", "ld.global.u32 %r6, [%rd12];"];
        assert_has(&module, &[&loads[..], &[".global .align 4 .b8 PRIMES", "a.const.cl"]].concat());
        assert_eq!(module.text.matches(".const").count(), 1);
    }

    #[test]
    fn what_has_no_translation_is_refused() {
        let (ptx, null, local) = (sample(), &Given::Null, &Given::Local { bytes: 4 });
        let used_oddly = ptx.replace("[scratch_param_2]", "[scratch_param_2+4]");
        let refusals = [
            (
                translate(&ptx, "sample", &[null; 3]).err(),
                "argument 1: CUDA has no `.param .texref",
            ),
            (translate(&ptx, "absent", &[]).err(), "with a kernel absent"),
            (translate(&ptx, "lookup", &[null, local]).err(), "argument 1 is local memory"),
            (translate(&ptx[..ptx.len() / 2], "sizes", &[null]).err(), "cut off"),
            (translate(&ptx.replace("envreg9", "envreg12"), "sizes", &[null]).err(), "%envreg12"),
            (translate(&used_oddly, "scratch", &[null, local, local, null]).err(), "unknown way"),
            (Grid::new(&[10], &[4], None).err(), "no partial groups"),
            (Grid::new(&[1, 1 << 16], &[1, 1], None).err(), "65535 groups"),
        ];
        for (error, words) in refusals {
            let message = format!("{:#}", error.expect(words));
            assert!(message.contains(words), "{message}");
        }
    }
}
