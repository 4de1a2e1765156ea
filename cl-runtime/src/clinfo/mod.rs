//! Reads what clinfo prints: its text, `--raw` and `--json`, and the text of AMD's program of that name.

mod cell;
mod labels;

mod dump;

mod json;
mod row;

mod lines;

pub(crate) use self::dump::{CUT_SHORT, Dump, tells_of_missing_devices};

/// The longest text in which a dump is looked for, in MiB. One device takes about 20 KiB.
pub(crate) const MAX_DUMP_MIB: usize = 16;

/// Finds clinfo's output in a text that may have anything else around it. Fails only if the text
/// has clinfo's JSON, that JSON is malformed, and there is no other dump.
pub(crate) fn find(text: &str) -> serde_json::Result<Option<Dump>> {
    // A terminal's log has colour codes, and text from a web page has non-breaking spaces.
    let text = &anstream::adapter::strip_str(text).to_string().replace('\u{a0}', " ");
    let mut dumps = lines::dumps_in(text);
    match json::dump_in(text) {
        Err(error) if dumps.is_empty() => return Err(error),
        json => dumps.extend(json.into_iter().flatten()),
    }
    // A bug report often has a run that found no device, followed by the run that matters.
    let (count, chosen) = (dumps.len(), dumps.iter().position(Dump::has_device).unwrap_or(0));
    let Some(mut dump) = dumps.into_iter().nth(chosen) else { return Ok(None) };
    dump.restore_hidden_bit();
    dump.note_gaps();
    if count > 1 {
        let number = chosen + 1;
        dump.problems.push(format!(
            "the file has {count} dumps, and only number {number} was read: split it to read another"
        ));
    }
    Ok(Some(dump))
}
