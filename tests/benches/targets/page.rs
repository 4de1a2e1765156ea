//! How soon a large page is ready, and how fast it redraws.

use cl_property_tests::pages::{BROWSERS, large, node_with};
use cl_property_tests::programs::stdout_of;
use cl_runtime::profile::Format;

use crate::table::print_figure;

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("large.html");
    large().save(&page, Format::Html).unwrap();
    for (names, browser) in BROWSERS.into_iter().zip(["Chromium", "Firefox"]) {
        let printed = stdout_of(node_with(names).expect(browser).arg("speed.js").arg(&page));
        let figures = [
            ("A large page is ready", 2000.0),
            ("A pan of it", 50.0),
            ("A zoom to all of it", 50.0),
        ];
        for (figure, (work, target)) in printed.split_whitespace().zip(figures) {
            print_figure(&format!("{work}, in {browser}"), figure.parse().unwrap(), " ms", target);
        }
    }
}
