use std::path::Path;

use cl_property_tests::skip;
use cl_runtime::profile::Format;
use serde_json::json;

use crate::browser::Browser;
use crate::{HOSTILE, Run};

const NAMES: &str = "[...document.querySelectorAll('#commands td:first-child')].map(cell => cell.textContent.slice(0, 4))";
const RANGE: &str = "document.getElementById('range').value";

/// Counts the rectangles that one zoom draws.
const DRAWN: &str = "{
    let count = 0;
    const pen = CanvasRenderingContext2D.prototype, fill = pen.fillRect;
    pen.fillRect = function (...area) { count++; fill.apply(this, area); };
    document.getElementById('zoom-all').click();
    count
}";

#[test]
fn a_page_of_100_000_commands_sorts_zooms_and_shows_a_hostile_name_as_text() {
    let mut run = Run::new();
    run.kernels("many", &[900; 99_997])
        .kernels(HOSTILE, &[900_000_000])
        .kernels("both", &[10_000; 2]);
    let page = Path::new(env!("CARGO_TARGET_TMPDIR")).join("page.html");
    run.profile().save(&page, Format::Html).unwrap();
    let Some(mut browser) = Browser::open(&page) else {
        return skip("no Chromium or Chrome is on the path");
    };

    assert_eq!(
        browser.evaluate("[document.title, document.images.length]"),
        json!(["OpenCL profile", 0])
    );
    let shown = browser.evaluate("document.querySelector('#commands td').textContent");
    assert!(shown.as_str().unwrap().contains("</script><img src=x onerror="), "{shown}");
    browser.mouse("canvas", [0.5, 0.8], json!({ "type": "mouseMoved" }));
    let tip = browser.evaluate("document.querySelector('#tip:not([hidden])').textContent");
    assert!(tip.as_str().unwrap().starts_with(&format!("{HOSTILE}\n900 ms")), "{tip}");

    assert_eq!(browser.evaluate(NAMES), json!(["=1+1", "many", "both"]));
    browser.click("#commands th:nth-child(3) button");
    assert_eq!(browser.evaluate(NAMES), json!(["many", "both", "=1+1"]));
    browser.click("#commands th:nth-child(3) button");
    assert_eq!(browser.evaluate(NAMES), json!(["=1+1", "both", "many"]));
    // By the number, where the text would put "900 ns" beside "900 ms".
    browser.click("#commands th:nth-child(7) button");
    assert_eq!(browser.evaluate(NAMES), json!(["=1+1", "both", "many"]));

    assert_eq!(browser.evaluate(RANGE), "0 ns to 1.00 s");
    let whole = browser.screenshot();
    std::fs::write(page.with_extension("png"), &whole).unwrap();
    browser.click("#zoom-in");
    assert_eq!(browser.evaluate(RANGE), "250 ms to 750 ms");
    assert_ne!(browser.screenshot(), whole);
    browser.mouse(
        "canvas",
        [0.5, 0.8],
        json!({ "type": "mouseWheel", "deltaX": 0, "deltaY": -480 }),
    );
    browser.screenshot();
    let length = browser.evaluate("view.length").as_f64().unwrap();
    assert!((length / 125e6 - 1.0).abs() < 0.01, "{length}");

    let drawn = browser.evaluate(DRAWN).as_u64().unwrap();
    assert!((100..1280).contains(&drawn), "{drawn} rectangles, for 1280 pixels");
}
