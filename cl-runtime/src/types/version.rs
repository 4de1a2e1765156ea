use std::fmt;

/// A version of OpenCL, of OpenCL C or of an extension. Versions compare as numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The 3 of 3.0.1.
    pub major: u16,
    /// The 0 of 3.0.1.
    pub minor: u16,
    /// The 1 of 3.0.1.
    pub patch: u16,
}

impl Version {
    /// The version `major.minor.0`.
    pub const fn new(major: u16, minor: u16) -> Self {
        Self { major, minor, patch: 0 }
    }

    /// The version in a `*_VERSION` string, if the driver wrote it as the specification asks.
    ///
    /// ```
    /// use cl_runtime::types::Version;
    ///
    /// assert_eq!(Version::from_text("OpenCL 3.0 CUDA"), Some(Version::new(3, 0)));
    /// assert_eq!(Version::from_text("OpenCL C 1.2"), Some(Version::new(1, 2)));
    /// assert_eq!(Version::from_text("vendor-1.5.0-RC1"), None);
    /// ```
    #[inline]
    pub fn from_text(text: &str) -> Option<Self> {
        let rest = text.strip_prefix("OpenCL ")?;
        let (major, rest) = rest.strip_prefix("C ").unwrap_or(rest).split_once('.')?;
        let minor = rest.split(|c: char| !c.is_ascii_digit()).next()?;
        Some(Self::new(major.parse().ok()?, minor.parse().ok()?))
    }

    /// Unpacks a value of `CL_DEVICE_IP_VERSION_INTEL` into the architecture, release and revision
    /// that Intel uses. Intel's GPU drivers do not pack these as a `cl_version`, so the query's own
    /// value has the right bits but the wrong numbers. Returns `None` for a CPU, whose value holds
    /// no architecture.
    ///
    /// ```
    /// use cl_runtime::types::Version;
    ///
    /// let arc_a770 = Version { major: 12, minor: 220, patch: 8 };
    /// assert_eq!(arc_a770.to_intel_architecture().unwrap().to_string(), "12.55.8");
    /// ```
    pub fn to_intel_architecture(self) -> Option<Self> {
        let Self { major, minor, patch } = self;
        match (major, minor >> 4) {
            (0, 0) => None,
            // Older drivers pack 16, 8 and 8 bits.
            (0, major) => {
                Some(Self { major, minor: (minor & 0xF) << 4 | patch >> 8, patch: patch & 0xFF })
            }
            // Newer drivers pack 10 bits, 8 bits, 8 unused bits and 6 bits.
            _ => Some(Self { major, minor: minor >> 2, patch: patch & 0x3F }),
        }
    }
}

impl fmt::Display for Version {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}.{}.{}", self.major, self.minor, self.patch))
    }
}

debug_as_display!(Version);
