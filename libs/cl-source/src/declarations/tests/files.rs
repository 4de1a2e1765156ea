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
