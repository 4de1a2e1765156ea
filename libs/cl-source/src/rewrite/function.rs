//! Rewrites one function: its body, and the parameters that the hooks add.

use std::collections::HashSet;
use std::rc::Rc;

use super::calls::hooked_name;
use super::declarator::{self, Parameters};
use super::edits::{Edits, Span};
use super::program::{Parameter, Passed};
use super::scope::{Symbol, Variable};
use super::specifiers::LINKAGE;
use super::types::{Space, Type};
use super::walker::{Body, Walker};
use crate::declarations::text::{Result, Token};

/// What is known of a function before its body is read.
pub struct Head<'a> {
    pub name: &'a str,
    pub name_index: usize,
    pub parameters: Parameters,
    pub result: Type,
    /// The index of the body's `{`.
    pub body: usize,
}

impl Head<'_> {
    /// Each parameter that is a pointer, with its number.
    fn pointers(&self) -> impl Iterator<Item = (usize, &declarator::Parameter)> {
        self.parameters.list.iter().enumerate().filter(|(_, it)| it.ty.is_pointer())
    }

    /// Whether the function must take hooks, now that its body has been read.
    pub fn needs_hooks(&self, body: &Body<'_>) -> bool {
        !body.edits.is_empty() || self.result.is_pointer() || self.pointers().next().is_some()
    }
}

impl<'a> Walker<'_, 'a> {
    /// Reads the body of the function at `span`, and gives its edits. A kernel that another
    /// calls is read a second time, when it is not `is_kernel`.
    pub(super) fn read_body(
        &mut self,
        span: &Span,
        head: &Head<'a>,
        is_kernel: bool,
    ) -> Result<Body<'a>> {
        let exposed = exposed_names(&self.text.tokens[head.body..span.end]);
        self.body = Body {
            exposed,
            is_kernel,
            returns_pointer: head.result.is_pointer(),
            ..Body::default()
        };
        self.scope.open();
        for (number, parameter) in head.parameters.list.iter().enumerate() {
            let Some(name) = parameter.name.map(|index| self.text.tokens[index]) else { continue };
            let (ty, object) = (parameter.ty.clone(), format!("__hook_object_{number}"));
            let is_followed = ty.is_pointer() && !self.body.exposed.contains(name.text);
            if let (Type::Pointer(space, pointee), true) = (&ty, is_kernel) {
                let unit = match &**pointee {
                    Type::Void => "1".to_owned(),
                    Type::Number(number) => number.size().to_string(),
                    _ => format!("sizeof(*{})", name.text),
                };
                let argument = format!("__HOOK_ARGUMENT({space}, {}, {number}, {unit})", name.text);
                self.body.additions.push(format!("__hook_object {object} = {argument};"));
            }
            // A pointer that another work-item has stored most likely leads into an argument.
            if ty.is_pointer() && (is_kernel || !is_followed) {
                self.body.additions.push(format!("__HOOK_REMEMBER({object});"));
            }
            self.body.needs.foreign_pointers |=
                is_kernel && !ty.is_pointer() && self.scope.has_pointers(&ty);
            let companion = is_followed.then_some(object);
            let variable = Variable {
                name,
                ty,
                space: Space::Plain,
                companion,
                is_complete: true,
                is_state: false,
            };
            self.scope.declare(name.text, Symbol::Variable(Rc::new(variable)));
        }
        self.seek(head.body);
        let outcome = self.block();
        self.scope.close_all();
        if is_kernel {
            self.wrap(&(span.end - 1..span.end), "__HOOK_END ", "");
        }
        outcome.map(|_| std::mem::take(&mut self.body))
    }

    /// The head of a function that takes hooks and is no kernel.
    pub(super) fn helper_head(&self, span: &Span, head: &Head<'a>) -> String {
        let objects =
            head.pointers().map(|(number, _)| format!("__hook_object __hook_object_{number}, "));
        let result = if head.result.is_pointer() { "__hook_object* __hook_result, " } else { "" };
        let added = format!("{}{result}__hook_context __hook", String::from_iter(objects));
        let mut edits = with_parameters(&head.parameters, &added);
        edits.replace(head.name_index, hooked_name(head.name));
        for index in span.start..head.body {
            match self.text.tokens[index].text {
                "kernel" | "__kernel" => edits.replace(index, ""),
                word if LINKAGE.contains(&word) => edits.replace(index, ""),
                // Only a kernel may have these, and a compiler passes over an attribute that it does not know.
                word if word.ends_with("group_size") || word.ends_with("size_hint") => {
                    (self.text.tokens[index + 1].text == "(" && index != head.name_index)
                        .then(|| edits.replace(index, "__hook_ignored"));
                }
                _ => {}
            }
        }
        format!("__HOOK_HELPER {}", self.text.edited(&(span.start..head.body), &edits))
    }

    /// The whole text of a function that takes hooks.
    pub(super) fn with_hooks(
        &self,
        span: &Span,
        head: &Head<'a>,
        body: &Body<'a>,
        is_kernel: bool,
    ) -> String {
        let (own_head, first) = if is_kernel {
            let each = head.pointers().map(|(number, _)| format!("__HOOK_PARAMETER({number}) "));
            let edits =
                with_parameters(&head.parameters, &(String::from_iter(each) + "__HOOK_PARAMETERS"));
            (
                format!("__HOOK_KERNEL {}", self.text.edited(&(span.start..head.body), &edits)),
                "__HOOK_BEGIN",
            )
        } else {
            let first = if head.result.is_pointer() { "*__hook_result = __HOOK_NULL;" } else { "" };
            (self.helper_head(span, head), first)
        };
        // Some pragmas must come first in their block.
        let directives = self.text.directives_at(head.body + 1);
        let (early, late) = match directives.contains("OPENCL") || directives.contains("clang fp") {
            true => (&*directives, ""),
            false => ("", &*directives),
        };
        let (additions, rest) = (body.additions.join("\n"), head.body + 1..span.end);
        format!(
            "{own_head} {{{early}\n{first}\n{additions}\n{late}{}",
            self.text.edited(&rest, &body.edits)
        )
    }

    /// The text of a function that accesses no memory. If it is only `inline`, it gets no code of its own,
    /// and would be missed where a caller with hooks is too large to take it in.
    pub(super) fn without_hooks(&self, span: &Span, head: &Head<'a>) -> String {
        let (words, mut edits) = (&self.text.tokens[span.start..head.name_index], Edits::default());
        if words.iter().all(|word| word.text != "static") {
            let inline =
                words.iter().zip(span.start..).filter(|(word, _)| LINKAGE.contains(&word.text));
            inline.for_each(|(_, index)| edits.replace(index, ""));
        }
        self.text.edited(span, &edits)
    }

    pub(super) fn kernel_parameters(&self, head: &Head<'a>) -> Vec<Parameter> {
        let describe = |parameter: &declarator::Parameter| Parameter {
            name: parameter.name.map_or("", |index| self.text.tokens[index].text).to_owned(),
            passed: match &parameter.ty {
                Type::Pointer(space, _) => Passed::Pointer(*space),
                Type::Image => Passed::Image(parameter.image_access),
                other => Passed::Value(other.float_bytes()),
            },
        };
        head.parameters.list.iter().map(describe).collect()
    }
}

/// The edits that add parameters at the end of a list.
fn with_parameters(Parameters { list, open, close }: &Parameters, added: &str) -> Edits {
    let mut edits = Edits::default();
    if list.is_empty() {
        (open + 1..*close).for_each(|void| edits.replace(void, ""));
    }
    edits.replace(*close, format!("{}{added})", if list.is_empty() { "" } else { ", " }));
    edits
}

/// The names that follow an `&`, unless a subscript or an arrow follows them in turn.
fn exposed_names<'a>(tokens: &[Token<'a>]) -> HashSet<&'a str> {
    let after = |index: usize| {
        let rest = &tokens[index + 1..];
        let brackets = rest.iter().take_while(|token| token.text == "(").count();
        let (name, after) = rest[brackets..].split_first()?;
        let closed = after.iter().take(brackets).take_while(|token| token.text == ")").count();
        let (name, next) = (name.text, after.get(closed).map(|token| token.text));
        // Inside brackets, any operator after the name makes it a part of a larger operand.
        (closed == brackets && !matches!(next, Some("[" | "->"))).then_some(name)
    };
    (0..tokens.len()).filter(|index| tokens[*index].text == "&").filter_map(after).collect()
}
