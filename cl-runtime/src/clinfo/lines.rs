//! Reads the three forms that have one row on each line: clinfo's text, its `--raw`, and AMD's
//! text. A line that is not a row is skipped.

use super::cell;
use super::dump::{CUT_SHORT, Dump, is_of_platform, query_named};
use super::labels::{Bits, Meaning};
use super::row::{Form, Row, bare};

/// A longer line has not been wrapped by any terminal.
const WIDEST_TERMINAL: usize = 400;

pub(super) fn dumps_in(text: &str) -> Vec<Dump> {
    let mut reader = Reader::default();
    // clinfo ends every line, so a last line without an end may be cut, unless a fence closes it.
    let last = text.rsplit(['\n', '\r']).next().filter(|it| !it.trim_end().ends_with('`'));
    let (text, unended) = text.split_at(text.len() - last.map_or(0, str::len));
    for line in text.split(['\n', '\r']).filter(|line| !line.is_empty()) {
        match Row::of(line) {
            Some(row) => reader.read(&row),
            None => reader.read_other(bare(line)),
        }
    }
    reader.read_unended(unended);
    let is_closed =
        !unended.is_empty() || text.lines().last().is_some_and(|it| it.trim().is_empty());
    // The list may have been wrapped, and cut after its first line.
    if !is_closed
        && matches!(&reader.open, Some(Open::Extensions { text, .. }) if text.len() < WIDEST_TERMINAL)
    {
        reader.cut_short();
    }
    reader.end_dump();
    reader.dumps
}

#[derive(Default)]
struct Reader {
    dumps: Vec<Dump>,
    dump: Option<(Dump, Form)>,
    place: Place,
    open: Option<Open>,
}

#[derive(Default, PartialEq)]
enum Place {
    #[default]
    Platforms,
    /// Inside a device. Holds the raw form's tag for the device, such as `NV/0`.
    Device(String),
    OfflineDevices,
    /// Past the end of the dump. The rest names platforms and devices again, or is another
    /// program's output.
    AfterDump,
}

/// A value that takes several lines.
enum Open {
    /// A list of extensions, whose line a terminal or a mail program may have wrapped.
    Extensions {
        key: &'static str,
        text: String,
        is_wrapped: bool,
    },
    /// A list of names with versions, collected in the raw form's spelling.
    Versioned {
        key: &'static str,
        text: String,
    },
    Bits {
        key: &'static str,
        rows: &'static Bits,
        seen: Vec<(&'static str, bool)>,
    },
    WorkItemSizes(Vec<u64>),
}

impl Reader {
    /// Takes no value from the line, but learns from it whether the value before it is complete.
    fn read_unended(&mut self, line: &str) {
        let (is_row, line) = (Row::of(line).is_some(), bare(line));
        let may_be_extensions = is_more_extensions(line, true);
        if is_row {
            self.close_value();
            self.cut_short();
        } else if may_be_extensions && matches!(self.open, Some(Open::Extensions { .. })) {
            self.cut_short();
        }
    }

    fn cut_short(&mut self) {
        self.open = None;
        if let Some((dump, _)) = self.dump.as_mut().filter(|_| self.place != Place::AfterDump) {
            dump.problems.push(CUT_SHORT.to_owned());
        }
    }

    fn end_dump(&mut self) {
        // Only a later row shows that a list of several lines has ended.
        if let Some(Open::Versioned { .. } | Open::Extensions { is_wrapped: true, .. }) = self.open
        {
            self.cut_short();
        }
        self.close_value();
        // Other programs also print "Number of platforms", so a count alone is not a dump, unless
        // it is 0.
        let is_clinfos =
            |dump: &Dump| !dump.platforms.is_empty() || dump.announced_platforms == Some(0);
        self.dumps.extend(self.dump.take().map(|(dump, _)| dump).filter(is_clinfos));
        self.place = Place::Platforms;
    }

    fn read(&mut self, row: &Row<'_>) {
        let count = cell::number(row.cell);
        let is_elsewhere = self.place == Place::AfterDump
            || self.dump.as_ref().is_none_or(|(_, form)| *form != row.form);
        match row.meaning {
            Meaning::PlatformCount if count.is_some() => {
                self.end_dump();
                let mut dump = Dump::default();
                dump.announced_platforms = count;
                return self.dump = Some((dump, row.form));
            }
            Meaning::End if self.dump.is_some() => {
                self.close_value();
                return self.place = Place::AfterDump;
            }
            // An excerpt has no count of platforms.
            _ if self.dump.is_none() && begins_excerpt(row) => {
                self.dump = Some((Dump::default(), row.form));
            }
            _ if is_elsewhere => return,
            _ => {}
        }
        if !self.continues_value(row) {
            self.close_value();
            self.read_in_dump(row, count);
        }
    }

    fn read_in_dump(&mut self, row: &Row<'_>, count: Option<u64>) {
        let Self { dump: Some((dump, _)), place, open, .. } = self else { return };
        let is_platforms = match row.meaning {
            Meaning::Key(key) | Meaning::Versioned(key) => {
                query_named(key).is_some_and(is_of_platform)
            }
            _ => false,
        };
        let is_device = matches!(place, Place::Device(_));
        match row.meaning {
            Meaning::DeviceCount if count.is_some() => dump.begin_devices(count),
            Meaning::OfflineDevices => return *place = Place::OfflineDevices,
            _ if is_platforms => *place = Place::Platforms,
            _ if *place == Place::OfflineDevices => return,
            _ if begins_device(row, place, dump) => {
                dump.begin_device();
                *place = Place::Device(row.tag.to_owned());
            }
            _ if !is_device => return,
            _ => {}
        }
        match row.meaning {
            Meaning::Key(key) if key.ends_with("_EXTENSIONS") => {
                *open =
                    Some(Open::Extensions { key, text: row.cell.to_owned(), is_wrapped: false });
            }
            Meaning::Key(key) => dump.add_cell(key, row.cell),
            Meaning::Keys(keys) => add_parts(dump, keys, row.cell),
            Meaning::Versioned(key) => match name_and_version(row.cell) {
                Some(text) => *open = Some(Open::Versioned { key, text }),
                None => dump.add_cell(key, row.cell),
            },
            Meaning::Bits(key, rows) => *open = Some(Open::Bits { key, rows, seen: Vec::new() }),
            Meaning::WorkItemSize(0) => *open = count.map(|size| Open::WorkItemSizes(vec![size])),
            _ => {}
        }
    }

    fn continues_value(&mut self, row: &Row<'_>) -> bool {
        match (&mut self.open, row.meaning) {
            (Some(Open::Bits { seen, .. }), Meaning::Bit(name)) => {
                seen.extend(cell::truth(row.cell).map(|is_set| (name, is_set)));
            }
            (Some(Open::WorkItemSizes(sizes)), Meaning::WorkItemSize(index))
                if index == sizes.len() =>
            {
                sizes.extend(cell::number(row.cell));
            }
            _ => return false,
        }
        true
    }

    fn read_other(&mut self, line: &str) {
        match &mut self.open {
            Some(Open::Versioned { text, .. }) => text.extend(name_and_version(line)),
            Some(Open::Extensions { text, is_wrapped, .. })
                if is_more_extensions(line, *is_wrapped) =>
            {
                let begins_name = line.starts_with("cl_") || line.starts_with("cles_");
                text.extend([if begins_name { " " } else { "" }, line]);
                *is_wrapped = true;
            }
            Some(Open::Extensions { .. }) => self.close_value(),
            _ => {}
        }
    }

    fn close_value(&mut self) {
        let (Some(open), Some((dump, _))) = (self.open.take(), &mut self.dump) else { return };
        match open {
            Open::Extensions { key, text, .. } | Open::Versioned { key, text } => {
                dump.add_cell(key, &text);
            }
            Open::Bits { key, rows, seen } => {
                if rows.iter().all(|row| seen.iter().any(|(name, _)| name == row)) {
                    let set = seen.iter().filter(|(_, is_set)| *is_set).map(|(name, _)| *name);
                    dump.add_cell(key, &Vec::from_iter(set).join("|"));
                }
            }
            Open::WorkItemSizes(sizes) => {
                let dimensions = dump
                    .device()
                    .and_then(|it| it.get("CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS")?.as_u64());
                if dimensions.unwrap_or(3) == sizes.len() as u64 {
                    let sizes = Vec::from_iter(sizes.iter().map(u64::to_string));
                    dump.add_cell("CL_DEVICE_MAX_WORK_ITEM_SIZES", &sizes.join(" "));
                }
            }
        }
    }
}

fn is_first_of_device(row: &Row<'_>) -> bool {
    match row.form {
        // rocminfo prints this label too, but its value does not start with `CL_`.
        Form::Amd => row.meaning == Meaning::Key("CL_DEVICE_TYPE") && row.cell.starts_with("CL_"),
        Form::Text | Form::Raw => row.meaning == Meaning::Key("CL_DEVICE_NAME"),
    }
}

fn begins_excerpt(row: &Row<'_>) -> bool {
    let is_first_of_platform =
        matches!(row.meaning, Meaning::Key("CL_PLATFORM_NAME" | "CL_PLATFORM_PROFILE"));
    row.is_aligned && (is_first_of_platform || is_first_of_device(row) || !row.tag.is_empty())
}

fn begins_device(row: &Row<'_>, place: &Place, dump: &Dump) -> bool {
    let has_new_tag = !row.tag.is_empty() && !matches!(place, Place::Device(tag) if tag == row.tag);
    has_new_tag || (is_first_of_device(row) && (row.is_aligned || dump.awaits_device()))
}

/// Adds a cell that holds several keys' values, such as `16384x8192 pixels`, `8.6` or `64,
/// Little-Endian`.
fn add_parts(dump: &mut Dump, keys: &[&str], text: &str) {
    let text = text.split('(').next().unwrap_or(text);
    let parts = Vec::from_iter(text.trim_end_matches("pixels").split(['x', '/', '.', ',']));
    if parts.len() == keys.len() {
        keys.iter().zip(parts).for_each(|(key, part)| dump.add_cell(key, part));
    }
}

/// Rewrites the text form's `cl_khr_icd   0x400000 (1.0.0)` as the raw form's `cl_khr_icd:0x400000
/// `.
fn name_and_version(line: &str) -> Option<String> {
    let (rest, _) = line.strip_suffix(')')?.rsplit_once('(')?;
    let (name, packed) = rest.trim_end().rsplit_once(char::is_whitespace)?;
    let name = name.trim_end();
    let is_name = name == "OpenCL C" || !name.contains([' ', ':']);
    (is_name && cell::number(packed).is_some()).then(|| format!("{name}:{packed} "))
}

/// Whether a line continues a wrapped list of extensions. Its first word may be the rest of a name,
/// but a lone word could also be prose.
fn is_more_extensions(line: &str, is_wrapped: bool) -> bool {
    let is_name = |word: &str| word.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    let mut words = line.split_whitespace();
    let first_fits = words.next().is_some_and(|first| {
        is_name(first)
            && (line.contains('_') || (is_wrapped && !first.starts_with(char::is_uppercase)))
    });
    first_fits && words.all(|word| is_name(word) && (word.starts_with("cl") || word == "c"))
}
