//! Reads what clinfo prints: its text, `--raw` and `--json`, and the text of AMD's program of that name.

mod cell;
mod labels;

mod dump;

mod json;
mod row;

mod lines;

pub(crate) use self::dump::Dump;

/// The longest text in which a dump is looked for, in MiB. One device takes about 20 KiB.
pub(crate) const MAX_DUMP_MIB: usize = 16;

/// The dump in a text, which may have anything else around it. An error is about clinfo's JSON.
pub(crate) fn find(text: &str) -> serde_json::Result<Option<Dump>> {
    // A terminal's log has colour codes, and a web page spaces that do not break.
    let text = &anstream::adapter::strip_str(text).to_string().replace('\u{a0}', " ");
    let mut dumps = lines::dumps_in(text);
    match json::dump_in(text) {
        Err(error) if dumps.is_empty() => return Err(error),
        json => dumps.extend(json.into_iter().flatten()),
    }
    // A report of a fault often has a run that found nothing, and then the one that is meant.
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
