//! Makes a profile small enough for its file to be opened again.

use std::borrow::Cow;
use std::io::{self, Write};

use crate::json::write_line;
use crate::statistics::OTHER;
use crate::{HostStats, Profile};

struct Counter(u64);

impl Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Collects bytes, and fails rather than hold more than `limit`.
struct Bounded {
    bytes: Vec<u8>,
    limit: u64,
}

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if (self.bytes.len() + bytes.len()) as u64 > self.limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn json_size(data: &impl serde::Serialize) -> io::Result<u64> {
    let mut counter = Counter(0);
    write_line(&mut counter, data).map(|()| counter.0)
}

impl Profile {
    /// Writes at most `limit` bytes of JSON. Nearly every profile fits, and is serialised only once.
    pub(super) fn write_json_within(&self, limit: u64, mut out: impl Write) -> io::Result<()> {
        let mut json = Bounded { bytes: Vec::new(), limit };
        if write_line(&mut json, self).is_ok() {
            return out.write_all(&json.bytes);
        }
        drop(json);
        write_line(out, &self.within(limit)?)
    }

    /// The profile in at most `limit` bytes of JSON. Its largest part is halved until it fits.
    fn within(&self, limit: u64) -> io::Result<Cow<'_, Self>> {
        let (mut profile, mut size) = (Cow::Borrowed(self), json_size(self)?);
        while size > limit {
            let smaller = profile.to_mut();
            let (timeline, processes) =
                (json_size(&smaller.timeline)?, json_size(&smaller.processes)?);
            let (commands, host) = (json_size(&smaller.commands)?, json_size(&smaller.host)?);
            if processes > timeline.max(commands).max(host) {
                smaller.halve_memory();
            } else if timeline >= commands.max(host) {
                smaller.timeline.halve();
            } else {
                if commands >= host {
                    smaller.halve_commands()
                } else {
                    smaller.halve_host()
                }
                smaller.warnings.push(format!("the smallest rows are counted as {OTHER}, to keep the file small enough to open"));
                // Joins the rows that now have one name, and the warning with an earlier one.
                smaller.extend([]);
            }
            let before = std::mem::replace(&mut size, json_size(smaller)?);
            if size >= before {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
        }
        Ok(profile)
    }

    fn halve_commands(&mut self) {
        let kept = self.commands.len() / 2;
        for row in &mut self.commands[kept..] {
            (row.name, row.scope, row.variants) = (OTHER.to_owned(), String::new(), Vec::new());
        }
    }

    fn halve_memory(&mut self) {
        for account in self.processes.iter_mut().filter_map(|process| process.account.as_mut()) {
            let higher = |pair: &[(u64, u64)]| (pair[0].0, pair[0].1.max(pair[pair.len() - 1].1));
            account.memory = account.memory.chunks(2).map(higher).collect();
        }
    }

    fn halve_host(&mut self) {
        let kept = self.host.len() / 2;
        self.host[kept..].iter_mut().for_each(|HostStats { name, .. }| OTHER.clone_into(name));
    }
}

#[cfg(test)]
mod tests {
    use crate::ledger::*;
    use crate::{CommandKind, Profile, Settings};

    #[test]
    fn a_profile_over_the_limit_keeps_its_counts_and_says_what_it_lost() {
        let mut ledger = Ledger::new(Settings::default(), Process::default());
        let device = ledger.add_device("a device");
        for index in 0..500 {
            let row = ledger.row_on(device, "", CommandKind::Kernel, &format!("kernel {index}"));
            ledger.enqueued(row, index, 0);
            (0..10).for_each(|_| ledger.host_span(&format!("scope {index}"), 1, 0, 1000));
        }
        let whole = ledger.profile(0);
        let within = |limit| {
            let mut json = Vec::new();
            whole.write_json_within(limit, &mut json).map(|()| json)
        };
        assert_eq!(serde_json::from_slice::<Profile>(&within(1 << 20).unwrap()).unwrap(), whole);

        let json = within(30_000).unwrap();
        let small: Profile = serde_json::from_slice(&json).unwrap();
        assert!((5000..30_000).contains(&json.len()), "{}", json.len());
        assert_eq!(small.commands.iter().map(|row| row.count).sum::<u64>(), 499 * 250);
        assert_eq!(small.host.iter().map(|row| row.times.timed).sum::<u64>(), 5000);
        assert_eq!(small.timeline.spans().len() as u64 + small.timeline.left_out(), 5000);
        let names = Vec::from_iter(small.timeline.spans().map(|span| span.name));
        assert_eq!([names[0], names[names.len() - 1]], ["scope 0", "scope 499"]);
        assert!(small.commands.iter().any(|row| row.name == "kernel 499"));
        assert!(small.warnings.iter().any(|warning| warning.contains("small enough")));
        assert!(within(10).is_err());
    }
}
