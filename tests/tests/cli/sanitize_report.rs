//! The report and the exit status of `clprobe sanitize`.

use cl_property_tests::programs::built;
use cl_property_tests::sanitizing::Sanitized;
use serde_json::json;

#[test]
fn a_program_without_opencl_passes_in_silence_with_its_own_status() {
    for status in [0, 7] {
        let run = Sanitized::run(&[], "sh", &["-c", &format!("echo hello; exit {status}")]);
        assert_eq!((run.status, &*run.stdout, &*run.stderr), (status, "hello\n", ""));
        let fields = ["format", "launches", "errors", "unchecked"].map(|name| &run.report[name]);
        assert_eq!(json!(fields), json!([1, 0, [], []]));
    }
}

#[test]
fn repeats_are_counted_across_processes_and_printed_once() {
    let twice = r#""$0" planted buggy released repeated; "$0" planted buggy released repeated"#;
    let run = Sanitized::run(&[], "sh", &["-c", twice, built("traced").to_str().unwrap()]);
    let fields = ["code", "kernel", "argument", "access", "line", "count"];
    let fields = fields.map(|name| run.error().get(name).unwrap());
    assert_eq!(json!(fields), json!(["released-object", null, null, null, null, 2000]));
    assert_eq!(run.stderr.matches("error[").count(), 1);
    for words in
        ["(2000 times)", "  called at ", "  the object was made at ", "1 error in 0 launches"]
    {
        assert!(run.stderr.contains(words), "no {words:?} in:\n{}", run.stderr);
    }
}

#[test]
fn a_skipped_kernel_is_listed_and_does_not_spoil_the_verdict() {
    let run = Sanitized::scenario(&["--skip", "increment"], "planted clean mapped launch");
    assert_eq!((run.status, &run.report["unchecked"][0]["kernel"]), (0, &json!("increment")));
    assert!(run.stderr.contains("no errors in 1 launch, 1 skipped"), "{}", run.stderr);
}

#[test]
fn a_program_that_escapes_the_layer_gets_no_verdict() {
    let script = r#"unset OPENCL_LAYERS OCL_ICD_FILENAMES; exec "$0" hang 1"#;
    let run = Sanitized::run(&[], "sh", &["-c", script, built("traced").to_str().unwrap()]);
    assert_eq!(run.status, 2, "{}", run.stderr);
    assert!(run.stderr.contains("not everything was seen"), "{}", run.stderr);
}

#[test]
fn a_crash_is_reported_with_its_signal_and_kernel() {
    let run = Sanitized::scenario(&["--skip", "stray"], "crash-in-kernel");
    assert_eq!((run.status, &run.report["crashes"][0]["signal"]), (139, &json!("SIGSEGV")));
    assert!(run.stderr.contains("`stray` was running"), "{}", run.stderr);
}
