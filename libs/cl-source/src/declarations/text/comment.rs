//! Doc comments, in Doxygen's four forms.

pub struct DocComment {
    pub text: String,
    /// Whether the comment opens with `<`, and so describes the declaration before it.
    pub looks_back: bool,
}

impl DocComment {
    pub fn parse(comment: &str) -> Option<Self> {
        let (opening, rest) = comment.split_at_checked(3)?;
        let is_rule = rest.starts_with(['*', '/']);
        if !matches!(opening, "///" | "//!" | "/**" | "/*!") || is_rule {
            return None;
        }
        let looks_back = rest.starts_with('<');
        let rest = &rest[usize::from(looks_back)..];
        let text = if opening.starts_with("//") {
            rest.to_owned()
        } else {
            let lines = rest.trim_end_matches('/').trim_end_matches('*').lines();
            let bare = lines.map(|line| line.trim_start().strip_prefix('*').unwrap_or(line));
            Vec::from_iter(bare).join("\n")
        };
        Some(Self { text, looks_back })
    }
}
