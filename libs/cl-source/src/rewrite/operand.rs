//! What is known of an expression that has been read.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use super::edits::Span;
use super::scope::Variable;
use super::types::{Space, Type};

#[derive(Clone)]
pub struct Operand<'a> {
    pub span: Span,
    pub ty: Type,
    pub form: Form<'a>,
}

#[derive(Clone)]
pub enum Form<'a> {
    /// A value, with its origin if it is a pointer.
    Value(Origin<'a>),
    /// An lvalue. Nothing is accessed until it is read or written.
    Place(Box<Place<'a>>),
}

/// The object that a pointer was derived from.
#[derive(Clone)]
pub enum Origin<'a> {
    /// The value is a null pointer, or no pointer at all.
    Null,
    Variable(Rc<Variable<'a>>),
    /// An expression that gives the object, once the pointer has been evaluated.
    Held(String),
    /// The pointer was loaded from private memory, where this work-item has stored it.
    Stored,
    /// Nothing is known of the pointer.
    Foreign,
}

#[derive(Clone)]
pub struct Place<'a> {
    pub origin: Origin<'a>,
    pub space: Space,
    /// Whether the place is surely inside its variable, and needs no hook.
    pub is_inside: bool,
    /// The companion, if the place is a pointer variable that is followed.
    pub companion: Option<String>,
    /// The innermost expression that has an address. A vector's component has none.
    pub target: Target,
    pub part: Part,
    pub is_packed: bool,
    /// Whether the place is a field, and not one that may stand for all the memory after its struct.
    pub is_bounded_field: bool,
    /// For each index of a field that is an array: the variable with its value, and the array.
    pub indices: Vec<(String, Span)>,
}

#[derive(Clone)]
pub enum Target {
    Lvalue(Span),
    /// What this pointer points to.
    Pointee(Span),
}

/// Which bytes of the target are meant.
#[derive(Clone)]
pub enum Part {
    Whole,
    /// Some lanes of a vector, each of `size` bytes. With `is_one_of`, only one of the `lanes` is used, which
    /// an index picks as the kernel runs.
    Lanes {
        lanes: Vec<usize>,
        size: usize,
        is_one_of: bool,
    },
    /// Components of a vector whose type is not known.
    Some,
}

impl Part {
    /// The bytes from the first lane to the last, and how many of those are used.
    pub fn span(&self) -> Option<(Range<usize>, usize)> {
        let Self::Lanes { lanes, size, is_one_of } = self else { return None };
        let lanes = BTreeSet::from_iter(lanes);
        let used = if *is_one_of { 1 } else { lanes.len() };
        Some((*lanes.first()? * size..(*lanes.last()? + 1) * size, used * size))
    }
}

impl<'a> Operand<'a> {
    /// A value that is no pointer.
    pub fn plain(span: Span) -> Self {
        Self { span, ty: Type::Other, form: Form::Value(Origin::Null) }
    }

    pub fn origin(&self) -> Origin<'a> {
        match &self.form {
            Form::Value(origin) => origin.clone(),
            Form::Place(place) => place.origin.clone(),
        }
    }
}

impl<'a> Place<'a> {
    pub fn new(origin: Origin<'a>, space: Space, target: Target) -> Self {
        Self {
            origin,
            space,
            is_inside: false,
            companion: None,
            target,
            part: Part::Whole,
            is_packed: false,
            is_bounded_field: false,
            indices: Vec::new(),
        }
    }
}
