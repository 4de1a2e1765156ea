use cl_runtime::profile::{CommandKind, Format, Profiler, Settings, TimeUnit};

#[test]
fn a_config_reads_the_same_however_it_was_saved_or_typed() {
    let text = "# mine\n\nRecord = \"kernel\", Read\n\tsample=1_000 # often\nunit = µs\ntimeline = 0\npaused = TRUE\n";
    let kinds = [CommandKind::Kernel, CommandKind::Read];
    let wanted = Settings::default()
        .record(kinds)
        .sample(1000)
        .unit(TimeUnit::Microseconds)
        .timeline(0)
        .paused(true);
    let file = tempfile::NamedTempFile::new().unwrap();
    for bytes in cl_property_tests::programs::as_people_save_it(text) {
        std::fs::write(&file, bytes).unwrap();
        assert_eq!(Settings::open(&file).unwrap(), wanted);
    }
}

#[test]
fn a_wrong_setting_is_an_error_with_its_line() {
    for (line, problem) in [
        ("sampel = 3", "unknown setting \"sampel\""),
        ("\u{1b}[2J", "found `\\u{1b}[2j`"),
        ("sample 3", "expected `name = value`"),
        ("sample = 0", "from 1 to"),
        ("timeline = 2000001", "to 2000000"),
        ("sample = 1,000", "plain digits"),
        ("record = kernels", "choose from kernel, read"),
        ("record =", "not a kind of command"),
        ("paused = maybe", "true or false"),
        ("unit = min", "ns, us, ms or s"),
        ("unit = ms", "set on line 1 too"),
    ] {
        let message =
            format!("unit = s\r\n\r\n{line}").parse::<Settings>().unwrap_err().to_string();
        assert!(message.starts_with("line 3: ") && message.contains(problem), "{message}");
    }
}

#[test]
fn the_environment_overrides_the_config_file() {
    if std::env::var_os("CL_RUNTIME_PROFILE_CONFIG").is_some() {
        let profiler = Profiler::initialize(
            Some("missing.cfg".as_ref()),
            if cfg!(windows) { "NUL" } else { "/dev/null" },
            Format::Csv,
        );
        return assert_eq!(profiler.unwrap().snapshot().unit, Some(TimeUnit::Seconds));
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "unit = s").unwrap();
    let mut this = std::process::Command::new(std::env::current_exe().unwrap());
    this.arg("the_environment_overrides").env("CL_RUNTIME_PROFILE_CONFIG", file.path());
    assert!(cl_property_tests::programs::stdout_of(&mut this).contains("1 passed"));
}
