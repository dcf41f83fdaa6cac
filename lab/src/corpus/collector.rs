//! Gathers the pairs of a source's files, each in the split that it belongs to.

use super::{CorpusError, Format, Part, Preview, Purpose, Reading, label, record::Threads};
use crate::experiment::Data;

pub(super) struct Collector<'a> {
    pub data: &'a Data,
    files: Vec<String>,
    /// The file that is being read, and the split that its name gives it.
    file: usize,
    part: Part,
    readings: Vec<Reading>,
    /// A Reddit comment's parent may be in any of the files.
    pub threads: Threads,
    /// The error to give if what were taken for posts get no comment.
    pub unless_comments: Option<CorpusError>,
    pub preview: Preview,
}

impl<'a> Collector<'a> {
    pub fn new(files: Vec<String>, data: &'a Data) -> Self {
        let (readings, threads, unless_comments, preview) = Default::default();
        Self {
            data,
            files,
            file: 0,
            part: Part::Train,
            readings,
            threads,
            unless_comments,
            preview,
        }
    }

    pub fn begin_file(&mut self, file: usize, part: Part) {
        (self.file, self.part) = (file, part);
    }

    pub fn file(&self) -> usize {
        self.file
    }

    pub fn name(&self) -> String {
        self.files[self.file].clone()
    }

    /// Whether an earlier file was a table without a header.
    pub fn follows_a_bare_table(&self) -> bool {
        self.readings.first().is_some_and(|it| it.header_line.is_none())
    }

    /// Where the pairs of `part` go. Without one they go to the file's own.
    pub fn reading(&mut self, part: Option<Part>, format: Format) -> &mut Reading {
        let part = part.unwrap_or(self.part);
        let place = self.readings.iter().position(|reading| reading.part == part);
        let place = place.unwrap_or_else(|| {
            self.readings.push(Reading::new(self.files.clone(), format, part));
            self.readings.len() - 1
        });
        self.readings[place].file = self.file;
        &mut self.readings[place]
    }

    /// Notes fields with text that belongs to no split.
    pub fn note_everywhere(&mut self, unused: &[String]) {
        for reading in &mut self.readings {
            unused.iter().for_each(|name| reading.fields.note(Purpose::Unused, name));
        }
    }

    /// A reading for each split that the files have.
    pub fn finish(mut self) -> Result<Vec<Reading>, CorpusError> {
        let threads = std::mem::take(&mut self.threads);
        if threads.has_comments() {
            threads.pair_up(self.reading(Some(Part::Train), Format::Reddit))?;
        } else if let Some(error) = self.unless_comments {
            return Err(error);
        }
        if self.readings.len() > 1 {
            for reading in &mut self.readings {
                reading.name = format!("{} (\"{}\")", label(&self.files), reading.part.key());
            }
        }
        Ok(self.readings)
    }
}
