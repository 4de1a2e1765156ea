//! No command loses a file. These need no driver, so the traced programs are shell commands.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use cl_property_tests::emulation::qemu_rules_out;
use cl_property_tests::programs::{Ran, built, command};
use cl_property_tests::skip;
use tempfile::TempDir;

use crate::saved_files::saved;

/// A comment, so that the file can also serve as `--config`.
const EARLIER: &str = "# earlier";

/// A folder with `profile.json`, and with `kept`, which holds `EARLIER`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("profile.json"), saved("profile.json")).unwrap();
        fs::write(folder.path().join("kept"), EARLIER).unwrap();
        Self(folder)
    }

    /// A shell in the folder, with the tool in `$0`. Without drivers, a trace's search for the
    /// cause of its empty profile is short.
    fn shell(&self, script: &str) -> std::process::Command {
        let mut shell = command("sh");
        shell.args(["-c", script]).arg(built("clprobe")).current_dir(&self.0);
        shell.env("OCL_ICD_VENDORS", self.0.path()).env_remove("OCL_ICD_FILENAMES");
        shell
    }

    #[track_caller]
    fn run(&self, script: &str) -> Ran {
        Ran::of(&mut self.shell(script))
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn names_in(&self, inner: &str) -> Vec<String> {
        let entries = fs::read_dir(self.0.path().join(inner)).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|it| it.unwrap().file_name().display().to_string()));
        names.sort();
        names
    }
}

#[test]
fn an_output_is_no_other_file_of_the_command_under_any_name() {
    let folder = Folder::new();
    folder.run("ln -s kept soft; ln kept hard; ln -s new dangling; ln -s . here").is(0, &[]);
    for words in [
        "trace --json kept --csv soft true",
        "trace --json kept --log hard true",
        "trace --json new --csv dangling true",
        "trace --json new --html here/new true",
        "trace --config kept --json soft true",
        "trace --log kept cat soft",
        "trace --log kept true --input=kept",
        "trace --json kept cat <kept",
        "trace --json kept true >>kept",
        "merge profile.json --csv kept --html hard",
        "merge profile.json >>profile.json",
        "show profile.json --json >>profile.json",
        "diff kept profile.json >>profile.json",
        "list --from kept >>soft",
    ] {
        folder.run(&format!("$0 {words}")).is(2, &["one file is named twice"]);
    }
    assert_eq!(folder.read("kept"), EARLIER);
    assert_eq!(folder.read("profile.json"), saved("profile.json"));

    folder.run("$0 merge profile.json --csv dangling --json /dev/null --html /dev/null").is(0, &[]);
    assert!(folder.read("new").contains("diffuse"));
}

#[test]
fn an_output_on_a_redirected_stream_is_not_overwritten_by_the_report() {
    let folder = Folder::new();
    folder.run("$0 merge profile.json --csv /dev/stdout >both").is(0, &[]);
    let apart = folder.run("$0 merge profile.json --csv rows").is(0, &[]);
    assert_eq!(folder.read("both"), folder.read("rows") + &apart.stdout);
}

#[test]
fn ranks_that_are_given_one_name_keep_a_file_each() {
    let folder = Folder::new();
    let script = "mkdir out; for rank in 0 1; do
        PMI_RANK=$rank PMI_SIZE=2 $0 trace --json out/p.json --log out/log --csv out/own$rank.csv true
    done
    PALS_RANKID=5 $0 trace --json out/p.json --csv /dev/null true
    SLURM_PROCID=0 SLURM_NTASKS=4 $0 trace --json out/batch.json true";
    folder.run(script).is(0, &["each rank saves its own file, such as out/p.rank-1.json"]);
    assert_eq!(
        folder.names_in("out").join(" "),
        "batch.json log.rank-0 log.rank-1 own0.csv own1.csv p.rank-0.json p.rank-1.json p.rank-5.json"
    );
}

#[test]
fn traces_that_overlap_keep_a_file_each_without_ranks() {
    let folder = Folder::new();
    folder.run("mkdir out; cp kept out/old.csv").is(0, &[]);
    let trace = "$0 trace --json out/new.json --csv out/old.csv --log out/log";
    // The log is opened after the program starts, so the program waits for it.
    let waiting = "sh -c 'until [ -e out/log ]; do :; done; echo; cat'";
    let mut first = folder.shell(&format!("{trace} {waiting}"));
    first.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut first = first.spawn().unwrap();
    first.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    folder.run(&format!("{trace} true")).is(0, &["another process is writing the log"]);
    let first = first.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&first.stderr).contains("so ours is out/new.pid"), "{first:?}");
    assert_eq!(folder.names_in("out").len(), 6);
}

#[test]
fn a_log_is_replaced_only_by_a_program_that_starts() {
    if qemu_rules_out("`posix_spawn` does not tell that a program is missing") {
        return;
    }
    let folder = Folder::new();
    folder.run("$0 trace --log kept ./missing").is(2, &["cannot run"]);
    assert_eq!(folder.read("kept"), EARLIER);
    folder.run("$0 trace --log kept true").is(0, &[]);
    assert_eq!(folder.read("kept"), "");
}

#[test]
fn a_traced_program_inherits_how_sigpipe_is_handled() {
    let (folder, trace) = (Folder::new(), "$0 trace sh -c 'kill -PIPE $$'");
    folder.run(&format!("trap '' PIPE; {trace}")).is(0, &[]);
    folder.run(trace).is(128 + libc::SIGPIPE, &[]);
}

#[test]
fn an_output_may_be_a_bind_mount_also_in_a_folder_that_is_read_only() {
    let folder = Folder::new();
    if folder.run("unshare -rm mount --bind kept profile.json").status != 0 {
        return skip("this process may not mount");
    }
    for mode in ["rw", "ro"] {
        let mounts = format!(
            "mount --bind -o {mode} {mode} {mode}; mount --bind kept {mode}/out; $0 merge profile.json --csv {mode}/out"
        );
        folder.run(&format!("mkdir {mode}; touch {mode}/out; echo >kept")).is(0, &[]);
        folder.run(&format!("unshare -rm sh -ec '{mounts}' $0")).is(0, &[]);
        assert!(folder.read("kept").contains("diffuse"));
        assert_eq!(folder.names_in(mode), ["out"]);
    }
}
