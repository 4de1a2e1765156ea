//! Drivers that are registered with Windows, but that its loader skips.

use super::Finding;
use crate::drivers::{FILENAMES, Family, Listed, Registration, Skipped, Source};
use crate::survey::Survey;

pub fn examine(survey: &Survey) -> Vec<Finding> {
    if survey.loader.family != Family::Windows {
        return Vec::new();
    }
    let missed = Registration::all().into_iter().filter(|one| !survey.lists(&one.driver));
    let mut findings =
        Vec::from_iter(missed.filter_map(|one| Some(skipped(&one.driver, one.skipped?))));

    if let Some(ignored) = survey.missing(Listed::in_filenames()) {
        let register =
            format!("add each library to {}, as the name of a DWORD of 0", Source::Registry);
        let (when, cure) = match survey.loader.distrusts_variables {
            true => (" as administrator", format!("run as an ordinary user, or {register}")),
            false => ("", register),
        };
        let cause = format!("this loader ignores {FILENAMES}{when}, and so does not see {ignored}");
        findings.push(Finding::warning("ignored-variable", cause, cure));
    }
    findings
}

fn skipped(driver: &Listed, why: Skipped) -> Finding {
    let (cause, cure) = match why {
        Skipped::Disabled => ("its value is not 0", "to use it, set that value to 0"),
        Skipped::NotADword => ("its value is not a DWORD", "replace that value with a DWORD of 0"),
        Skipped::AfterLongValue => (
            "it stops at an earlier value that is longer than a DWORD",
            "remove the values of that key that are not DWORDs",
        ),
        Skipped::AwaitsRestart => ("its device waits for a restart", "restart Windows"),
    };
    let cause = format!("the loader passes over {driver}: {cause}");
    Finding::warning("left-out-by-loader", cause, cure)
}
