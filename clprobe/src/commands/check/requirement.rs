//! Parsing a requirement, and judging a device by it.

use std::cmp::Ordering;

use anyhow::{Context, Result, anyhow, bail, ensure};
use cl_runtime::info::{self, Unit};
use cl_runtime::{Entry, Report, Value};

use crate::inventory::{Device, resolve_key};

/// The longer operators come first, so that `>=` is not read as `>`.
const OPERATORS: [&str; 8] = [">=", "<=", "==", "!=", ">", "<", "=", "~"];
const OPERATOR_CHARACTERS: [char; 5] = ['>', '<', '=', '!', '~'];

pub enum Requirement {
    Extension(String),
    Comparison(Comparison),
}

pub struct Comparison {
    typed: String,
    key: String,
    index: Option<usize>,
    /// The operator, and the value to compare with in lower case. `None` for a key on its own, whose
    /// value must be true.
    test: Option<(&'static str, String)>,
}

pub struct Shortfall {
    pub text: String,
    pub is_unreadable: bool,
}

impl Requirement {
    /// Parses the command line's requirements. A comparison may come as three arguments, with only
    /// its operator in quotes.
    pub fn parse_all(arguments: &[String], report: &Report) -> Result<Vec<Self>> {
        let mut joined: Vec<String> = Vec::new();
        for argument in arguments {
            let argument = argument.trim().replace('≥', ">=").replace('≤', "<=");
            let is_operator = argument.starts_with(OPERATOR_CHARACTERS);
            match joined.last_mut() {
                Some(last) if is_operator || last.ends_with(OPERATOR_CHARACTERS) => {
                    *last += &format!(" {argument}")
                }
                _ => joined.push(argument),
            }
        }
        let parse =
            |typed: &String| Self::parse(typed, report).with_context(|| format!("in {typed:.80?}"));
        joined.iter().map(parse).collect()
    }

    fn parse(typed: &str, report: &Report) -> Result<Self> {
        let lower = typed.to_lowercase();
        let comparison = |name, index, test| {
            let (typed, key) = (typed.to_owned(), resolve_key(name, report)?);
            Ok(Self::Comparison(Comparison { typed, key, index, test }))
        };
        let Some(at) = lower.find(OPERATOR_CHARACTERS) else {
            let version = lower.trim_start_matches("opencl").trim();
            if version.starts_with(|first: char| first.is_ascii_digit()) {
                return Self::parse(&format!("version >= {version}"), report);
            }
            let starts = |prefixes: [&str; 3]| prefixes.iter().any(|it| lower.starts_with(it));
            if starts(["cl_", "cles_", "__opencl_c_"])
                && !starts(["cl_device_", "cl_platform_", "cl_driver_"])
            {
                ensure!(
                    !lower.contains([' ', ',']),
                    "give each extension as an argument of its own"
                );
                return Ok(Self::Extension(lower));
            }
            return comparison(typed, None, None);
        };

        let (name, rest) = (lower[..at].trim(), &lower[at..]);
        let found = OPERATORS.into_iter().find_map(|sign| Some((sign, rest.strip_prefix(sign)?)));
        let (operator, wanted) = found
            .map(|(operator, wanted)| (operator, wanted.trim().trim_matches(['"', '\''])))
            .filter(|(_, wanted)| !wanted.is_empty() && !wanted.starts_with(OPERATOR_CHARACTERS))
            .context("expected a key, one of >=, >, <=, <, =, != and ~, and a value")?;
        let (name, index) = match name.strip_suffix(']').and_then(|name| name.split_once('[')) {
            Some((name, index)) => {
                (name, Some(index.trim().parse().context("an index is a number from 0")?))
            }
            None => (name, None),
        };
        comparison(name, index, Some((operator, wanted.to_owned())))
    }

    /// How the device falls short of this requirement, if it does. Fails if the requirement makes
    /// no sense for the key's type.
    pub fn judge(&self, device: &Device<'_>) -> Result<Option<Shortfall>> {
        let key = match self {
            Self::Extension(name) if name.starts_with("__") => "CL_DEVICE_OPENCL_C_FEATURES",
            Self::Extension(_) => "CL_DEVICE_EXTENSIONS",
            Self::Comparison(comparison) => &comparison.key,
        };
        let value = match device.entry(key) {
            Some(Entry::Error(error)) => {
                let text = format!("{key} could not be read: {error}");
                return Ok(Some(Shortfall { text, is_unreadable: true }));
            }
            None if device.is_unknown(key) => {
                let text = format!("cannot tell: the dump does not show {key}");
                return Ok(Some(Shortfall { text, is_unreadable: true }));
            }
            _ => device.value(key),
        };
        let text = match self {
            Self::Extension(name) => {
                let items = value.and_then(Value::as_list).unwrap_or_default();
                (!items.iter().any(|item| name_of(item) == *name))
                    .then(|| format!("it lacks {name}"))
            }
            Self::Comparison(comparison) => {
                comparison.judge(value).with_context(|| format!("in {:?}", comparison.typed))?
            }
        };
        Ok(text.map(|text| Shortfall { text, is_unreadable: false }))
    }
}

impl Comparison {
    fn judge(&self, value: Option<&Value>) -> Result<Option<String>> {
        let Self { typed, key, .. } = self;
        let value = match self.index {
            None => value.cloned(),
            Some(index) => {
                value.and_then(Value::as_list).and_then(|items| items.get(index).cloned())
            }
        };
        let Some(value) = value else {
            return Ok(Some(format!("it does not have {key}, for {typed}")));
        };
        let unit = info::find(key).and_then(|query| query.unit);
        let is_met = match &self.test {
            Some((operator, wanted)) => holds(key, &value, operator, wanted, unit)?,
            None => value.as_bool().with_context(|| {
                format!("{key} is not true or false: compare it, in quotes, as in '{typed} >= 1'")
            })?,
        };
        let in_unit = value.as_u64().zip(unit).map(|(number, unit)| unit.show(number.into()));
        let shown = in_unit.unwrap_or(value.to_string());
        Ok((!is_met).then(|| format!("{key} is {shown:.200}, which fails {typed}")))
    }
}

fn holds(
    key: &str,
    value: &Value,
    operator: &str,
    wanted: &str,
    unit: Option<Unit>,
) -> Result<bool> {
    let is_equality = matches!(operator, "=" | "==" | "!=");
    let ordering = |is_equal: bool| if is_equal { Ordering::Equal } else { Ordering::Less };
    let text = value.to_string().to_lowercase();
    let number = value.as_u64().map(|it| it as f64).or(value.as_i64().map(|it| it as f64));
    let order = if operator == "~" {
        ordering(text.contains(wanted))
    } else if let Some(items) = value.as_list() {
        ensure!(is_equality, "{key} is a list: test a member with =, or pick one with [0]");
        ordering(items.iter().any(|item| is_named(&name_of(item), wanted)))
    } else if let Some(truth) = value.as_bool() {
        ensure!(is_equality, "{key} is true or false: test it with =");
        ordering(truth == wanted.parse::<bool>().context("expected true or false")?)
    } else if let Some(number) = number {
        number.total_cmp(&amount(wanted, unit)?)
    } else if key.contains("VERSION") && (!is_equality || wanted.starts_with(char::is_numeric)) {
        let wanted = version_in(wanted).context("expected a version such as 2.0")?;
        // Only as many parts count as were asked for, so 3.0.1 is 3.0.
        let Some(mut own) = version_in(&text) else { return Ok(false) };
        own.resize(wanted.len(), 0);
        own.cmp(&wanted)
    } else {
        ensure!(is_equality, "{key} is text: test it with =, != or ~");
        ordering(is_named(&text, wanted))
    };
    Ok(match operator {
        ">=" => order.is_ge(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        "<" => order.is_lt(),
        "!=" => order.is_ne(),
        _ => order.is_eq(),
    })
}

fn name_of(item: &Value) -> String {
    item.field("name").unwrap_or(item).to_string().to_lowercase()
}

/// Whether `wanted` names the value `own`. A constant may be given by its last words, as `gpu` for
/// `CL_DEVICE_TYPE_GPU`.
fn is_named(own: &str, wanted: &str) -> bool {
    own == wanted || (own.starts_with("cl_") && own.ends_with(&format!("_{wanted}")))
}

/// The parts of the first version number in `text`, such as `[3, 0]` for "OpenCL 3.0 CUDA".
fn version_in(text: &str) -> Option<Vec<u64>> {
    let digits = &text[text.find(|character: char| character.is_ascii_digit())?..];
    let run =
        digits.split(|character: char| !character.is_ascii_digit() && character != '.').next()?;
    run.trim_end_matches('.').split('.').map(|part| part.parse().ok()).collect()
}

/// Converts a number with a suffix, such as `4gib`, to the query's own unit.
fn amount(typed: &str, unit: Option<Unit>) -> Result<f64> {
    if let Some(hex) = typed.strip_prefix("0x") {
        return Ok(u64::from_str_radix(hex, 16).context("expected a hex number")? as f64);
    }
    ensure!(!typed.contains(','), "write the number without a comma, as in 1500 or 1.5");
    let (digits, suffix) = typed.split_at(typed.find(char::is_alphabetic).unwrap_or(typed.len()));
    let number: f64 =
        digits.trim().replace('_', "").parse().map_err(|_| anyhow!("expected a number"))?;
    let power =
        suffix.chars().next().and_then(|first| "kmgt".find(first)).map(|index| index as i32 + 1);
    let own_bytes = if unit == Some(Unit::Kibibytes) { 1024.0 } else { 1.0 };
    let factor = match (unit, power, suffix) {
        (_, _, "") | (Some(Unit::Megahertz), _, "mhz") | (Some(Unit::Bits), _, "bits") => 1.0,
        (Some(Unit::Nanoseconds), _, "ns") | (Some(Unit::Pixels), _, "pixels") => 1.0,
        (Some(Unit::Megahertz), _, "ghz") => 1000.0,
        (Some(Unit::Bytes | Unit::Kibibytes), None, "b" | "bytes") => 1.0 / own_bytes,
        (Some(Unit::Bytes | Unit::Kibibytes), Some(power), _) => match &suffix[1..] {
            "ib" => 1024f64.powi(power) / own_bytes,
            "b" => 1000f64.powi(power) / own_bytes,
            _ => bail!(
                "write {0}iB for powers of 1024, or {0}B for powers of 1000",
                suffix[..1].to_uppercase()
            ),
        },
        _ => bail!("{suffix:?} is not a unit of this key"),
    };
    Ok(number * factor)
}
