//! Writes the pages that the tests in `libs/cl-profile/page/tests` open, and runs those tests.

use std::fs;
use std::path::Path;

use cl_property_tests::emulation::qemu_lacks;
use cl_property_tests::pages::{BROWSERS, large, node_with, trace};
use cl_property_tests::programs::{clprobe, stdout_of};
use cl_property_tests::skip;
use cl_runtime::profile::{Format, Settings};

use crate::{HOSTILE, Run};

fn write_pages(folder: &Path) {
    let usual = Settings::default;
    for (name, profile) in [
        ("trace", trace(usual(), None, 5)),
        ("slower", trace(usual(), None, 9)),
        ("sampled", trace(usual().sample(10), None, 5)),
        ("capped", trace(usual().timeline(1000), None, 5)),
        ("hostile", Run::new().kernels(HOSTILE, &[900_000]).profile()),
    ] {
        profile.save(folder.join(format!("{name}.html")), Format::Html).unwrap();
        profile.save(folder.join(format!("{name}.json")), Format::Json).unwrap();
    }
    large().save(folder.join("large.html"), Format::Html).unwrap();

    let run = |words: &str| {
        clprobe(&Vec::from_iter(words.split(' '))).current_dir(folder).output().unwrap()
    };
    run("trace --json empty.json true");
    run("merge trace.json empty.json --html with-empty.html");
    let comparison = run("diff trace.json slower.json --threshold 10% --html");
    assert_eq!(comparison.status.code(), Some(1));
    fs::write(folder.join("comparison.html"), comparison.stdout).unwrap();

    // In the order in which a shell lists them.
    let ranks = [0, 1, 10, 11, 2, 3, 4, 5, 6, 7, 8, 9].map(|rank| {
        let name = format!("{rank}.json");
        trace(usual(), Some(rank), 5).save(folder.join(&name), Format::Json).map(|()| name).unwrap()
    });
    run(&format!("merge {} --html ranks.html", ranks.join(" ")));
}

#[test]
fn the_page_works_in_chromium_and_firefox() {
    if qemu_lacks("each browser") {
        return;
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pages");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir(&folder).unwrap();
    write_pages(&folder);
    for names in BROWSERS {
        match node_with(names) {
            Some(mut node) => {
                drop(stdout_of(node.args(["--test", "page.test.js"]).env("PAGES", &folder)))
            }
            None => skip(format_args!("no {} is on the path", names[0])),
        }
    }
}
