//! Two files whose lines correspond.

use super::{CorpusError, Format, collector::Collector, lines::Lines};

pub(super) fn read(
    contexts: Lines,
    replies: Lines,
    out: &mut Collector,
) -> Result<(), CorpusError> {
    let lines = [&contexts, &replies].map(|side| side.iter().count());
    if lines[0] != lines[1] {
        return Err(CorpusError::Uneven { files: [contexts.name, replies.name], lines });
    }
    let reading = out.reading(None, Format::Aligned);
    for (line, (context, reply)) in (1..).zip(contexts.take_all().zip(replies.take_all())) {
        reading.add(line, &context, &reply)?;
    }
    Ok(())
}
