//! What a capture must know and no query tells: how programs were built, and kernels' arguments.

use std::collections::BTreeMap;

use clprobe_layer::protocol::{Function, ObjectKind};

use crate::driver::Handle;

pub struct Inventory {
    /// The objects that can be arguments, each with the program's count of references.
    live: BTreeMap<Handle, (ObjectKind, u32)>,
    pub kernels: BTreeMap<Handle, Settings>,
    pub programs: BTreeMap<Handle, Origin>,
}

#[derive(Clone, Default)]
pub struct Settings {
    pub arguments: BTreeMap<u32, Setting>,
    /// Whether `clSetKernelExecInfo` has given the kernel memory beside its arguments.
    pub reaches_further: bool,
}

#[derive(Clone)]
pub enum Setting {
    Value(Vec<u8>),
    /// A size without a value, as for local memory.
    Room(usize),
    Object(ObjectKind, Handle),
    /// An address in SVM or USM.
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
        Self { live: BTreeMap::new(), kernels: BTreeMap::new(), programs: BTreeMap::new() }
    }

    pub fn created(&mut self, object: Handle, kind: ObjectKind, made_by: Function) {
        use ObjectKind::*;
        match kind {
            Buffer | Image | Pipe | Sampler | Queue => _ = self.live.insert(object, (kind, 1)),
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
            Some((_, 1)) => _ = self.live.remove(&object),
            Some((_, references)) => *references -= 1,
            None => {}
        }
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
