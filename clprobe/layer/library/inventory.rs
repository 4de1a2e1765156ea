//! What it takes to copy or replace a launch, and no query tells: how programs were built, and kernels' arguments.

use std::collections::{BTreeMap, BTreeSet};

use clprobe_layer::protocol::{Function, ObjectKind};

use crate::driver::Handle;

pub struct Inventory {
    /// The contexts and the objects that can be arguments, each with the program's count of references.
    live: BTreeMap<Handle, (ObjectKind, u32)>,
    /// The addresses of the live allocations of USM.
    usm: BTreeSet<Handle>,
    /// The buffers that were made without contents, and that no command has named yet.
    pub unused: BTreeSet<Handle>,
    /// Counts the objects and the commands that may have given memory other contents.
    pub changes: u64,
    pub kernels: BTreeMap<Handle, Settings>,
    pub programs: BTreeMap<Handle, Origin>,
}

#[derive(Clone, Default)]
pub struct Settings {
    pub arguments: BTreeMap<u32, Setting>,
    /// The parameters of `clSetKernelExecInfo` whose latest value is not zero.
    pub exec_info: BTreeSet<u32>,
}

#[derive(Clone)]
pub enum Setting {
    Value(Vec<u8>),
    /// A size without a value, as for local memory.
    Room(usize),
    Object(ObjectKind, Handle),
    /// An address in SVM, in USM or in a buffer.
    Address(ObjectKind),
}

pub struct Origin {
    pub made_by: Function,
    /// Whether the program was given specialization constants, which only its binary holds.
    pub is_specialized: bool,
    /// The program's builds, with the latest last.
    pub builds: Vec<Build>,
}

/// A build, a compilation or a link.
#[derive(Clone)]
pub struct Build {
    /// The devices that were named. The list is empty for all of the program's devices.
    pub devices: Vec<Handle>,
    pub options: Vec<u8>,
    /// The ids under which the tool has the build's sources. The list is empty unless the program
    /// was made of source alone.
    pub units: Vec<u64>,
}

impl Origin {
    pub fn build_for(&self, device: Handle) -> Option<&Build> {
        self.builds.iter().rfind(|it| it.devices.is_empty() || it.devices.contains(&device))
    }
}

impl Inventory {
    pub const fn new() -> Self {
        Self {
            live: BTreeMap::new(),
            usm: BTreeSet::new(),
            unused: BTreeSet::new(),
            changes: 0,
            kernels: BTreeMap::new(),
            programs: BTreeMap::new(),
        }
    }

    pub fn created(&mut self, object: Handle, kind: ObjectKind, made_by: Function) {
        use ObjectKind::*;
        self.changes += u64::from(kind.is_memory());
        match kind {
            Buffer | Image | Pipe | Sampler | Queue | Context => {
                _ = self.live.insert(object, (kind, 1))
            }
            Usm => _ = self.usm.insert(object),
            // The handlers of these two functions have described the new object already.
            _ if matches!(made_by, Function::clCloneKernel | Function::clLinkProgram) => {}
            Kernel => _ = self.kernels.remove(&object),
            Program => {
                let origin = Origin { made_by, is_specialized: false, builds: Vec::new() };
                self.programs.insert(object, origin);
            }
            _ => {}
        }
    }

    pub fn retained(&mut self, object: Handle) {
        if let Some((_, references)) = self.live.get_mut(&object) {
            *references = references.saturating_add(1);
        }
    }

    pub fn released(&mut self, object: Handle) {
        match self.live.get_mut(&object) {
            Some((_, 1)) => {
                self.live.remove(&object);
                self.unused.remove(&object);
            }
            Some((_, references)) => *references -= 1,
            None => _ = self.usm.remove(&object),
        }
    }

    /// The setting that lets a kernel reach memory beside its arguments, if it has one.
    pub fn further_reach(&self, settings: &Settings) -> Option<&'static str> {
        settings.exec_info.iter().find_map(|parameter| match parameter {
            0x11b6 => Some("CL_KERNEL_EXEC_INFO_SVM_PTRS"),
            0x11b7 => Some("CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM"),
            0x11bb => Some("CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR"),
            // DPC++ turns these three on for every kernel, also in a program that has only buffers.
            0x4200..=0x4202 if !self.usm.is_empty() => Some("indirect access to USM"),
            0x4203 => Some("CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL"),
            0x5002 => Some("CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT"),
            _ => None,
        })
    }

    pub fn kind_of(&self, object: Handle) -> Option<ObjectKind> {
        self.live.get(&object).map(|(kind, _)| *kind)
    }

    /// Interprets a kernel's argument. Its bytes count as a handle only if they are the address of
    /// a live object.
    pub fn setting_of(&self, bytes: &[u8]) -> Setting {
        let handle = bytes.try_into().ok().map(usize::from_ne_bytes).map(Handle::at);
        let object = handle.and_then(|handle| Some(Setting::Object(self.kind_of(handle)?, handle)));
        object.unwrap_or_else(|| Setting::Value(bytes.to_vec()))
    }

    pub fn set(&mut self, kernel: Handle, index: u32, setting: Setting) {
        self.kernels.entry(kernel).or_default().arguments.insert(index, setting);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indirect_access_to_usm_matters_only_while_there_is_usm() {
        let (mut inventory, address) = (Inventory::new(), Handle::at(0x1000));
        let with = |parameter| Settings { exec_info: [parameter].into(), ..Settings::default() };
        let reaches = |it: &Inventory| {
            [0x4200, 0x5002, 0x11bb].map(|id| it.further_reach(&with(id)).is_some())
        };
        assert_eq!(reaches(&inventory), [false, true, true]);
        inventory.created(address, ObjectKind::Usm, Function::clSharedMemAllocINTEL);
        assert_eq!(reaches(&inventory), [true; 3]);
        inventory.released(address);
        assert_eq!(reaches(&inventory), [false, true, true]);
    }
}
