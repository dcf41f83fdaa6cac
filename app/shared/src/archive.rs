//! Run folders as one zip file.

use std::io::{Cursor, Read, Seek, Write};

use zip::{CompressionMethod, ZipArchive, ZipWriter, result::ZipError, write::SimpleFileOptions};

/// Nothing larger fits in a browser's worker, whatever a zip's index claims.
const LARGEST_FILE: u64 = 1 << 30;

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error("not a whole zip file: {0}")]
    Zip(#[from] ZipError),
    #[error("not a whole zip file: {0}")]
    Io(#[from] std::io::Error),
    #[error("{0} is over 1 GiB")]
    TooLarge(String),
}

/// Zips (path, contents) pairs.
pub fn pack(files: impl IntoIterator<Item = (String, impl Read)>) -> Result<Vec<u8>, ArchiveError> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, mut contents) in files {
        // Weights are noise to a compressor, and most of the bytes.
        let method = match path.ends_with(".safetensors") {
            true => CompressionMethod::Stored,
            false => CompressionMethod::Deflated,
        };
        zip.start_file(path, SimpleFileOptions::default().compression_method(method))?;
        std::io::copy(&mut contents, &mut zip)?;
        zip.flush()?;
    }
    Ok(zip.finish()?.into_inner())
}

/// Gives `take` each file's path and contents.
pub fn unpack(
    zip: impl Read + Seek,
    mut take: impl FnMut(&str, &[u8]),
) -> Result<(), ArchiveError> {
    let mut zip = ZipArchive::new(zip)?;
    for index in 0..zip.len() {
        let file = zip.by_index(index)?;
        // Some of Windows' tools write its own separator.
        let (path, size) = (file.name()?.replace('\\', "/"), file.size());
        if size > LARGEST_FILE {
            return Err(ArchiveError::TooLarge(path));
        }
        if file.is_file() {
            let mut contents = Vec::new();
            file.take(size + 1).read_to_end(&mut contents)?;
            take(&path, &contents);
        }
    }
    Ok(())
}
