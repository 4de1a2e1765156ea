//! Walks the files and obeys their directives. The reader gives the tokens of the branches that
//! are taken, and writes the bundle as it goes.

use std::rc::Rc;
use std::{mem, vec};

use super::bundle::Bundle;
use super::definition::Macro;
use super::expansion::{Input, expand_operands};
use super::guard::is_pragma_once;
use super::macros::Macros;
use super::open_file::OpenFile;
use super::pragma;
use super::prelude::Prelude;
use crate::declarations::text::{
    Basis, Cursor, File, Files, Kind, Line, MAX_DEPTH, Place, Result, Token, spell,
};

/// Headers that include each other twice without guards would take for ever.
const MAX_INCLUDES: usize = 20_000;

pub struct Reader<'r, 'a> {
    files: &'r mut Files<'a>,
    roots: vec::IntoIter<Rc<File<'a>>>,
    /// Innermost last.
    open: Vec<OpenFile<'a>>,
    line: vec::IntoIter<Token<'a>>,
    /// What decides the conditionals that have been passed since the last token.
    gap: Basis,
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
        let (open, line, gap, once, bundle) = Default::default();
        Self { files, roots: roots.into_iter(), open, line, gap, once, includes: 0, bundle }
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
                let basis = current.basis();
                let mut tokens =
                    Vec::from_iter(line.tokens.iter().map(|it| Token { basis, ..*it }));
                tokens[0].gap = mem::take(&mut self.gap);
                self.line = tokens.into_iter();
            }
            return Ok(None);
        };
        let place = line.tokens[0].place;
        match directive {
            "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                let operands = self.with_headers_found(current, line);
                current.branch(line, &operands, macros, &mut self.bundle)?;
                self.gap = self.gap.max(current.basis());
            }
            "include" => return self.include(current, line, macros),
            "pragma" if is_pragma_once(line) => {
                current.leave_out(&line.rows, &mut self.bundle);
                current.resume(&mut self.bundle)?;
            }
            "define" | "undef" if !current.is_active() => {
                let standing = operands.first().and_then(|name| macros.get(name.text));
                standing.inspect(|it| it.doubt(current.basis()));
                let missed = operands
                    .first()
                    .filter(|_| directive == "define" && current.basis() == Basis::Guess);
                macros.missed.extend(missed.map(|name| name.text));
            }
            _ if !current.is_active() => {}
            "define" => macros.define(definition(line, current)?),
            "undef" => self.undefine(Cursor::new(operands, place).expect_name()?, macros),
            "pragma" => self.line = Vec::from_iter(pragma::obey(operands, macros)?).into_iter(),
            // The driver may take another branch than we have guessed, and says so if it does not.
            "error" if current.basis() >= Basis::Guess => {}
            "error" => return Err(place.problem(spell(&line.tokens))),
            "" | "ident" | "warning" => {}
            _ if directive == "line" || line.tokens[1].kind == Kind::Number => {
                let operands = if directive == "line" { operands } else { &line.tokens[1..] };
                let operands = expand_operands(macros, operands)?;
                let next = Place { line: line.rows.end + 1, ..place };
                macros.device.iter_mut().for_each(|device| device.renumber(next, &operands));
            }
            _ => return Err(place.problem(format!("`#{directive}` is not supported"))),
        }
        Ok(None)
    }

    /// A condition's operands, with 1 for each `__has_include` of a header that we find. The driver
    /// gets the same, because it will have the header's text but not its file.
    fn with_headers_found(
        &mut self,
        current: &mut OpenFile<'a>,
        line: &Line<'a>,
    ) -> Vec<Token<'a>> {
        let mut cursor = Cursor::new(&line.tokens, line.tokens[0].place);
        let mut tokens = Vec::new();
        while let Some(token) = cursor.advance() {
            let mut after = cursor.clone();
            if token.text == "__has_include"
                && after.eat("(")
                && let name = after.item().rest
                && after.eat(")")
                && self.files.header(&spell(name), token.place).is_ok()
            {
                tokens.push(Token { kind: Kind::Number, text: "1", follows_space: true, ..*token });
                cursor = after;
            } else {
                tokens.push(*token);
            }
        }
        if tokens.len() < line.tokens.len() {
            current.leave_out(&line.rows, &mut self.bundle);
            self.bundle.push(&(spell(&tokens) + &"\n".repeat(line.rows.len() - 1)));
        }
        tokens.split_off(2)
    }

    /// Removes a macro. A device's compiler must remove its own macro of that name too.
    fn undefine(&mut self, name: &Token<'a>, macros: &mut Macros<'a>) {
        if macros.is_up_to_device(name.text) {
            let text = macros.arena.alloc_str(&format!("#undef {}", name.text));
            self.line = vec![Token { kind: Kind::Directive, text, ..*name }].into_iter();
        }
        macros.device.iter_mut().for_each(|device| _ = device.undefined.insert(name.text));
        macros.undefine(name.text);
    }

    fn include(
        &mut self,
        current: &mut OpenFile<'a>,
        line: &Line<'a>,
        macros: &mut Macros<'a>,
    ) -> Result<Option<OpenFile<'a>>> {
        let (place, operands, is_active) =
            (line.tokens[0].place, &line.tokens[2..], current.is_active());
        // Only the bundle needs a header of a branch that is not taken, and a device gets no bundle.
        if !is_active && macros.device.is_some() {
            return Ok(None);
        }
        macros.consulted = current.basis();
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
        (header.is_only_copied, header.outer_basis) = (!is_active, macros.consulted);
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

fn definition<'a>(line: &Line<'a>, file: &OpenFile<'a>) -> Result<Macro<'a>> {
    let mut new = Macro::parse(line, file.basis())?;
    if file.file.name == Prelude::FILE_NAME {
        new.is_given = true;
        new.basis.set(Basis::Prelude);
    } else if file.guard == Some(new.name.text) {
        new.doubt(Basis::Guess);
    }
    Ok(new)
}
