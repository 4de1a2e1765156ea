//! Drivers that are registered with Windows, but that its loader skips.

use super::Finding;
use crate::drivers::{FILENAMES, Family, Listed, Registration, Skipped, Source, in_words};
use crate::survey::Survey;

pub fn examine(survey: &Survey) -> Vec<Finding> {
    if survey.loader.family != Family::Windows {
        return Vec::new();
    }
    let is_missed =
        |driver: &Listed| survey.listed.iter().all(|seen| seen.library != driver.library);
    let missed = Registration::all().into_iter().filter(|one| is_missed(&one.driver));
    let mut findings =
        Vec::from_iter(missed.filter_map(|one| Some(skipped(&one.driver, one.skipped?))));

    let ignored = Vec::from_iter(Listed::in_filenames().into_iter().filter(is_missed));
    if !ignored.is_empty() {
        let register =
            format!("add each library to {}, as the name of a DWORD of 0", Source::Registry);
        let (when, cure) = match survey.loader.distrusts_variables {
            true => (" as administrator", format!("run as an ordinary user, or {register}")),
            false => ("", register),
        };
        let cause = format!(
            "this loader ignores {FILENAMES}{when}, and so does not see {}",
            in_words(ignored)
        );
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
    Finding::warning(
        "left-out-by-loader",
        format!("the loader passes over {driver}: {cause}"),
        cure,
    )
}
