use std::path::Path;

use super::assert_refused;
use crate::declarations::preprocess::{Prelude, preprocess};
use crate::declarations::text::{Arena, File, Files};

fn preprocessed(source: &str, prelude: &Prelude) -> String {
    let (arena, mut words) = (Arena::default(), Vec::new());
    let roots = vec![File::new("a.cl", source, &arena).unwrap()];
    let mut files = Files::new(&arena, Path::new(""), Vec::new());
    let accept = |token: crate::declarations::text::Token<'_>| {
        words.push(token.text.to_owned());
        Ok(())
    };
    preprocess(&mut files, prelude, roots, accept).unwrap();
    words.join(" ")
}

#[test]
fn macros_expand_as_c_says() {
    for (source, expected) in [
        ("#define A B\n#define B A\nA B", "A B"),
        ("#define F(x) x F\nF(1)(2) F", "1 F ( 2 ) F"),
        ("#define F(x) x\n#define G F\nG\n(1) F(F(2)) F(F)(3)", "1 2 F ( 3 )"),
        ("#define F (x)\nF", "( x )"),
        ("#define pack(a, b) a\n#define N 2\n#pragma pack(push, N)", "pack(push, 2)"),
        ("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA", "A 1"),
        ("#define N 4\n#define P(a, b) a##b\n#define Q(a, b) P(a, b)\nP(v, N) Q(v, N)", "vN v4"),
        ("#define P(a, b, c) a ## b ## c\nP(1,,3) P(,2,) P(,,) P(a b, c, d e)", "13 2 a bcd e"),
        (
            "#define S(x) #x\n#define T(x) S(x)\n#define D a/b\nS( x  +\"y\") T(D/c.h)",
            r#""x +\"y\"" "a/b/c.h""#,
        ),
        ("#define V(a, ...) a(__VA_ARGS__)\nV(f) V(f, 1, (2, 3))", "f ( ) f ( 1 , ( 2 , 3 ) )"),
        ("#define V(a, rest...) a, ## rest\nV(1) V(1, 2)", "1 1 , 2"),
        ("#define V(...) 0 __VA_OPT__(, __VA_ARGS__)\nV() V(1)", "0 0 , 1"),
        ("#define F(a, b) b a\nF(1,\n#ifdef X\n2\n#else\n3\n#endif\n)", "3 1"),
        ("#def\\\nine A /* a\n */ 1 \\  \n + 2 // b \\\n c\nA __LINE__", "1 + 2 6"),
        (
            "_Pragma(\"unroll\") a\n#pragma OPENCL EXTENSION all : enable\n'\"' \"//\"",
            "a '\"' \"//\"",
        ),
        (
            "#if 0\nit's no C\n#error\n#if 1 +\n#endif\n#elif 0\na\n#elif 1\nb\n#elif 1 / 0\n#else\nc\n#endif",
            "b",
        ),
    ] {
        assert_eq!(preprocessed(source, &Prelude::default()), expected, "{source}");
    }
}

#[test]
fn conditions_are_computed_as_c_says() {
    let defines = ["ONE", "HAS(x)=defined(x##_IS)", "A_IS=0", "__OPENCL_VERSION__=110"];
    let prelude = Prelude {
        defines: defines.map(str::to_owned).into(),
        undefines: vec!["__IMAGE_SUPPORT__".to_owned()],
        options: "-cl-std=CL2.0".to_owned(),
    };
    for condition in [
        "ONE == 1 && !UNKNOWN && defined ONE && HAS(A) && !HAS(B)",
        "2 + 3 * 4 == 14 && 7 - 2 - 1 == 4 && -7 / 2 == -3 && (1 | 2 ^ 3 & 1) == 3",
        "-1 < 0 && -1 > 0u && 1 << 40 == 0x10000000000 && 010 == 8 && 'a' == 97 && ~0 == -1",
        "(0 && 1 / 0) == 0 && (1 ? 2 : 1 % 0) == 2",
        "defined(cl_khr_fp64) && !defined __IMAGE_SUPPORT__ && INT_MAX > 0 && defined M_PI_F",
        "__OPENCL_C_VERSION__ == CL_VERSION_2_0 && __OPENCL_VERSION__ == CL_VERSION_1_1",
    ] {
        let source = format!("#if {condition}\nyes\n#endif\n#if !({condition})\nno\n#endif");
        assert_eq!(preprocessed(&source, &prelude), "yes", "{condition}");
    }
}

#[test]
fn a_bad_directive_is_refused_with_its_line() {
    for (source, message) in [
        ("\n#error no luck", "a.cl:2: #error no luck"),
        ("#if 1\n\n", "a.cl:1: this conditional has no `#endif`"),
        ("#if 1\n#else\n#else\n#endif", "a.cl:3: `#else` has no `#if`"),
        ("#if 1 / 0\n#endif", "a.cl:1: `1 / 0` has no value"),
        ("#if 1.5\n#endif", "a.cl:1: expected an integer, found `1.5`"),
        ("#define N 1\n#if N\n#error certain\n#endif", "a.cl:3: #error certain"),
        ("#define F(a) a\n\nF(1, 2)", "a.cl:3: the macro `F` takes 1 arguments and was given 2"),
        ("#define F(a) a\nF(1", "a.cl:2: the macro `F` lacks its `)`"),
        ("#define P(a) a ## +\nP(x)", "a.cl:2: `##` makes `x+`"),
        ("#import <a>", "a.cl:1: `#import` is not supported"),
        ("\n/* open", "a.cl:2: this comment never ends"),
    ] {
        assert_refused(&[("a.cl", source.as_bytes())], message);
    }
}

#[test]
fn what_runs_away_is_refused() {
    let chain = |first: &str, link: &str| {
        let links = (1..60).map(|n| {
            link.replace("NEXT", &format!("M{n}")).replace("LAST", &format!("M{}", n - 1))
        });
        format!("{first}\n{}", String::from_iter(links))
    };
    let many = |text: &str| text.repeat(500);
    for (source, message) in [
        (
            chain("#define M0 1", "#define NEXT LAST LAST\n") + "M59",
            "a.cl:61: the macros in `M59` run away",
        ),
        (chain("#define M0", "#define NEXT LAST LAST\n") + "#if M59", "run away"),
        (chain("#define M0(x) x##x", "#define NEXT(x) LAST(x##x)\n") + "M59(a)", "run away"),
        (chain("#define M0(x) x", "#define NEXT(x) LAST(x x)\n") + "M59(a)", "run away"),
        (format!("#define F(x) x\n{}{}", many("F("), many(")")), "nest more than 64 deep"),
        (format!("#if {}", many("(")), "nests more than 64 deep"),
        (format!("#if {}", many("1 ? 1 : ")), "nests more than 64 deep"),
    ] {
        assert_refused(&[("a.cl", source.as_bytes())], message);
    }
}
