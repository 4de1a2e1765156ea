//! Makes Oclgrind quote the line that has a fault.

use cl_source::declarations::Prelude;

use super::places::{line_directive, places};

/// `source` after a listing of its files in comments, with each line numbered as its copy there.
///
/// The first file keeps its own numbers. The copy of any other line says where that line is from.
pub(super) fn with_listing(source: &str) -> String {
    let files = lines_by_file(source);
    let (mut text, mut starts, mut listed) = (String::new(), Vec::new(), 0);
    for (file, lines) in &files {
        for (line, number) in lines.iter().zip(1..) {
            let place = if listed == 0 { String::new() } else { format!(" ({file}:{number})") };
            text += &format!("// {}{place}\n", line.trim().trim_end_matches('\\'));
        }
        starts.push((*file, listed));
        listed += lines.len();
    }
    for line in source.lines() {
        let moved = line_directive(line).and_then(|(file, number)| {
            let (_, start) = starts.iter().find(|(own, start)| *own == file && *start > 0)?;
            Some(format!("#line {} \"input.cl\"", number.saturating_add(*start)))
        });
        text.extend([moved.as_deref().unwrap_or(line), "\n"]);
    }
    text
}

fn lines_by_file(source: &str) -> Vec<(&str, Vec<&str>)> {
    let (places, mut files) = (places(source), Vec::<(&str, Vec<&str>)>::new());
    for (line, &(file, number)) in source.lines().zip(&places) {
        // A `#line` of the user's own may have any number.
        if ["", Prelude::FILE_NAME].contains(&file) || !(1..=places.len()).contains(&number) {
            continue;
        }
        let index = files.iter().position(|(own, _)| *own == file).unwrap_or_else(|| {
            files.push((file, Vec::new()));
            files.len() - 1
        });
        let lines = &mut files[index].1;
        lines.resize(lines.len().max(number), "");
        if line_directive(line).is_none() {
            lines[number - 1] = line;
        }
    }
    files
}
