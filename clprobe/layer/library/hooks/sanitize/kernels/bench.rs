//! All that we keep for one device of one context.

use std::sync::{Arc, Mutex, OnceLock};

use clprobe_layer::protocol::substitute::STATE_BYTES;

use super::substitutes::Substitutes;
use super::tools::Tools;
use crate::driver::{self, Handle};
use crate::hooks::capture::Refusal;
use crate::hooks::substitute::{ByContext, Device, Owned};
use crate::system::lock;

/// The most ends of runs of touched bytes that one search lists.
pub const MOST_EDGES: usize = 1 << 14;

/// The bench of each device.
pub static BENCHES: ByContext<Handle, Arc<Bench>> = ByContext::new();

pub struct Bench {
    pub device: Device,
    pub substitutes: Substitutes,
    tools: OnceLock<Tools>,
    idle: Mutex<Vec<Desk>>,
}

/// The buffers that one launch has to itself. An idle desk's state and footprints are all zeros.
pub struct Desk {
    /// What the checks have found, and the memory that takes stray accesses.
    pub state: Owned,
    /// Where the tools leave their results.
    pub list: Owned,
    /// The buffer of footprints, with its number of words.
    pub footprints: Option<(Owned, usize)>,
}

impl Bench {
    /// The queue must be one that the program has given to a launch.
    pub unsafe fn of(queue: Handle) -> Result<Arc<Self>, Refusal> {
        // SAFETY: the driver checks the queue as it would the launch's, and the queue keeps its context alive.
        unsafe {
            let driver = driver::of(queue);
            let place = driver
                .handle(queue, driver::QUEUE_CONTEXT)
                .zip(driver.handle(queue, driver::QUEUE_DEVICE));
            let (context, id) = place.ok_or("the driver does not describe its queue")?;
            if let Some(known) = BENCHES.get(context, &id) {
                return Ok(known);
            }
            let (device, (substitutes, tools, idle)) =
                (Device::new(driver, context, id)?, Default::default());
            Ok(BENCHES.keep(context, id, &Arc::new(Self { device, substitutes, tools, idle })))
        }
    }

    /// The tools, which are built when they are first needed.
    pub fn tools(&self) -> Result<&Tools, Refusal> {
        match self.tools.get() {
            Some(tools) => Ok(tools),
            None => Tools::new(&self.device).map(|tools| self.tools.get_or_init(|| tools)),
        }
    }

    pub fn take_desk(&self) -> Result<Desk, Refusal> {
        if let Some(desk) = lock(&self.idle).pop() {
            return Ok(desk);
        }
        let (state, list) =
            (self.device.buffer(STATE_BYTES)?, self.device.buffer(8 * (1 + MOST_EDGES))?);
        self.device.clear(&state, STATE_BYTES).map(|()| Desk { state, list, footprints: None })
    }

    pub fn give_back(&self, desk: Desk) {
        lock(&self.idle).push(desk);
    }
}
