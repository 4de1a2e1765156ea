//! Walks the files and obeys their directives. The reader gives the tokens of the branches that
//! are taken, and writes the bundle as it goes.

use std::rc::Rc;
use std::vec;

use super::bundle::Bundle;
use super::expansion::{Input, expand_operands};
use super::guard::is_pragma_once;
use super::macros::Macros;
use super::open_file::OpenFile;
use crate::declarations::text::{
    Cursor, File, Files, Kind, Line, MAX_DEPTH, Place, Result, Token, spell,
};

/// Headers that include each other twice without guards would take for ever.
const MAX_INCLUDES: usize = 20_000;

pub struct Reader<'r, 'a> {
    files: &'r mut Files<'a>,
    roots: vec::IntoIter<Rc<File<'a>>>,
    /// Innermost last.
    open: Vec<OpenFile<'a>>,
    line: vec::IntoIter<Token<'a>>,
    /// The files with `#pragma once` that have been read.
    once: Vec<&'a str>,
    includes: usize,
    pub bundle: Bundle,
}

impl<'a> Input<'a> for Reader<'_, 'a> {
    fn read(&mut self, macros: &mut Macros<'a>) -> Result<Option<Token<'a>>> {
        loop {
            if let Some(token) = self.line.next() {
                return Ok(Some(token));
            }
            let Some(mut current) = self.open.pop() else {
                let Some(root) = self.roots.next() else { return Ok(None) };
                self.enter(OpenFile::new(root), macros)?;
                continue;
            };
            let file = current.file.clone();
            let Some(line) = file.lines.get(current.next_line) else {
                self.leave(current)?;
                continue;
            };
            current.next_line += 1;
            let header = self.obey(&mut current, line, macros)?;
            self.open.push(current);
            header.map_or(Ok(()), |header| self.enter(header, macros))?;
        }
    }
}

impl<'r, 'a> Reader<'r, 'a> {
    pub fn new(files: &'r mut Files<'a>, roots: Vec<Rc<File<'a>>>) -> Self {
        let (open, line, once, bundle) = Default::default();
        Self { files, roots: roots.into_iter(), open, line, once, includes: 0, bundle }
    }

    /// Returns the header that the line includes, if any.
    fn obey(
        &mut self,
        current: &mut OpenFile<'a>,
        line: &Line<'a>,
        macros: &mut Macros<'a>,
    ) -> Result<Option<OpenFile<'a>>> {
        let Some((directive, operands)) = line.directive() else {
            if current.is_active() {
                self.line = line.tokens.clone().into_iter();
            }
            return Ok(None);
        };
        let place = line.tokens[0].place;
        match directive {
            "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                current.branch(line, macros, &mut self.bundle)?;
            }
            "include" => return self.include(current, line, macros),
            "pragma" if is_pragma_once(line) => {
                current.leave_out(&line.rows, &mut self.bundle);
                current.resume(&mut self.bundle)?;
            }
            _ if !current.is_active() => {}
            "define" => macros.define(operands, place)?,
            "undef" => macros.undefine(Cursor::new(operands, place).expect_name()?.text),
            "pragma" => self.pragma(operands, place)?,
            "error" => return Err(place.problem(spell(&line.tokens))),
            "" | "line" | "warning" => {}
            _ if line.tokens[1].kind == Kind::Number => {}
            _ => return Err(place.problem(format!("`#{directive}` is not supported"))),
        }
        Ok(None)
    }

    fn pragma(&mut self, operands: &[Token<'a>], place: Place<'a>) -> Result<()> {
        match operands.first() {
            Some(first) if first.text == "pack" => {
                let text = self.files.arena.alloc_str(&spell(operands));
                self.line = vec![Token { kind: Kind::Pack, text, ..*first }].into_iter();
            }
            Some(first) if first.text == "pop_macro" => {
                return Err(place.problem("`#pragma pop_macro` is not supported"));
            }
            _ => {}
        }
        Ok(())
    }

    fn include(
        &mut self,
        current: &mut OpenFile<'a>,
        line: &Line<'a>,
        macros: &mut Macros<'a>,
    ) -> Result<Option<OpenFile<'a>>> {
        let (place, operands, is_active) =
            (line.tokens[0].place, &line.tokens[2..], current.is_active());
        let name = match operands.first() {
            Some(first) if first.is_name() && is_active => {
                spell(&expand_operands(macros, operands)?)
            }
            Some(first) if first.kind == Kind::Quoted => first.text.to_owned(),
            _ => spell(operands),
        };
        // What cannot be copied into a branch that is not taken stays, for the driver to judge.
        let mut header = match self.files.header(&name, place) {
            Ok(file) => OpenFile::new(file),
            Err(problem) => return if is_active { Err(problem) } else { Ok(None) },
        };
        header.is_only_copied = !is_active;
        let is_open =
            self.open.iter().chain([&*current]).any(|it| it.file.name == header.file.name);
        if is_open && !is_active && !self.bundle.surely_has(&header.file) {
            return Ok(None);
        }
        self.includes += 1;
        if self.open.len() >= MAX_DEPTH || self.includes > MAX_INCLUDES {
            let cause = if is_open {
                "includes itself"
            } else {
                "is past the limit of nested or repeated includes"
            };
            return Err(place.problem(format!("{name} {cause}: give each header an include guard")));
        }
        current.leave_out(&line.rows, &mut self.bundle);
        Ok(Some(header))
    }

    fn enter(&mut self, mut new: OpenFile<'a>, macros: &Macros<'a>) -> Result<()> {
        let name = new.file.name;
        new.is_only_copied |=
            self.once.contains(&name) || new.guard.is_some_and(|guard| macros.is_defined(guard));
        if new.is_only_copied && self.bundle.surely_has(&new.file) {
            return self.resume();
        }
        if new.is_once || new.guard.is_some() {
            self.bundle.note_guarded(&new.file);
        }
        if new.is_once {
            self.once.extend((!new.is_only_copied).then_some(name));
            let guard = String::from_iter(name.bytes().map(|byte| format!("{byte:02x}")));
            self.bundle.push(&format!("#ifndef CL_ONCE_{guard}\n#define CL_ONCE_{guard}"));
        }
        self.open.push(new);
        self.resume()
    }

    fn leave(&mut self, mut ended: OpenFile<'a>) -> Result<()> {
        if let Some(conditional) = ended.conditionals.last() {
            return Err(conditional.start.problem("this conditional has no `#endif`"));
        }
        ended.copy_until(ended.file.rows.len(), &mut self.bundle);
        // The empty line ends a last one that has a backslash.
        self.bundle.push(if ended.is_once { "\n#endif" } else { "" });
        self.resume()
    }

    fn resume(&mut self) -> Result<()> {
        self.open.last().map_or(Ok(()), |current| current.resume(&mut self.bundle))
    }
}
