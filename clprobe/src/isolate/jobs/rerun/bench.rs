//! One launch with its objects, ready to run as often as its judgement needs.

use std::mem::ManuallyDrop;
use std::rc::Rc;

use anyhow::{Result, ensure};
use cl_runtime::{Kernel, Queue, RawHandle, WorkSize};
use memmap2::Mmap;

use super::codes::{Code, Codes};
use super::store::Store;
use crate::capture::Manifest;
use crate::isolate::channel::compiling;
use crate::isolate::jobs::replay::loaded::{is_refusal, run, work_size};
use crate::isolate::jobs::replay::memory::Objects;
use crate::isolate::jobs::replay::program::is_constant;
use crate::isolate::rerun::{Purpose, Rerun, Snapshot};
use crate::replay::Local;

pub struct Bench<'a> {
    queue: &'a Queue,
    pub rerun: &'a Rerun,
    pub code: &'a mut Code,
    pub kernel: Kernel,
    /// Objects are not released after a failure, because that may wait for a kernel that has crashed.
    objects: ManuallyDrop<Objects<'a>>,
    store: &'a mut Store,
    /// The snapshot that each block's object is known to hold.
    holds: Vec<Option<Snapshot>>,
    /// The program's memory before and after the launch.
    pub before: Vec<Rc<Mmap>>,
    pub after: Vec<Rc<Mmap>>,
    /// The program's local size, unless this device refuses it.
    pub local: Local,
    is_running: bool,
}

impl<'a> Bench<'a> {
    pub fn new(
        queue: &'a Queue,
        rerun: &'a Rerun,
        codes: &'a mut Codes,
        store: &'a mut Store,
    ) -> Result<Self> {
        let (Rerun { manifest, blocks, .. }, context) = (rerun, queue.context());
        let code = codes.get(context, rerun.code)?;
        let kernel = code.kernel(&manifest.kernel)?;
        let (wanted, given) = (kernel.args().len(), manifest.arguments.len());
        ensure!(wanted == given, "it takes {wanted} arguments there, and not {given}");
        let before = blocks.iter().map(|it| store.map(&it.before.file)).collect::<Result<_>>()?;
        let after = blocks.iter().map(|it| store.map(&it.after.file)).collect::<Result<_>>()?;
        let mut holds = Vec::new();
        let objects = Objects::new(context, manifest, kernel.args(), |index, form| {
            let (block, held) = store.take(context, blocks[index].id, form)?;
            holds.push(held);
            Ok(block)
        })?;
        let (objects, local) = (ManuallyDrop::new(objects), manifest.local.clone());
        Ok(Self {
            queue,
            rerun,
            code,
            kernel,
            objects,
            store,
            holds,
            before,
            after,
            local,
            is_running: false,
        })
    }

    pub fn manifest(&self) -> &'a Manifest {
        &self.rerun.manifest
    }

    pub fn size(&self) -> WorkSize {
        work_size(&self.manifest().global, &self.manifest().offset, &self.local)
    }

    /// Runs the launch from the program's inputs. Gives the cause if the device refuses it.
    pub fn run_first(&mut self) -> Result<Option<String>> {
        compiling("restoring the inputs");
        let is_shown = matches!(self.rerun.purpose, Purpose::Show);
        for (index, copies) in self.rerun.blocks.iter().enumerate() {
            // A tool is to see which buffers the program had not written.
            let is_there = self.holds[index].take().as_ref() == Some(&copies.before)
                || (is_shown && copies.is_unused);
            if !is_there {
                self.objects.blocks[index].memory.write(self.queue, &self.before[index])?;
            }
        }
        let mut outcome = self.launch(&self.kernel.clone(), self.size());
        let is_refused = |outcome: &Result<()>| outcome.as_ref().is_err_and(is_refusal);
        if is_refused(&outcome)
            && self.local.is_some()
            && !self.code.habits(&self.rerun.manifest).shares_in_groups
        {
            self.local = None;
            outcome = self.launch(&self.kernel.clone(), self.size());
        }
        match outcome {
            Err(error) if is_refusal(&error) => {
                self.is_running = false;
                Ok(Some(format!("{error:#}")))
            }
            other => other.map(|()| None),
        }
    }

    /// Runs `kernel` from these inputs, and gives all the memory afterwards.
    pub fn run_on(
        &mut self,
        kernel: &Kernel,
        size: WorkSize,
        inputs: &[impl AsRef<[u8]>],
    ) -> Result<Vec<Vec<u8>>> {
        compiling("restoring the inputs");
        self.holds.fill(None);
        for (block, bytes) in self.objects.blocks.iter().zip(inputs) {
            block.memory.write(self.queue, bytes.as_ref())?;
        }
        self.launch(kernel, size)?;
        self.results()
    }

    /// Runs `kernel` from the program's inputs.
    pub fn run_again(&mut self, kernel: &Kernel) -> Result<Vec<Vec<u8>>> {
        let before = self.before.clone();
        self.run_on(kernel, self.size(), &Vec::from_iter(before.iter().map(|it| &it[..])))
    }

    pub fn results(&self) -> Result<Vec<Vec<u8>>> {
        compiling("comparing the results");
        self.objects.blocks.iter().map(|block| block.memory.read(self.queue)).collect()
    }

    fn launch(&mut self, kernel: &Kernel, size: WorkSize) -> Result<()> {
        let manifest = self.manifest();
        let is_first = self.code.launched.insert((
            kernel.program().raw_handle().addr(),
            manifest.kernel.clone(),
            self.local.clone(),
        ));
        self.is_running = true;
        run(self.queue, kernel, (size, &self.objects.arguments), is_first)?;
        self.is_running = false;
        Ok(())
    }

    /// Whether `is_near` accepts each block that is not just as the program's device left it. It is given
    /// the block's index and its bytes.
    pub fn all_blocks(
        &mut self,
        mut is_near: impl FnMut(&mut Self, usize, &[u8]) -> bool,
    ) -> Result<bool> {
        compiling("comparing the results");
        for (index, copies) in self.rerun.blocks.iter().enumerate() {
            if copies.before != copies.after || !self.is_input(index) {
                let (block, queue) = (self.objects.blocks[index].clone(), self.queue);
                let look = |bytes: &[u8]| {
                    (*bytes != self.after[index][..]).then(|| is_near(self, index, bytes))
                };
                match block.inspect(queue, look)? {
                    Some(true) => continue,
                    Some(false) => return Ok(false),
                    None => {}
                }
            }
            self.holds[index] = Some(copies.after.clone());
        }
        Ok(true)
    }

    /// Whether only `const` and `constant` pointers lead into the block.
    fn is_input(&self, block: usize) -> bool {
        let mut each = self.manifest().arguments.iter().zip(self.kernel.args());
        each.all(|(it, parameter)| {
            it.given.place().is_none_or(|it| it.memory != block) || is_constant(&parameter)
        })
    }
}

impl Drop for Bench<'_> {
    fn drop(&mut self) {
        if !self.is_running {
            // SAFETY: the field is not used again.
            let Objects { blocks, .. } = unsafe { ManuallyDrop::take(&mut self.objects) };
            for ((block, copies), holds) in
                blocks.into_iter().zip(&self.rerun.blocks).zip(self.holds.drain(..))
            {
                self.store.keep(copies.id, copies.bytes, block, holds);
            }
        }
    }
}
