//! The statements and the declarations in a function's body.

use std::rc::Rc;

use super::declarator::Declarator;
use super::operand::{Form, Operand, Origin};
use super::scope::{Symbol, Variable};
use super::specifiers::Specifiers;
use super::types::{Space, Type};
use super::walker::{Flow, Walker};
use crate::declarations::text::Result;

impl<'a> Walker<'_, 'a> {
    /// Reads a block. Gives the value that it has as a statement expression.
    pub(super) fn block(&mut self) -> Result<Operand<'a>> {
        let (start, mut last) = (self.position(), None);
        self.cursor.expect("{")?;
        self.scope.open();
        while !self.cursor.eat("}") {
            last = self.statement()?;
        }
        self.scope.close();
        let mut value = Operand::plain(self.since(start));
        let Flow { barrier, exit, skip } = self.body.flow;
        let is_hooked_since =
            self.accesses.last().is_some_and(|(latest, _)| latest.start > barrier);
        if barrier > start.max(exit).max(skip) && is_hooked_since && !self.is_ahead(0, ")") {
            self.replace(value.span.end - 1, "__HOOK_REJOIN }");
        }
        if let Some(last) = last.filter(|_| self.is_ahead(0, ")")) {
            // The pointer's companion may name a variable of the block, which is gone afterwards.
            self.let_escape(&last);
            let origin = if last.ty.is_pointer() { Origin::Stored } else { Origin::Null };
            (value.ty, value.form) = (last.ty, Form::Value(origin));
        }
        Ok(value)
    }

    /// Reads a statement, and gives its value if it is an expression.
    fn statement(&mut self) -> Result<Option<Operand<'a>>> {
        self.nested(|walker| {
            walker.labels()?;
            let (word, start, outer) = (walker.cursor.peek(), walker.position(), walker.body.flow);
            match word {
                "{" => _ = walker.block()?,
                "if" => walker.branches()?,
                "for" => walker.for_loop()?,
                "while" | "switch" => walker.head().and_then(|()| walker.statement().map(drop))?,
                "do" => {
                    walker.cursor.advance();
                    walker.statement().and_then(|_| walker.head())?;
                    walker.cursor.expect(";")?;
                }
                "return" => walker.return_statement()?,
                "asm" | "__asm" | "__asm__" => walker.assembly()?,
                "break" | "continue" | "goto" | "_Static_assert" | "static_assert" => {
                    walker.cursor.advance();
                    if !walker.is_ahead(0, ";") {
                        walker.cursor.skip_group();
                    }
                    walker.cursor.expect(";")?;
                }
                _ => return walker.simple_statement(),
            }
            let flow = &mut walker.body.flow;
            match word {
                "return" | "goto" => flow.exit = start,
                "break" | "continue" => flow.skip = start,
                "for" | "while" | "do" => flow.skip = outer.skip,
                "switch" => flow.barrier = outer.barrier,
                _ => {}
            }
            Ok(None)
        })
    }

    /// Reads one branch of an `if`, whose barriers not every group passes.
    fn branch(&mut self) -> Result<()> {
        let outer = self.body.flow.barrier;
        self.statement().map(|_| self.body.flow.barrier = outer)
    }

    fn labels(&mut self) -> Result<()> {
        loop {
            self.attributes();
            if self.cursor.eat("case") {
                self.unevaluated(Self::conditional)?;
                self.cursor.eat("...").then(|| self.unevaluated(Self::conditional)).transpose()?;
            } else if self.is_ahead(1, ":") {
                self.cursor.expect_name()?;
            } else {
                return Ok(());
            }
            self.cursor.expect(":")?;
        }
    }

    /// Reads a keyword, and the condition in brackets after it.
    fn head(&mut self) -> Result<()> {
        self.cursor.advance();
        self.cursor.expect("(")?;
        self.value().and_then(|_| self.cursor.expect(")"))
    }

    /// Reads an `if`. A chain of `else if` can be thousands long, so it is read without recursion.
    fn branches(&mut self) -> Result<()> {
        while self.is_ahead(0, "if") {
            self.head().and_then(|()| self.branch())?;
            if !self.cursor.eat("else") {
                return Ok(());
            }
        }
        self.branch()
    }

    fn for_loop(&mut self) -> Result<()> {
        self.cursor.advance();
        self.cursor.expect("(")?;
        self.scope.open();
        self.simple_statement()?;
        for end in [";", ")"] {
            (!self.is_ahead(0, end)).then(|| self.value()).transpose()?;
            self.cursor.expect(end)?;
        }
        self.statement().map(|_| self.scope.close())
    }

    /// Reads a declaration or an expression, with its semicolon.
    fn simple_statement(&mut self) -> Result<Option<Operand<'a>>> {
        let value = match self.cursor.peek() {
            ";" => None,
            _ if self.is_type_ahead(0) => self.declaration().map(|()| None)?,
            _ => Some(self.value()?),
        };
        self.cursor.expect(";").map(|()| value)
    }

    fn return_statement(&mut self) -> Result<()> {
        let start = self.position();
        self.cursor.advance();
        let value = (!self.is_ahead(0, ";")).then(|| self.value()).transpose()?;
        // A null pointer needs nothing, because the function starts by giving its result that object.
        if let Some(value) = value.filter(|it| self.body.returns_pointer && it.ty.is_pointer()) {
            let object = self.object(&value.origin());
            if !matches!(value.origin(), Origin::Null) {
                self.follow_with(&value, &format!("*__hook_result = {object}"));
            }
        }
        self.cursor.expect(";")?;
        if self.body.is_kernel {
            // What a kernel returns is a call without a value, which comes first.
            self.replace(start, "{");
            self.replace(self.position() - 1, "; __HOOK_END return; }");
        }
        Ok(())
    }

    /// Reads inline assembly, which is followed only if its operands are plain values.
    fn assembly(&mut self) -> Result<()> {
        let start = self.position();
        while self.cursor.eat_name().is_some() {}
        self.cursor.expect("(")?;
        while !self.cursor.eat(")") {
            let word = self.cursor.advance().ok_or_else(|| self.cursor.expected("`)`"))?.text;
            if word.starts_with('"') && self.cursor.eat("(") {
                let operand = self.expression()?;
                let is_plain = match &operand.form {
                    _ if matches!(operand.ty, Type::Pointer(..) | Type::Array(..)) => false,
                    Form::Place(place) if word.contains(['=', '+']) => {
                        let how = super::how::WRITES
                            | if word.contains('+') { super::how::READS } else { 0 };
                        self.access(&operand.span, &operand.ty, place, how);
                        true
                    }
                    _ => !self.read(operand).ty.is_pointer(),
                };
                if !is_plain {
                    return Err(
                        self.cannot_follow(&self.since(start), "a pointer in inline assembly")
                    );
                }
                self.cursor.expect(")")?;
            }
        }
        self.cursor.expect(";")
    }

    fn declaration(&mut self) -> Result<()> {
        let (start, mut names) = (self.position(), Vec::new());
        let specifiers = self.specifiers()?;
        while !self.is_ahead(0, ";") {
            let declarator = self.declarator(&specifiers.base)?;
            let is_fixed =
                specifiers.is_static || declarator.declared.space == Some(Space::Constant);
            let companion = self.declare(&specifiers, &declarator, is_fixed)?;
            names.push(self.name_of(&declarator)?.text);
            if self.cursor.eat("=") {
                match companion {
                    // The compiler computes the first value, and must find it constant.
                    _ if is_fixed => self.skip_initializer(),
                    Some(companion) => self.first_pointer(&declarator, &companion)?,
                    None => self.initializer()?,
                }
            }
            if !self.cursor.eat(",") {
                break;
            }
        }
        self.tell_of_local_variables(&self.since(start), &names);
        Ok(())
    }

    /// Adds a declarator's name to the scope. A variable that `is_fixed` lives as long as the program.
    /// Gives the companion of a pointer that is followed.
    pub(super) fn declare(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        is_fixed: bool,
    ) -> Result<Option<String>> {
        let (name, declared) = (self.name_of(declarator)?, declarator.declared.clone());
        if specifiers.is_typedef {
            self.scope.declare(name.text, Symbol::Typedef(declared));
            return Ok(None);
        } else if declarator.parameters.is_some() {
            return Ok(None);
        }
        let space = declared.space.unwrap_or(if is_fixed { Space::Global } else { Space::Plain });
        let is_followed = declared.ty.is_pointer()
            && space == Space::Plain
            && !self.body.exposed.contains(name.text);
        let companion = is_followed.then(|| self.new_companion());
        let variable = Variable {
            name,
            is_complete: !declarator.is_unsized || self.is_ahead(0, "="),
            is_state: space == Space::Global && !declared.is_const,
            ty: declared.ty,
            space,
            companion: companion.clone(),
        };
        self.scope.declare(name.text, Symbol::Variable(Rc::new(variable)));
        Ok(companion)
    }

    /// Reads the initializer of a pointer that is followed.
    fn first_pointer(&mut self, declarator: &Declarator, companion: &str) -> Result<()> {
        let has_braces = self.cursor.eat("{");
        let (name, value) = (self.name_of(declarator)?.text, self.item_value()?);
        let object = self.object(&value.origin());
        let before = format!("({{ __typeof__({name}) __hook_pointer = ");
        self.wrap(&value.span, &before, &format!("; {companion} = {object}; __hook_pointer; }})"));
        if has_braces { self.cursor.expect("}") } else { Ok(()) }
    }

    pub(super) fn skip_initializer(&mut self) {
        while !matches!(self.cursor.peek(), "" | "," | ";") {
            self.cursor.skip_group();
        }
    }

    pub(super) fn initializer(&mut self) -> Result<()> {
        if !self.cursor.eat("{") {
            return self.item_value().map(|value| self.let_escape(&value));
        }
        while !self.cursor.eat("}") {
            if matches!(self.cursor.peek(), "." | "[") {
                while !matches!(self.cursor.peek(), "" | "=") {
                    self.cursor.skip_group();
                }
                self.cursor.expect("=")?;
            }
            self.nested(Self::initializer)?;
            if !self.is_ahead(0, "}") {
                self.cursor.expect(",")?;
            }
        }
        Ok(())
    }
}
