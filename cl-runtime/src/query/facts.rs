use std::fmt;

use super::Capability;
use crate::error::{Error, Status};
use crate::types::{Codec, Value, Version};

/// The facts about a query that do not depend on its type.
#[derive(Debug)]
#[non_exhaustive]
pub struct QueryInfo {
    /// The C name under which maps and files list it, whatever the driver.
    pub key: &'static str,
    /// The query's other C names.
    pub aliases: &'static [&'static str],
    /// The `param_name` of the `clGet*Info` call.
    pub id: u32,
    /// Any one of these promises the query. An extension may do so only from some revision on, or
    /// with a capability bit: the marker's page says.
    pub needs: &'static [Need],
    /// The first revision of the extension in `needs` that has the query.
    pub(crate) since: Option<Version>,
    /// What a device with that extension must have as well.
    pub(crate) capability: Option<Capability>,
    /// What a number counts.
    pub unit: Option<Unit>,
    /// The statuses by which a healthy object says that the query does not apply to it.
    pub absent_on: &'static [Status],
    pub(crate) codec: Codec,
}

impl QueryInfo {
    #[doc(hidden)]
    pub const fn new(
        key: &'static str,
        aliases: &'static [&'static str],
        id: u32,
        needs: &'static [Need],
        units: &[Unit],
        absent_on: &'static [Status],
        codec: Codec,
    ) -> Self {
        let unit = units.first().copied();
        Self { key, aliases, id, needs, since: None, capability: None, unit, absent_on, codec }
    }

    #[doc(hidden)]
    #[inline]
    pub const fn since(self, revision: &str) -> Self {
        let (mut rest, mut parts, mut part) = (revision.as_bytes(), [0; 3], 0);
        while let [letter, later @ ..] = rest {
            match letter {
                b'0'..=b'9' => parts[part] = 10 * parts[part] + (*letter - b'0') as u16,
                b'.' if part < 2 => part += 1,
                _ => panic!("write a revision as in `since \"0.9.3\"`"),
            }
            rest = later;
        }
        let [major, minor, patch] = parts;
        Self { since: Some(Version { major, minor, patch }), ..self }
    }

    #[doc(hidden)]
    pub const fn with(self, capability: Capability) -> Self {
        Self { capability: Some(capability), ..self }
    }

    /// Whether `name` is the key or an alias.
    pub fn is_spelled(&self, name: &str) -> bool {
        self.key == name || self.aliases.contains(&name)
    }

    /// Whether the value is an address or a list of them, which mean nothing in another process.
    #[inline]
    pub fn holds_handles(&self) -> bool {
        let sample = (self.codec.decode)(&1usize.to_ne_bytes());
        match &sample {
            Some(Value::List(items)) => matches!(items[..], [Value::Handle(_)]),
            _ => matches!(sample, Some(Value::Handle(_))),
        }
    }

    /// The error for a driver that answers with `status`.
    pub(crate) fn refusal(&self, status: Status) -> Error {
        let is_optional = !self.is_universal() && !self.needs.is_empty();
        let may_be_missing = is_optional && status == Status::INVALID_VALUE;
        let needs = may_be_missing.then(|| self.needs_in_words());
        Error::Query { key: self.key, status, needs }
    }

    /// The needs as a phrase, such as "OpenCL 3.1 or cl_khr_integer_dot_product 2.0.0".
    fn needs_in_words(&self) -> String {
        let since = self.since.map(|revision| format!(" {revision}")).unwrap_or_default();
        let with = self.capability.map(|bit| format!(" with {}", bit.name)).unwrap_or_default();
        let in_words = |need: &Need| match need {
            Need::Version(_) => need.to_string(),
            Need::Extension(name) => format!("{name}{since}{with}"),
        };
        self.needs.iter().map(in_words).collect::<Vec<_>>().join(" or ")
    }

    /// Whether every driver has the query.
    pub(crate) fn is_universal(&self) -> bool {
        self.needs.contains(&Need::Version(Version::new(1, 0)))
    }
}

/// What a platform or device must advertise to promise a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Need {
    /// This version of OpenCL, or a later one.
    Version(Version),
    /// This extension.
    Extension(&'static str),
}

impl Need {
    #[doc(hidden)]
    #[inline]
    pub const fn parse(text: &'static str) -> Self {
        match *text.as_bytes() {
            [major @ b'0'..=b'9', b'.', minor @ b'0'..=b'9'] => {
                Self::Version(Version::new((major - b'0') as u16, (minor - b'0') as u16))
            }
            _ => Self::Extension(text),
        }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Version(version) => write!(f, "OpenCL {}.{}", version.major, version.minor),
            Self::Extension(name) => f.write_str(name),
        }
    }
}

/// What a query's number counts. Values are never scaled: this is for showing them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// Bits.
    Bits,
    /// Bytes.
    Bytes,
    /// Units of 1024 bytes.
    Kibibytes,
    /// Pixels.
    Pixels,
    /// Megahertz.
    Megahertz,
    /// Nanoseconds.
    Nanoseconds,
    /// Degrees Celsius.
    Celsius,
    /// No amount, but an id or a mask that people know in hex.
    Hex,
}
