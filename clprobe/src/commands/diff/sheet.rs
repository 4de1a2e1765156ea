//! A comparison of profiles as a table, for the terminal or for the page.

/// The comparison as people see it.
pub struct Sheet {
    pub headings: Vec<String>,
    pub rows: Vec<SheetRow>,
}

pub struct SheetRow {
    pub name: String,
    pub scope: String,
    /// Each one's text, and the number to sort it by.
    pub cells: Vec<(String, Option<f64>)>,
}
