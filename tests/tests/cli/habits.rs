use cl_property_tests::programs;

use crate::{Ran, clprobe};

#[test]
fn every_command_has_help_with_an_example_and_completions() {
    let completions = clprobe(&["completions", "bash"]).is(0, &[]).stdout;
    for command in [
        "list",
        "info",
        "get",
        "check",
        "doctor",
        "kernels",
        "show",
        "diff",
        "trace",
        "merge",
        "completions",
    ] {
        clprobe(&[command, "--help"]).is(0, &["Example", &format!("clprobe {command} ")]);
        assert!(completions.contains(command));
    }
    clprobe(&["--help"]).is(0, &["Exit status"]);
    assert_eq!(clprobe(&["lst"]).is(2, &["list"]).stdout, "");
}

#[test]
fn a_closed_pipe_ends_it_quietly_and_a_full_disk_does_not() {
    for args in [&["info"][..], &["info", "--json"], &["completions", "zsh"]] {
        let (_, writer) = std::io::pipe().unwrap();
        assert_eq!(Ran::of(programs::clprobe(args).stdout(writer)).is(0, &[]).stderr, "");
        if cfg!(target_os = "linux") {
            let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
            Ran::of(programs::clprobe(args).stdout(full)).is(2, &["cannot write to stdout"]);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn colour_is_for_a_terminal_but_never_with_no_color() {
    use cl_property_tests::programs::{built, workspace};

    let has_colour = |no_color: &str| {
        let line = format!("'{}' check 1.2 --from report-pocl.json", built("clprobe").display());
        let mut terminal = std::process::Command::new("script");
        terminal.args(["-qec", &line, "/dev/null"]).current_dir(workspace().join("tests/data"));
        Ran::of(terminal.env("TERM", "xterm").env("NO_COLOR", no_color))
            .is(0, &["yes"])
            .stdout
            .contains('\u{1b}')
    };
    assert_eq!([has_colour(""), has_colour("1")], [true, false]);
}

#[test]
fn a_pipe_gets_no_colour() {
    assert!(!clprobe(&["check", "1.2", "--from", "report-pocl.json"]).stdout.contains('\u{1b}'));
}
