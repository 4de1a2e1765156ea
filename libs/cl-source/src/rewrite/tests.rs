//! What the rewriter finds and refuses. The tool's tests build and run its results.

use std::fs;

use super::{Answers, Program, Source, Stop};

/// Rewrites for a device on which exactly these conditions hold.
fn rewrite_for(source: &Source, holding: &[&str]) -> Result<Program, String> {
    let mut answers = Answers::default();
    loop {
        match source.rewrite(&answers, super::Shown::Accesses) {
            Err(Stop::Asks(probe)) => {
                let held =
                    probe.0.iter().enumerate().filter(|(_, it)| holding.contains(&it.as_str()));
                let names = String::from_iter(held.map(|(index, _)| format!("holds_{index};")));
                answers.learn(probe, &names);
            }
            Err(Stop::Problem(problem)) => return Err(problem.message),
            Ok(program) => return Ok(program),
        }
    }
}

fn source(text: &str) -> Source {
    Source::gather(text.as_bytes(), "", &[], ".".as_ref())
}

fn accesses(program: &Program) -> Vec<String> {
    program.accesses.iter().map(|it| format!("{} {}", it.line, it.expression)).collect()
}

fn refusal(text: &str) -> String {
    let kernel = rewrite_for(&source(text), &[]).map(|it| it.kernel("k").unwrap());
    kernel.and_then(|it| it.map_err(|problem| problem.message)).unwrap_err()
}

#[test]
fn only_what_reads_or_writes_memory_is_an_access() {
    let text = "typedef int number; struct pair { int a[2], b; };
        kernel void k(global struct pair* p, global number* q, int i) {
            struct pair own; number * r, number = i * i; int two[2];
            own.b = own.a[1] + two[1] + sizeof q[0] + (&p[1].a[i] - q) + number * i;
            p->b = *q + two[i] + two[2];
        }";
    assert_eq!(
        accesses(&rewrite_for(&source(text), &[]).unwrap()),
        ["5 *q", "5 two[i]", "5 two[2]", "5 p->b"]
    );
}

#[test]
fn the_device_decides_each_condition_that_the_source_does_not() {
    let text = "#undef GONE\n#define OWN 2\nkernel void k(global int* x) {
        #if defined GONE || OWN == 1
            x[0];
        #elif VERSION > OWN
            #ifdef FAST
                x[1];
            #endif
        #else
            x[2];
        #endif
        }";
    let on = |holding: &[&str]| accesses(&rewrite_for(&source(text), holding).unwrap());
    assert_eq!(on(&["defined GONE"]), ["11 x[2]"]);
    assert_eq!(on(&["VERSION > 2", "defined FAST"]), ["8 x[1]"]);
}

#[test]
fn lines_are_counted_as_in_the_compilers_log_and_pragmas_stay() {
    let text = "#define N 4\n#line 100 \"own.cl\"\nkernel void k(global int* x) {
        #pragma unroll N
        for (;;) x[__LINE__];\n}";
    let program = rewrite_for(&source(text), &[]).unwrap();
    assert_eq!(accesses(&program), ["102 x[102]"]);
    assert_eq!(program.accesses[0].file.as_deref(), Some("own.cl"));
    assert_eq!(program.accesses[0].text, "for (;;) x[__LINE__];");
    assert!(program.kernel("k").unwrap().unwrap().source.contains("\n#pragma unroll 4\nfor"));
}

#[test]
fn headers_are_read_as_they_were_at_the_build() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.h"), "#define A 1").unwrap();
    let text =
        b"#include \"a.h\"\n#include <b.h>\nkernel void k(global int* x) { x[0 + A + B + C]; }";
    let source = Source::gather(
        text,
        "-DC=3 -Werror -w",
        &[(b"b.h".into(), b"#define B 2".into())],
        folder.path(),
    );
    fs::remove_file(folder.path().join("a.h")).unwrap();
    assert_eq!(accesses(&rewrite_for(&source, &[]).unwrap()), ["3 x[0 + 1 + 2 + 3]"]);
    assert_eq!(source.options(), "-w");
}

#[test]
fn a_macro_of_the_devices_is_not_pasted_by_its_name() {
    let text = "#define GLUE(a, b) a##b\n#define JOIN(a, b) GLUE(a, b)\nkernel void k() { JOIN(int, CHAR_BIT) x; }";
    let refusal = rewrite_for(&source(text), &["defined CHAR_BIT"]).unwrap_err();
    assert!(refusal.contains(":3: `#` or `##` on the device's `CHAR_BIT`"), "{refusal}");
    assert!(rewrite_for(&source(text), &[]).is_ok());
}

#[test]
fn a_kernel_gets_only_what_it_uses() {
    let text = "constant int unused[1] = {0}, also[1] = {0};
        void lost(global int* x) { mystery(x); }
        kernel void other(global int* x) { lost(x); }
        kernel void k(global int* x) { *x = 1; }";
    let program = rewrite_for(&source(text), &[]).unwrap();
    let own = program.kernel("k").unwrap().unwrap().source;
    assert!(["unused", "lost", "other"].iter().all(|name| !own.contains(name)), "{own}");
    assert!(program.kernel("other").unwrap().is_err());
}

#[test]
fn what_cannot_be_followed_is_refused_at_its_line() {
    for (text, cause) in [
        (
            "kernel void k(global int* x) {\n mystery(x); }",
            ":2: a pointer that is given to `mystery`",
        ),
        ("global int total; kernel void k() { total++; }", "the global variable `total`"),
        (
            "int f(int); kernel void k() { f(1); }",
            "a call of `f`, which calls itself or has no body",
        ),
        ("kernel void k() { DEVICE_TABLE[1]; }", "a value of an unknown type"),
        (&format!("kernel void k() {{ {}1; }}", "!".repeat(100_000)), "nests over"),
    ] {
        assert!(refusal(text).contains(cause), "{}", refusal(text));
    }
}
