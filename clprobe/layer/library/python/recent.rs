//! Picks the frame that is the site, and remembers its line for the next call.
//!
//! Python frees code objects and strings, and soon makes others at the same addresses. So an address only
//! chooses where to look, and what is remembered there counts if the contents are the same.

use super::interpreter::{Frame, Interpreter, Line};
use super::origin::Origin;

const PLACES: usize = 509;

/// The files and lines that one thread has run lately. A thread that runs no Python keeps nothing.
#[derive(Default)]
pub struct RecentLines {
    files: Vec<Option<RecentFile>>,
    lines: Vec<Option<RecentLine>>,
}

struct RecentFile {
    name: Box<[u8]>,
    origin: Origin,
}

struct RecentLine {
    offset: usize,
    first_line: i32,
    file: Box<[u8]>,
    function: Box<[u8]>,
    /// The start of the table of lines, as far as it decides this line.
    table: Box<[u8]>,
    id: u32,
}

impl RecentLines {
    /// The id that `number` has given to the calling thread's line, unless the thread runs no Python.
    pub fn find(&mut self, python: &Interpreter, number: impl FnOnce(Line) -> u32) -> Option<u32> {
        let frame = self.site_among(python.frames())?;
        let (offset, first_line, table) = (frame.offset(), frame.first_line(), frame.line_table());
        let (file, function) = (frame.file(), frame.function());
        let place = place_in(&mut self.lines, frame.code / 16 + offset / 2);
        if let Some(known) = place
            && (known.offset, known.first_line) == (offset, first_line)
            && (&*known.file, &*known.function) == (file.bytes, function.bytes)
            && table.starts_with(&known.table)
        {
            return Some(known.id);
        }
        let (lines, used) = python.layout.lines_format.lines_to(offset, table);
        let line = lines.saturating_add(first_line.into()).try_into().unwrap_or(0);
        let id = number(Line { file: file.to_text(), function: function.to_text(), number: line });
        let (file, function, table) =
            (file.bytes.into(), function.bytes.into(), table.get(..used)?.into());
        *place = Some(RecentLine { offset, first_line, file, function, table, id });
        Some(id)
    }

    fn site_among<'a>(&mut self, frames: impl Iterator<Item = Frame<'a>>) -> Option<Frame<'a>> {
        let (mut best, mut typed) = (None, None);
        for frame in frames {
            match self.origin_of(frame) {
                Origin::Own => return Some(frame),
                Origin::Generated => {}
                Origin::CommandLine => typed = typed.or(Some(frame)),
                origin => {
                    // A string that a package has run is not one that the user has typed.
                    typed = typed.filter(|_| origin != Origin::Package);
                    best = best.filter(|(_, highest)| *highest >= origin).or(Some((frame, origin)));
                }
            }
        }
        typed.or(best.map(|(frame, _)| frame))
    }

    fn origin_of(&mut self, frame: Frame<'_>) -> Origin {
        let file = frame.file();
        let place = place_in(&mut self.files, file.bytes.as_ptr().addr() / 16);
        place.take_if(|known| *known.name != *file.bytes);
        let new = || RecentFile { name: file.bytes.into(), origin: Origin::of(&file.to_text()) };
        place.get_or_insert_with(new).origin
    }
}

fn place_in<T>(places: &mut Vec<Option<T>>, key: usize) -> &mut Option<T> {
    places.resize_with(PLACES, || None);
    &mut places[key % PLACES]
}
