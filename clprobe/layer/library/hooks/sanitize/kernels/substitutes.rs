//! The rewritten kernels of one device, which the tool writes and we build.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use cl_profile::collect::digest;
use clprobe_layer::protocol::HostNs;
use clprobe_layer::protocol::substitute::{Answer, Code, Passed, Question, Variant};

use crate::hooks::capture::Refusal;
use crate::hooks::substitute::{Built, Device, ask_tool};
use crate::session::Session;
use crate::system::lock;
use crate::{driver, system};

/// Past this many, all are forgotten, so that a program which builds without end does not grow.
const MOST_KEPT: usize = 4096;

pub struct Substitute {
    pub built: Built,
    /// The tool's number for the rewritten program.
    pub id: u64,
    pub parameters: Vec<(String, Passed)>,
    pub variant: Variant,
    build_ns: HostNs,
    /// How long launches have taken that could have done without tracking writes.
    pub spare_ns: AtomicI64,
}

/// A kernel of the program: the ids of its sources, and its name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Original {
    pub units: Vec<u64>,
    pub name: String,
}

type Outcome = Result<Arc<Substitute>, String>;

#[derive(Default)]
pub struct Substitutes {
    by_original: Mutex<BTreeMap<(Original, Variant), Outcome>>,
    /// Each substitute by the digest of its code, since a program may build one source many times.
    by_digest: Mutex<BTreeMap<u128, Weak<Substitute>>>,
}

impl Substitutes {
    /// A substitute that has at least the checks of `wanted`.
    pub fn get(
        &self,
        session: &Session,
        device: &Device,
        original: &Original,
        wanted: Variant,
    ) -> Result<Arc<Substitute>, Refusal> {
        // A further build pays only once the launches have taken as long as the last did.
        let fuller =
            self.known(original, Variant { tracks_writes: true, ..wanted }).and_then(Result::ok);
        let is_fresh = |it: &Arc<Substitute>| it.spare_ns.load(Relaxed) < it.build_ns;
        let known = self.known(original, wanted).or(fuller.filter(is_fresh).map(Ok));
        let outcome = known.unwrap_or_else(|| {
            let outcome = system::uncancelled(|| self.make(session, device, original, wanted));
            let (outcome, mut kept) =
                (outcome.map_err(|Refusal(cause)| cause), lock(&self.by_original));
            let forgotten = (kept.len() >= MOST_KEPT).then(|| std::mem::take(&mut *kept));
            let replaced = kept.insert((original.clone(), wanted), outcome.clone());
            // Dropping a substitute calls the driver, which must not happen under a lock.
            drop((kept, forgotten, replaced));
            outcome
        });
        outcome.map_err(Refusal)
    }

    /// Whether the kernel has been built for exactly this local size.
    pub fn has_group(&self, original: &Original, group: [u64; 3]) -> bool {
        let first = (original.clone(), Variant::default());
        let kept = lock(&self.by_original);
        let mut own = kept.range(first..).take_while(|((it, _), _)| it == original);
        own.any(|((_, variant), _)| variant.group == Some(group))
    }

    fn known(&self, original: &Original, variant: Variant) -> Option<Outcome> {
        lock(&self.by_original).get(&(original.clone(), variant)).cloned()
    }

    fn make(
        &self,
        session: &Session,
        device: &Device,
        original: &Original,
        variant: Variant,
    ) -> Result<Arc<Substitute>, Refusal> {
        let (Code { id, options, source }, parameters) =
            rewrite(session, device, original, variant)?;
        let digest = digest([&id.to_ne_bytes()[..], options.as_bytes(), source.as_bytes()]).into();
        if let Some(known) = lock(&self.by_digest).get(&digest).and_then(Weak::upgrade) {
            return Ok(known);
        }
        let (began, built) = (system::now(), Built::new(device, &source, &options)?);
        let (build_ns, spare_ns) = (system::now() - began, AtomicI64::new(0));
        let substitute =
            Arc::new(Substitute { built, id, parameters, variant, build_ns, spare_ns });
        let mut by_digest = lock(&self.by_digest);
        by_digest.retain(|_, it| it.strong_count() > 0);
        by_digest.insert(digest, Arc::downgrade(&substitute));
        Ok(substitute)
    }
}

/// Gets the rewritten kernel from the tool, and builds each probe that the tool needs on the way.
fn rewrite(
    session: &Session,
    device: &Device,
    original: &Original,
    variant: Variant,
) -> Result<(Code, Vec<(String, Passed)>), Refusal> {
    // SAFETY: the device is alive.
    let text = |query| unsafe { device.driver.text(device.id, query) }.unwrap_or_default();
    let mut question = Question {
        device: [driver::DEVICE_NAME, driver::DRIVER_VERSION].map(text).join(" "),
        units: original.units.clone(),
        kernel: original.name.clone(),
        may_have_variables: false,
        variant,
        probed: None,
    };
    loop {
        match ask_tool(session, &question).ok_or("the tool did not answer")? {
            Answer::Refusal(cause) => return Err(Refusal(cause)),
            Answer::Kernel(code, parameters) => return Ok((code, parameters)),
            Answer::Probe(Code { id, options, source }) => {
                let names = Built::new(device, &source, &options)?.kernel_names(device);
                question.probed =
                    Some((id, names.ok_or("the driver does not name a program's kernels")?));
            }
        }
    }
}
