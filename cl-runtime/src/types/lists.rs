use std::marker::PhantomData;

use super::decode::{Fields, array, formats};
use super::encode::{each, from_hex, saved_as_value};
use super::{AffinityDomain, Decode, FixedSize, PartitionScheme, Shape, Value};

impl<T: FixedSize> Decode for Vec<T> {
    type Value = Self;
    const SHAPE: Shape = Shape::Long;

    #[inline]
    fn decode(reply: &[u8]) -> Option<Self> {
        array(reply, T::SIZE, T::from_bytes)
    }

    fn reply_for(value: &Value) -> Option<Vec<u8>> {
        each(value, T::bytes_for)
    }
}

formats! {
    Vec<u8> => Vec<u8>, Long, |reply| Some(reply.to_vec()), |value| from_hex(&value.as_text()?);
}

impl FixedSize for [usize; 3] {
    const SIZE: usize = size_of::<Self>();

    #[inline]
    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        let sizes = [fields.next()?, fields.next()?, fields.next()?];
        fields.0.iter().all(|byte| *byte == 0).then_some(sizes)
    }

    #[inline]
    fn bytes_for(value: &Value) -> Option<Vec<u8>> {
        Vec::<usize>::reply_for(value).filter(|bytes| bytes.len() == Self::SIZE)
    }
}

/// Decodes an array that may end with a terminating zero, as a `Vec<T>` without that zero.
#[derive(Debug)]
pub struct ZeroTerminated<T>(PhantomData<T>);

impl<T: FixedSize> Decode for ZeroTerminated<T> {
    type Value = Vec<T>;
    const SHAPE: Shape = Shape::Short;

    fn decode(reply: &[u8]) -> Option<Vec<T>> {
        let is_zero = |element: &[u8]| element.iter().all(|byte| *byte == 0);
        let end = reply.chunks(T::SIZE).position(is_zero);
        Vec::<T>::decode(end.map_or(reply, |end| &reply[..end * T::SIZE]))
    }

    fn reply_for(value: &Value) -> Option<Vec<u8>> {
        Some([each(value, T::bytes_for)?, vec![0; T::SIZE]].concat())
    }
}

/// How a sub-device was partitioned from its parent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Partition {
    /// As many sub-devices as fit, each with this many compute units.
    Equally(u32),
    /// One sub-device for each of these numbers of compute units.
    ByCounts(Vec<u32>),
    /// One sub-device for each cache or memory node of this kind.
    ByAffinityDomain(AffinityDomain),
    /// An extension's scheme, with the numbers that follow it.
    Other(PartitionScheme, Vec<u64>),
}

/// The value of `CL_DEVICE_PARTITION_TYPE`: `None` on a device that is not a sub-device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PartitionType(pub Option<Partition>);

impl PartitionType {
    #[inline]
    fn from_list(list: &[u64]) -> Option<Self> {
        let Some((&scheme, arguments)) = list.split_first().filter(|(scheme, _)| **scheme != 0)
        else {
            return Some(Self(None));
        };
        let counts = arguments.iter().take_while(|count| **count != 0);
        let mut counts = counts.map(|count| u32::try_from(*count).ok());
        Some(Self(Some(match PartitionScheme::from_code(scheme.try_into().ok()?) {
            PartitionScheme::EQUALLY => Partition::Equally(counts.next()??),
            PartitionScheme::BY_COUNTS => Partition::ByCounts(counts.collect::<Option<_>>()?),
            PartitionScheme::BY_AFFINITY_DOMAIN => {
                Partition::ByAffinityDomain(AffinityDomain::from_bits_retain(*arguments.first()?))
            }
            scheme => Partition::Other(scheme, arguments.to_vec()),
        })))
    }
}

/// Rebuilds the driver's list of partition properties from a saved [`PartitionType`].
#[inline]
fn partition_list(value: &Value) -> Option<Vec<u64>> {
    let items = value.as_list()?;
    let Some((scheme, arguments)) = items.split_first() else { return Some(vec![0]) };
    let scheme = PartitionScheme::from_bytes(&PartitionScheme::bytes_for(scheme)?)?;
    let mut list = vec![scheme.code() as u64];
    if scheme == PartitionScheme::BY_AFFINITY_DOMAIN {
        list.push(u64::from_bytes(&AffinityDomain::bytes_for(&Value::List(arguments.into()))?)?);
    } else {
        list.extend(arguments.iter().map(Value::as_u64).collect::<Option<Vec<_>>>()?);
    }
    Some(list)
}

saved_as_value!(PartitionType);

/// Decodes the 64-bit list of `cl_ext_device_fission` as a [`PartitionType`].
#[derive(Debug)]
pub enum PartitionExt {}

formats! {
    PartitionType => PartitionType, Short,
    |reply| Self::from_list(&Vec::from_iter(Vec::<usize>::decode(reply)?.iter().map(|it| *it as u64))),
    |value| Vec::<usize>::reply_for(&partition_list(value)?.into());

    PartitionExt => PartitionType, Short,
    |reply| PartitionType::from_list(&Vec::<u64>::decode(reply)?),
    |value| Vec::<u64>::reply_for(&partition_list(value)?.into());
}

/// The value holds the partition scheme, followed by the scheme's arguments.
impl From<PartitionType> for Value {
    #[inline]
    fn from(PartitionType(partition): PartitionType) -> Self {
        fn list<T: Into<Value>>(scheme: PartitionScheme, arguments: Vec<T>) -> Value {
            Value::List(
                [scheme.into()].into_iter().chain(arguments.into_iter().map(T::into)).collect(),
            )
        }
        match partition {
            None => Self::List(Vec::new()),
            Some(Partition::Equally(count)) => list(PartitionScheme::EQUALLY, vec![count]),
            Some(Partition::ByCounts(counts)) => list(PartitionScheme::BY_COUNTS, counts),
            Some(Partition::ByAffinityDomain(domain)) => {
                list(PartitionScheme::BY_AFFINITY_DOMAIN, domain.names())
            }
            Some(Partition::Other(scheme, arguments)) => list(scheme, arguments),
        }
    }
}

/// The format of `CL_PROGRAM_BINARIES`, which no generic read may ask for: the driver writes
/// through pointers in the caller's buffer.
#[derive(Debug)]
pub enum ProgramBinaries {}

impl Decode for ProgramBinaries {
    type Value = Vec<Vec<u8>>;
    const SHAPE: Shape = Shape::CallerPointers;

    fn decode(_: &[u8]) -> Option<Vec<Vec<u8>>> {
        None
    }
}
