//! The engine's store on the file system, and the corpora that ship inside the binary.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, ErrorKind, Read, Write},
    path::{Path, PathBuf},
};

use adapbridge_engine::{Draft, PARTIAL, Store};
use adapbridge_lab::{corpus::limits, experiment::shipped::Shipped};
use flate2::read::DeflateDecoder;

use crate::{lock, parquet};

macro_rules! embedded {
    ($($file:literal),*) => {
        [$(($file, include_bytes!(concat!(env!("OUT_DIR"), "/", $file)))),*]
    };
}

/// `build.rs` has compressed them.
static EMBEDDED: [(&str, &[u8]); 6] = embedded!(
    "booking.tsv",
    "booking-zh.tsv",
    "chat.tsv",
    "translate.tsv",
    "either-order.tsv",
    "tales.txt"
);

pub struct Files;

impl Store for Files {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(BufReader::new(File::open(path)?)))
    }

    fn open_corpus(&self, name: &str) -> io::Result<Box<dyn Read>> {
        let shipped = Shipped::find(&[name.into()]).map(|it| it.file()).unwrap_or_default();
        if let Some(&(_, bytes)) = EMBEDDED.iter().find(|(file, _)| *file == shipped) {
            return Ok(Box::new(DeflateDecoder::new(bytes)));
        }
        let file = File::open(name).map_err(|error| match Path::new(name).extension() {
            None if error.kind() == ErrorKind::NotFound => {
                let shipped = Shipped::ALL.map(|shipped| shipped.name).join(", ");
                io::Error::other(format!("{error}; the shipped corpora are {shipped}"))
            }
            _ => error,
        })?;
        limits::check_file_size("it", file.metadata()?.len()).map_err(io::Error::other)?;
        let mut file = BufReader::new(file);
        Ok(match file.fill_buf()?.starts_with(parquet::MAGIC) {
            true => Box::new(parquet::open(file.into_inner())?),
            false => Box::new(file),
        })
    }

    fn size(&self, path: &Path) -> Option<u64> {
        fs::metadata(path).ok().filter(|found| !found.is_dir()).map(|found| found.len())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let entries = match fs::read_dir(folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        names.filter(|name| !name.as_ref().is_ok_and(|name| name == lock::NAME)).collect()
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn Draft + '_>> {
        let mut partial = path.as_os_str().to_owned();
        partial.push(PARTIAL);
        let file = BufWriter::new(File::create(with_its_folder(Path::new(&partial))?)?);
        Ok(Box::new(PartialFile { file, partial: partial.into(), target: path.into() }))
    }

    fn append(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        File::options().append(true).create(true).open(with_its_folder(path)?)?.write_all(bytes)
    }

    fn keep_first(&self, path: &Path, length: u64) -> io::Result<()> {
        let file = File::options().write(true).open(path)?;
        file.set_len(length)?;
        file.sync_data()
    }

    fn remove(&self, path: &Path) {
        _ = fs::remove_file(path);
    }

    fn absolute(&self, path: &Path) -> PathBuf {
        std::path::absolute(path).unwrap_or(path.into())
    }
}

fn with_its_folder(path: &Path) -> io::Result<&Path> {
    fs::create_dir_all(path.parent().unwrap_or(path)).map(|()| path)
}

/// A file that is written beside its place and then renamed into it, so that a kill leaves none
/// half-written.
struct PartialFile {
    file: BufWriter<File>,
    partial: PathBuf,
    target: PathBuf,
}

impl Write for PartialFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Draft for PartialFile {
    fn commit(mut self: Box<Self>) -> io::Result<()> {
        self.file.flush()?;
        self.file.get_ref().sync_all()?;
        fs::rename(&self.partial, &self.target)?;
        // This keeps renames in order through a power cut, on the systems that can open a folder.
        _ = File::open(self.target.parent().unwrap_or(&self.target)).and_then(|it| it.sync_all());
        Ok(())
    }
}

impl Drop for PartialFile {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.partial);
    }
}
