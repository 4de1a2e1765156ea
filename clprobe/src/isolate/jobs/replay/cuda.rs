//! A replay through the CUDA driver, where NVIDIA's tools can see it. This worker calls no OpenCL.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cl_runtime::cuda::Region;

use super::cuda_driver::{Address, Cuda, Function};
use super::files::{self, PTX_FILE, result_file};
use super::trial::{Bench, Trial, running};
use crate::capture::{Given, Manifest};
use crate::isolate::Message;
use crate::isolate::channel::{compiling, send};
use crate::isolate::job_data::{Prepared, Replay};
use crate::isolate::judge::Judge;
use crate::replay::{Grid, Module, Outcome};

struct Launch {
    cuda: Cuda,
    function: Function,
    grid: Grid,
    local_bytes: u32,
    /// The address and size of each block of memory.
    blocks: Vec<(Address, usize)>,
    values: Vec<Vec<u8>>,
}

pub fn run(job: &Replay, prepared: &Prepared, has_opencl_results: bool) -> Result<()> {
    let Replay { capture, standard, runs, for_cuda, .. } = job;
    let folder = for_cuda.as_ref().context("OpenCL's replay has left no folder")?;
    let manifest = &capture.manifest;
    let local =
        prepared.locals.first().cloned().flatten().context("no local size fits the launch")?;
    let launch = Launch::new(manifest, folder, prepared.uuid, &local);
    let launch = launch.context("cannot run it through CUDA")?;
    let results = (0..manifest.memory.len()).map(|block| files::map(&result_file(folder, block)));
    let judge = Judge::new(standard, &manifest.arguments, &prepared.parameters)?;
    let mut trial = Trial::new(standard, judge, *runs)?;
    trial.opencl = has_opencl_results.then(|| results.collect()).transpose()?;
    let outcome = trial.run(&launch, Some(local.clone()), None);
    send(Message::Tried(outcome.unwrap_or_else(|error| Outcome::failed(Some(local), error))));
    Ok(())
}

impl Launch {
    fn new(
        manifest: &Manifest,
        folder: &Path,
        uuid: Option<[u8; 16]>,
        local: &[usize],
    ) -> Result<Self> {
        let binary = fs::read(folder.join(PTX_FILE))?;
        let ptx =
            String::from_utf8_lossy(binary.split(|byte| *byte == 0).next().unwrap_or_default());
        let grown =
            Vec::from_iter(manifest.arguments.iter().map(|argument| match argument.given {
                Given::Local { bytes } => {
                    Given::Local { bytes: bytes.saturating_mul(manifest.local_growth(Some(local))) }
                }
                ref other => other.clone(),
            }));
        let arguments = Vec::from_iter(&grown);
        let grid = Grid::new(&manifest.global, local, manifest.offset.as_deref())?;
        let module = Module::translate(&ptx, &manifest.kernel, &arguments, &grid)?;
        compiling("loading the kernel into CUDA");
        let cuda = Cuda::open(uuid)?;
        let function = cuda.load(&module, &manifest.kernel)?;
        let sizes = manifest.memory.iter().map(|block| block.before.bytes);
        let blocks =
            sizes.map(|size| Ok((cuda.allocate(size)?, size))).collect::<Result<Vec<_>>>()?;
        let mut values = Vec::new();
        for (index, (given, size)) in arguments.into_iter().zip(module.parameters).enumerate() {
            let value = match given {
                Given::Value { hex } => hex.clone(),
                Given::Buffer { place, .. } => {
                    (blocks[place.memory].0.0 + place.offset as u64).to_ne_bytes().into()
                }
                _ => vec![0; size],
            };
            let len = value.len();
            ensure!(len == size, "argument {index} has {len} bytes, and its PTX takes {size}");
            values.push(value);
        }
        let local_bytes = module.local_bytes.try_into()?;
        Ok(Self { cuda, function, grid, local_bytes, blocks, values })
    }
}

impl Bench for Launch {
    fn write(&self, block: usize, bytes: &[u8]) -> Result<()> {
        self.cuda.write(self.blocks[block].0, bytes)
    }

    /// A profiling tool is shown only the first launch.
    fn launch(&self, is_first: bool) -> Result<Option<Duration>> {
        let _shown = is_first.then(Region::enter).transpose()?;
        running();
        // SAFETY: each value has been given the size of its parameter.
        unsafe { self.cuda.launch(self.function, &self.grid, self.local_bytes, &self.values) }
            .map(Some)
    }

    fn read(&self, block: usize) -> Result<Vec<u8>> {
        let (address, size) = self.blocks[block];
        self.cuda.read(address, size)
    }
}
