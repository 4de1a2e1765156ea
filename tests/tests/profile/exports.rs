use cl_profile::ledger::Process;
use cl_runtime::Profile;
use cl_runtime::profile::{CommandKind, Format, Settings, TimeUnit};
use serde_json::{Value, json};

use crate::{HOSTILE, Run, complete};

pub const FORMATS: [Format; 6] =
    [Format::Table, Format::KeyValue, Format::Csv, Format::Json, Format::ChromeTrace, Format::Html];

pub fn text(profile: &Profile, format: Format) -> String {
    let mut bytes = Vec::new();
    profile.write(&mut bytes, format).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn small(settings: Settings) -> Profile {
    let mut run =
        Run::with(settings, Process { program: "solver".into(), pid: 7, ..Process::default() });
    run.kernels("saxpy", &[1500, 1500])
        .commands(CommandKind::Read, "read buffer", 4000, &[1000])
        .profile()
}

#[test]
fn the_table_fits_each_time_and_spares_empty_columns() {
    assert_eq!(
        small(Settings::default()).to_string(),
        "\
name         kind    count  timed    total  share      min     mean   median      p99      max    wait  bandwidth
saxpy        kernel      2      2  3.00 µs  75.0%  1.50 µs  1.50 µs  1.50 µs  1.50 µs  1.50 µs  100 ns          -
read buffer  read        1      1  1.00 µs  25.0%  1.00 µs  1.00 µs  1.00 µs  1.00 µs  1.00 µs  100 ns  4.00 GB/s

device       busy    idle    use
Test GPU  4.00 µs  200 ns  95.2%
"
    );
}

#[test]
fn csv_and_key_value_text_use_the_unit_without_losing_a_nanosecond() {
    let profile = small(Settings::default().unit(TimeUnit::Microseconds));
    let csv = text(&profile, Format::Csv);
    assert_eq!(
        csv.lines().take(2).collect::<Vec<_>>(),
        [
            "scope,name,kind,device,count,timed,skipped,failed,unfinished,total_us,share,\
             min_us,mean_us,median_us,p99_us,max_us,wait_us,bytes,bytes_per_s",
            ",saxpy,kernel,Test GPU,2,2,0,0,0,3.000,0.750000,1.500,1.500,1.500,1.500,1.500,0.100,0,"
        ]
    );
    assert_eq!(
        text(&profile, Format::KeyValue).lines().last().unwrap(),
        r#"table=devices device="Test GPU" process="solver (pid 7)" busy_us=4.000 idle_us=0.200 use=0.952381"#
    );
    assert!(text(&Profile::default(), Format::Csv).contains("total_ns"));
}

#[test]
fn json_has_the_contracts_fields_and_reads_back() {
    let profile = small(Settings::default());
    let saved = text(&profile, Format::Json);
    assert_eq!(serde_json::from_str::<Profile>(&saved).unwrap(), profile);

    let saved: Value = serde_json::from_str(&saved).unwrap();
    let row = json!({
        "name": "saxpy", "kind": "kernel", "scope": "", "device": "Test GPU", "count": 2, "timed": 2,
        "total_ns": 3000, "min_ns": 1500, "median_ns": 1500, "p99_ns": 1500, "max_ns": 1500,
    });
    assert!(
        row.as_object().unwrap().iter().all(|(key, value)| saved["commands"][0][key] == *value)
    );
    assert_eq!((&saved["format"], &saved["warnings"]), (&json!(1), &json!([])));

    let least: Profile =
        serde_json::from_value(json!({ "format": 1, "commands": [row], "warnings": [] })).unwrap();
    assert!(least.to_string().contains("Test GPU"));
}

#[test]
fn a_chrome_trace_puts_overlapping_commands_on_threads_of_their_own() {
    let mut run = Run::new();
    run.batch(
        CommandKind::Kernel,
        "k",
        64,
        &[complete(5000, 6000, 9000), complete(5001, 7500, 9500)],
    );
    run.ledger.host_span("solve/step", 1, 5500, 5600);
    run.ledger.host_span("solve", 1, 5000, 9999);
    let trace: Value = serde_json::from_str(&text(&run.profile(), Format::ChromeTrace)).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let brief = |event: &Value| {
        json!([event["name"], event["pid"], event["tid"], event["ts"], event["dur"]])
    };
    assert_eq!(
        events.iter().filter(|event| event["ph"] == "X").map(brief).collect::<Vec<_>>(),
        [
            json!(["solve", 1, 1, 0.0, 4.999]),
            json!(["solve/step", 1, 1, 0.5, 0.1]),
            json!(["k", 2, 2, 1.0, 3.0]),
            json!(["k", 2, 3, 2.5, 2.0])
        ]
    );
    assert!(events.iter().any(|event| event["pid"] == 2 && event["args"]["name"] == "Test GPU"));
}

#[test]
fn a_hostile_name_stays_text_in_every_format() {
    let mut run =
        Run::with(Settings::default(), Process { program: HOSTILE.into(), ..Process::default() });
    run.kernels(HOSTILE, &[10]).ledger.host_span(HOSTILE, 1, 0, 5);
    let mut profile = run.profile();
    profile.warnings.push(HOSTILE.into());
    for format in FORMATS {
        assert!(
            !text(&profile, format).contains(|c: char| c.is_control() && c != '\n'),
            "{format:?}"
        );
    }
    assert!(
        text(&profile, Format::KeyValue)
            .lines()
            .all(|line| line.starts_with("table=") || line.starts_with("warning="))
    );
    assert!(!text(&profile, Format::Html).contains("<img"));
    assert_eq!(
        serde_json::from_str::<Profile>(&text(&profile, Format::Json)).unwrap().commands[0].name,
        HOSTILE
    );

    let csv = text(&profile, Format::Csv);
    let rows: Vec<_> =
        csv::Reader::from_reader(csv.as_bytes()).into_records().map(Result::unwrap).collect();
    assert!(rows.len() == 1 && rows[0][1].starts_with("'=1+1;'@x,\"</script>"), "{rows:?}");
}
