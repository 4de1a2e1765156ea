//! Tests that run the compiler.

mod api;
mod consumers;
mod imports;
mod kernels;

#[test]
fn each_mistake_gives_its_diagnostic() {
    trybuild::TestCases::new().compile_fail("ui/**/*.rs");
}
