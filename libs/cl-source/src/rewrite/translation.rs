//! Rewrites the functions that the kernels reach, each after those that it calls.

use std::collections::{BTreeSet, HashMap};

use super::built_ins::accesses_memory;
use super::edits::{Edits, Span};
use super::function::Head;
use super::items::{Item, Kind};
use super::program::{Needs, Piece, Program};
use super::walker::Walker;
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

/// Each item has two pieces. The first has the directives before the item, which every kernel needs.
fn piece_of(item: usize) -> usize {
    2 * item + 1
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
                all.rewrite(head.name)?;
                let kernel = (piece_of(index), all.walker.kernel_parameters(head));
                all.program.kernels.insert(head.name.to_owned(), kernel);
            }
        }
        Ok(all.program)
    }

    /// Adds an item as it is. A function gets only its prototype for now.
    fn add_pieces(&mut self, Item { span, kind }: &Item<'a>) {
        let (text, needs) = (self.walker.text, Needs::default());
        let directives = Ok(text.directives_at(span.start));
        let is_kernel = |name| self.walker.functions.get(name).is_some_and(|it| it.is_kernel);
        let own = match kind {
            // A kernel gets more parameters, which its prototype would contradict.
            Kind::Names(names) if names.iter().any(is_kernel) => String::new(),
            Kind::Function(head) => self.prototype(span, head),
            _ => text.edited(span, &Edits::default()),
        };
        let (is_common, uses) = (matches!(kind, Kind::Common), self.variables_in(span));
        self.program.pieces.extend([
            Piece { text: directives, is_common: true, uses: Vec::new(), needs },
            Piece { text: Ok(own), is_common, uses, needs },
        ]);
    }

    fn prototype(&self, span: &Span, head: &Head<'a>) -> String {
        self.walker.text.original(&(span.start..head.body)) + ";\n"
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
            bodies.push((index, span, head, self.walker.read_body(span, head)));
        }
        let Some(function) = self.walker.functions.get_mut(name).filter(|_| !bodies.is_empty())
        else {
            return Ok(());
        };
        let has_hooks = bodies
            .iter()
            .any(|(.., head, body)| body.as_ref().is_ok_and(|it| head.needs_hooks(it)));
        // We cannot tell whether a call means such an overload or the built-in function.
        let is_confusable = function.is_overloadable && has_hooks && accesses_memory(name);
        let is_kernel = function.is_kernel;
        function.has_hooks = Some(has_hooks);

        let mut prototypes = String::new();
        for (index, span, head, body) in bodies {
            let callees = body.iter().flat_map(|body| &body.callees);
            let called = callees.filter_map(|name| self.by_name.get(name)).flatten();
            let uses = Vec::from_iter(called.copied().map(piece_of));
            let needs = body.as_ref().map(|body| body.needs).unwrap_or_default();
            let text = body.and_then(|body| match () {
                () if is_confusable => {
                    Err(self.walker.cannot_follow(span, format!("an overload of `{name}`")))
                }
                () if is_kernel => Ok(self.walker.with_hooks(span, head, &body, true)),
                () if has_hooks => {
                    prototypes += &format!("\n{};", self.walker.helper_head(span, head));
                    Ok(self.prototype(span, head)
                        + &self.walker.with_hooks(span, head, &body, false))
                }
                () => Ok(self.walker.text.edited(span, &Edits::default())),
            });
            let piece = &mut self.program.pieces[piece_of(index)];
            (piece.text, piece.needs) = (text, needs);
            piece.uses.extend(uses);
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
