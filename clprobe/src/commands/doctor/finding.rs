use anstyle::AnsiColor;
use cl_profile::text::Printable;
use serde::Serialize;

use crate::output;

#[derive(Serialize)]
pub struct Finding {
    pub level: Level,
    /// A fixed name for this sort of finding, for scripts.
    code: &'static str,
    cause: String,
    cure: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// Worth knowing, but it may be intended, or harmless.
    Warning,
    Problem,
}

impl Finding {
    pub fn ok(code: &'static str, fact: String) -> Self {
        Self { level: Level::Ok, code, cause: fact, cure: None }
    }

    pub fn warning(code: &'static str, cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { level: Level::Warning, code, cause: cause.into(), cure: Some(cure.into()) }
    }

    pub fn problem(code: &'static str, cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { level: Level::Problem, ..Self::warning(code, cause, cure) }
    }

    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    pub fn sentence(&self) -> String {
        format!("doctor says: {}; cure: {}", self.cause, self.cure.as_deref().unwrap_or("none"))
    }

    pub fn text(&self) -> String {
        let level = match self.level {
            Level::Ok => output::paint(AnsiColor::Green, "ok     "),
            Level::Warning => output::paint(AnsiColor::Yellow, "warning"),
            Level::Problem => output::paint(AnsiColor::Red, "problem"),
        };
        let cure = self.cure.as_ref().map(|cure| format!("         cure: {}\n", Printable(cure)));
        format!("{level}  {}\n{}", Printable(&self.cause), cure.unwrap_or_default())
    }
}
