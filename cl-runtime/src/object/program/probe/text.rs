//! The source of a probe: the user's own, between `before.cl` and `after.cl`, and then kernels whose
//! parameters answer the questions.

use std::fmt::Write;

use super::question::{EXTENSIONS, Question, built_ins, position_among};

/// Every device takes this many pointers in one kernel.
const ANSWERS_PER_KERNEL: usize = 32;

/// If the source `is_one_of_several`, it answers only for the kernels that it declares.
pub(super) fn probe_source(
    source: &str,
    questions: &[&Question<'_>],
    is_one_of_several: bool,
) -> String {
    let mut text = include_str!("before.cl").to_owned();
    for of_kernel in questions.chunk_by(|one, next| one.kernel == next.kernel) {
        let kernel = of_kernel[0].kernel;
        _ = writeln!(text, "#define __cl_runtime_has_{kernel}");
        if is_one_of_several {
            text += &watch_for(kernel);
        }
    }
    // A compiler takes a byte-order mark only at the very start.
    text.extend(["#line 1\n", source.trim_start_matches('\u{feff}'), include_str!("after.cl")]);

    // The driver's names are those after preprocessing, so no macro may change them again.
    let built_ins = built_ins();
    for word in &built_ins {
        _ = writeln!(text, "#undef {word}");
    }
    for question in questions {
        _ = writeln!(text, "#undef {}", question.identifier());
    }
    for extension in EXTENSIONS {
        text += &with_extension(extension);
    }
    _ = writeln!(text, "#define __cl_runtime_built_in(T) {}", position_among("T", &built_ins));
    for (index, questions) in questions.chunks(ANSWERS_PER_KERNEL).enumerate() {
        text += &answering_kernel(index, questions);
    }
    text
}

/// Hides the kernel's `__cl_runtime_has_` macro until the source declares a function of that name.
fn watch_for(kernel: &str) -> String {
    format!(
        r#"#pragma push_macro("__cl_runtime_has_{kernel}")
#undef __cl_runtime_has_{kernel}
#define {kernel}(...) _Pragma("pop_macro(\"__cl_runtime_has_{kernel}\")") {kernel}(__VA_ARGS__)
"#
    )
}

/// Defines a macro that keeps a term only if the device has the extension.
fn with_extension(extension: &str) -> String {
    format!(
        "#ifdef {extension}
#pragma OPENCL EXTENSION {extension} : enable
#define __cl_runtime_with_{extension}(term) term
#else
#define __cl_runtime_with_{extension}(term) 0
#endif
"
    )
}

/// A question about a kernel that the source lacks gets a plain `char*`, which is no answer.
fn answering_kernel(index: usize, questions: &[&Question<'_>]) -> String {
    let (mut text, mut parameters) = (String::new(), Vec::new());
    for (question, id) in questions.iter().zip(index * ANSWERS_PER_KERNEL..) {
        let (declarations, bounds) = question.in_opencl_c(id);
        let if_present = format!("#ifdef __cl_runtime_has_{}", question.kernel);
        _ = writeln!(text, "{if_present}\n{declarations}\n#endif");
        parameters.push(format!(
            "__global char (*__cl_runtime_answer_{id})\n{if_present}\n{bounds}\n#endif\n"
        ));
    }
    text + &format!("__kernel void cl_runtime_probe_{index}(\n{}) {{}}\n", parameters.join(", "))
}
