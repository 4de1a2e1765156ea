//! The assertions of kernels' prototypes, and of the types in them.

use std::collections::HashSet;

use super::check::{Check, assertion};
use super::padding::no_further_field;
use crate::declarations::model::{Body, Id, Kernel, Record, Type, Types};

/// The assertions of each size, offset and enumerator that `kernels` use, and their prototypes.
pub fn checks<'a>(kernels: &[Kernel<'a>], types: &Types<'a>) -> Vec<Check<'a>> {
    let (checks, seen) = Default::default();
    let mut writer = Writer { types, checks, seen, kernel: "", parameter: "" };
    for kernel in kernels {
        for parameter in &kernel.parameters {
            (writer.kernel, writer.parameter) = (kernel.name, parameter.name);
            let mut parts = std::iter::successors(Some(&parameter.ty), |ty| types.inner(ty));
            if let Some(Type::Defined(id)) = parts.find(|ty| matches!(ty, Type::Defined(_))) {
                writer.definition(*id, "", "", "it");
            }
        }
        let declarations = Vec::from_iter(kernel.parameters.iter().map(|it| &*it.declaration));
        let list =
            if declarations.is_empty() { "void".to_owned() } else { declarations.join(", ") };
        let code = format!("__kernel void {}({list});", kernel.name);
        writer.checks.push(Check { kernel: Some(kernel.name), code, ..Check::default() });
    }
    writer.checks
}

/// In its methods, `value` is a C expression, and `field` is empty or says which field led here.
struct Writer<'w, 'a> {
    types: &'w Types<'a>,
    checks: Vec<Check<'a>>,
    seen: HashSet<Id>,
    kernel: &'a str,
    parameter: &'a str,
}

impl<'a> Writer<'_, 'a> {
    fn assert(&mut self, condition: String, field: &str, failure: String) {
        let code = assertion(&format!("check_{}", self.checks.len()), &condition);
        self.push(Check { code, ..Check::default() }, field, failure);
    }

    fn push(&mut self, check: Check<'a>, field: &str, failure: String) {
        let failure = Some(format!("argument `{}`{field}: {failure}", self.parameter));
        self.checks.push(Check { kernel: Some(self.kernel), failure, ..check });
    }

    /// A type without a name goes by a `value` of it, and by that value's `label`.
    fn definition(&mut self, id: Id, value: &str, field: &str, label: &str) {
        let definition = &self.types[id];
        let spelling = definition
            .spelling()
            .or_else(|| (!value.is_empty()).then(|| format!("__typeof__({value})")));
        let Some(ty) = spelling.filter(|_| self.seen.insert(id)) else { return };
        let label = definition.spelling().map_or(label.to_owned(), |name| format!("`{name}`"));
        let size = match &definition.body {
            Body::Alias { target, .. } => {
                return self.value(&format!("(*({ty}*)0)"), target, field, &label);
            }
            Body::Record(record) => {
                self.fields(&ty, record, 0);
                record.layout.size
            }
            Body::Enum(definition) => {
                for it in &definition.enumerators {
                    let condition = format!("(ulong)({}) == {}UL", it.name, it.value as u64);
                    self.assert(condition, field, format!("`{}` is not {}", it.name, it.value));
                }
                definition.integer.size() as u64
            }
            Body::Incomplete | Body::Unreadable(_) => return,
        };
        let failure = format!("{label} does not have {size} bytes");
        self.assert(format!("sizeof({ty}) == {size}"), field, failure);
        if let Body::Record(record) = &definition.body
            && definition.keyword == "struct"
            && let Some((code, inquiry)) =
                no_further_field(&ty, record, self.types, self.checks.len())
        {
            let check = Check { code, inquiry: Some(inquiry), ..Check::default() };
            self.push(check, field, format!("{label} has a further field on the device"));
        }
    }

    /// `start` is where a nameless `record` is in `outer`.
    fn fields(&mut self, outer: &str, record: &Record<'a>, start: u64) {
        for it in &record.fields {
            let offset = start + it.offset;
            if let Some(name) = it.name {
                let (value, field) =
                    (format!("(({outer}*)0)->{name}"), format!(", field `{name}`"));
                self.value(&value, &it.ty, &field, "it");
                let condition = format!("__builtin_offsetof({outer}, {name}) == {offset}");
                self.assert(condition, &field, format!("it is not at byte {offset}"));
            } else if let Type::Defined(id) = it.ty
                && let Body::Record(inner) = &self.types[id].body
            {
                self.fields(outer, inner, offset);
            }
        }
    }

    /// Asserts that `value`, which messages call `label`, is of this type.
    fn value(&mut self, value: &str, ty: &Type<'a>, field: &str, label: &str) {
        // OpenCL C allows no pointer to these types, and the kernel's prototype checks them.
        let mut parts = std::iter::successors(Some(ty), |ty| self.types.inner(ty));
        if parts.any(|it| matches!(it, Type::Void | Type::Image(_) | Type::Sampler | Type::Pipe(_)))
        {
            return;
        }
        let name = self.types.spell(ty);
        match ty {
            Type::Pointer(target, _) => {
                self.value(&format!("(*{value})"), target, field, "its target")
            }
            Type::Array(item, length) => {
                self.value(&format!("{value}[0]"), item, field, "an item");
                if *length > 0 {
                    let condition = format!("sizeof({value}) == {length} * sizeof({value}[0])");
                    self.assert(condition, field, format!("{label} does not have {length} items"));
                }
            }
            Type::Defined(id) if self.types[*id].name.is_none() => {
                self.definition(*id, value, field, label)
            }
            _ => {
                let mut condition =
                    format!("__builtin_types_compatible_p(__typeof__({value}), {name})");
                if let Type::Number(number) = ty {
                    condition += &format!(" && sizeof({value}) == {}", number.size());
                }
                self.assert(condition, field, format!("{label} is not `{name}`"));
                if let Type::Defined(id) = ty {
                    self.definition(*id, value, field, label);
                }
            }
        }
    }
}
