//! How the replies that hold a version, a handle, an id or a PCI address are decoded and encoded.

use super::decode::Fields;
use super::encode::{from_hex, number, saved_as_value};
use super::{Decode, FixedSize, Handle, Luid, PciAddress, Shape, Uuid, Value, Version};

/// `cl_version` packs 10 bits of major, 10 of minor and 12 of patch.
impl FixedSize for Version {
    const SIZE: usize = u32::SIZE;

    #[inline]
    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let packed = u32::from_bytes(bytes)?;
        let bits = |shift: u32, count: u32| ((packed >> shift) & ((1 << count) - 1)) as u16;
        Some(Self { major: bits(22, 10), minor: bits(12, 10), patch: bits(0, 12) })
    }

    #[inline]
    fn bytes_for(value: &Value) -> Option<Vec<u8>> {
        let parts = Vec::from_iter(value.as_text()?.splitn(3, '.').map(str::parse::<u32>));
        let [Ok(major @ ..1024), Ok(minor @ ..1024), Ok(patch @ ..4096)] = parts[..] else {
            return None;
        };
        Some((major << 22 | minor << 12 | patch).to_ne_bytes().into())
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

macro_rules! byte_ids {
    ($($name:ident),*) => {$(
        impl FixedSize for $name {
            const SIZE: usize = size_of::<Self>();

            #[inline]
            fn from_bytes(bytes: &[u8]) -> Option<Self> {
                bytes.try_into().ok().map(Self)
            }

            #[inline]
            fn bytes_for(value: &Value) -> Option<Vec<u8>> {
                from_hex(&value.as_text()?).filter(|bytes| bytes.len() == Self::SIZE)
            }
        }
    )*};
}

byte_ids!(Uuid, Luid);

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

saved_as_value!(Version, Handle, Uuid, Luid, PciAddress);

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
        let address = PciAddress { domain: 0, bus, device, function };
        Some((topology_type == TYPE_PCIE).then_some(address))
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
