//! Splits the file into its declarations and functions. Bodies are skipped.

use super::declarator::Parameters;
use super::edits::Span;
use super::function::Head;
use super::walker::{Signature, Walker};
use crate::declarations::text::Result;

pub struct Item<'a> {
    pub span: Span,
    pub kind: Kind<'a>,
}

pub enum Kind<'a> {
    /// A type, or anything else that every kernel gets.
    Common,
    /// Variables or prototypes with these names.
    Names(Vec<&'a str>),
    Function(Head<'a>),
}

impl<'a> Walker<'_, 'a> {
    pub(super) fn items(&mut self) -> Result<Vec<Item<'a>>> {
        let mut items = Vec::new();
        while !self.cursor.rest.is_empty() {
            let (start, kind) = (self.position(), self.item()?);
            items.push(Item { span: self.since(start), kind });
        }
        Ok(items)
    }

    fn item(&mut self) -> Result<Kind<'a>> {
        if matches!(self.cursor.peek(), "_Static_assert" | "static_assert") {
            self.cursor.advance();
            self.cursor.skip_group();
        }
        let (specifiers, mut names) = (self.specifiers()?, Vec::new());
        while !self.is_ahead(0, ";") {
            let mut declarator = self.declarator(&specifiers.base)?;
            let name = self.name_of(&declarator)?.text;
            self.declare(&specifiers, &declarator, true)?;
            if let Some(parameters) =
                declarator.parameters.take().filter(|_| !specifiers.is_typedef)
            {
                let function = self.functions.entry(name).or_default();
                let result = declarator.declared.ty;
                function
                    .signatures
                    .push(Signature { pointers: pointers(&parameters), result: result.clone() });
                function.is_kernel |= specifiers.is_kernel;
                function.is_overloadable |=
                    specifiers.is_overloadable || declarator.is_overloadable;
                if let Some(name_index) = declarator.name.filter(|_| self.is_ahead(0, "{")) {
                    let body = self.position();
                    self.cursor.skip_group();
                    return Ok(Kind::Function(Head { name, name_index, parameters, result, body }));
                }
            }
            names.push(name);
            if self.cursor.eat("=") {
                self.skip_initializer();
            }
            if !self.cursor.eat(",") {
                break;
            }
        }
        self.cursor.expect(";")?;
        let is_common = specifiers.is_typedef || specifiers.has_tag || names.is_empty();
        Ok(if is_common { Kind::Common } else { Kind::Names(names) })
    }
}

fn pointers(parameters: &Parameters) -> Vec<bool> {
    parameters.list.iter().map(|parameter| parameter.ty.is_pointer()).collect()
}
