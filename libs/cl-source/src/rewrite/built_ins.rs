//! The built-in functions that access memory through a pointer.

use super::accesses::Hook;
use super::edits::Span;
use super::how::{FLOAT_BYTES, READS, WRITES};
use super::operand::Operand;
use super::program::{Hooked, Shown};
use super::types::Type;
use super::walker::Walker;
use crate::declarations::text::Result;

/// The functions that give a second result through their last argument.
const WITH_TWO_RESULTS: [&str; 6] = ["fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"];

/// The functions that take a pointer, and access no memory of the program's through it.
const HARMLESS: [&str; 5] =
    ["get_fence", "prefetch", "printf", "wait_group_events", "__builtin_prefetch"];

/// The functions that take many instructions, also in their `native_`, `half_` and `fast_` forms.
const COSTLY: &str = "acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cbrt cos cosh cospi distance \
    divide erf erfc exp exp10 exp2 expm1 fmod hypot length lgamma lgamma_r log log10 log1p log2 normalize pow pown powr \
    recip remainder remquo rootn rsqrt sin sincos sinh sinpi sqrt tan tanh tanpi tgamma";

fn is_costly(name: &str) -> bool {
    let plain =
        ["native_", "half_", "fast_"].iter().find_map(|it| name.strip_prefix(it)).unwrap_or(name);
    let is_of_family =
        ["atomic_", "atom_", "read_image", "write_image"].iter().any(|it| name.starts_with(it));
    is_of_family || COSTLY.split(' ').any(|it| it == plain)
}

/// What the name of a `vload` or a `vstore` tells.
struct VectorAccess {
    lanes: usize,
    /// The elements from one vector to the next.
    stride: usize,
    is_half: bool,
}

impl VectorAccess {
    /// Reads what follows `vload` or `vstore`, such as `4` or `a_half3_rte`.
    fn named(rest: &str) -> Option<Self> {
        let half = rest.strip_prefix("_half").or(rest.strip_prefix("a_half"));
        let digits = half.unwrap_or(rest).split("_rt").next()?;
        let lanes = if digits.is_empty() { 1 } else { digits.parse::<u8>().ok()?.into() };
        let stride = if rest.starts_with('a') { usize::next_power_of_two(lanes) } else { lanes };
        Some(Self { lanes, stride, is_half: half.is_some() })
    }
}

/// Whether `name` is a built-in function whose accesses get hooks.
pub fn accesses_memory(name: &str) -> bool {
    ["atomic_", "atom_", "vload", "vstore", "async_work_group"]
        .iter()
        .any(|it| name.starts_with(it))
        || WITH_TWO_RESULTS.contains(&name)
}

impl<'a> Walker<'_, 'a> {
    pub(super) fn built_in_call(
        &mut self,
        call: Span,
        arguments: &[Operand<'a>],
    ) -> Result<Operand<'a>> {
        let name = self.text.tokens[call.start].text;
        let vector = |prefix| name.strip_prefix(prefix).and_then(VectorAccess::named);
        let pointers = arguments.iter().filter(|argument| argument.ty.is_pointer());
        if matches!(name, "barrier" | "wait_group_events") || name.starts_with("work_group_") {
            self.body.flow.barrier = call.start;
        }
        match (name, arguments) {
            _ if self.body.is_unevaluated || HARMLESS.contains(&name) => {}
            ("read_imagef", _) => self.show_pixel(&call, &call, READS),
            ("write_imagef", [.., colour]) => self.show_pixel(&call, &colour.span, WRITES),
            (
                "async_work_group_copy" | "async_work_group_strided_copy",
                [to, from, count, rest @ ..],
            ) => {
                self.group_copy(&call, [to, from], count, rest.first().filter(|_| rest.len() > 1))?
            }
            (_, [offset, pointer]) if vector("vload").is_some() => {
                self.vector_access(&call, [offset, pointer], vector("vload"), READS)?
            }
            (_, [_, offset, pointer]) if vector("vstore").is_some() => {
                self.vector_access(&call, [offset, pointer], vector("vstore"), WRITES)?
            }
            _ if accesses_memory(name) => {
                let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
                let how = match () {
                    () if has(&["_load"]) => READS,
                    () if has(&["_store", "_init", "_clear", "_xchg", "c_exchange"]) => WRITES,
                    () if WITH_TWO_RESULTS.contains(&name) => WRITES,
                    () => READS | WRITES,
                };
                if !name.ends_with("_fence") && pointers.clone().next().is_none() {
                    return Err(self.cannot_follow(&call, format!("the pointer of `{name}`")));
                }
                for pointer in pointers {
                    self.hook_argument(&call, (pointer, &pointer.span), None, how)?;
                }
            }
            _ if pointers.count() == 0 => {}
            _ => {
                return Err(
                    self.cannot_follow(&call, format!("a pointer that is given to `{name}`"))
                );
            }
        }
        if self.shown == Shown::Calls && !self.body.is_unevaluated && is_costly(name) {
            let access = self.new_access(&call);
            self.body.hooked.push(Hooked::Call(access, name.to_owned()));
            self.wrap(&call, &format!("(__HOOK_CALL({access}), "), ")");
        }
        Ok(Operand::plain(call))
    }

    /// Hooks the address at `span`, which has the type and the origin of `pointer`. The access is to one
    /// element, or to a `vector` of them. Gives the access's number and `how`.
    fn hook_argument(
        &mut self,
        call: &Span,
        (pointer, span): (&Operand<'a>, &Span),
        vector: Option<&VectorAccess>,
        how: u32,
    ) -> Result<(usize, u32)> {
        let Type::Pointer(space, element) = &pointer.ty else {
            return Err(self.cannot_follow(call, "a pointer of an unknown type"));
        };
        let (type_name, lanes) =
            (self.pointee_type(&pointer.span), vector.map_or(1, |it| it.lanes));
        let bytes = match vector {
            Some(VectorAccess { is_half: true, .. }) => (2 * lanes).to_string(),
            _ => format!("{lanes} * sizeof({type_name})"),
        };
        let hook = Hook::new(self.new_access(call), how | self.float_bits(element, *space), bytes);
        self.hook(span, (*space, &pointer.origin()), &hook);
        self.wrap(span, &format!("({type_name}*)"), "");
        Ok((hook.access, hook.how))
    }

    /// Moves the offset into the pointer, so that the hook sees the whole address.
    fn vector_access(
        &mut self,
        call: &Span,
        [offset, pointer]: [&Operand<'a>; 2],
        vector: Option<VectorAccess>,
        how: u32,
    ) -> Result<()> {
        let (both, stride) =
            (offset.span.start..pointer.span.end, vector.as_ref().map_or(1, |it| it.stride));
        self.wrap(&offset.span, "(size_t)(", &format!(") * {stride}"));
        self.replace(offset.span.end, "+");
        self.wrap(&pointer.span, "(", ")");
        let (access, how) = self.hook_argument(call, (pointer, &both), vector.as_ref(), how)?;
        self.wrap(&both, "0, ", "");
        if how >= FLOAT_BYTES && how & WRITES != 0 {
            self.wrap(call, "(", &format!(", __HOOK_STORED({access}, {how}))"));
        }
        Ok(())
    }

    /// Makes a copy by the work-group copy nothing, unless the hooks allow both of its sides.
    fn group_copy(
        &mut self,
        call: &Span,
        [to, from]: [&Operand<'a>; 2],
        count: &Operand<'a>,
        stride: Option<&Operand<'a>>,
    ) -> Result<()> {
        let (access, length, step) =
            (self.new_access(call), self.temporary("size_t", "0"), self.temporary("size_t", "1"));
        let mut allowed = Vec::new();
        self.body.needs.local_memory = true;
        for (side, how) in [(from, READS), (to, WRITES)] {
            let Type::Pointer(space, element) = &side.ty else {
                return Err(self.cannot_follow(call, "a pointer of an unknown type"));
            };
            let is_local = *space == super::types::Space::Local;
            let word = if is_local { "__local" } else { "__global" };
            let start = self.temporary(&format!("const {word} void*"), "0");
            self.follow_with(side, &format!("{start} = __hook_pointer"));
            let (object, bytes) = (self.object(&side.origin()), self.pointee_type(&side.span));
            let (step, how) =
                (if is_local { "1" } else { &step }, how | self.float_bits(element, *space));
            self.body.hooked.push(Hooked::Memory(access, *space, how));
            let span = format!("{start}, sizeof({bytes}), {length}, {step}");
            allowed.push(format!("__HOOK_SPAN({space}, {span}, {object}, {access}, {how})"));
        }
        let verdict = format!("{} ? {length} : 0", allowed.join(" & "));
        match stride {
            // The count depends on the stride, so both are evaluated in the count's place.
            Some(stride) => {
                self.wrap(&count.span, &format!("({length} = ("), ")");
                self.wrap(&stride.span, &format!("{step} = ("), &format!("), {verdict}), {step}"));
            }
            None => self.wrap(&count.span, &format!("({length} = ("), &format!("), {verdict})")),
        }
        Ok(())
    }

    fn show_pixel(&mut self, call: &Span, pixel: &Span, how: u32) {
        if self.shown == Shown::Values {
            let access = self.new_access(call);
            self.wrap(pixel, "__HOOK_PIXEL((", &format!("), {access}, {how})"));
        }
    }
}
