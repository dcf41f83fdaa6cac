//! From bytes to text, a block at a time, so that a large file is never in memory twice.

use std::{
    cell::Cell,
    io::{self, BufRead, BufReader, Read},
    rc::Rc,
};

use encoding_rs::{Decoder, DecoderResult, Encoding};
use flate2::read::MultiGzDecoder;

use super::{
    CorpusError, Source,
    limits::{ANY_INFLATION, MOST_INFLATION, check_file_size},
    unsupported,
};

const BLOCK: u64 = 1 << 18;
const GZIP: [u8; 2] = [0x1f, 0x8b];

/// A file that is being unpacked, and decoded as its byte-order mark says or else as it is told.
pub(super) struct Text<'a> {
    pub name: String,
    bytes: Box<dyn Read + 'a>,
    /// `None` at the end of the file.
    decoder: Option<Decoder>,
    /// The bytes taken from a gzip file so far.
    packed: Option<Rc<Cell<u64>>>,
    unpacked: u64,
    lines: usize,
    /// The first block, until it is taken.
    head: Option<String>,
    /// Whether a block is what has arrived so far, as from a pipe that stays open.
    streaming: bool,
    /// Whether its lines end in CR alone, as an old Mac's do. They are given with LF.
    ends_in_cr: bool,
    /// The text is cut at the end of a line once this many bytes are unpacked.
    most: u64,
}

struct Counted<R>(R, Rc<Cell<u64>>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.set(self.1.get() + count as u64))
    }
}

impl<'a> Text<'a> {
    pub fn open(
        name: &str,
        file: io::Result<Box<dyn Read + 'a>>,
        encoding: &str,
    ) -> Result<Self, CorpusError> {
        Self::new(name, file, encoding, false)
    }

    pub fn new(
        name: &str,
        file: io::Result<Box<dyn Read + 'a>>,
        encoding: &str,
        streaming: bool,
    ) -> Result<Self, CorpusError> {
        let find = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
        // Python's users write `latin-1` for what the Encoding Standard calls `latin1`.
        let named = find(encoding).or_else(|| find(&encoding.replace('-', "")));
        let named = named.ok_or_else(|| CorpusError::UnknownEncoding(encoding.into()))?;

        let unreadable = |error: io::Error| unreadable(name, error.to_string());
        let mut file = BufReader::with_capacity(BLOCK as usize, file.map_err(unreadable)?);
        let packed = file.fill_buf().map_err(unreadable)?.starts_with(&GZIP).then(Rc::default);
        let bytes: Box<dyn Read> = match &packed {
            Some(count) => Box::new(MultiGzDecoder::new(Counted(file, Rc::clone(count)))),
            None => Box::new(file),
        };

        let (name, decoder) = (name.into(), Some(named.new_decoder()));
        let (unpacked, lines, head, ends_in_cr, most) = (0, 0, None, false, u64::MAX);
        let mut text = Self {
            name,
            bytes,
            decoder,
            packed,
            unpacked,
            lines,
            head,
            streaming,
            ends_in_cr,
            most,
        };
        text.head = text.next_block()?;
        // English in UTF-16 without its mark is valid UTF-8, with every second byte a NUL.
        if text.head().matches('\0').count() * 3 > text.head().len() {
            return Err(CorpusError::NotText { file: text.name });
        }
        Ok(text)
    }

    /// Only the first few megabytes.
    pub fn start_only(self) -> Self {
        Self { most: 16 * BLOCK, ..self }
    }

    /// The start of the text, before any block is taken.
    pub fn head(&self) -> &str {
        self.head.as_deref().unwrap_or_default()
    }

    /// The line that the next block starts in, once the head is taken.
    pub fn line(&self) -> usize {
        self.lines + 1
    }

    /// The next piece of the text, which may end anywhere between two characters.
    pub fn next_block(&mut self) -> Result<Option<String>, CorpusError> {
        if self.head.is_some() {
            return Ok(self.head.take());
        }
        let Some(mut decoder) = self.decoder.take() else { return Ok(None) };
        let (is_first, bytes) = (self.unpacked == 0, self.next_bytes()?);
        let last = if self.streaming { bytes.is_empty() } else { (bytes.len() as u64) < BLOCK };
        let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
        let mut text = String::with_capacity(room.expect("a block is small"));
        let (result, _) = decoder.decode_to_string_without_replacement(&bytes, &mut text, last);
        if is_first && !self.streaming {
            self.ends_in_cr = !text.contains('\n') && text.trim_end().contains('\r');
        }
        if self.ends_in_cr {
            text = text.replace('\r', "\n");
        }
        self.lines += text.bytes().filter(|&byte| byte == b'\n').count();
        if result != DecoderResult::InputEmpty {
            let (file, encoding) = (self.name.clone(), decoder.encoding().name());
            return Err(CorpusError::BadByte { file, line: self.line(), encoding });
        }
        if !last && self.unpacked >= self.most {
            text.truncate(text.rfind('\n').unwrap_or(text.len()));
        } else if !last {
            self.decoder = Some(decoder);
        }
        Ok(Some(text))
    }

    fn next_bytes(&mut self) -> Result<Vec<u8>, CorpusError> {
        let mut bytes = Vec::with_capacity(BLOCK as usize);
        let read = if self.streaming {
            bytes.resize(BLOCK as usize, 0);
            self.bytes.read(&mut bytes).inspect(|&count| bytes.truncate(count))
        } else {
            self.bytes.by_ref().take(BLOCK).read_to_end(&mut bytes)
        };
        if let Err(error) = read {
            let cause = self.packed.as_ref().map_or("", |_| "its gzip data is damaged or cut: ");
            return Err(unreadable(&self.name, format!("{cause}{error}")));
        }
        if self.unpacked == 0 {
            unsupported::check_bytes(&self.name, &bytes)?;
        }
        self.unpacked += bytes.len() as u64;
        check_file_size(&self.name, self.unpacked)?;
        let most = |packed: &Rc<Cell<u64>>| ANY_INFLATION.max(MOST_INFLATION * packed.get());
        if self.packed.as_ref().is_some_and(|packed| self.unpacked > most(packed)) {
            return Err(CorpusError::TooInflated { file: self.name.clone() });
        }
        Ok(bytes)
    }
}

fn unreadable(file: &str, reason: String) -> CorpusError {
    CorpusError::Unreadable { file: file.into(), reason }
}

/// A whole file's text: unpacked, and decoded as its byte-order mark says or else as `encoding`.
pub fn decode(source: &Source, encoding: &str) -> Result<String, CorpusError> {
    let mut text = Text::open(source.name, Ok(Box::new(source.bytes)), encoding)?;
    std::iter::from_fn(|| text.next_block().transpose()).collect()
}

/// The start of a user's text, fit for a message.
pub(super) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 120;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => harmless(&text[..end]) + "…",
        None => harmless(text),
    }
}

/// Text that cannot move a terminal's cursor, recolour it or reverse its direction.
pub fn harmless(text: &str) -> String {
    let replace = |character: char| match character {
        _ if character.is_whitespace() => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => {
            char::REPLACEMENT_CHARACTER
        }
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(replace).collect()
}
