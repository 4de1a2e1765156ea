//! Any bytes as a file of OpenCL C, its header and the macro's further arguments, which NULs separate.

#![no_main]

#[path = "../../cl-property-derive/src"]
mod derive {
    pub mod attr;
    pub mod errors;
    pub mod kernels;
    pub mod key;
    pub mod rows;
    pub mod runtime;
}

use std::fs;

use derive::*;
use proc_macro2::TokenStream;
use quote::quote;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(3, |byte| *byte == 0);
    let [source, header, arguments] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.cl"), source).unwrap();
    fs::write(folder.path().join("b.h"), header).unwrap();
    let arguments: TokenStream = String::from_utf8_lossy(arguments).parse().unwrap_or_default();
    let module = kernels::expand(quote!("a.cl", #arguments), quote!(mod m {}), folder.path());
    syn::parse2::<syn::ItemMod>(module).expect("the expansion is Rust");
});
