//! How far one file has been read, and copied to the bundle.

use std::ops::Range;
use std::rc::Rc;

use super::bundle::Bundle;
use super::condition;
use super::guard::{guard_has_value, include_guard, is_pragma_once};
use super::macros::Macros;
use crate::declarations::text::{Basis, File, Line, Place, Result, Token};

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    /// No branch has been taken yet.
    Sought,
    /// An earlier branch was taken, or the whole conditional is passed over.
    Passed,
}

pub struct Conditional<'a> {
    pub start: Place<'a>,
    branch: Branch,
    has_else: bool,
    /// What decides whether a driver reads the current branch.
    basis: Basis,
}

pub struct OpenFile<'a> {
    pub file: Rc<File<'a>>,
    pub guard: Option<&'a str>,
    /// Whether the file has `#pragma once`.
    pub is_once: bool,
    /// A header under a branch that is not taken is only copied, for the driver may take it.
    pub is_only_copied: bool,
    /// What decides whether a driver reads this file.
    pub outer_basis: Basis,
    pub conditionals: Vec<Conditional<'a>>,
    pub next_line: usize,
    copied_rows: usize,
    has_replaced_rows: bool,
}

impl<'a> OpenFile<'a> {
    pub fn new(file: Rc<File<'a>>) -> Self {
        Self {
            guard: include_guard(&file),
            is_once: file.lines.iter().any(is_pragma_once),
            file,
            is_only_copied: false,
            outer_basis: Basis::Files,
            conditionals: Vec::new(),
            next_line: 0,
            copied_rows: 0,
            has_replaced_rows: false,
        }
    }

    pub fn is_active(&self) -> bool {
        !self.is_only_copied
            && self.conditionals.last().is_none_or(|last| last.branch == Branch::Taken)
    }

    /// What decides whether a driver reads the current line.
    pub fn basis(&self) -> Basis {
        self.conditionals.last().map_or(self.outer_basis, |last| last.basis)
    }

    /// Copies what comes before these rows, and leaves them out.
    pub fn leave_out(&mut self, rows: &Range<usize>, bundle: &mut Bundle) {
        self.copy_until(rows.start, bundle);
        (self.copied_rows, self.has_replaced_rows) = (rows.end, true);
    }

    pub fn copy_until(&mut self, row: usize, bundle: &mut Bundle) {
        let rows = self.file.rows.iter().take(row).skip(self.copied_rows);
        rows.for_each(|row| bundle.push(row));
        self.copied_rows = row;
    }

    pub fn resume(&self, bundle: &mut Bundle) -> Result<()> {
        bundle.push_place(Place { file: self.file.name, line: self.copied_rows + 1 })
    }

    /// Obeys an `#if`, an `#endif` or any directive between, with `operands` for the line's own.
    pub fn branch(
        &mut self,
        line: &Line<'a>,
        operands: &[Token<'a>],
        macros: &mut Macros<'a>,
        bundle: &mut Bundle,
    ) -> Result<()> {
        let (place, directive) = (line.tokens[0].place, line.directive().unwrap_or_default().0);
        let mut conditional = if directive.starts_with("if") {
            let branch = if self.is_active() { Branch::Sought } else { Branch::Passed };
            Conditional { start: place, branch, has_else: false, basis: self.basis() }
        } else {
            let open = self.conditionals.pop().filter(|it| !it.has_else || directive == "endif");
            let open = open.ok_or_else(|| place.problem(format!("`#{directive}` has no `#if`")))?;
            self.end_branch(line.rows.end, bundle)?;
            open
        };
        if directive == "endif" {
            return Ok(());
        }
        conditional.has_else = directive == "else";
        conditional.branch = match conditional.branch {
            Branch::Sought => {
                let (holds, basis) = condition::holds(directive, operands, place, macros)?;
                if !self.is_at_include_guard() || guard_has_value(&self.file) {
                    conditional.basis = conditional.basis.max(basis);
                }
                if holds { Branch::Taken } else { Branch::Sought }
            }
            Branch::Taken | Branch::Passed => Branch::Passed,
        };
        if !self.is_at_include_guard() {
            bundle.enter_branch();
        }
        self.conditionals.push(conditional);
        Ok(())
    }

    fn end_branch(&mut self, row: usize, bundle: &mut Bundle) -> Result<()> {
        if !self.is_at_include_guard() {
            bundle.leave_branch();
        }
        // A driver that passes over a branch counts its headers' lines, and ignores its `#line`.
        if self.has_replaced_rows {
            self.copy_until(row, bundle);
            self.resume(bundle)?;
        }
        Ok(())
    }

    fn is_at_include_guard(&self) -> bool {
        self.guard.is_some() && self.conditionals.is_empty()
    }
}
