//! Puts the differences of a launch's results and times into words.

use cl_profile::text::Printable;

use crate::capture::Manifest;
use crate::commands::words::{rounded, time};
use crate::replay::{Difference, Duel, Local, Tolerance};

/// A sentence about `differences` from the results that `with` names, and a line for each argument.
/// `tolerances` are those that the user gave.
pub fn compared(differences: &[Difference], with: &str, tolerances: &[Tolerance]) -> String {
    let mut text = match differences {
        [] => format!("The results equal {with}.\n"),
        all if all.iter().all(|it| it.count == 0) => {
            format!("The results are within the tolerance of {with}.\n")
        }
        _ => format!("The results differ from {with}.\n"),
    };
    text.extend(differences.iter().map(|it| format!("  {}\n", Printable(line_of(it)))));
    let mut wrong = differences.iter().filter(|it| it.count > it.unwritten);
    text.extend(wrong.find_map(|it| advice(it, tolerances)).map(|it| format!("  {it}\n")));
    text
}

/// What to do if the comparison may be stricter than the user meant it to be.
fn advice(wrong: &Difference, tolerances: &[Tolerance]) -> Option<String> {
    let covers_it = |tolerance: &Tolerance| match tolerance {
        Tolerance::Relative(_) => !wrong.is_whole,
        Tolerance::Whole(_) => wrong.is_whole,
        Tolerance::Absolute(_) => true,
    };
    let is_uncovered = !tolerances.is_empty() && !tolerances.iter().any(covers_it);
    let argument = wrong.argument;
    Some(if wrong.element == "byte" {
        format!("If those bytes are numbers of one type, name it: --type {argument}=float")
    } else if is_uncovered && wrong.is_whole {
        "Whole numbers take an absolute tolerance of 1 or more, as in --tolerance 1".to_owned()
    } else if is_uncovered {
        "Floating-point numbers take a relative tolerance below 1, or an absolute one such as +-2"
            .to_owned()
    } else if let Some(error) =
        wrong.largest_relative_error.filter(|it| *it < 1e-3 && wrong.excused < wrong.count)
    {
        format!(
            "If that is only rounding, as of a long sum, allow it: --tolerance {argument}={:.0e}",
            2.0 * error
        )
    } else if wrong.excused >= wrong.count {
        format!(
            "If the small results are only rounding noise, allow it: --tolerance {argument}=+-ERROR"
        )
    } else {
        return None;
    })
}

pub fn line_of(difference: &Difference) -> String {
    let Difference { argument, name, element, elements, count, unwritten, excused, .. } =
        difference;
    let mut parts = Vec::new();
    if let Difference {
        first_index: Some(index),
        expected: Some(expected),
        found: Some(found),
        field,
        ..
    } = difference
    {
        let field = field.as_ref().map_or(String::new(), |field| format!(", in {field}"));
        // A number that was not written may hold poison, which would only confuse.
        let found =
            if unwritten == count { "not written, should be" } else { &format!("{found}, not") };
        parts.push(format!(
            "{count} of {elements} {element} elements, first at index {index}{field} ({found} {expected})"
        ));
    }
    if (1..*count).contains(unwritten) {
        parts.push(format!("{unwritten} not written"));
    }
    if difference.is_rearranged {
        parts.push("the right elements in another order".to_owned());
    }
    if *count == 0 || unwritten < count {
        let largest = difference.largest_error.map_or("not finite".to_owned(), rounded);
        let relative =
            difference.largest_relative_error.map(|it| format!(", relative {}", rounded(it)));
        parts.push(format!("largest error {largest}{}", relative.unwrap_or_default()));
    }
    if *excused > 0 {
        parts.push(format!("{excused} with an error that is small only beside larger numbers"));
    }
    let name = name.as_ref().map_or(String::new(), |name| format!(" ({name})"));
    format!("argument {argument}{name}: {}", parts.join("; "))
}

pub fn line_of_duel(Duel { original_ns, ratio, low, high }: Duel) -> String {
    let verdict = match () {
        () if high < 1.0 => "faster",
        () if low > 1.0 => "slower",
        () => "no clear difference",
    };
    let [ratio, low, high] = [ratio, low, high].map(rounded);
    format!(
        "In turns with the original ({}), it takes {ratio} times as long, from {low} to {high}: {verdict}.",
        time(original_ns)
    )
}

/// Says that a larger group has been given more local memory, if it has.
pub fn line_of_growth(manifest: &Manifest, local: &Local) -> Option<String> {
    let growth = manifest.local_growth(local.as_deref());
    (growth > 1).then(|| format!("Each `local` argument had {growth} times its captured size.\n"))
}
