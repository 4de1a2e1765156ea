//! Runs a program's launches again, one after another, and judges the program's results.

// Each module imports only from those above it.
mod codes;
mod store;

mod bench;

mod examine;

use std::mem::ManuallyDrop;

use anyhow::Result;
use cl_runtime::{Context, Device, Queue};

use self::bench::Bench;
use self::codes::Codes;
use self::store::Store;
use crate::isolate::channel::{doing, send};
use crate::isolate::protocol::Message;
use crate::isolate::rerun::{Judgement, Purpose, Rerun};

/// Serves until the tool hangs up. An error may have spoilt the context, so it ends the worker.
pub fn serve(device: &Device, lines: impl Iterator<Item = String>) -> Result<()> {
    doing("creating a context");
    // Nothing is released at the end, because that may wait for a kernel that has crashed.
    let context = ManuallyDrop::new(Context::new(device)?);
    let queue = ManuallyDrop::new(Queue::new(&context, device)?);
    let mut codes = ManuallyDrop::new(Codes::default());
    let mut store = ManuallyDrop::new(Store::new(device.global_mem_size()?));
    for line in lines {
        let mut rerun: Rerun = serde_json::from_str(&line)?;
        codes.add(rerun.code, rerun.recipe.take());
        let judgement = match Bench::new(&queue, &rerun, &mut codes, &mut store) {
            Ok(mut bench) => match &rerun.purpose {
                &Purpose::Compare { may_experiment, has_differed } => {
                    examine::compare(&mut bench, may_experiment, has_differed)?
                }
                Purpose::Confirm { found, may_overlap } => {
                    examine::confirm(&mut bench, found, *may_overlap)?
                }
                Purpose::Show => bench.run_first()?.map_or(Judgement::Equal, Judgement::Unchecked),
            },
            Err(error) => Judgement::Unchecked(format!("{error:#}")),
        };
        send(Message::Judged(judgement));
        send(Message::Done);
    }
    Ok(())
}
