use crate::declarations::{Arena, File, Files, Prelude, Unit, parse};

fn read<T>(source: &str, define: &str, look: impl FnOnce(Unit<'_>) -> T) -> T {
    let arena = Arena::default();
    let prelude = Prelude { defines: vec![define.to_owned()], ..Prelude::default() };
    let roots = vec![File::new("a.cl", source, &arena).unwrap()];
    look(parse(&mut Files::new(&arena, ".".as_ref(), Vec::new()), &prelude, roots).unwrap())
}

/// The constants of a source that is read with the macro `GIVEN`.
fn constants(source: &str) -> String {
    read(source, "GIVEN=2", |unit| {
        let each = unit.constants.iter();
        let each = each.map(|it| format!("{} {}={}", it.scalar.name(), it.name, it.digits()));
        Vec::from_iter(each).join(", ")
    })
}

#[test]
fn a_constant_has_the_type_and_the_value_that_c_gives_it() {
    for (source, expected) in [
        ("#define A (B * 2u)\n#define B 0x10", "uint A=32, int B=16"),
        (
            "#define A (1 / 3.f)\n#define B 1e-3\n#define C 0x1.8p1f",
            "float A=0.33333334, double B=0.001, float C=3.0",
        ),
        ("#define A ((int)-2.9f + '\\n')\n#define B (2 * M_PI_F)", "int A=8, float B=6.2831855"),
        ("#define A (1ULL << 40)\n#define B sizeof(float3)", "ulong A=1099511627776, ulong B=16"),
        ("constant uchar A = 257, T[] = { 1, 2 }, B = A + 1;", "uchar A=1, uchar B=2"),
        ("#pragma once\n#ifndef A_H\n#define A_H\n#define A 1\n#endif", "int A=1"),
        ("constant size_t A = 4;\n#define B ((size_t)-1)", "ulong A=4"),
        ("enum { A = 1, B = 0x80000000 };\n#define C (~A)", "int A=1, uint B=2147483648"),
        ("typedef float real; static const real A = 0.1;", "float A=0.1"),
        ("enum { A = 3, B, C = UNKNOWN, D, E = 1 };\n#define A A", "int A=3, int B=4, int E=1"),
        (
            "#ifndef A_H\n#define A_H 1\n#define A 1\n#if A\n#define B 2\n#endif\n#endif",
            "int A=1, int B=2",
        ),
        (
            "#define A 1\n#if 0\n#undef A\n#endif\n#ifdef X\n#endif\nconstant int B = A;",
            "int A=1, int B=1",
        ),
    ] {
        assert_eq!(constants(source), expected, "{source}");
    }
}

#[test]
fn what_the_files_alone_do_not_decide_is_no_constant() {
    for source in [
        "#define A (GIVEN + 1)\nconstant int B = GIVEN; enum { C = B, D };",
        "#ifndef A\n#define A 1\n#endif\n#define B A",
        "#ifndef A\n#define A 16\n#define B 8\n#endif",
        "#ifdef cl_khr_fp64\n#define A 1\n#else\n#define A 2\n#endif",
        "#if DEBUG\n#else\nconstant int A = 1;\n#endif",
        "#define A 1\n#ifdef BIG\n#undef A\n#define A 2\n#endif",
        "#define A 1\n#define B A\n#undef A\n#define A 2",
        "#ifndef MORE\n#define MORE\n#endif\n#define A 1 MORE\nconstant int B = 1 MORE;",
        "enum {\n#ifdef X\nA,\n#endif\nB };",
        "#define A ((int)(0.29 * 100))\nconstant int B = 1e9 + 1;",
        "typedef char row[GIVEN];\n#define A sizeof(row)",
        "#define A __OPENCL_VERSION__\n#define B __LINE__\n#define C (~0ULL >> 1)",
        "#define A \"text\"\n#define B (1 / 0)\n#define C 1e99f\n#define D(x) 1\n#define E 1.0h\nglobal int F = 1;",
    ] {
        assert_eq!(constants(source), "", "{source}");
    }
}

#[test]
fn a_group_size_is_known_if_the_files_alone_decide_it() {
    let size = |x: &str| {
        let source = format!(
            "#define N 4\n#define KERNEL(x) kernel __attribute__((reqd_work_group_size(x, 2, 1))) void
            KERNEL({x}) k() {{}}"
        );
        read(&source, "GIVEN=2", |unit| unit.kernels[0].kernel.as_ref().unwrap().group_size)
    };
    assert_eq!(["N * 2", "GIVEN", "LATER"].map(size), [Some([8, 2, 1]), None, None]);
}

#[test]
fn a_name_from_rust_is_a_mistake_only_where_a_value_is_needed() {
    let is_refused = |source: &str| {
        read(source, "WG=TILE", |unit| {
            let problem = unit.kernels.into_iter().find_map(|it| it.kernel.err()).or(unit.stray);
            problem.is_some_and(|it| it.message.contains("`WG` is defined with `TILE`"))
        })
    };
    for source in [
        "#define HALF (WG / 2)",
        "constant int N = WG;",
        "enum { N = WG };",
        "__attribute__((reqd_work_group_size(WG, 1, 1))) kernel void k() {}",
        "kernel void k(global int (*rows)[WG]) {}",
        "#if WG > 8\ntypedef long t;\n#else\ntypedef int t;\n#endif\nkernel void k(t a) {}",
    ] {
        assert!(is_refused(source), "{source}");
    }
    for source in [
        "kernel void k() { local int a[WG]; }",
        "#define TILE 4\n#define HALF (WG / 2)",
        "enum { TILE = 4, N = WG };",
        "#define NEXT (WG + 1)\nkernel void k() { int TILE = 1, next = NEXT; }",
    ] {
        assert!(!is_refused(source), "{source}");
    }
}
