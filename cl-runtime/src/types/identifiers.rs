use std::fmt;

use super::decode::Fields;
use super::encode::{from_hex, number, saved_as_value};
use super::{Decode, FixedSize, Shape, Value};

/// The raw handle of an OpenCL object, only to show or compare. It holds no reference and is never
/// dereferenced, because drivers do answer with addresses that are not valid objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle(usize);

impl Handle {
    /// The address that the driver gave.
    #[inline]
    pub const fn address(self) -> usize {
        self.0
    }

    /// Whether there is no such object, as for the parent of a root device.
    #[inline]
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }
}

impl FixedSize for Handle {
    const SIZE: usize = usize::SIZE;

    #[inline]
    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        usize::from_bytes(bytes).map(Self)
    }

    #[inline]
    fn bytes_for(value: &Value) -> Option<Vec<u8>> {
        usize::bytes_for(&if *value == Value::Null { 0 } else { number(value)? }.into())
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

        impl FixedSize for $name {
            const SIZE: usize = $size;

            #[inline]
            fn from_bytes(bytes: &[u8]) -> Option<Self> {
                bytes.try_into().ok().map(Self)
            }

            #[inline]
            fn bytes_for(value: &Value) -> Option<Vec<u8>> {
                from_hex(&value.as_text()?).filter(|bytes| bytes.len() == $size)
            }
        }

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

impl FixedSize for PciAddress {
    const SIZE: usize = 4 * u32::SIZE;

    #[inline]
    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        Some(Self {
            domain: fields.next()?,
            bus: fields.next()?,
            device: fields.next()?,
            function: fields.next()?,
        })
    }

    #[inline]
    fn bytes_for(value: &Value) -> Option<Vec<u8>> {
        let text = value.as_text()?;
        let parts = text.split([':', '.']).map(|part| u32::from_str_radix(part, 16).ok());
        let parts: [u32; 4] = parts.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        Some(parts.map(u32::to_ne_bytes).concat())
    }
}

impl fmt::Display for PciAddress {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { domain, bus, device, function } = self;
        f.pad(&format!("{domain:04x}:{bus:02x}:{device:02x}.{function:x}"))
    }
}

saved_as_value!(Handle, Uuid, Luid, PciAddress);

const TYPE_PCIE: u32 = 1;

/// Decodes `cl_device_topology_amd` as a [`PciAddress`] in domain 0, or as `None` for a device that
/// is not on the PCI bus.
#[derive(Debug)]
pub enum TopologyAmd {}

impl Decode for TopologyAmd {
    type Value = Option<PciAddress>;
    const SHAPE: Shape = Shape::Fixed(24);

    #[inline]
    fn decode(reply: &[u8]) -> Option<Option<PciAddress>> {
        let mut fields = Fields(reply);
        let topology_type: u32 = fields.next()?;
        let &[.., bus, device, function] = fields.bytes(20)? else { return None };
        let (bus, device, function) = (bus.into(), device.into(), function.into());
        Some((topology_type == TYPE_PCIE).then_some(PciAddress {
            domain: 0,
            bus,
            device,
            function,
        }))
    }

    #[inline]
    fn reply_for(value: &Value) -> Option<Vec<u8>> {
        if *value == Value::Null {
            return Some(vec![0; 24]);
        }
        let PciAddress { bus, device, function, .. } =
            PciAddress::from_bytes(&PciAddress::bytes_for(value)?)?;
        let place = [bus.try_into().ok()?, device.try_into().ok()?, function.try_into().ok()?];
        Some([&TYPE_PCIE.to_ne_bytes()[..], &[0; 17], &place].concat())
    }
}
