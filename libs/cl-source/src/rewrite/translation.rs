//! Rewrites the functions that the kernels reach, each after those that it calls.

use std::collections::{BTreeSet, HashMap};

use super::built_ins::accesses_memory;
use super::edits::{Edits, Span};
use super::items::{Item, Kind};
use super::program::{Needs, Piece, Program};
use super::walker::{Body, Walker};
use crate::declarations::text::Result;

pub struct Translation<'w, 't, 'a> {
    walker: &'w mut Walker<'t, 'a>,
    items: &'w [Item<'a>],
    /// The items that declare each variable or function.
    by_name: HashMap<&'a str, Vec<usize>>,
    /// The functions that have been rewritten, or are being rewritten.
    visited: BTreeSet<&'a str>,
    /// How many functions wait for one that they call.
    open: usize,
    program: Program,
}

/// Each item has three pieces: the directives before it, which every kernel needs; the item as others use
/// it; and for a kernel, the item as the host launches it.
fn piece_of(item: usize) -> usize {
    3 * item + 1
}

impl<'w, 't, 'a> Translation<'w, 't, 'a> {
    pub fn run(walker: &'w mut Walker<'t, 'a>, items: &'w [Item<'a>]) -> Result<Program> {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (index, item) in items.iter().enumerate() {
            let names = match &item.kind {
                Kind::Common => &[][..],
                Kind::Names(names) => names,
                Kind::Function(head) => std::slice::from_ref(&head.name),
            };
            names.iter().for_each(|name| by_name.entry(*name).or_default().push(index));
        }
        let mut all = Self {
            walker,
            items,
            by_name,
            visited: BTreeSet::new(),
            open: 0,
            program: Program::default(),
        };
        items.iter().for_each(|item| all.add_pieces(item));
        for (index, item) in items.iter().enumerate() {
            if let Kind::Function(head) = &item.kind
                && all.walker.functions[head.name].is_kernel
            {
                let (span, piece) = (&item.span, piece_of(index) + 1);
                all.rewrite_callees(head.body..span.end)?;
                let body = all.walker.read_body(span, head, true);
                all.fill(piece, span, body, |walker, body| {
                    Ok(walker.with_hooks(span, head, body, true))
                });
                let kernel = (piece, all.walker.kernel_parameters(head));
                all.program.kernels.insert(head.name.to_owned(), kernel);
            }
        }
        Ok(all.program)
    }

    /// Adds an item as it is. A function gets its text once a kernel needs it.
    fn add_pieces(&mut self, Item { span, kind }: &Item<'a>) {
        let (text, needs) = (self.walker.text, Needs::default());
        let directives = Ok(text.directives_at(span.start));
        let is_kernel = |name| self.walker.functions.get(name).is_some_and(|it| it.is_kernel);
        let own = match kind {
            // A kernel gets more parameters, which its prototype would contradict.
            Kind::Names(names) if names.iter().any(is_kernel) => String::new(),
            Kind::Function(_) => String::new(),
            _ => text.edited(span, &Edits::default()),
        };
        let is_function = matches!(kind, Kind::Function(_));
        let uses = if is_function { Vec::new() } else { self.variables_in(span) };
        self.program.pieces.extend([
            Piece {
                text: directives,
                is_common: true,
                uses: Vec::new(),
                needs,
                hooked: Vec::new(),
            },
            Piece {
                text: Ok(own),
                is_common: matches!(kind, Kind::Common),
                uses,
                needs,
                hooked: Vec::new(),
            },
            Piece {
                text: Ok(String::new()),
                is_common: false,
                uses: Vec::new(),
                needs,
                hooked: Vec::new(),
            },
        ]);
    }

    /// Gives a function's piece its text, and notes what the function uses.
    fn fill(
        &mut self,
        piece: usize,
        span: &Span,
        body: Result<Body<'a>>,
        text: impl FnOnce(&Walker<'t, 'a>, &Body<'a>) -> Result<String>,
    ) {
        let callees = body.iter().flat_map(|body| &body.callees);
        let called =
            callees.filter_map(|name| self.by_name.get(name)).flatten().copied().map(piece_of);
        let uses = Vec::from_iter(called.chain(self.variables_in(span)));
        let needs = body.as_ref().map(|body| body.needs).unwrap_or_default();
        let hooked = body.as_ref().map(|body| body.hooked.clone()).unwrap_or_default();
        let text = body.and_then(|body| text(self.walker, &body));
        self.program.pieces[piece] = Piece { text, is_common: false, uses, needs, hooked };
    }

    /// The pieces of the file's variables that may be named in `span`.
    fn variables_in(&self, span: &Span) -> Vec<usize> {
        let names = self.walker.text.tokens[span.clone()].iter().map(|token| token.text);
        let variables = names.filter(|name| !self.walker.functions.contains_key(name));
        let items =
            BTreeSet::from_iter(variables.filter_map(|name| self.by_name.get(name)).flatten());
        items.into_iter().copied().map(piece_of).collect()
    }

    /// Rewrites all the functions of this name. Overloads take hooks together, or not at all.
    fn rewrite(&mut self, name: &'a str) -> Result<()> {
        if !self.visited.insert(name) {
            return Ok(());
        }
        let (items, indices) = (self.items, self.by_name.get(name).cloned().unwrap_or_default());
        let head_of = |index: &usize| match &items[*index].kind {
            Kind::Function(head) => Some((*index, &items[*index].span, head)),
            _ => None,
        };
        let mut bodies = Vec::new();
        for (index, span, head) in indices.iter().filter_map(head_of) {
            self.rewrite_callees(head.body..span.end)?;
            bodies.push((index, span, head, self.walker.read_body(span, head, false)));
        }
        let Some(function) = self.walker.functions.get_mut(name).filter(|_| !bodies.is_empty())
        else {
            return Ok(());
        };
        let is_kernel = function.is_kernel;
        let has_hooks = is_kernel
            || bodies
                .iter()
                .any(|(.., head, body)| body.as_ref().is_ok_and(|it| head.needs_hooks(it)));
        // We cannot tell whether a call means such an overload or the built-in function.
        let is_confusable = function.is_overloadable && has_hooks && accesses_memory(name);
        function.has_hooks = Some(has_hooks);
        function.has_barrier =
            bodies.iter().all(|(.., body)| body.as_ref().is_ok_and(|it| it.flow.barrier > 0));

        let mut prototypes = String::new();
        for (index, span, head, body) in bodies {
            self.fill(piece_of(index), span, body, |walker, body| {
                if is_confusable {
                    return Err(walker.cannot_follow(span, format!("an overload of `{name}`")));
                } else if !has_hooks {
                    return Ok(walker.without_hooks(span, head));
                }
                prototypes += &format!("\n{};", walker.helper_head(span, head));
                let original = if is_kernel {
                    String::new()
                } else {
                    walker.text.original(&(span.start..head.body))
                };
                Ok(format!("{original};\n{}", walker.with_hooks(span, head, body, false)))
            });
        }
        // A call may come before the function's body, where only a prototype has declared it.
        for index in indices.into_iter().filter(|index| head_of(index).is_none()) {
            self.program.pieces[piece_of(index)].text.iter_mut().for_each(|it| *it += &prototypes);
        }
        Ok(())
    }

    fn rewrite_callees(&mut self, body: Span) -> Result<()> {
        /// The recursion follows the source's calls, so this guards the stack.
        const MOST_OPEN: usize = 1000;
        let tokens = &self.walker.text.tokens[body];
        for name in tokens.windows(2).filter(|pair| pair[1].text == "(").map(|pair| &pair[0]) {
            if self.walker.functions.contains_key(name.text) && !self.visited.contains(name.text) {
                if self.open == MOST_OPEN {
                    return Err(name.problem(format!("calls nest over {MOST_OPEN} deep")));
                }
                self.open += 1;
                self.rewrite(name.text)?;
                self.open -= 1;
            }
        }
        Ok(())
    }
}
