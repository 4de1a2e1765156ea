//! Choosing a device.

use std::cmp::Reverse;
use std::fmt;

use crate::error::{Error, Result};
use crate::types::{DeviceType, Value, Version};
use crate::{Device, Platform, Query, info, kind};

/// The environment variable by which a program's user overrides its choice.
const OVERRIDE: &str = "CL_RUNTIME_DEVICE";

impl Device {
    /// The device that is likely to be fastest: a discrete GPU if there is one.
    ///
    /// The environment variable `CL_RUNTIME_DEVICE` overrides the choice, in the words of
    /// [`Selector::matching`].
    pub fn best() -> Result<Self> {
        Self::select().best()
    }

    /// Starts choosing among the devices that meet some requirements.
    pub fn select() -> Selector {
        Selector::default()
    }
}

/// Requirements on a device. When none meets them, the error says what each one lacks.
///
/// ```
/// use cl_runtime::types::Version;
/// use cl_runtime::{Device, info};
///
/// let device = Device::select()
///     .min_version(Version::new(1, 2))
///     .extension("cl_khr_fp64")
///     .property(info::CL_DEVICE_GLOBAL_MEM_SIZE, |bytes| *bytes >= 1 << 28)
///     .best()?;
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Default)]
#[must_use = "a selector does nothing until `best` or `all` is called"]
pub struct Selector {
    requirements: Vec<Requirement>,
}

/// Says how a device falls short, if it does.
type Requirement = Box<dyn Fn(&Candidate) -> Option<String> + Send + Sync>;

struct Candidate {
    device: Device,
    /// `platform.device`, as in the report.
    position: String,
}

impl Selector {
    /// It is of one of these types.
    pub fn of_type(self, types: DeviceType) -> Self {
        self.require(info::CL_DEVICE_TYPE, format!(", not {types}"), move |own| {
            own.intersects(types)
        })
    }

    /// Its vendor's name contains this text, in any letter case.
    pub fn vendor(self, text: &str) -> Self {
        self.containing(info::CL_DEVICE_VENDOR, text)
    }

    /// Its name contains this text, in any letter case.
    pub fn name(self, text: &str) -> Self {
        self.containing(info::CL_DEVICE_NAME, text)
    }

    /// It has this version of OpenCL, or a later one.
    pub fn min_version(self, least: Version) -> Self {
        let shortfall = format!(", not {} or later", info::Need::Version(least));
        self.require(info::CL_DEVICE_VERSION, shortfall, move |text| {
            Version::from_text(text) >= Some(least)
        })
    }

    /// It has this extension.
    pub fn extension(self, name: &str) -> Self {
        let name = name.to_owned();
        self.with(move |candidate| match candidate.device.extensions() {
            Ok(extensions) => (!extensions.contains(&name)).then(|| format!("it lacks {name}")),
            Err(error) => Some(error.to_string()),
        })
    }

    /// Its value for `query` passes `test`.
    pub fn property<Q: Query<Kind = kind::Device> + 'static>(
        self,
        query: Q,
        test: impl Fn(&Q::Value) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.require(query, ", which fails the test".to_owned(), test)
    }

    /// It fits what a person typed: a position in the report such as `0.1`; `gpu`, `cpu` or
    /// `accelerator`; or a part of its name, its vendor's or its platform's, in any letter case.
    pub fn matching(self, words: &str) -> Self {
        let words = words.trim().to_lowercase();
        let is_position = words.split_once('.').is_some_and(|(platform, device)| {
            platform.parse::<usize>().is_ok() && device.parse::<usize>().is_ok()
        });
        match words.as_str() {
            "gpu" => self.of_type(DeviceType::GPU),
            "cpu" => self.of_type(DeviceType::CPU),
            "accelerator" => self.of_type(DeviceType::ACCELERATOR),
            _ if is_position => self.with(move |candidate| {
                (candidate.position != words).then(|| format!("it is not device {words}"))
            }),
            _ => self.with(move |Candidate { device, .. }| {
                let names = [device.name(), device.vendor(), device.platform().name()];
                let fits = names.iter().flatten().any(|name| name.to_lowercase().contains(&words));
                (!fits).then(|| format!("{words:?} is not in its name, vendor or platform"))
            }),
        }
    }

    /// The likely fastest device that meets the requirements, and `CL_RUNTIME_DEVICE` if it is set.
    pub fn best(self) -> Result<Device> {
        let words = std::env::var_os(OVERRIDE).unwrap_or_default().to_string_lossy().into_owned();
        let mut selector = self;
        if !words.trim().is_empty() {
            let chosen = Self::default().matching(&words);
            selector = selector.with(move |candidate| {
                let shortfall = chosen.shortfalls(candidate).pop()?;
                Some(format!("{OVERRIDE} is {words:?}, and {shortfall}"))
            });
        }
        Ok(selector.all()?.remove(0))
    }

    /// Every available device that meets the requirements, the likely fastest first. There is at
    /// least one.
    pub fn all(self) -> Result<Vec<Device>> {
        let selector =
            self.require(info::CL_DEVICE_AVAILABLE, String::new(), |available| *available);
        let (mut fitting, mut rejected) = (Vec::new(), Vec::new());
        for (p, platform) in Platform::all()?.iter().enumerate() {
            let devices = platform.devices().unwrap_or_else(|error| {
                rejected.push(format!("platform {p}: {error}"));
                Vec::new()
            });
            for (d, device) in devices.into_iter().enumerate() {
                let candidate = Candidate { device, position: format!("{p}.{d}") };
                match selector.shortfalls(&candidate).join("; ") {
                    none if none.is_empty() => fitting.push(candidate.device),
                    why => rejected.push(format!("{p}.{d} {}: {why}", candidate.device.label())),
                }
            }
        }
        fitting.sort_by_cached_key(|device| Reverse(likely_speed(device)));
        if fitting.is_empty() { Err(Error::NoDevice { rejected }) } else { Ok(fitting) }
    }

    fn shortfalls(&self, candidate: &Candidate) -> Vec<String> {
        self.requirements.iter().filter_map(|requirement| requirement(candidate)).collect()
    }

    fn containing(
        self,
        query: impl Query<Kind = kind::Device, Value = String> + 'static,
        text: &str,
    ) -> Self {
        let lower = text.to_lowercase();
        self.require(query, format!(", without {text:?}"), move |own| {
            own.to_lowercase().contains(&lower)
        })
    }

    fn require<Q: Query<Kind = kind::Device> + 'static>(
        self,
        _: Q,
        shortfall: String,
        test: impl Fn(&Q::Value) -> bool + Send + Sync + 'static,
    ) -> Self {
        let (key, read) = (Q::INFO.key, Q::read);
        let judge = move |device: &Device| match read(device) {
            Ok(value) if test(&value) => None,
            Ok(value) => Some(format!("{key} is {}{shortfall}", Into::<Value>::into(value))),
            Err(error) => Some(error.to_string()),
        };
        self.with(move |candidate| judge(&candidate.device))
    }

    fn with(
        mut self,
        requirement: impl Fn(&Candidate) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.requirements.push(Box::new(requirement));
        self
    }
}

/// Compute units are comparable only within one class of device, so the class comes first.
fn likely_speed(device: &Device) -> impl Ord + use<> {
    let types = device.device_type().unwrap_or_default();
    let is_cpu = types.contains(DeviceType::CPU);
    let is_gpu = types.contains(DeviceType::GPU);
    // A simulator such as Oclgrind claims every type.
    let is_real = !(is_cpu && is_gpu);
    let is_discrete = !is_cpu && device.host_unified_memory() != Ok(true);
    (is_real, !is_cpu, is_gpu, is_discrete, device.max_compute_units().unwrap_or(0))
}

impl fmt::Debug for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Selector").field("requirements", &self.requirements.len()).finish()
    }
}
