//! Handing text to `serde_json`, while keeping the line and bounding a record's size.

use std::{
    cell::{Cell, OnceCell},
    io::{self, Read},
};

use crate::corpus::{
    CorpusError,
    limits::{LONGEST_LINE, check_length},
    text::Text,
};

/// What the feed and the visitors share, since the deserialiser between them passes neither.
#[derive(Default)]
pub(super) struct Place {
    lines: Cell<usize>,
    lines_before_record: Cell<usize>,
    /// The bytes of the blocks that were begun in this record.
    record_bytes: Cell<usize>,
    failure: OnceCell<CorpusError>,
}

impl Place {
    pub fn begin_record(&self) {
        self.lines_before_record.set(self.lines.get());
        self.record_bytes.set(0);
    }

    pub fn record_line(&self) -> usize {
        self.lines_before_record.get() + 1
    }

    /// Keeps an error for [`Self::check`], and gives a text to stop the deserialiser with.
    pub fn fail(&self, error: CorpusError) -> String {
        self.failure.get_or_init(|| error).to_string()
    }

    pub fn check(&self) -> Result<(), CorpusError> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }
}

pub(super) struct Feed<'a, 'b> {
    text: Text<'a>,
    block: std::vec::IntoIter<u8>,
    place: &'b Place,
}

impl<'a, 'b> Feed<'a, 'b> {
    pub fn new(text: Text<'a>, place: &'b Place) -> Self {
        Self { text, block: Vec::new().into_iter(), place }
    }

    /// Moves to the next block that is not empty, and takes its first byte.
    #[cold]
    fn refill(&mut self) -> Result<Option<u8>, CorpusError> {
        let (bytes, line) = (&self.place.record_bytes, self.place.record_line());
        self.place.check()?;
        check_length(&self.text.name, line, "the record", bytes.get(), LONGEST_LINE)?;
        while let Some(block) = self.text.next_block()? {
            bytes.set(bytes.get() + block.len());
            self.block = block.into_bytes().into_iter();
            if let Some(byte) = self.block.next() {
                return Ok(Some(byte));
            }
        }
        Ok(None)
    }
}

impl Read for Feed<'_, '_> {
    /// A byte at a time, which is all that `serde_json` asks for.
    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(slot) = buffer.first_mut() else { return Ok(0) };
        let byte = match self.block.next() {
            None => self.refill().map_err(|error| io::Error::other(self.place.fail(error)))?,
            byte => byte,
        };
        let Some(byte) = byte else { return Ok(0) };
        self.place.lines.set(self.place.lines.get() + usize::from(byte == b'\n'));
        *slot = byte;
        Ok(1)
    }
}
