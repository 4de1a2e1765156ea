use crate::clprobe;

#[test]
fn merge_refuses_what_would_give_wrong_sums() {
    clprobe(&["merge", "profile.json", "./profile.json"]).is(2, &["named twice"]);
    clprobe(&["merge", "profile.json", "report-pocl.json"])
        .is(2, &["a device report, not a profile"]);
}
