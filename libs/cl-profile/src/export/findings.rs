//! Puts a finding into words, and saves it with both its words and its data.

use crate::statistics::{Evidence, Finding, FindingCode, Occupancy, SavedWords};
use crate::unit::{counted, shown_bytes, shown_time};

impl Finding {
    /// A sentence that tells what the program did, with the figures of the [`Evidence`].
    pub fn cause(&self) -> String {
        match (&self.saved_words, &self.evidence) {
            // The kernel may have been renamed since the sentence was saved.
            (Some(SavedWords { cause, row, .. }), _) if !row.is_empty() => {
                cause.replace(row, &self.row)
            }
            (Some(saved), _) => saved.cause.clone(),
            (None, Some(evidence)) => self.cause_from(evidence),
            (None, None) => String::new(),
        }
    }

    fn cause_from(&self, evidence: &Evidence) -> String {
        let Evidence { count, bytes, time, sites, .. } = *evidence;
        let (took, size, row) = (shown_time(time, None), shown_bytes(bytes), &self.row);
        let transfers = counted(count, evidence.command_kind.map_or("transfer", |it| it.name()));
        let cause = match self.code {
            FindingCode::SmallTransfers => {
                let each = shown_bytes(bytes / count.max(1));
                format!(
                    "{transfers} of about {each} each were enqueued back to back, and took {took}"
                )
            }
            FindingCode::PageableTransfer => {
                let speed = bytes as f64 / time.as_secs_f64() / 1e9;
                format!(
                    "{transfers} moved {size} of unpinned host memory in {took}, at {speed:.1} GB/s"
                )
            }
            FindingCode::RepeatedUpload => {
                format!("{transfers} sent {size} that the buffer already held, and took {took}")
            }
            FindingCode::SyncAfterEachLaunch => format!(
                "the host waited after each of {count} short launches, such as those of {row}, and read no result; this took {took}"
            ),
            FindingCode::RepeatedBuild => format!(
                "{} had the same source, options and devices as an earlier build, and took {took}",
                counted(count, "build")
            ),
            FindingCode::AllocationChurn => format!(
                "{} were created and released where an earlier one could have been reused, and those calls took {took}",
                counted(count, evidence.object_kind.as_deref().unwrap_or("object"))
            ),
            FindingCode::UnderfilledLaunch => {
                let example = |Occupancy { variant, used_units, compute_units }: &_| {
                    format!(
                        ": {row} of size {variant} uses {used_units} of {compute_units} compute units"
                    )
                };
                let example = evidence.occupancy.as_ref().map(example).unwrap_or_default();
                let launches = counted(count, "launch");
                format!("{launches} left much of the device idle, and took {took}{example}")
            }
            FindingCode::ReadbackAfterEachLaunch => format!(
                "the host blocked on a read of about {} after each of {count} short launches, such as those of {row}; this took {took}",
                shown_bytes(bytes / count.max(1))
            ),
            FindingCode::RoundTrip => {
                let at = evidence.download_site.as_ref().map(|site| format!(" at {site}"));
                format!(
                    "{} sent back {size} that the program had downloaded{} and not changed; both ways took {took}",
                    counted(count, "upload"),
                    at.unwrap_or_default()
                )
            }
            FindingCode::RebuildForAConstant => format!(
                "{} differed from an earlier build only in numbers in the source or the options, and took {took}",
                counted(count, "build")
            ),
            FindingCode::Unknown(_) => String::new(),
        };
        if sites > 1 {
            format!("{cause}; this is the costliest of {sites} call sites that are added up")
        } else {
            cause
        }
    }

    /// A sentence that tells what to change in the program.
    pub fn cure(&self) -> &str {
        if let Some(saved) = &self.saved_words {
            return &saved.cure;
        }
        match self.code {
            FindingCode::SmallTransfers => {
                "gather the data in one buffer, and move it with one transfer"
            }
            FindingCode::PageableTransfer => {
                "pin the host memory: create a buffer with CL_MEM_ALLOC_HOST_PTR, map it, and keep the host's data in that mapping"
            }
            FindingCode::RepeatedUpload => {
                "write the data once, and write it again only when it has changed"
            }
            FindingCode::SyncAfterEachLaunch => {
                "enqueue all the launches, and wait once at the end: an in-order queue runs them in order"
            }
            FindingCode::RepeatedBuild => {
                "build once and keep the program and its context, or cache the program's binary"
            }
            FindingCode::AllocationChurn => {
                "create the objects once, outside the loop, and reuse them"
            }
            FindingCode::UnderfilledLaunch => {
                "split the work into more work-groups, or combine several small launches into one"
            }
            FindingCode::ReadbackAfterEachLaunch => {
                "keep the values on the device, for the next kernel or for one read at the end; if they decide when to stop, read them only every few dozen launches"
            }
            FindingCode::RoundTrip => {
                "leave the data on the device: give the next kernel the same buffer, or use clEnqueueCopyBuffer, and download only what the host needs"
            }
            FindingCode::RebuildForAConstant => {
                "build once, and pass the numbers that change as arguments of the kernel; if a library does the building, give it fewer different sizes"
            }
            FindingCode::Unknown(_) => "",
        }
    }
}

#[cfg(feature = "serde")]
mod saved {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::statistics::{Evidence, Finding, FindingCode, SavedWords, Site, nanoseconds};

    /// A file has the sentences too, for scripts and for releases that do not know the code.
    #[derive(Serialize, Deserialize)]
    #[serde(expecting = "a finding")]
    struct Saved {
        code: String,
        cause: String,
        cure: String,
        #[serde(rename = "cost_ns", with = "nanoseconds")]
        cost: Duration,
        site: Option<Site>,
        #[serde(default)]
        row: String,
        #[serde(default, rename = "summed_cost_ns", with = "nanoseconds")]
        summed_cost: Duration,
        #[serde(skip_serializing_if = "Option::is_none")]
        evidence: Option<Evidence>,
    }

    impl Serialize for Finding {
        fn serialize<S: Serializer>(&self, file: S) -> Result<S::Ok, S::Error> {
            let (code, cause, cure) = (self.code.to_string(), self.cause(), self.cure().to_owned());
            let Self { cost, site, row, summed_cost, evidence, .. } = self.clone();
            Saved { code, cause, cure, cost, site, row, summed_cost, evidence }.serialize(file)
        }
    }

    impl<'de> Deserialize<'de> for Finding {
        fn deserialize<D: Deserializer<'de>>(file: D) -> Result<Self, D::Error> {
            let Saved { code, cause, cure, cost, site, row, summed_cost, evidence } =
                Saved::deserialize(file)?;
            let known = FindingCode::ALL.iter().find(|known| known.name() == code).cloned();
            let saved_words = (known.is_none() || evidence.is_none()).then(|| SavedWords {
                cause,
                cure,
                row: row.clone(),
            });
            let code = known.unwrap_or(FindingCode::Unknown(code));
            Ok(Self { code, cost, site, row, evidence, summed_cost, saved_words })
        }
    }
}
