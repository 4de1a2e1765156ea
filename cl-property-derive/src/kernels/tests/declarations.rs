use quote::quote;

use super::{assert_one_error, expansion, expansion_of};

#[track_caller]
fn assert_has(source: &str, parts: &[&str]) {
    let module = expansion_of(source).replace(" :: cl_runtime :: ", " ").replace(" < >", "");
    assert!(!module.contains("compile_error"), "{module}");
    parts.iter().for_each(|part| assert!(module.contains(part), "{part:?} is not in {module}"));
}

#[test]
fn only_kernels_and_what_they_reach_must_be_understood() {
    let source = "
        typedef struct { int bits : 3; size_t length; } odd;
        typedef int (*callback)(int);
        constant struct table { int a; } TABLE[] = { { 1 }, { 2 } }, OTHER = { 3 };
        struct table helper(odd it) { typedef float local_type; return (struct table) { 1 }; }
        kernel void declared(int x);
        __attribute__((vec_type_hint(float4))) void __kernel __attribute__((unknown))
        k(const __global struct table *restrict const t, long unsigned int n) { };";
    assert_has(source, &["names : & [\"k\"]", "BufferOf < types :: Table >", "pub n : u64"]);
}

#[test]
fn lengths_and_enumerators_are_constant_expressions() {
    let source = "
        enum e { A = 2, B, C = (uchar)0x104, D = sizeof(int3) / B, E = ~0u >> 28, F = 1 << 31 };
        struct s { char a[B * C], b[D], c[E]; };
        kernel void k(struct s s, enum e e) {}";
    assert_has(
        source,
        &["a : [i8 ; 12]", "b : [i8 ; 5]", "c : [i8 ; 15]", "F : Self = Self (- 2147483648)"],
    );
}

#[test]
fn typedefs_and_tags_get_one_name_each() {
    let source = "
        typedef struct node node;
        struct node { int a; };
        typedef struct pair { int a; } pair_t, pairs[2];
        typedef float Pair;
        kernel void k(node a, pair_t b, global pairs* c, Pair d) {}";
    let items =
        ["pub struct Node {", "type PairT = types :: Pair ;", "type Pairs = [types :: Pair ; 2]"];
    assert_has(source, &[&items[..], &["type Pair2 = f32", "pub a : types :: Node ,"]].concat());
}

#[test]
fn doc_comments_carry_over_and_never_become_tests() {
    let source = "
        #define EMPTY
        #define KERNEL EMPTY kernel
        /** A point.
         *
         *      p[i] = 1;
         * ```
         * code
         */
        typedef struct {
            /// Before.
            int a;
            int b; /**< After. */
            int c; // Plain.
        } point;
        /// Runs.
        /// Twice.
        KERNEL void k(point p, ///< Where.
                      /*! How many. */ int n) {}";
    let point = r#""A point.\n\np\\[i] = 1;\n```text\n code\n```\n\n`point` in OpenCL C.""#;
    let fields = [
        r#""Before.\n\n`int` at byte 0.""#,
        r#""After.\n\n`int` at byte 4.""#,
        r#""`int` at byte 8.""#,
    ];
    let kernel =
        [r#""Runs.\nTwice.\n\nThe"#, r#""Where.\n\n`point p`""#, r#""How many.\n\n`int n`""#];
    assert_has(source, &[&[point][..], &fields, &kernel].concat());
}

#[test]
fn what_cannot_be_understood_is_one_error_with_its_line_until_it_is_skipped() {
    let nested =
        String::from_iter((0..200).map(|n| format!("typedef struct {{ t{n} a; }} t{};", n + 1)));
    for (definition, message) in [
        ("typedef struct { int a : 2; } t;", "OpenCL C has no bit-fields"),
        ("typedef struct { global int* p; } t;", "`int*` has a size that depends on the device"),
        ("typedef struct { size_t n; } t;", "`size_t` has a size that depends on the device"),
        ("typedef struct { int a[N]; } t;", "`N` is not a known constant"),
        ("typedef struct { int a[-1]; } t;", "-1 is not a valid length for an array"),
        ("typedef struct { int a[1 << 30][1 << 30]; } t;", "`int[1073741824]` is over 2 GiB"),
        ("typedef struct s { struct s a; } t;", "`struct s` is not defined"),
        (
            "typedef struct { int a; } __attribute__((aligned(3))) t;",
            "`aligned` takes a power of two",
        ),
        (
            "typedef float t __attribute__((vector_size(16)));",
            "the attribute `vector_size` is not understood",
        ),
        ("_Pragma(\"pack(3)\") typedef struct { int a; } t;", "`pack` takes 1, 2, 4, 8 or 16"),
        ("typedef long long t;", "`long long` is not a type of OpenCL C"),
        ("typedef REAL t;", "`REAL` is not a known type"),
        (&format!("typedef int t0; {nested} typedef t200 t;"), "`struct` nests more than 64 deep"),
        (&format!("typedef int {}t;", "*".repeat(9999)), "this type nests more than 64 deep"),
    ] {
        let source = format!(
            "\n{definition}\nkernel void k(global t* x) {{}}\nkernel void l(global t* x) {{}}"
        );
        let module = expansion_of(&source);
        assert_one_error(&module, &format!("a.cl:2: {message}"));
        assert_one_error(&module, "skip(k, l)");
        let skipped = expansion(&[("a.cl", source.as_bytes())], quote!(skip(k, l)));
        assert!(!skipped.contains("compile_error"), "{skipped}");
    }
}

#[test]
fn a_bad_kernel_is_one_error_with_its_line() {
    for (source, message) in [
        ("kernel void k(\nint* x) {}", "a.cl:2: a kernel's pointer must be"),
        ("kernel void k(bool x) {}", "a.cl:1: a kernel cannot take a `bool`"),
        ("kernel void k(REAL x) {}", "a.cl:1: `REAL` is not a known type"),
        ("kernel void k(int x) {}\nkernel void k(int x) {}", "a.cl:2: `k` is defined twice"),
        ("\nkernel void k(int x) {\n{}", "a.cl:2: a bracket here is never closed"),
        ("kernel void k(int x) {}\n}", "a.cl:2: this `}` closes nothing"),
    ] {
        assert_one_error(&expansion_of(source), message);
    }
}
