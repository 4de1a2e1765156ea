//! Choosing a device.

use std::cmp::Reverse;
use std::fmt;

use crate::error::{Error, Result};
use crate::report::{board_name, device_label};
use crate::types::{DeviceType, Value, Version};
use crate::{Device, InfoSource, Platform, PropertyMap, Query, Report, info, kind};

/// The environment variable by which a program's user overrides its choice.
const OVERRIDE: &str = "CL_RUNTIME_DEVICE";

impl Device {
    /// The device that is likely to be fastest: a discrete GPU if there is one.
    ///
    /// The environment variable `CL_RUNTIME_DEVICE` overrides the choice, in the words of
    /// [`Selector::matching`].
    ///
    /// # Errors
    /// [`Error::NoLoader`] if OpenCL is not installed, and [`Error::NoDevice`] if there is no device.
    #[inline]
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
#[must_use = "a selector does nothing until it is tried on devices"]
pub struct Selector {
    requirements: Vec<Requirement>,
}

/// Says how a device falls short, if it does.
type Requirement = Box<dyn Fn(&Candidate<'_>) -> Option<String> + Send + Sync>;

type AnyDevice<'a> = dyn InfoSource<kind::Device> + 'a;

/// A live device or a saved one.
struct Candidate<'a> {
    device: &'a AnyDevice<'a>,
    platform: Option<&'a dyn InfoSource<kind::Platform>>,
    /// The platform's index and the device's, as in the report.
    position: Option<(usize, usize)>,
}

impl Selector {
    /// Requires one of these device types.
    #[inline]
    pub fn of_type(self, types: DeviceType) -> Self {
        self.require(info::CL_DEVICE_TYPE, format!(", not {types}"), move |own| {
            own.intersects(types)
        })
    }

    /// Requires the vendor's name to contain this text, in any letter case.
    #[inline]
    pub fn vendor(self, text: &str) -> Self {
        self.containing(info::CL_DEVICE_VENDOR, text)
    }

    /// Requires the device's name, or on AMD its board's, to contain this text, in any letter case.
    #[inline]
    pub fn name(self, text: &str) -> Self {
        let (by_name, lower) =
            (Self::default().containing(info::CL_DEVICE_NAME, text), text.to_lowercase());
        self.with(move |candidate| {
            let is_on_board = |board: String| board.to_lowercase().contains(&lower);
            by_name
                .shortfalls(candidate)
                .pop()
                .filter(|_| !board_name(candidate.device).is_some_and(is_on_board))
        })
    }

    /// Requires this version of OpenCL, or a later one.
    #[inline]
    pub fn min_version(self, least: Version) -> Self {
        let shortfall = format!(", not {} or later", info::Need::Version(least));
        self.require(info::CL_DEVICE_VERSION, shortfall, move |text| {
            Version::from_text(text) >= Some(least)
        })
    }

    /// Requires this extension.
    #[inline]
    pub fn extension(self, name: &str) -> Self {
        let name = name.to_owned();
        self.with(move |candidate| match info::CL_DEVICE_EXTENSIONS::read(candidate.device) {
            Ok(extensions) => (!extensions.contains(&name)).then(|| format!("it lacks {name}")),
            Err(error) => Some(error.to_string()),
        })
    }

    /// Requires the device's value for `query` to pass `test`.
    pub fn property<Q: Query<Kind = kind::Device> + 'static>(
        self,
        query: Q,
        test: impl Fn(&Q::Value) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.require(query, ", which fails the test".to_owned(), test)
    }

    /// Requires the device to fit what a person typed: a position in the report such as `0.1`; `gpu`,
    /// `cpu` or `accelerator`; or a part of its name, its board's, its vendor's or its platform's, in
    /// any letter case.
    #[inline]
    pub fn matching(self, words: &str) -> Self {
        let words = words.trim().to_lowercase();
        let position = words.split_once('.');
        let position =
            position.and_then(|(platform, device)| platform.parse().ok().zip(device.parse().ok()));
        match words.as_str() {
            "gpu" => self.of_type(DeviceType::GPU),
            "cpu" => self.of_type(DeviceType::CPU),
            "accelerator" => self.of_type(DeviceType::ACCELERATOR),
            _ if position.is_some() => self.with(move |candidate| {
                (candidate.position != position).then(|| format!("it is not device {words}"))
            }),
            _ => self.with(move |&Candidate { device, platform, .. }| {
                let names = [
                    device_label(device),
                    info::CL_DEVICE_VENDOR::read(device).ok(),
                    platform.and_then(|platform| info::CL_PLATFORM_NAME::read(platform).ok()),
                ];
                let fits = names.iter().flatten().any(|name| name.to_lowercase().contains(&words));
                (!fits).then(|| format!("{words:?} is not in its name, vendor or platform"))
            }),
        }
    }

    /// The likely fastest device that meets the requirements, and `CL_RUNTIME_DEVICE` if it is set.
    ///
    /// # Errors
    /// [`Error::NoDevice`], which says what each device lacks, or [`Error::NoLoader`].
    #[inline]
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

    /// Every available device that meets the requirements, the likely fastest first.
    ///
    /// # Errors
    /// [`Error::NoDevice`], which says what each device lacks, in place of an empty list.
    #[inline]
    pub fn all(self) -> Result<Vec<Device>> {
        let (platforms, mut rejected) = (Platform::all()?, Vec::new());
        let devices = platforms.iter().enumerate().map(|(p, platform)| {
            platform.devices().unwrap_or_else(|error| {
                rejected.push(format!("platform {p}: {error}"));
                Vec::new()
            })
        });
        let devices = Vec::from_iter(devices);
        let fitting =
            self.choose(platforms.iter().zip(devices.iter().map(Vec::as_slice)), rejected)?;
        Ok(fitting.into_iter().cloned().collect())
    }

    /// What [`all`](Self::all) would have given on the machine that the report describes.
    ///
    /// # Errors
    /// [`Error::NoDevice`], which says what each device lacks, in place of an empty list.
    #[inline]
    pub fn all_in(self, report: &Report) -> Result<Vec<&PropertyMap>> {
        self.choose(report.platforms.iter().map(|it| (&it.properties, &it.devices[..])), Vec::new())
    }

    /// Whether the report has a device at this position that meets the requirements, available or not.
    #[inline]
    pub fn accepts_in(&self, report: &Report, platform: usize, device: usize) -> bool {
        let position = Some((platform, device));
        let found =
            report.platforms.get(platform).and_then(|it| Some((it, it.devices.get(device)?)));
        found.is_some_and(|(platform, device)| {
            let platform: &dyn InfoSource<kind::Platform> = &platform.properties;
            self.shortfalls(&Candidate { device, platform: Some(platform), position }).is_empty()
        })
    }

    /// Tries the requirements on one device, live or saved.
    ///
    /// The device has no position and no platform here, so [`matching`](Self::matching) finds neither.
    ///
    /// # Errors
    /// [`Error::NoDevice`], which says what the device lacks.
    pub fn check(&self, device: &impl InfoSource<kind::Device>) -> Result<()> {
        let why = self.shortfalls(&Candidate { device, platform: None, position: None }).join("; ");
        if why.is_empty() {
            Ok(())
        } else {
            Err(Error::NoDevice { rejected: vec![rejection(device, &why)] })
        }
    }

    fn choose<'a, P: InfoSource<kind::Platform> + 'a, D: InfoSource<kind::Device>>(
        self,
        platforms: impl Iterator<Item = (&'a P, &'a [D])>,
        mut rejected: Vec<String>,
    ) -> Result<Vec<&'a D>> {
        let selector =
            self.with(|candidate| match info::CL_DEVICE_AVAILABLE::read(candidate.device) {
                Ok(true) | Err(Error::NotRecorded { .. }) => None,
                Ok(false) => Some("CL_DEVICE_AVAILABLE is false".to_owned()),
                Err(error) => Some(error.to_string()),
            });
        let mut fitting = Vec::new();
        for (p, (platform, devices)) in platforms.enumerate() {
            for (d, device) in devices.iter().enumerate() {
                let candidate =
                    Candidate { device, platform: Some(platform), position: Some((p, d)) };
                match selector.shortfalls(&candidate).join("; ") {
                    none if none.is_empty() => fitting.push(device),
                    why => rejected.push(format!("{p}.{d} {}", rejection(device, &why))),
                }
            }
        }
        fitting.sort_by_cached_key(|device| Reverse(likely_speed(*device)));
        if fitting.is_empty() { Err(Error::NoDevice { rejected }) } else { Ok(fitting) }
    }

    #[inline]
    fn shortfalls(&self, candidate: &Candidate<'_>) -> Vec<String> {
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
        let key = Q::INFO.key;
        self.with(move |candidate| match Q::read(candidate.device) {
            Ok(value) if test(&value) => None,
            Ok(value) => Some(format!("{key} is {}{shortfall}", Into::<Value>::into(value))),
            Err(error) => Some(error.to_string()),
        })
    }

    fn with(
        mut self,
        requirement: impl Fn(&Candidate<'_>) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.requirements.push(Box::new(requirement));
        self
    }
}

#[inline]
fn rejection(device: &AnyDevice<'_>, why: &str) -> String {
    format!("{}: {why}", device_label(device).as_deref().unwrap_or("an unnamed device"))
}

/// Compute units are comparable only within one class of device, so the class comes first.
#[inline]
fn likely_speed(device: &AnyDevice<'_>) -> impl Ord + use<> {
    let types = info::CL_DEVICE_TYPE::read(device).unwrap_or_default();
    let is_cpu = types.contains(DeviceType::CPU);
    let is_gpu = types.contains(DeviceType::GPU);
    // A simulator such as Oclgrind claims every type.
    let is_real = !(is_cpu && is_gpu);
    let is_discrete = !is_cpu && info::CL_DEVICE_HOST_UNIFIED_MEMORY::read(device) != Ok(true);
    let units = info::CL_DEVICE_MAX_COMPUTE_UNITS::read(device).unwrap_or(0);
    (is_real, !is_cpu, is_gpu, is_discrete, units)
}

impl fmt::Debug for Selector {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Selector").field("requirements", &self.requirements.len()).finish()
    }
}
