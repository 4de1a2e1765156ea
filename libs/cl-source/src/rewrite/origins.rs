//! Keeps each pointer's companion beside it.

use std::rc::Rc;

use super::edits::Span;
use super::operand::{Operand, Origin};
use super::program::{self, Shown};
use super::scope::{Symbol, Variable};
use super::types::Space;
use super::walker::Walker;

impl<'a> Walker<'_, 'a> {
    /// An expression that gives the `__hook_object` of this origin.
    pub(super) fn object(&mut self, origin: &Origin<'a>) -> String {
        match origin {
            _ if self.body.is_unevaluated => String::new(),
            Origin::Null => "__HOOK_NULL".to_owned(),
            Origin::Held(object) => object.clone(),
            Origin::Variable(variable) if variable.is_complete => self.variable_object(variable),
            Origin::Stored | Origin::Foreign | Origin::Variable(_) => {
                self.body.needs.unknown_pointers = true;
                self.body.needs.foreign_pointers |= !matches!(origin, Origin::Stored);
                "__HOOK_UNKNOWN".to_owned()
            }
        }
    }

    fn variable_object(&mut self, variable: &Rc<Variable<'a>>) -> String {
        let (name, space) = (variable.name.text, variable.space);
        let (number, _) = self.numbers.entry(Rc::as_ptr(variable)).or_insert_with(|| {
            self.variables.push(program::Variable { name: name.to_owned(), space });
            (self.variables.len() - 1, Rc::clone(variable))
        });
        let element = "[0]".repeat(variable.ty.innermost().1);
        format!("__HOOK_VARIABLE({space}, {name}, {number}, sizeof({name}{element}))")
    }

    /// Adds a companion that has no object yet, and gives its name.
    pub(super) fn new_companion(&mut self) -> String {
        self.temporary("__hook_object", "__HOOK_NULL")
    }

    /// Makes `statement` run once the pointer has been evaluated. The pointer's value stays that of the
    /// whole.
    pub(super) fn follow_with(&mut self, pointer: &Operand<'a>, statement: &str) {
        let original = self.text.original(&pointer.span);
        let before = format!("({{ __typeof__(&*({original})) __hook_pointer = (");
        self.wrap(&pointer.span, &before, &format!("); {statement}; __hook_pointer; }})"));
    }

    /// Hooks that count must know all local memory, since another work-item may have stored a pointer into it.
    pub(super) fn tell_of_local_variables(&mut self, declaration: &Span, names: &[&'a str]) {
        for name in names {
            if self.shown == Shown::Calls
                && let Some(Symbol::Variable(variable)) = self.scope.get(name).cloned()
                && variable.space == Space::Local
            {
                let object = self.object(&Origin::Variable(variable));
                self.wrap(declaration, "", &format!("; __HOOK_REMEMBER({object})"));
            }
        }
    }

    /// Notes that a value goes where no companion can follow it.
    pub(super) fn let_escape(&mut self, value: &Operand<'a>) {
        match value.origin() {
            _ if !value.ty.is_pointer() => {}
            Origin::Null | Origin::Stored => {}
            Origin::Foreign => self.body.needs.foreign_pointers = true,
            origin => {
                let object = self.object(&origin);
                self.follow_with(value, &format!("__HOOK_REMEMBER({object})"));
            }
        }
    }
}
