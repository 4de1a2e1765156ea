//! Reads the records of all threads of a process, in one order.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use clprobe_layer::protocol::records::{Header, Piece, Plain, Record};
use clprobe_layer::protocol::{CHUNK_WORDS, CHUNKS, Chunk, Segment, chunk};
use rustc_hash::FxHashMap;

/// A record has at most this many texts, each of at most this many bytes.
const MAX_TEXTS: usize = 4;
const MAX_TEXT_BYTES: usize = 256 << 20;

pub type Texts = [Vec<u8>; MAX_TEXTS];

/// Who wrote a record.
#[derive(Clone, Copy)]
pub struct Author {
    pub thread: u32,
    /// Threads take over the slots of those that have ended, so there are few.
    pub slot: u32,
}

pub struct Reader {
    /// How far each chunk has been read.
    positions: Vec<usize>,
    /// The order, the chunk and the position of each record of one pass.
    found: Vec<(u64, u16, u16)>,
    /// The texts that each thread has sent for its next record.
    texts: FxHashMap<u32, Texts>,
}

impl Reader {
    pub fn new() -> Self {
        Self { positions: vec![0; CHUNKS], found: Vec::new(), texts: FxHashMap::default() }
    }

    /// Visits the records that are new, and then gives their room back.
    pub fn read(
        &mut self,
        segment: &Segment,
        mut visit: impl FnMut(Author, Record, Option<Texts>),
    ) {
        // If a record is from before this moment, whatever caused it has been written by now, in
        // some chunk.
        let horizon = segment.order.load(Acquire);
        let spent =
            Vec::from_iter((0..CHUNKS).filter(|index| self.search(segment, *index, horizon)));
        self.found.sort_by_key(|(order, ..)| *order);
        let mut words = [0; CHUNK_WORDS];
        for &(_, index, position) in &self.found {
            let chunk = &segment.chunks[usize::from(index)];
            let Some(Header { tag, len, .. }) = header_at(chunk, position.into()) else { continue };
            let (words, cells) = (&mut words[..len], &chunk.words[usize::from(position) + 1..]);
            words.iter_mut().zip(cells).for_each(|(word, cell)| *word = cell.load(Relaxed));
            let author =
                Author { thread: chunk.thread.load(Relaxed), slot: chunk.slot.load(Relaxed) };
            match Record::from_words(tag, words) {
                Some(Record::Piece(piece)) => {
                    add(self.texts.entry(author.thread).or_default(), piece, &words[Piece::WORDS..])
                }
                Some(record) if self.texts.is_empty() => visit(author, record, None),
                Some(record) => visit(author, record, self.texts.remove(&author.thread)),
                None => {}
            }
        }
        self.found.clear();
        for &index in &spent {
            self.positions[index] = 0;
            segment.chunks[index].len.store(0, Relaxed);
            segment.states[index].store(chunk::FREE, Release);
        }
        if !spent.is_empty() {
            segment.progress.fetch_add(1, Release);
        }
    }

    /// Notes a chunk's new records from before `horizon`. Says whether they are the chunk's last.
    fn search(&mut self, segment: &Segment, index: usize, horizon: u64) -> bool {
        let state = segment.states[index].load(Acquire);
        if state == chunk::FREE {
            return false;
        }
        let (chunk, position) = (&segment.chunks[index], &mut self.positions[index]);
        let len = chunk.len.load(Acquire) as usize;
        while let Some(header) = (*position < len).then(|| header_at(chunk, *position)).flatten() {
            if header.order >= horizon {
                return false;
            }
            self.found.push((header.order, index as u16, *position as u16));
            *position += 1 + header.len;
        }
        state == chunk::FULL
    }
}

fn header_at(chunk: &Chunk, position: usize) -> Option<Header> {
    let header = Header::from_word(chunk.words.get(position)?.load(Relaxed))?;
    (position + header.len < CHUNK_WORDS).then_some(header)
}

fn add(texts: &mut Texts, piece: Piece, words: &[u64]) {
    if piece.is_first != 0 {
        *texts = Texts::default();
    }
    if let Some(text) =
        texts.get_mut(usize::from(piece.text)).filter(|it| it.len() < MAX_TEXT_BYTES)
    {
        text.extend(words.iter().flat_map(|word| word.to_ne_bytes()).take(piece.len as usize));
    }
}

/// A text from a driver, without the zeros and the white space that the driver may end it with.
pub fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .trim_end_matches(|it: char| it == '\0' || it.is_whitespace())
        .to_owned()
}
