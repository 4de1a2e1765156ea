//! The variants that the user's flags describe.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::defines::Defines;
use super::expression::{Expression, whole_number};
use super::search::Points;
use crate::capture::Manifest;
use crate::replay::{GroupLimits, Local};

const MOST_POINTS: usize = 2_000_000;

/// How many combinations may be looked at, which takes some seconds.
const MOST_STEPS: u64 = 100_000_000;

/// The captured sizes come first among the variables, and then the defines.
const CAPTURED: [&str; 6] = ["G0", "G1", "G2", "L0", "L1", "L2"];

/// One `--define`.
#[derive(Clone)]
pub struct Axis {
    pub name: String,
    pub values: Vec<String>,
}

/// The values of `--global`, `--local` and `--where`.
pub struct Sizes<'a> {
    pub global: Option<&'a str>,
    pub local: Option<&'a str>,
    pub conditions: &'a [String],
}

/// One variant of the launch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub defines: Defines,
    pub global: Vec<usize>,
    pub local: Local,
}

pub struct Space {
    defines: Vec<Axis>,
    /// The points have an axis for each define, and with `--local all` one for each dimension.
    pub points: Points,
    captured: [i64; CAPTURED.len()],
    global: Vec<Expression>,
    local: Option<Vec<Expression>>,
    /// With `--local all`, the most work-items of a group.
    most_items: Option<usize>,
}

impl Space {
    pub fn new(
        defines: Vec<Axis>,
        sizes: &Sizes<'_>,
        manifest: &Manifest,
        limits: &GroupLimits,
    ) -> Result<Self> {
        let dimensions = manifest.global.len();
        let names = Vec::from_iter(CAPTURED.into_iter().chain(defines.iter().map(|it| &*it.name)));
        let mut axes = Vec::from_iter(
            defines.iter().map(|it| Vec::from_iter(it.values.iter().map(|it| whole_number(it)))),
        );
        let read = |flag: &str, text: &str, count: usize| {
            let checked = Expression::list(text, &names).and_then(|list| {
                ensure!(
                    list.len() == count,
                    "it has {} expressions, and needs {count}",
                    list.len()
                );
                for variable in list.iter().flat_map(Expression::variables) {
                    let (name, axis) = (names[variable], variable.checked_sub(CAPTURED.len()));
                    ensure!(
                        axis.is_none_or(|it| !axes[it].contains(&None)),
                        "{name} has a value that is no whole number"
                    );
                    ensure!(
                        !(3..6).contains(&variable) || manifest.local.is_some(),
                        "there is no {name}, since the program left the local size to the driver"
                    );
                }
                Ok(list)
            });
            checked.with_context(|| format!("{flag} {text}"))
        };
        let variables =
            |first: usize| Vec::from_iter((first..first + dimensions).map(Expression::Variable));
        let conditions =
            sizes.conditions.iter().map(|it| read("--where", it, 1)).collect::<Result<Vec<_>>>()?;
        let global =
            sizes.global.map_or(Ok(variables(0)), |it| read("--global", it, dimensions))?;
        let is_all = sizes.local.is_some_and(|it| it.trim().eq_ignore_ascii_case("all"));
        let local = match sizes.local {
            _ if is_all => Some(variables(names.len())),
            Some(text) => Some(read("--local", text, dimensions)?),
            None => manifest.local.is_some().then(|| variables(3)),
        };
        if is_all {
            // A size that divides no global size only makes the space longer to walk.
            let divides = |axis: usize, size: usize| {
                sizes.global.is_some() || manifest.global[axis].is_multiple_of(size)
            };
            let sizes_along = |axis| {
                (1..=limits.most_along(axis).min(u16::MAX.into()))
                    .filter(move |it| divides(axis, *it))
            };
            axes.extend(
                (0..dimensions).map(|axis| sizes_along(axis).map(|it| Some(it as i64)).collect()),
            );
        }
        let along = |sizes: Option<&Vec<usize>>, axis| {
            sizes.and_then(|it| it.get(axis)).map_or(1, |it: &usize| *it as i64)
        };
        let captured = std::array::from_fn(|index| {
            along(
                if index < 3 { Some(&manifest.global) } else { manifest.local.as_ref() },
                index % 3,
            )
        });
        let (points, most_items) =
            (Points { axes, indices: Vec::new(), count: 0 }, is_all.then_some(limits.items));
        let mut space = Self { defines, points, captured, global, local, most_items };
        space.walk(conditions.into_iter().flatten().collect())?;
        Ok(space)
    }

    /// Lists the points. A condition is asked as soon as its variables have values, which cuts off all that follow.
    fn walk(&mut self, conditions: Vec<Expression>) -> Result<()> {
        let depth = self.points.axes.len();
        let due_at = |it: &Expression| {
            it.variables()
                .into_iter()
                .max()
                .map_or(0, |last| (last + 1).saturating_sub(CAPTURED.len()))
        };
        let due = Vec::from_iter(
            (0..=depth)
                .map(|level| Vec::from_iter(conditions.iter().filter(|it| due_at(it) == level))),
        );
        let (mut path, mut values) = (Vec::<u16>::new(), self.captured.to_vec());
        for _ in 0..MOST_STEPS {
            let holds =
                due[path.len()].iter().all(|it| it.value(&values).is_some_and(|it| it != 0))
                    && self.may_fit(&values);
            if holds && path.len() == depth && self.sizes_at(&values).is_some() {
                ensure!(
                    self.points.count < MOST_POINTS,
                    "there are over {MOST_POINTS} variants: narrow them with --where"
                );
                self.points.indices.extend(&path);
                self.points.count += 1;
            }
            let mut next = (holds && path.len() < depth).then_some(0);
            while next.is_none_or(|it| usize::from(it) >= self.points.axes[path.len()].len()) {
                let Some(last) = path.pop() else {
                    ensure!(
                        self.points.count > 0,
                        "no variant meets the conditions and has sizes above 0"
                    );
                    return Ok(());
                };
                values.pop();
                next = last.checked_add(1);
            }
            values.push(self.points.axes[path.len()][usize::from(next.unwrap_or(0))].unwrap_or(0));
            path.extend(next);
        }
        bail!(
            "there are too many combinations to look at: give fewer values, or put first the defines that --where narrows"
        )
    }

    /// Whether the sizes that `--local all` has chosen so far divide the global size and fit the device.
    fn may_fit(&self, values: &[i64]) -> bool {
        let local = values.get(CAPTURED.len() + self.defines.len()..).unwrap_or_default();
        let divides = |(size, global): (&i64, &Expression)| {
            global.value(values).is_some_and(|it| it % size == 0)
        };
        self.most_items.is_none_or(|most| {
            local.iter().product::<i64>() <= most as i64
                && local.iter().zip(&self.global).all(divides)
        })
    }

    fn sizes_at(&self, values: &[i64]) -> Option<(Vec<usize>, Local)> {
        let sizes = |list: &Vec<Expression>| {
            list.iter()
                .map(|it| it.value(values)?.try_into().ok().filter(|it| *it > 0))
                .collect::<Option<Vec<usize>>>()
        };
        Some((
            sizes(&self.global)?,
            self.local.as_ref().map_or(Some(None), |it| sizes(it).map(Some))?,
        ))
    }

    fn path(&self, point: usize) -> &[u16] {
        &self.points.indices[point * self.points.axes.len()..][..self.points.axes.len()]
    }

    pub fn setting(&self, point: usize) -> Setting {
        let path = self.path(point).iter().map(|it| usize::from(*it));
        let own = path.clone().zip(&self.points.axes).map(|(index, axis)| axis[index].unwrap_or(0));
        let (global, local) = self
            .sizes_at(&Vec::from_iter(self.captured.into_iter().chain(own)))
            .unwrap_or_default();
        let defines = self
            .defines
            .iter()
            .zip(path)
            .map(|(axis, index)| (axis.name.clone(), axis.values[index].clone()));
        Setting { defines: Defines(defines.collect()), global, local }
    }

    /// The point that has this setting, if any has.
    pub fn point_of(&self, setting: &Setting) -> Option<usize> {
        let of_defines = self.defines.iter().map(|axis| {
            axis.values.iter().position(|it| setting.defines.0.get(&axis.name) == Some(it))
        });
        let of_sizes =
            self.points.axes[self.defines.len()..].iter().enumerate().map(|(dimension, axis)| {
                let size = *setting.local.as_ref()?.get(dimension)?;
                axis.iter().position(|it| *it == Some(size as i64))
            });
        let path =
            of_defines.chain(of_sizes).map(|it| Some(it? as u16)).collect::<Option<Vec<_>>>()?;
        // The walk has listed the points in the order of their paths.
        let (mut low, mut high) = (0, self.points.count);
        while low < high {
            let middle = low.midpoint(high);
            if *self.path(middle) < *path { low = middle + 1 } else { high = middle }
        }
        Some(low).filter(|point| *point < self.points.count && self.setting(*point) == *setting)
    }
}
