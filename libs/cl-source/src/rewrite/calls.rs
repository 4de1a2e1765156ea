//! Calls of the source's own functions, which pass companions on.

use super::operand::{Form, Operand, Origin};
use super::walker::Walker;
use crate::declarations::text::Result;

/// The name of a function once it takes hooks. The original stays declared, for `__typeof__`.
pub fn hooked_name(name: &str) -> String {
    format!("__hooked_{name}")
}

impl<'a> Walker<'_, 'a> {
    /// Reads the arguments of a call, whose function is named by the token at `start`.
    pub(super) fn call(&mut self, start: usize) -> Result<Operand<'a>> {
        let name = self.text.tokens[start].text;
        // A built-in that takes types evaluates nothing, so it needs no hooks.
        if matches!(name, "__builtin_offsetof" | "offsetof" | "__builtin_types_compatible_p") {
            self.cursor.skip_group();
            return Ok(Operand::plain(self.since(start)));
        }
        self.cursor.expect("(")?;
        let mut arguments = Vec::new();
        while !self.cursor.eat(")") {
            if !arguments.is_empty() {
                self.cursor.expect(",")?;
            }
            arguments.push(self.item_value()?);
        }
        let (span, Some(function)) = (self.since(start), self.functions.get(name)) else {
            return self.built_in_call(self.since(start), &arguments);
        };
        let fits = |pointers: &[bool]| {
            let takes =
                |(it, is_pointer): (&Operand<'a>, &bool)| *is_pointer || !it.ty.is_pointer();
            pointers.len() == arguments.len() && arguments.iter().zip(pointers).all(takes)
        };
        let mut fitting = function.signatures.iter().filter(|it| fits(&it.pointers));
        let Some(signature) = fitting.next().cloned() else {
            // An overload of a built-in function leaves the others as they are.
            return self.built_in_call(span, &arguments);
        };
        let is_pointer = signature.result.is_pointer();
        let is_ambiguous = fitting
            .any(|it| it.pointers != signature.pointers || it.result.is_pointer() != is_pointer);
        let mut result = Operand { ty: signature.result, ..Operand::plain(span.clone()) };
        self.body.callees.insert(name);
        if function.has_barrier {
            self.body.flow.barrier = start;
        }
        match function.has_hooks {
            _ if self.body.is_unevaluated => return Ok(result),

            Some(false) => return Ok(result),
            Some(true) if !is_ambiguous => {}
            Some(true) => {
                return Err(self.cannot_follow(&span, format!("the overloads of `{name}`")));
            }
            None => {
                let call = format!("a call of `{name}`, which calls itself or has no body here,");
                return Err(self.cannot_follow(&span, call));
            }
        }
        // Clang evaluates arguments from the left, so each companion is read after its pointer.
        let pointers =
            arguments.iter().zip(signature.pointers).filter(|(_, is_pointer)| *is_pointer);
        let mut added = Vec::from_iter(pointers.map(|(it, _)| self.object(&it.origin())));
        if is_pointer {
            let companion = self.new_companion();
            added.push(format!("&{companion}"));
            result.form = Form::Value(Origin::Held(companion));
        }
        added.push("__hook".to_owned());
        let comma = if arguments.is_empty() { "" } else { ", " };
        self.replace(start, hooked_name(name));
        self.replace(span.end - 1, format!("{comma}{})", added.join(", ")));
        Ok(result)
    }
}
