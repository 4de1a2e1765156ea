//! Numbering the places from which calls come: stacks, which the tool turns into lines of source, and
//! lines of Python.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use clprobe_layer::protocol::records::{Mappings, NO_LINE, NO_SITE, PythonLine, Site};
use clprobe_layer::protocol::{Function, MAX_SITES, Segment};

use crate::objects::objects;
use crate::python::{self, Interpreter, Line, RecentLines};
use crate::stack::Stack;
use crate::stream::Writer;
use crate::system::{self, lock};

/// A thread remembers this many stacks for each of this many classes of call.
const STACKS_PER_CLASS: usize = 128;
const CLASSES: usize = 61;

/// The sites of the process.
pub struct Sites {
    segment: &'static Segment,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// By the id of the line of Python, and the return addresses.
    ids: BTreeMap<(u32, Vec<usize>), u32>,
    lines: BTreeMap<Line, u32>,
    /// The mappings that the tool has been told of.
    code: Vec<Code>,
    /// How many libraries had been closed when `code` was read. If one has been closed since then,
    /// another library may have its addresses.
    unloads: u64,
}

struct Code {
    addresses: Range<usize>,
    is_installed: bool,
}

impl Sites {
    pub fn new(segment: &'static Segment) -> Self {
        Self { segment, known: Mutex::default() }
    }

    fn id_of_line(&self, line: Line, writer: &Writer) -> u32 {
        let lines = &mut lock(&self.known).lines;
        if lines.len() == MAX_SITES && !lines.contains_key(&line) {
            self.segment.has_too_many_sites.store(1, Relaxed);
            return NO_LINE;
        }
        let id = lines.len() as u32 + 1;
        *lines.entry(line).or_insert_with_key(|Line { file, function, number }| {
            let texts = [file.as_bytes(), function.as_bytes()];
            writer.write_with(PythonLine { id, number: *number }, &texts);
            id
        })
    }

    /// Under a line of Python, this cuts the stack off where the interpreter begins.
    fn id_of(&self, stack: &mut Stack, line: u32, writer: &Writer) -> u32 {
        // A fork waits for the lock of `objects`, so no child finds the dynamic linker's list
        // locked by us.
        let unloads = (objects(), system::unloads()).1;
        let mut known = lock(&self.known);
        if let Some(id) = known.ids.get(&(line, stack.return_addresses().collect())) {
            return *id;
        }
        if known.unloads != unloads
            || !stack.return_addresses().all(|it| known.code_at(it).is_some())
        {
            (known.code, known.unloads) = (send_mappings(writer), unloads);
        }
        let python = Interpreter::get().filter(|_| line != NO_LINE);
        if let Some(interpreter) = python.and_then(|it| known.code_at(it.code_address())) {
            stack.cut_at(&interpreter.addresses);
        }
        // A package has many ways to one call, and telling them apart would soon use up the sites.
        let is_installed = |address| known.code_at(address).is_some_and(|code| code.is_installed);
        let addresses =
            stack.return_addresses().filter(|it| python.is_none() || !is_installed(*it));
        let key = (line, Vec::from_iter(addresses));
        if known.ids.len() == MAX_SITES && !known.ids.contains_key(&key) {
            self.segment.has_too_many_sites.store(1, Relaxed);
            return NO_SITE;
        }
        let id = known.ids.len() as u32 + 1;
        *known.ids.entry(key).or_insert_with_key(|(_, addresses)| {
            let text = Vec::from_iter(addresses.iter().flat_map(|it| (*it as u64).to_ne_bytes()));
            writer.write_with(Site { id, line }, &[&text]);
            id
        })
    }
}

impl Known {
    /// The mappings are in the order of their addresses.
    fn code_at(&self, address: usize) -> Option<&Code> {
        let index = self.code.partition_point(|code| code.addresses.end <= address);
        self.code.get(index).filter(|code| code.addresses.contains(&address))
    }
}

/// Sends the tool the executable mappings, and gives them. They come from `/proc`, because
/// `dladdr` would take the dynamic linker's lock, which a thread that waits for our lock may hold.
fn send_mappings(writer: &Writer) -> Vec<Code> {
    let maps = system::uncancelled(|| std::fs::read("/proc/self/maps")).unwrap_or_default();
    let (mut code, mut text) = (Vec::new(), Vec::new());
    let code_in = |line: &[u8]| {
        let mut fields = line.splitn(3, |byte| *byte == b' ').map(str::from_utf8);
        let (start, end) = fields.next()?.ok()?.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        fields.next()?.ok()?.contains('x').then_some(range)
    };
    for line in maps.split_inclusive(|byte| *byte == b'\n') {
        if let Some(addresses) = code_in(line) {
            let path = String::from_utf8_lossy(line);
            let path = path.trim_start_matches(|character| character != '/');
            code.push(Code { addresses, is_installed: python::is_installed(path) });
            text.extend(line);
        }
    }
    writer.write_with(Mappings {}, &[&text]);
    code
}

/// The sites that one thread has had lately.
pub struct RecentSites {
    classes: [Vec<Recent>; CLASSES],
    lines: RecentLines,
}

struct Recent {
    caller: Caller,
    stack: Stack,
    id: u32,
}

/// What is known of a call without a look at the stack.
#[derive(Clone, Copy, PartialEq)]
struct Caller {
    function: Function,
    depth: usize,
    /// The id of the line of Python, or [`NO_LINE`].
    line: u32,
}

impl Default for RecentSites {
    fn default() -> Self {
        Self { classes: [const { Vec::new() }; CLASSES], lines: RecentLines::default() }
    }
}

impl RecentSites {
    /// # Safety
    /// `depth` is the address of a variable of the running hook of `function`, and always of the
    /// same variable.
    #[inline]
    pub unsafe fn find(
        &mut self,
        function: Function,
        depth: usize,
        all: &Sites,
        writer: &Writer,
    ) -> u32 {
        let line = Interpreter::get().map_or(NO_LINE, |python| self.line(python, all, writer));
        let caller = Caller { function, depth, line };
        let class = &mut self.classes[(depth / 16 + function as usize + line as usize) % CLASSES];
        // SAFETY: the stack was walked from the same hook at the same depth.
        let is_current = |it: &Recent| it.caller == caller && unsafe { it.stack.is_current() };
        match class.iter().position(is_current) {
            Some(0) => class[0].id,
            Some(index) => {
                // Stacks in frequent use drift to the front.
                class.swap(index, index / 2);
                class[index / 2].id
            }
            None => add(class, caller, all, writer),
        }
    }

    #[inline(never)]
    fn line(&mut self, python: &Interpreter, all: &Sites, writer: &Writer) -> u32 {
        self.lines.find(python, |line| all.id_of_line(line, writer)).unwrap_or(NO_LINE)
    }
}

#[cold]
fn add(class: &mut Vec<Recent>, caller: Caller, all: &Sites, writer: &Writer) -> u32 {
    let mut stack = Stack::walk(caller.depth);
    let id = all.id_of(&mut stack, caller.line, writer);
    if stack.can_be_recognised() {
        class.truncate(STACKS_PER_CLASS - 1);
        class.insert(0, Recent { caller, stack, id });
    }
    id
}
