//! Any tokens as a macro's arguments and its item, which a NUL separates.

#![no_main]

#[path = "../../cl-property-derive/src"]
mod derive {
    pub mod accessor;
    pub mod attr;
    pub mod block;
    pub mod errors;
    pub mod key;
    pub mod method;
    pub mod options;
    pub mod reading;
    pub mod rows;
    pub mod runtime;
    pub mod snapshot;
    pub mod source;
    pub mod wrapper;
    pub mod written_type;
}

use derive::*;
use proc_macro2::TokenStream;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (arguments, item) = text.split_once('\0').unwrap_or(("", text));
    let (Ok(arguments), Ok(item)) = (arguments.parse::<TokenStream>(), item.parse::<TokenStream>())
    else {
        return;
    };
    let _ = syn::parse2(item.clone()).map(|wrapper| wrapper::expand(arguments.clone(), wrapper));
    let _ = syn::parse2(item.clone()).map(|snapshot| snapshot::expand(&snapshot));
    let _ = syn::parse2(item.clone()).map(|wrapper| source::expand(&wrapper));
    method::expand(arguments.clone(), item.clone());
    block::expand(arguments, item);
});
