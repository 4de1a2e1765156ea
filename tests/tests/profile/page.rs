//! Writes the pages that the tests in `libs/cl-profile/page/tests` open, and runs those tests.

use std::fs;
use std::path::Path;

use cl_property_tests::emulation::qemu_lacks;
use cl_property_tests::pages::{BROWSERS, large, mistakes, node_with, sizes, trace};
use cl_property_tests::programs::{clprobe, stdout_of};
use cl_property_tests::skip;
use cl_runtime::profile::{CommandKind, Format, Settings};

use crate::sites::enqueued;
use crate::{HOSTILE, Run};

fn write_pages(folder: &Path) {
    let usual = Settings::default;
    for (name, profile) in [
        ("trace", trace(usual(), None, 5)),
        ("slower", trace(usual(), None, 9)),
        ("sampled", trace(usual().sample(10), None, 5)),
        ("capped", trace(usual().timeline(1000), None, 5)),
        ("mistakes", mistakes()),
        ("sizes-before", sizes(100)),
        ("sizes-after", sizes(400)),
        ("hostile", Run::new().kernels(HOSTILE, &[900_000]).profile()),
        ("sites", enqueued(CommandKind::Read, "/src/<b>.py", &[(7, 4, 5), (12, 64, 1200)])),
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
    for (page, sides) in
        [("comparison", "trace.json slower.json"), ("sizes", "sizes-before.json sizes-after.json")]
    {
        let comparison = run(&format!("diff {sides} --threshold 10% --html"));
        assert_eq!(comparison.status.code(), Some(1));
        fs::write(folder.join(format!("{page}.html")), comparison.stdout).unwrap();
    }

    // In the order in which a shell lists them.
    let ranks = [0, 1, 10, 11, 2, 3, 4, 5, 6, 7, 8, 9].map(|rank| {
        let (name, mut profile) = (format!("{rank}.json"), trace(usual(), Some(rank), 5));
        // Rank 3 is slow on the host alone.
        profile.processes[0].account.as_mut().unwrap().wall *= if rank == 3 { 3 } else { 1 };
        profile.save(folder.join(&name), Format::Json).map(|()| name).unwrap()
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
    // A browser mostly waits for its next frame, so the two run side by side.
    let nodes = BROWSERS.map(|names| (names[0], node_with(names)));
    std::thread::scope(|scope| {
        for (name, node) in nodes {
            let Some(mut node) = node else {
                skip(format_args!("no {name} is on the path"));
                continue;
            };
            node.args(["--test", "page.test.js"]).env("PAGES", &folder);
            scope.spawn(move || drop(stdout_of(&mut node)));
        }
    });
}
