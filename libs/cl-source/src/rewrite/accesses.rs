//! Puts a hook around each read and write.
//!
//! A hook replaces only the address, so the arithmetic around an access stays one expression. If it were
//! split, the compiler would no longer fuse the same products and sums, and results would change.

use super::edits::Span;
use super::how::{FLOAT_BYTES, IS_LOOSE, READS, WRITES};
use super::operand::{Form, Operand, Origin, Part, Place, Target};
use super::program::{Hooked, Share, Shown};
use super::types::{Space, Type};
use super::walker::Walker;

/// The arguments of one `__HOOK_ACCESS`, apart from its pointer and its object.
pub struct Hook {
    pub access: usize,
    pub how: u32,
    pub first: usize,
    /// An expression for the number of bytes.
    pub bytes: String,
    /// An expression that is true if an index on the way is out of range.
    pub is_refused: String,
}

impl Hook {
    pub fn new(access: usize, how: u32, bytes: String) -> Self {
        Self { access, how, first: 0, bytes, is_refused: "0".to_owned() }
    }
}

impl<'a> Walker<'_, 'a> {
    /// Uses the operand as a value. An array becomes a pointer, and any other place is read.
    pub(super) fn read(&mut self, operand: Operand<'a>) -> Operand<'a> {
        let Operand { span, ty, form: Form::Place(place) } = operand else { return operand };
        if let Type::Array(element, _) = ty {
            let ty = Type::Pointer(place.space, element);
            return Operand { span, ty, form: Form::Value(place.origin) };
        }
        self.access(&span, &ty, &place, READS);
        let origin = self.origin_of_contents(&ty, &place);
        Operand { span, ty, form: Form::Value(origin) }
    }

    /// The origin of the pointer that the place holds.
    pub(super) fn origin_of_contents(&mut self, ty: &Type, place: &Place<'a>) -> Origin<'a> {
        // Another work-item or another launch may have stored a pointer outside private memory.
        self.body.needs.foreign_pointers |=
            place.space != Space::Plain && self.scope.has_pointers(ty);
        match &place.companion {
            Some(companion) => Origin::Held(companion.clone()),
            None if ty.is_pointer() => Origin::Stored,
            None => Origin::Null,
        }
    }

    pub(super) fn new_access(&mut self, expression: &Span) -> usize {
        self.accesses.push((expression.clone(), Share { used: 1, of: 1 }));
        self.accesses.len() - 1
    }

    /// The bits of `how` that describe the values in a place of this type.
    pub(super) fn float_bits(&self, ty: &Type, space: Space) -> u32 {
        let is_shown = self.shown == Shown::Values && space != Space::Local;
        if is_shown { ty.float_bytes() * FLOAT_BYTES } else { 0 }
    }

    /// Hooks an access to the place that `span` names. Gives the access's number and `how`, if it needs
    /// a hook.
    pub(super) fn access(
        &mut self,
        span: &Span,
        ty: &Type,
        place: &Place<'a>,
        how: u32,
    ) -> Option<(usize, u32)> {
        let is_seen = match self.shown {
            Shown::Accesses => false,
            // A table of constants may hold an infinity, so a hook that is shown values must see it read.
            Shown::Values => place.space == Space::Constant && ty.float_bytes() > 0,
            Shown::Calls => place.space == Space::Local,
        };
        if (place.is_inside && !is_seen) || self.body.is_unevaluated || matches!(ty, Type::Void) {
            return None;
        }
        let (pointer, type_name) = match &place.target {
            Target::Lvalue(lvalue) => {
                self.wrap(lvalue, "&(", ")");
                (lvalue, format!("__typeof__({})", self.text.original(lvalue)))
            }
            Target::Pointee(pointer) => (pointer, self.pointee_type(pointer)),
        };
        let has_gaps = match ty {
            Type::Number(number) => number.lanes == 3,
            other => matches!(other, Type::Record(_)),
        };
        let lanes = place.part.span();
        let is_scattered = match &lanes {
            Some((bytes, used)) => *used < bytes.len(),
            None => !matches!(place.part, Part::Whole),
        };
        let is_loose = is_scattered || (lanes.is_none() && has_gaps);
        let floats = if is_scattered { 0 } else { self.float_bits(ty, place.space) };
        let how = how | floats | if is_loose { IS_LOOSE } else { 0 };
        let mut hook = Hook::new(self.new_access(span), how, format!("sizeof({type_name})"));
        if let Some((bytes, used)) = lanes {
            (hook.first, hook.bytes) = (bytes.start, bytes.len().to_string());
            self.accesses[hook.access].1 = Share { used, of: bytes.len() };
        }
        for (index, array) in &place.indices {
            let array = self.text.original(array);
            let length = format!("sizeof({array}) / sizeof(({array})[0])");
            hook.is_refused +=
                &format!(" || __HOOK_INDEX({index}, {length}, {}, {how})", hook.access);
        }
        self.hook(pointer, (place.space, &place.origin), &hook);
        if place.is_packed {
            let typedef = format!("typedef {type_name} __hook_packed __attribute__((aligned(1)));");
            self.wrap(pointer, &format!("({{ {typedef} (__hook_packed*)"), "; })");
        } else {
            self.wrap(pointer, &format!("(({type_name}*)"), ")");
        }
        if matches!(place.target, Target::Lvalue(_)) {
            self.wrap(pointer, "(*", ")");
        }
        Some((hook.access, how))
    }

    /// A name for the type that `pointer` points to, with its qualifiers.
    pub(super) fn pointee_type(&self, pointer: &Span) -> String {
        format!("__typeof__(*({}))", self.text.original(pointer))
    }

    /// Replaces `pointer` with the `void*` that the hook gives for it.
    pub(super) fn hook(
        &mut self,
        pointer: &Span,
        (space, origin): (Space, &Origin<'a>),
        hook: &Hook,
    ) {
        let (object, Hook { access, how, first, bytes, is_refused }) = (self.object(origin), hook);
        self.body.hooked.push(Hooked::Memory(*access, space, *how));
        let needs = &mut self.body.needs;
        needs.local_memory |= space == Space::Local;
        if matches!(space, Space::Global | Space::Constant) {
            needs.floats_read |= if how & READS != 0 { how / FLOAT_BYTES } else { 0 };
            needs.floats_written |= if how & WRITES != 0 { how / FLOAT_BYTES } else { 0 };
        }
        let after = format!("), {first}, {bytes}, {object}, {access}, {how}, ({is_refused}))");
        self.wrap(pointer, &format!("__HOOK_ACCESS({space}, ("), &after);
    }

    /// Shows a hook what the assignment at `span` has written, if that is floating-point numbers.
    pub(super) fn show_stored(&mut self, span: &Span, (access, how): (usize, u32)) {
        if how >= FLOAT_BYTES {
            let ty = format!("__typeof__({})", self.text.original(span));
            let after = format!("); __HOOK_STORED({access}, {how}); __hook_value; }})");
            self.wrap(span, &format!("({{ {ty} __hook_value = ("), &after);
        }
    }
}
