//! Two files whose lines correspond.

use super::{CorpusError, Format, Reading, format::extension, lines::Lines};

pub(super) fn read(contexts: Lines, replies: Lines) -> Result<Reading, CorpusError> {
    let files = [contexts.name.clone(), replies.name.clone()];
    let lines = [&contexts, &replies].map(|side| side.iter().count());
    if lines[0] > 0 && holds_pairs(&contexts) && holds_pairs(&replies) {
        return Err(CorpusError::TwoTables { files });
    }
    if lines[0] != lines[1] {
        return Err(CorpusError::Uneven { files, lines });
    }
    let mut reading = Reading::new(files.join(" and "), Format::Aligned);
    for (line, (context, reply)) in (1..).zip(contexts.take_all().zip(replies.take_all())) {
        reading.add(line, &context, &reply)?;
    }
    Ok(reading)
}

/// `--data *.tsv` is an easy slip, which would pair each table's rows with the other's.
fn holds_pairs(file: &Lines) -> bool {
    let every = |holds: fn(&str) -> bool| file.iter().all(holds);
    match &*extension(&file.name) {
        "csv" => every(|line| line.contains([',', ';', '\t'])),
        "json" | "jsonl" | "ndjson" => true,
        _ => every(|line| line.contains('\t')),
    }
}
