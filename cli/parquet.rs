//! A Parquet file as JSON Lines, which the corpus reader then takes like any other. A thread of its
//! own unpacks the rows while the reader works on the earlier ones.

use std::{
    fs::File,
    io::{self, Cursor, Read},
    mem::take,
    panic,
    sync::{
        Once,
        mpsc::{Receiver, SyncSender, sync_channel},
    },
    thread::{self, JoinHandle},
};

use adapbridge_lab::corpus::limits::{ANY_PARQUET_INFLATION, MOST_INFLATION};
use anyhow::{Context, Result, ensure};
use parquet::{
    file::reader::{FileReader, SerializedFileReader},
    record::{Field, Row},
};
use serde::{Serialize, Serializer};

/// What every Parquet file starts with.
pub const MAGIC: &[u8] = b"PAR1\x15";
const THREAD: &str = "parquet";
const BLOCK: usize = 1 << 18;
const DAMAGED: &str = "its Parquet data is damaged or cut";

pub struct JsonLines {
    block: Cursor<Vec<u8>>,
    blocks: Receiver<Vec<u8>>,
    unpacking: Option<JoinHandle<Result<()>>>,
}

pub fn open(file: File) -> io::Result<JsonLines> {
    // The crate meets some damage with a panic, which is then reported as an error of the file.
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if thread::current().name() != Some(THREAD) {
                usual(panic);
            }
        }));
    });
    let (sender, blocks) = sync_channel(4);
    let unpacking =
        thread::Builder::new().name(THREAD.into()).spawn(move || unpack(file, &sender))?;
    // The byte-order mark says that this is UTF-8, whatever encoding other files have.
    Ok(JsonLines { block: Cursor::new("\u{feff}".into()), blocks, unpacking: Some(unpacking) })
}

impl Read for JsonLines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.position() == self.block.get_ref().len() as u64 {
            let Ok(block) = self.blocks.recv() else {
                return match self.unpacking.take().map(JoinHandle::join) {
                    Some(Ok(Err(error))) => Err(io::Error::other(format!("{error:#}"))),
                    Some(Err(_)) => Err(io::Error::other(DAMAGED)),
                    _ => Ok(0),
                };
            };
            self.block = Cursor::new(block);
        }
        self.block.read(buffer)
    }
}

fn unpack(file: File, out: &SyncSender<Vec<u8>>) -> Result<()> {
    let most = ANY_PARQUET_INFLATION.max(MOST_INFLATION * file.metadata()?.len());
    let check = |bytes: u64| {
        ensure!(
            bytes <= most,
            "it is too large once unpacked: the limit is {MOST_INFLATION} times the Parquet file's \
             size, or {} MiB; if it is a corpus, save it as JSON Lines",
            ANY_PARQUET_INFLATION >> 20
        );
        Ok(())
    };
    let reader = SerializedFileReader::new(file).context(DAMAGED)?;
    // One row can hold any number of values, so the file's own figures are checked before any is read.
    let columns = reader.metadata().row_groups().iter().flat_map(|group| group.columns());
    let sizes = columns.map(|it| {
        let text = it.unencoded_byte_array_data_bytes().unwrap_or_default();
        it.uncompressed_size().max(it.num_values()).max(text) as u64
    });
    check(sizes.fold(0, u64::saturating_add))?;

    let (mut block, mut sent) = (Vec::new(), 0);
    for row in reader.get_row_iter(None).context(DAMAGED)? {
        serde_json::to_writer(&mut block, &Record(&row.context("cannot unpack a Parquet row")?))?;
        block.push(b'\n');
        if block.len() >= BLOCK {
            sent += block.len() as u64;
            check(sent)?;
            out.send(take(&mut block))?;
        }
    }
    Ok(out.send(block)?)
}

struct Record<'a>(&'a Row);

impl Serialize for Record<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.get_column_iter().map(|(name, field)| (name, Cell(field))))
    }
}

struct Cell<'a>(&'a Field);

impl Serialize for Cell<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Field::Null => out.serialize_none(),
            Field::Str(text) => out.serialize_str(text),
            // Some programs store text as plain bytes. Other bytes, such as an image's, are of no use.
            Field::Bytes(bytes) => bytes.as_utf8().ok().serialize(out),
            Field::Group(row) => Record(row).serialize(out),
            Field::ListInternal(list) => out.collect_seq(list.elements().iter().map(Cell)),
            Field::MapInternal(map) => {
                let key = |key: &Field| key.to_string().trim_matches('"').to_owned();
                out.collect_map(map.entries().iter().map(|(name, value)| (key(name), Cell(value))))
            }
            // A number or a truth value is written as one, and a date as nothing.
            other => {
                serde_json::from_str::<serde_json::Value>(&other.to_string()).ok().serialize(out)
            }
        }
    }
}
