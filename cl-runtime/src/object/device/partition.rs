use super::Device;
use crate::error::Result;
use crate::ffi;
use crate::object::discovery;
use crate::object::handle::Owned;
use crate::types::{Partition, PartitionScheme};

impl Device {
    /// Splits the device into sub-devices, each with some of its compute units.
    ///
    /// # Errors
    /// [`Error::Unsupported`](crate::Error::Unsupported) if the device cannot be split in this way,
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) for an empty part, and
    /// [`Error::Call`](crate::Error::Call) if the driver refuses the sizes.
    #[inline]
    pub fn partition(&self, partition: &Partition) -> Result<Vec<Device>> {
        let (scheme, arguments): (_, Vec<usize>) = match partition {
            Partition::Equally(units) => (PartitionScheme::EQUALLY, vec![*units as usize]),
            Partition::ByCounts(counts) => {
                (PartitionScheme::BY_COUNTS, counts.iter().map(|units| *units as usize).collect())
            }
            Partition::ByAffinityDomain(domain) => {
                (PartitionScheme::BY_AFFINITY_DOMAIN, vec![domain.bits() as usize])
            }
            // We cannot tell where the driver would stop reading such a list.
            Partition::Other(scheme, _) => return Err(self.lacks("partitioning", scheme)),
        };
        ensure!(
            !arguments.is_empty() && !arguments.contains(&0),
            "{partition:?} asks for an empty sub-device"
        );
        self.require_version("partitioning", 1, 2)?;
        if !self.partition_properties()?.contains(&scheme) {
            return Err(self.lacks("partitioning", scheme));
        }

        let list = [&[scheme.code()], &arguments[..], &[0, 0]].concat();
        // SAFETY: the list ends in zeros, and `discovery` passes a buffer with that much room.
        let parts = discovery::list("sub-devices", |room, out, count| unsafe {
            ffi::clCreateSubDevices(self.raw, list.as_ptr(), room, out, count)
        })?;
        // SAFETY: each sub-device comes with one reference.
        let owned = parts.into_iter().map(|raw| unsafe { Owned::new(raw, ffi::clReleaseDevice) });
        Ok(owned
            .map(|handle| Self::new(handle.raw, self.platform(), Some((handle, self.clone()))))
            .collect())
    }
}
