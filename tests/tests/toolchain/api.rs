//! No flag and no JSON field of the tool may leave the listings in `api/`. `UPDATE_API=1` adds new ones.

use std::collections::BTreeSet;
use std::fs;

use cl_property_tests::pages;
use cl_property_tests::programs::{clprobe, stdout_of, workspace};
use cl_runtime::Profile;
use cl_runtime::profile::{InFlight, Site, SiteCount};
use serde_json::{Value, json};

#[track_caller]
fn check(listing: &str, present: BTreeSet<String>) {
    let path = workspace().join("api").join(listing);
    let promised: BTreeSet<_> =
        fs::read_to_string(&path).unwrap().lines().map(String::from).collect();
    let gone: Vec<_> = promised.difference(&present).collect();
    assert!(gone.is_empty(), "a release has these, so they must stay: {gone:#?}");
    if std::env::var_os("UPDATE_API").is_some() {
        return fs::write(path, String::from_iter(present.iter().flat_map(|line| [line, "\n"])))
            .unwrap();
    }
    let new: Vec<_> = present.difference(&promised).collect();
    assert!(new.is_empty(), "to promise these for good, run again with UPDATE_API=1: {new:#?}");
}

#[test]
fn the_tool_keeps_every_command_and_flag() {
    let help_of = |command: &[&str]| stdout_of(clprobe(command).arg("-h"));
    let help = help_of(&[]);
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands =
        listed.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let mut lines = BTreeSet::new();
    for command in commands.map(|name| vec![name]).chain([vec![]]) {
        let (help, name) = (help_of(&command), [&["clprobe"], &command[..]].concat().join(" "));
        let described = help.lines().take_while(|line| *line != "Examples:");
        let options = described.map(str::trim).filter(|line| line.starts_with(['-', '<', '[']));
        let forms = options.flat_map(|line| line.split("  ").next().unwrap().split(", "));
        lines.extend(forms.map(|form| format!("{name} {form}")));
    }
    check("clprobe.txt", lines);
}

/// The keys of a property map are the names of queries, and are left out.
fn add_fields(path: &str, value: &Value, fields: &mut BTreeSet<String>) {
    fields.insert(path.to_owned());
    match value {
        Value::Array(items) => {
            items.iter().for_each(|it| add_fields(&format!("{path}[]"), it, fields))
        }
        Value::Object(object) => {
            for (name, value) in object.iter().filter(|(name, _)| !name.starts_with("CL_")) {
                add_fields(&format!("{path}.{name}"), value, fields);
            }
        }
        _ => {}
    }
}

/// A profile of the library and a trace, in which each list has an entry and each option a value.
fn fullest_profiles() -> [(&'static str, Profile); 2] {
    let open = |name| Profile::open(workspace().join("tests/data").join(name)).unwrap();
    let mut profile = open("trace-timed.json");
    profile.merge(open("trace.json"));
    (profile.merge_depth, profile.exit_status) = (1, Some(1));
    profile.timeline = pages::mistakes().timeline;
    profile.failures.extend(pages::mistakes().failures);
    let mut library = open("profile.json");
    library.commands.extend(profile.commands.clone());
    library.findings = [pages::underfilled().findings, pages::mistakes().findings].concat();
    library.timeline = pages::underfilled().timeline;

    let mut site = Site::default();
    site.address = Some("solver+0x12a4".to_owned());
    let site = Some(site);
    profile.findings = library.findings.clone();
    profile.findings.iter_mut().for_each(|it| it.site = site.clone());
    profile.failures.iter_mut().for_each(|it| it.site = site.clone());
    profile.probes.iter_mut().for_each(|it| it.site = site.clone());
    profile.live_at_exit.iter_mut().for_each(|it| it.site = site.clone());
    profile.programs.iter_mut().for_each(|it| it.site = site.clone());
    let accounts = profile.processes.iter_mut().filter_map(|it| it.account.as_mut());
    accounts.flat_map(|it| &mut it.interrupted).for_each(|it| it.site = site.clone());
    add_explanations(&mut profile, &site);
    [("profile", library), ("trace", profile)]
}

/// Fills in what a trace says about a program that fails and then crashes.
fn add_explanations(profile: &mut Profile, site: &Option<Site>) {
    let text = Some("text".to_owned());
    let counted: SiteCount = serde_json::from_value(json!({ "site": site, "count": 1 })).unwrap();
    profile.commands.iter_mut().for_each(|it| it.sites = vec![counted.clone()]);
    let evidence = profile.findings.iter_mut().filter_map(|it| it.evidence.as_mut());
    evidence.for_each(|it| it.download_site = site.clone());
    profile.failures.iter_mut().for_each(|it| (it.cause, it.kernel) = (text.clone(), text.clone()));
    for account in profile.processes.iter_mut().filter_map(|it| it.account.as_mut()) {
        let mut running = InFlight::default();
        running.site = site.clone();
        (account.signal, account.in_flight) = (text.clone(), vec![running]);
        account.is_signal_inferred = true;
        account.peak_objects.insert("event".to_owned(), 1);
        account.interrupted.iter_mut().for_each(|it| it.cause = text.clone());
    }
    let fewer = profile.timeline.spans().len() - 1;
    profile.timeline.truncate(fewer);
}

#[test]
fn the_tool_keeps_every_field_of_its_json() {
    let source = tempfile::NamedTempFile::new().unwrap();
    fs::write(&source, "kernel void k(global int* x) {}").unwrap();
    let mut fields = BTreeSet::new();
    for (name, profile) in fullest_profiles() {
        add_fields(&format!("{name} "), &serde_json::to_value(profile).unwrap(), &mut fields);
    }
    for (name, arguments) in [
        ("report", "show report-nvidia.json"),
        ("profile", "show profile.json"),
        ("trace", "show trace.json"),
        ("trace", "show trace-timed.json"),
        ("list", "list --from report-nvidia.json"),
        ("check", "check --from report-nvidia.json 9.0"),
        ("diff-reports", "diff report-nvidia.json report-pocl.json"),
        ("diff-profiles", "diff profile.json profile.json"),
        ("diff-profiles", "diff trace.json trace.json"),
        ("diff-profiles", "diff trace-timed.json trace-timed.json"),
        ("doctor", "doctor"),
        ("replay", "replay capture --local 2,2 --under oclgrind"),
        ("replay", "replay capture-linked --local all --runs 1"),
        ("kernels", &format!("kernels {}", source.path().display())),
    ] {
        let mut command = clprobe(&Vec::from_iter(arguments.split(' ').chain(["--json"])));
        // A finding with a cure has the most fields.
        command.env("OCL_ICD_FILENAMES", "missing.so").current_dir(workspace().join("tests/data"));
        let json = serde_json::from_slice(&command.output().unwrap().stdout).expect(name);
        add_fields(&format!("{name} "), &json, &mut fields);
    }
    #[cfg(target_os = "linux")]
    for scenario in ["planted buggy mapped launch", "crash-in-kernel"] {
        let flags = ["--skip", "increment", "--skip", "stray"];
        let run = cl_property_tests::sanitizing::Sanitized::scenario(&flags, scenario);
        add_fields("sanitize ", &run.report, &mut fields);
    }
    #[cfg(target_os = "linux")]
    {
        use cl_property_tests::{capturing::Bench, comparing::Compared, tuning::Tunable};
        add_fields(
            "tune ",
            &Tunable::scale().tune("--define STYLE=1 --json", &[]).json(),
            &mut fields,
        );
        let capture = Tunable::capture(
            "transpose",
            "",
            "buffer a 4096; buffer b 4096; launch transpose 64,64 8,1 a b 64",
        );
        add_fields(
            "replay ",
            &capture.bench.replay(&["--lines", "--options", "-w", "--json"]).json(),
            &mut fields,
        );
        let script = "buffer a 64; buffer b 64 unwritten; launch skip_a_write 8 8 a b; buffer count 1; launch compact 8 8 b count; launch crash_reference 1 1 a 1";
        add_fields(
            "compare ",
            &Compared::script(&Bench::new(None), &[], script).report,
            &mut fields,
        );
    }
    check("json.txt", fields.into_iter().filter(|path| !path.ends_with([' ', ']'])).collect());
}
