//! C's doc comments as Rust's.

use proc_macro2::TokenStream;
use quote::quote;

/// The comment, if any, and then a paragraph of ours.
pub fn docs(comment: Option<&str>, ours: &str) -> TokenStream {
    let text = comment.map_or(ours.to_owned(), |comment| format!("{}\n\n{ours}", inert(comment)));
    quote!(#[doc = #text])
}

/// What the variants say of one thing, without repeats.
pub fn either(each: impl Iterator<Item = String>) -> String {
    let mut distinct = Vec::new();
    for text in each {
        if !distinct.contains(&text) {
            distinct.push(text);
        }
    }
    distinct.join(", or ")
}

/// Rustdoc would run a fenced or an indented block as a test, and take `a[i]` for a link.
fn inert(comment: &str) -> String {
    let mut lines = Vec::new();
    let mut is_fenced = false;
    for line in comment.trim().lines() {
        let is_fence = ["```", "~~~", "@code", "@endcode", "\\code", "\\endcode"]
            .iter()
            .any(|fence| line.trim_start().starts_with(fence));
        is_fenced ^= is_fence;
        lines.push(match (is_fence, is_fenced) {
            (true, true) => "```text".to_owned(),
            (true, false) => "```".to_owned(),
            (false, true) => line.to_owned(),
            (false, false) => prose(line),
        });
    }
    lines.extend(is_fenced.then(|| "```".to_owned()));
    lines.join("\n")
}

fn prose(line: &str) -> String {
    let line = Vec::from_iter(line.split_whitespace()).join(" ").replace("```", "`");
    let escape = |text: &str| text.replace('[', "\\[").replace('<', "\\<").replace('~', "\\~");
    let pieces = line.split('`').enumerate();
    let outside_code =
        pieces.map(|(index, it)| if index % 2 == 0 { escape(it) } else { it.to_owned() });
    Vec::from_iter(outside_code).join("`")
}
