//! What a comparison has found, as its JSON has it.

use cl_profile::Site;
use clprobe_layer::protocol::compare::Chosen;
use serde::Serialize;

use super::sanitizer::Finding;
use super::tally::{Group, Kernel, Tally};
use crate::isolate::Differing;
use crate::replay::Difference;
use crate::tracer::OPAQUE_ROWS;
use crate::tracer::compare::Ended;

const FORMAT: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    format: u32,
    /// The launches of all kernels, chosen or not.
    pub launches: u64,
    pub compared: u64,
    pub differing: Vec<Entry>,
    pub unsteady: Vec<Entry>,
    pub unchecked: Vec<Unchecked>,
    /// The kernels with differences that rounding explains.
    pub rounding: Vec<Entry>,
    pub devices: Vec<Pair>,
    /// What else could not be seen, in words.
    pub gaps: Vec<String>,
    /// The program's exit status, or 128 plus the signal that killed it.
    pub exit_status: u8,
}

/// A kernel's first launch with one outcome, and that launch's first argument with it.
#[derive(Serialize)]
pub struct Entry {
    pub kernel: String,
    pub launch: u64,
    #[serde(flatten)]
    pub first: Argument,
    pub site: Option<Site>,
    /// How many of the kernel's launches have this outcome, and how many it has.
    pub launches: u64,
    pub of: u64,
    pub other_arguments: Vec<Argument>,
    /// Whether the kernel asks about its work-group, whose size each driver has chosen for itself.
    pub is_local_chosen: bool,
    #[serde(skip)]
    pub has_floats: bool,
    pub sanitizer: Vec<Finding>,
}

#[derive(Default, Serialize)]
pub struct Argument {
    /// The argument's name, or its index if the driver does not tell the name.
    pub argument: String,
    pub index: usize,
    pub count: usize,
    pub elements: usize,
    #[serde(rename = "type")]
    pub element: String,
    pub field: Option<String>,
    /// The first number that differs, on the program's device and on the reference.
    pub found: String,
    pub expected: String,
    /// Whether those numbers are whole ones.
    #[serde(skip)]
    pub is_whole: bool,
    /// How many of the elements the program's device has left as they were.
    pub unwritten: usize,
    pub largest_error: Option<f64>,
    pub largest_relative_error: Option<f64>,
}

#[derive(Serialize)]
pub struct Unchecked {
    pub kernel: String,
    pub cause: String,
    pub count: u64,
    pub site: Option<Site>,
    pub sanitizer: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Pair {
    pub program: String,
    pub reference: String,
}

impl Report {
    pub fn new(
        Tally { kernels, devices, idle_tolerances }: Tally,
        mut ended: Ended,
        chosen: &Chosen,
    ) -> Self {
        let mut entries = |group_of: fn(&Kernel) -> &Option<Group<Differing>>| {
            let mut groups = Vec::from_iter(
                kernels.values().filter_map(|it| Some((group_of(it).as_ref()?, it.launches))),
            );
            groups.sort_by_key(|(group, _)| group.first.at);
            Vec::from_iter(groups.into_iter().map(|(group, of)| Entry::new(group, of, &mut ended)))
        };
        let (differing, unsteady, rounding) =
            (entries(|it| &it.differing), entries(|it| &it.unsteady), entries(|it| &it.rounding));

        let mut groups = Vec::from_iter(kernels.values().flat_map(|it| &it.unchecked));
        groups.sort_by_key(|it| it.first.at);
        let mut unchecked = Vec::from_iter(groups.into_iter().map(|it| Unchecked {
            kernel: it.first.kernel.clone(),
            cause: it.details.clone(),
            count: it.launches,
            site: ended.site_of(&it.first),
            sanitizer: it.findings.clone(),
        }));
        let seen: u64 = kernels.values().map(|it| it.launches).sum();
        let compared = seen - unchecked.iter().map(|it| it.count).sum::<u64>();

        let (launches, mut gaps) = (ended.launches(), ended.gaps());
        let signal =
            ended.profiles().flat_map(|it| it.accounts()).find_map(|(_, it)| it.signal.clone());
        for (kernel, (count, site)) in &launches {
            let opaque = OPAQUE_ROWS.iter().find(|(name, _)| name == kernel);
            let missed = count.saturating_sub(kernels.get(kernel).map_or(0, |it| it.launches));
            if missed > 0 && (chosen.has(kernel) || opaque.is_some()) {
                let cause = match (opaque, &signal) {
                    (Some((_, cause)), _) => cause.to_string(),
                    (_, Some(signal)) => {
                        format!("its process had {signal} before its results were copied")
                    }
                    _ => "its results were never copied".to_owned(),
                };
                unchecked.push(Unchecked {
                    kernel: kernel.clone(),
                    cause,
                    count: missed,
                    site: site.clone(),
                    sanitizer: Vec::new(),
                });
            }
        }
        let is_idle = |pattern: &&String| {
            let alone = Chosen { patterns: vec![pattern.to_string()] };
            *pattern != "*" && !launches.keys().any(|kernel| alone.has(kernel))
        };
        gaps.extend(
            chosen
                .patterns
                .iter()
                .filter(is_idle)
                .map(|it| format!("no kernel that ran fits --kernel {it}")),
        );
        gaps.extend(idle_tolerances.iter().map(|it| {
            format!("--tolerance names {it}, which is no buffer or image of a compared kernel")
        }));
        Self {
            format: FORMAT,
            launches: launches.values().map(|(count, _)| count).sum::<u64>().max(seen),
            compared,
            differing,
            unsteady,
            unchecked,
            rounding,
            devices: devices
                .into_iter()
                .map(|(program, reference)| Pair { program, reference })
                .collect(),
            gaps,
            exit_status: ended.status(),
        }
    }
}

impl Entry {
    fn new(group: &Group<Differing>, of: u64, ended: &mut Ended) -> Self {
        let mut arguments = group.details.differences.iter().cloned().map(Argument::new);
        Self {
            kernel: group.first.kernel.clone(),
            launch: group.first.number,
            first: arguments.next().unwrap_or_default(),
            site: ended.site_of(&group.first),
            launches: group.launches,
            of,
            other_arguments: arguments.collect(),
            is_local_chosen: group.details.is_local_chosen,
            has_floats: group.details.habits.has_floats,
            sanitizer: group.findings.clone(),
        }
    }
}

impl Argument {
    fn new(it: Difference) -> Self {
        Self {
            argument: it.name.unwrap_or(it.argument.to_string()),
            index: it.first_index.unwrap_or_default(),
            count: it.count,
            elements: it.elements,
            element: it.element,
            field: it.field,
            found: it.found.unwrap_or_default(),
            expected: it.expected.unwrap_or_default(),
            is_whole: it.is_whole,
            unwritten: it.unwritten,
            largest_error: it.largest_error,
            largest_relative_error: it.largest_relative_error,
        }
    }
}
