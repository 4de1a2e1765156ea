use anyhow::{Context as _, Result};
use cl_runtime::{Context, Device, Error, Program, Properties};

use super::registers;
use crate::isolate::channel::{compiling, doing};
use crate::isolate::job_data::{Build, KernelFacts, Registers};

pub fn build(device: &Device, source: &str, options: &str, folder: &str) -> Result<Build> {
    doing("creating a context");
    let (context, name) = (Context::new(device)?, device.name()?);
    // The folder changes only after the drivers have loaded, because they and the loader may be
    // named by relative paths.
    std::env::set_current_dir(folder).context("cannot enter the file's folder")?;
    compiling("building the file");
    let tells_registers =
        device.extensions().unwrap_or_default().iter().any(|name| name == registers::EXTENSION);
    let asks = tells_registers && !options.contains(registers::OPTION);
    let options = format!("{options} {}", if asks { registers::OPTION } else { "" });
    let program = match Program::build(&context, source, &options) {
        Err(Error::Build { status, logs, .. }) => {
            let log = logs.into_iter().map(|one| one.log).collect();
            let error = Some(status.to_string());
            return Ok(Build { device: name, error, log, kernels: Vec::new() });
        }
        built => built?,
    };

    compiling("reading the kernels");
    let log = program.build_info(device)?.build_log()?;
    let describe = |name: String| -> Result<KernelFacts> {
        let kernel = program.kernel(&name)?;
        let arguments = kernel.args().map(|argument| argument.properties()).collect();
        let on_device = kernel.work_group_info(device)?.properties();
        let (signature, registers) = (format!("{kernel:?}"), Registers::in_log(&log, &name));
        Ok(KernelFacts { name, signature, arguments, registers, on_device })
    };
    let kernels = program.kernel_names()?.into_iter().map(describe).collect::<Result<_>>()?;
    let log = if asks { registers::without_statistics(&log) } else { log };
    Ok(Build { device: name, error: None, log, kernels })
}
