//! Asking for a program's binaries in a child process, because PoCL compiles every kernel to answer
//! and may crash: `Fault::BinaryQueryCrashes`.

use std::{env, io, iter, ptr};

use super::names::POCL_CACHE_VARIABLES;
use super::{Program, trial};
use crate::error::{Error, Result};
use crate::fault::Fault;
use crate::ffi::{self, GetInfo, Raw, Slot};
use crate::object::Device;
use crate::query::read::once;
use crate::types::Handle;
use crate::{Query, info};

/// The largest binary that we believe in: 4 GiB less a byte.
pub(super) const MAX_BINARY_SIZE: usize = u32::MAX as usize;

/// Gets one binary for each device of the context.
type TakeBinaries<'a> = &'a dyn Fn(&[&[u8]]);

/// All that a child needs to ask the driver, so that it calls nothing else of this crate's objects.
pub(super) struct BinaryQuery {
    program: Raw,
    get_info: GetInfo,
    listed_devices: usize,
    positions: Vec<Option<usize>>,
    can_leave_folder: bool,
}

impl Program {
    /// Fails if asking for the binaries or their sizes would crash the driver.
    pub(super) fn require_binaries(&self) -> Result<()> {
        match self.needs_binary_trial() {
            true => self.0.binary_trial.get_or_init(|| self.try_binary_query()).clone(),
            false => Ok(()),
        }
    }

    pub(super) fn needs_binary_trial(&self) -> bool {
        let context = self.context();
        context.order().faults().has(Fault::BinaryQueryCrashes) && trial::is_possible(context)
    }

    /// The child leaves the compiled kernels in PoCL's folder, so they are not compiled again.
    fn try_binary_query(&self) -> Result<()> {
        // SAFETY: the program is alive.
        let reason = match unsafe { self.binary_query()?.in_child(&|| {}, None) } {
            Ok(true) => return Ok(()),
            Ok(false) => {
                "the driver crashes or hangs when it compiles one of the kernels: look for \
                          recursion, a `goto` around a barrier, or a very long name"
                    .to_owned()
            }
            Err(error) => format!("no child process could try the driver first: {error}"),
        };
        Err(Error::Other(format!("the program has no binary, because {reason}")))
    }

    pub(super) fn binary_query(&self) -> Result<BinaryQuery> {
        let (platform, listed) =
            (self.context().platform().raw, once(info::CL_PROGRAM_DEVICES, self)?);
        Ok(BinaryQuery {
            program: self.raw(),
            // SAFETY: the type is that of the function.
            get_info: unsafe { ffi::drivers_own(platform, Slot::GET_PROGRAM_INFO) }?,
            listed_devices: listed.len(),
            positions: self.positions_in(&listed),
            can_leave_folder: pocl_finds_files_from_anywhere(),
        })
    }

    /// Where each device of the context is in the driver's list of the program's devices. The driver's
    /// order need not be the context's, and PoCL lists a sub-device's root.
    pub(super) fn positions_in(&self, listed: &[Handle]) -> Vec<Option<usize>> {
        let position = |it: &Device| listed.iter().position(|at| at.address() == it.raw.0.addr());
        let of_lineage =
            |device: &Device| iter::successors(Some(device), |it| it.parent()).find_map(position);
        self.context().devices().iter().map(of_lineage).collect()
    }
}

impl BinaryQuery {
    /// Whether a child survives the query of the sizes. With `take`, the child also fetches the
    /// binaries, and calls that unless the driver refuses.
    ///
    /// # Safety
    /// The program is alive, and `take` does not panic.
    pub unsafe fn in_child(
        &self,
        on_fork: &(dyn Fn() + Sync),
        take: Option<TakeBinaries<'_>>,
    ) -> io::Result<bool> {
        /// The pauses between these add up to a minute, for another thread's long compilation.
        const MAX_FORKS: u32 = 80;

        let ask = || {
            if self.can_leave_folder {
                // Before some crashes PoCL draws the kernel into a file in the current folder.
                // Nobody can write in this one.
                let _ = env::set_current_dir("/proc");
            }
            let mut sizes = vec![0usize; self.listed_devices];
            // SAFETY: the caller keeps the program alive, and the sizes are the driver's.
            unsafe {
                if self.fill(info::CL_PROGRAM_BINARY_SIZES::INFO.id, &mut sizes)
                    && let Some(take) = take
                {
                    self.fetch(&sizes, take);
                }
            }
        };
        // SAFETY: as the caller promises.
        unsafe { trial::survives_after(on_fork, self.program, MAX_FORKS, &ask) }
    }

    /// # Safety
    /// The program is alive, and its binaries have these sizes.
    unsafe fn fetch(&self, sizes: &[usize], take: TakeBinaries<'_>) {
        if !sizes.iter().all(|size| (1..=MAX_BINARY_SIZE).contains(size)) {
            return;
        }
        let mut binaries = Vec::from_iter(sizes.iter().map(|size| vec![0u8; *size]));
        let mut places = Vec::from_iter(binaries.iter_mut().map(Vec::as_mut_ptr));
        // SAFETY: each place has the room that the driver asked for.
        if unsafe { self.fill(info::CL_PROGRAM_BINARIES::INFO.id, &mut places) } {
            let at = |position: &Option<usize>| position.map_or(&[][..], |index| &binaries[index]);
            take(&Vec::from_iter(self.positions.iter().map(at)));
        }
    }

    /// Whether the driver has answered.
    ///
    /// # Safety
    /// The program is alive, and `list` is what the query takes.
    unsafe fn fill<T>(&self, id: u32, list: &mut [T]) -> bool {
        let (room, list) = (size_of_val(list), list.as_mut_ptr().cast());
        // SAFETY: as the caller promises.
        unsafe { (self.get_info)(self.program, id, room, list, ptr::null_mut()) == 0 }
    }
}

/// Whether the paths to PoCL's cache and to its linker are all absolute.
fn pocl_finds_files_from_anywhere() -> bool {
    let mut lists =
        POCL_CACHE_VARIABLES.iter().chain(&["PATH", "LD_LIBRARY_PATH"]).filter_map(env::var_os);
    lists.all(|list| {
        env::split_paths(&list).all(|path| path.is_absolute() || path.as_os_str().is_empty())
    })
}
