//! Plain text as pairs: each passage is the reply to the words before it.

use super::{CorpusError, Format, collector::Collector, lines::Lines, normalise};

/// The text is cut at the first space after every so many bytes. A context is one such piece, and
/// its passage the next two, of about 40 English words.
const PIECE: usize = 100;
/// Text without spaces is cut between two characters, this many bytes later.
const SLACK: usize = 30;

pub(super) fn read(lines: Lines, out: &mut Collector) -> Result<(), CorpusError> {
    let reading = out.reading(None, Format::Text);
    // This holds the words that are in no passage yet, after the next one's context.
    let (mut open, mut last) = (String::new(), 0);
    for (number, line) in (1..).zip(lines.take_all()) {
        for word in normalise(line, false).split_whitespace() {
            open.extend([if open.is_empty() { "" } else { " " }, word]);
        }
        let mut rest = &open[..];
        while let Some(context) = end_of_piece(rest, 0)
            && let Some(middle) = end_of_piece(rest, context)
            && let Some(end) = end_of_piece(rest, middle)
        {
            reading.add(number, &rest[..context], &rest[context..end])?;
            rest = &rest[middle..];
        }
        (open, last) = (rest.into(), number);
    }
    if let Some(context) = end_of_piece(&open, 0) {
        reading.add(last, &open[..context], &open[context..])?;
    }
    Ok(())
}

/// Where the piece that starts at byte `start` ends, if the text goes on after it.
fn end_of_piece(text: &str, start: usize) -> Option<usize> {
    let first = text.ceil_char_boundary(start + PIECE);
    let mut later = text[first..].char_indices();
    later.find(|&(at, it)| it == ' ' || at >= SLACK).map(|(at, _)| first + at)
}
