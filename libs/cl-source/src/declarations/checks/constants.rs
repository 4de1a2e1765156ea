//! The assertions of constants' values.

use super::check::{Check, assertion};
use crate::built_in::Scalar;
use crate::declarations::model::{Body, Constant, Id, Type, Types, Value};

/// The assertion of a constant's value. That of a macro must come while the macro is still defined.
pub fn constant_check<'a>(constant: &Constant<'a>) -> Check<'a> {
    let (name, digits) = (constant.name, constant.digits());
    let mut condition = match (constant.value, constant.scalar) {
        // The division tells an integer from a fraction that the cast would hide.
        (Value::Integer(value), _) => {
            format!("(({name}) * 0 + 1) / 2 == 0 && (unsigned long)({name}) == {}UL", value as u64)
        }
        (_, Scalar::Float) => format!("({name}) == {digits}f"),
        _ => format!("({name}) == {digits}"),
    };
    if constant.needs_doubles {
        // With `-cl-single-precision-constant`, the device rounds each step differently.
        condition.insert_str(0, "sizeof(1.0) < 8 || ");
    }
    if constant.has_float_variable {
        condition = format!("__builtin_constant_p(({name})) ? {condition} : 1");
    }
    // A compiler computes more for an enumerator than for an array's length.
    let verdict = format!("cl_kernels_has_{name}");
    let assertion = assertion(&format!("value_{name}"), &verdict);
    let mut code = format!("enum {{ {verdict} = {condition} }}; {assertion}");
    if constant.needs_doubles {
        code = format!("#if defined cl_khr_fp64 || defined __opencl_c_fp64\n{code}\n#endif");
    }
    let failure = Some(format!("the constant `{name}` is not {digits}"));
    Check { code, failure, ..Check::default() }
}

/// The assertion of an enum's size, by its tag or its typedef. `None` for any other type.
pub fn enum_check<'a>(id: Id, types: &Types<'a>) -> Option<Check<'a>> {
    let (name, ty) = (types[id].spelling()?, Type::Defined(id));
    let Type::Defined(target) = types.resolve(&ty) else { return None };
    let Body::Enum(definition) = &types[*target].body else { return None };
    let size = definition.integer.size();
    let id = format!("size_{}", name.replace(' ', "__"));
    let code = assertion(&id, &format!("sizeof({name}) == {size}"));
    Some(Check {
        code,
        failure: Some(format!("`{name}` does not have {size} bytes")),
        ..Check::default()
    })
}
