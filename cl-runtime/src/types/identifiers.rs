use std::fmt;

/// The raw handle of an OpenCL object, only to show or compare. It holds no reference and is never
/// dereferenced, because drivers do answer with addresses that are not valid objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle(pub(super) usize);

impl Handle {
    /// The address that the driver gave.
    pub const fn address(self) -> usize {
        self.0
    }

    /// Whether there is no such object, as for the parent of a root device.
    #[inline]
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }
}

impl fmt::Display for Handle {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

#[inline]
pub(super) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

macro_rules! byte_ids {
    ($($(#[$doc:meta])* $name:ident[$size:literal];)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub [u8; $size]);

        impl fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&hex(&self.0))
            }
        }
    )*};
}

byte_ids! {
    /// Identifies a device or a driver across processes and APIs. Displayed as 32 hex digits.
    Uuid[16];
    /// Identifies a device on Windows until the next restart. Displayed as 16 hex digits.
    Luid[8];
}

/// Where a device sits on the PCI bus. Displayed as `lspci -D` does: `0000:86:00.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PciAddress {
    /// The PCI domain, also called the segment.
    pub domain: u32,
    /// The bus number within the domain.
    pub bus: u32,
    /// The device (slot) number on the bus.
    pub device: u32,
    /// The function number within the device.
    pub function: u32,
}

impl fmt::Display for PciAddress {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { domain, bus, device, function } = self;
        f.pad(&format!("{domain:04x}:{bus:02x}:{device:02x}.{function:x}"))
    }
}
