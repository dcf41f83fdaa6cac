//! A place in JSON text, from which `serde_json` parses one value at a time.

use crate::corpus::{
    CorpusError,
    limits::{LONGEST_LINE, check_length},
    record::Value,
    text::Text,
};

pub(super) struct Cursor<'a> {
    text: Text<'a>,
    /// Text that has been read from the file, and how much of it is parsed.
    buffer: String,
    at: usize,
    has_ended: bool,
    pub line: usize,
    /// The bytes of all values so far.
    pub taken: u64,
}

impl<'a> Cursor<'a> {
    pub fn new(text: Text<'a>) -> Self {
        Self { text, buffer: String::new(), at: 0, has_ended: false, line: 1, taken: 0 }
    }

    /// At least doubles what is left to parse, so that trying again takes linear time in all.
    fn read_more(&mut self) -> Result<(), CorpusError> {
        self.buffer.drain(..std::mem::take(&mut self.at));
        let wanted = 2 * self.buffer.len();
        while self.buffer.len() <= wanted && !self.has_ended {
            let block = self.text.next_block()?;
            self.has_ended = block.is_none();
            self.buffer.extend(block);
        }
        Ok(())
    }

    /// Moves to the next byte that is not white space or a byte-order mark, and gives it.
    pub fn peek(&mut self) -> Result<Option<u8>, CorpusError> {
        loop {
            match self.buffer.as_bytes()[self.at..] {
                [byte @ (b' ' | b'\t' | b'\r' | b'\n'), ..] => {
                    self.line += usize::from(byte == b'\n');
                    self.at += 1;
                }
                [0xef, 0xbb, 0xbf, ..] => self.at += 3,
                [byte, ..] => return Ok(Some(byte)),
                [] if self.has_ended => return Ok(None),
                [] => self.read_more()?,
            }
        }
    }

    fn expect(&mut self, mark: u8) -> Result<(), CorpusError> {
        match self.peek()? {
            Some(byte) if byte == mark => self.at += 1,
            Some(_) => return Err(self.error(0, format!("expected `{}`", char::from(mark)))),
            None => return Err(self.error(0, "the file ends too early".into())),
        }
        Ok(())
    }

    /// Moves into the array or object that starts here, and returns whether it holds anything.
    pub fn enter(&mut self, close: u8) -> Result<bool, CorpusError> {
        self.at += 1;
        let is_empty = self.peek()? == Some(close);
        self.at += usize::from(is_empty);
        Ok(!is_empty)
    }

    /// Moves to the next item of an array or object, or else out of it, and returns whether there
    /// is one.
    pub fn next_item(&mut self, close: u8) -> Result<bool, CorpusError> {
        let is_last = self.peek()? == Some(close);
        self.expect(if is_last { close } else { b',' }).map(|()| !is_last)
    }

    /// Takes an object's key, and the colon after it.
    pub fn key(&mut self) -> Result<compact_str::CompactString, CorpusError> {
        match (self.peek()? == Some(b'"')).then(|| self.value()).transpose()? {
            Some((_, Value::Leaf(key))) => self.expect(b':').map(|()| key.text),
            _ => Err(self.error(0, "a key must be text in double quotation marks".into())),
        }
    }

    /// Takes a whole value, and gives the line on which it starts too.
    pub fn value(&mut self) -> Result<(usize, Value), CorpusError> {
        self.peek()?;
        loop {
            let (rest, line) = (&self.buffer[self.at..], self.line);
            let mut values = serde_json::Deserializer::from_str(rest).into_iter();
            let (next, end) = (values.next(), values.byte_offset());
            match next {
                // A number that ends with the buffer may go on.
                Some(Ok(value)) if end < rest.len() || self.has_ended => {
                    check_length(&self.text.name, line, "the record", end, LONGEST_LINE)?;
                    self.line += rest[..end].bytes().filter(|&byte| byte == b'\n').count();
                    self.at += end;
                    self.taken += end as u64;
                    return Ok((line, value));
                }
                Some(Err(error)) if !error.is_eof() || self.has_ended => {
                    return Err(self.describe(&error));
                }
                None if self.has_ended => {
                    return Err(self.error(0, "the file ends too early".into()));
                }
                _ => check_length(&self.text.name, line, "the record", rest.len(), LONGEST_LINE)?,
            }
            self.read_more()?;
        }
    }

    fn describe(&self, error: &serde_json::Error) -> CorpusError {
        let message = error.to_string();
        let reason = message.split(" at line ").next().unwrap_or_default();
        if reason.starts_with("recursion limit") {
            return CorpusError::TooDeep { file: self.text.name.clone(), line: self.line };
        }
        // An error in column 0 is about the line break before it.
        let line = error.line() - usize::from(error.column() == 0).min(error.line());
        self.error(line.saturating_sub(1), reason.replace("EOF", "the file ends"))
    }

    fn error(&self, lines_on: usize, reason: String) -> CorpusError {
        CorpusError::BadJson { file: self.text.name.clone(), line: self.line + lines_on, reason }
    }
}
