use super::{assert_refused, outline};

#[test]
fn a_file_as_people_save_it_gives_the_same_kernel() {
    let clean = "/// Größe\n#define T \\\n  int\n/// Größe\nkernel void k(global T* x) {} // µ";
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(to_bytes).collect();
    let latin1 = clean.chars().map(|letter| letter as u8).collect();
    let read = |bytes: &[u8]| outline(&[("my kernels/a b.cl", bytes)], &[]).unwrap();
    let expected = read(clean.as_bytes());
    assert!(expected.ends_with("k(int*) Größe\n"), "{expected}");
    for bytes in
        [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), latin1, windows.clone().into_bytes()]
    {
        assert_eq!(read(&bytes), expected);
    }
}

#[test]
fn a_header_is_sought_beside_its_includer_and_then_in_the_folders() {
    let files: [(_, &[u8]); 4] = [
        ("src/a.cl", b"#include \"t.h\"\n#include <t.h>\nkernel void k(near a, far b, deep c) {}"),
        ("src/t.h", b"typedef int near;"),
        ("lib/t.h", b"typedef long far;\n#include \"sub\\deep.h\""),
        ("lib/sub/deep.h", b"typedef char deep;"),
    ];
    assert!(outline(&files, &["lib"]).unwrap().ends_with("k(int, long, char)\n"));
    assert_refused(&files, "src/a.cl:2: cannot find <t.h>");
}

#[test]
fn a_cycle_of_includes_is_refused_unless_it_ends() {
    let cycle: [(_, &[u8]); 2] =
        [("a.cl", b"#include \"b.h\"\n"), ("b.h", b"#include \"a.cl\"\n#include \"a.cl\"")];
    assert_refused(&cycle, "includes itself");

    let twice =
        b"#ifndef T\n#define T int\n#include __FILE__\n#else\nkernel void k(T x) {}\n#endif";
    assert!(outline(&[("a.cl", twice)], &[]).unwrap().ends_with("k(int)\n"));
}

#[test]
fn a_guarded_header_is_copied_once_and_endless_unguarded_ones_are_refused() {
    let ladder = |guard: &str| {
        let include = |n| format!("#include \"{n}.h\"\n").repeat(if n < 40 { 2 } else { 0 });
        let files = Vec::from_iter(
            (0..40).map(|n| (format!("{n}.h"), format!("{guard}{}int mark;", include(n + 1)))),
        );
        outline(&Vec::from_iter(files.iter().map(|(name, text)| (&**name, text.as_bytes()))), &[])
    };
    assert_eq!(ladder("#pragma once\n").unwrap().matches("int mark").count(), 40);
    assert!(
        ladder("")
            .unwrap_err()
            .message
            .contains("is past the limit of nested or repeated includes")
    );
}

#[test]
fn a_header_that_is_asked_for_is_there_for_the_driver_too() {
    let source =
        b"#if __has_include(\"t.h\") && !__has_include(<absent.h>)\n#include \"t.h\"\n#endif
        kernel void k(t a) {}";
    let text = outline(&[("a.cl", source), ("t.h", b"typedef int t;")], &[]).unwrap();
    assert!(
        text.contains("#if 1 && !__has_include(<absent.h>)\n") && text.ends_with("k(int)\n"),
        "{text}"
    );
}

#[test]
fn an_unknown_that_no_signature_needs_refuses_nothing() {
    for before in [
        "#if defined(__has_builtin) && __has_builtin(__builtin_trap) || VERSION(1, 2)\n#endif",
        "#ifndef cl_khr_int64_base_atomics\n#error no atomics\n#endif",
        "#if WIDTH / LANES > 4\n#endif",
        "#pragma pack(WIDTH)\nstruct unused { int a; };\n#pragma pack(0)",
        "enum { A = UNKNOWN, B };\nconstant int C = UNKNOWN;",
        "#define A B B\n#define B A A\n#define C (",
        "VENDOR_HINT(8) INLINE",
    ] {
        let source = format!("{before}\nkernel void k(int a) {{}}\nEND_OF_FILE");
        assert!(outline(&[("a.cl", source.as_bytes())], &[]).unwrap().ends_with("k(int)\n"));
    }
}

#[test]
fn only_the_first_length_of_an_array_parameter_may_be_unknown() {
    assert!(outline(&[("a.cl", b"kernel void k(global int a[N][2]) {}")], &[]).is_ok());
    for source in ["kernel void k(global int a[2][N]) {}", "kernel void k(global int (*a)[N]) {}"] {
        assert_refused(&[("a.cl", source.as_bytes())], "`N` is not a known constant");
    }
}
