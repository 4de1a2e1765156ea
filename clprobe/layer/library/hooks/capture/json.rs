//! As much JSON as a description for the tool needs.

use std::fmt::{Display, Write};

pub fn object(fields: &[(&str, &dyn Display)]) -> String {
    let fields = fields.iter().map(|(key, value)| format!("\"{key}\":{value}"));
    format!("{{{}}}", Vec::from_iter(fields).join(","))
}

pub fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(","))
}

pub fn numbers(numbers: &[impl Into<u64> + Copy]) -> String {
    list(numbers.iter().map(|number| (*number).into().to_string()))
}

pub fn text(text: &str) -> String {
    let mut escaped = String::new();
    text.encode_utf16().for_each(|unit| _ = write!(escaped, "\\u{unit:04x}"));
    format!("\"{escaped}\"")
}

pub fn or_null(value: Option<String>) -> String {
    value.unwrap_or_else(|| "null".to_owned())
}
