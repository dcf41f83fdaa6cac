//! Run folders. Every file but the log is written beside its place and renamed into it, so a run
//! that is killed leaves no half-written one.

mod board;
mod lock;
mod log;
mod scores;
mod stored;
mod weights;

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, ErrorKind, Write},
    path::Path,
};

pub use adapbridge_lab::experiment::file::*;
use adapbridge_lab::{metrics::outcome::Outcome, report};
use adapbridge_model::checkpoint::{Checkpoint, ValidationHistory};
use anyhow::{Context, Result};
use xxhash_rust::xxh3::Xxh3;

pub use lock::Lock;
pub use log::Log;
pub use scores::Scores;
pub use stored::{Stored, locate};
pub use weights::{Parent, Which, load_model, located, run_file};

/// Ends the name of a file that is still being written.
const PARTIAL: &str = ".partial";

/// What macOS leaves in any folder that was looked at.
const FINDERS: &str = ".DS_Store";

/// The names in a folder, which need not exist yet.
fn entries(path: &Path) -> Result<Vec<String>> {
    match fs::read_dir(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        listed => listed
            .and_then(|all| all.map(|it| Ok(it?.file_name().to_string_lossy().into())).collect())
            .with_context(|| format!("cannot use {} as a folder", path.display())),
    }
}

/// The names in a folder, sorted, without the lock and what is left of unfinished writes to `ours`.
pub fn contents(path: &Path, ours: &[&str]) -> Result<Vec<String>> {
    let left_over = |name: &str| name.strip_suffix(PARTIAL).is_some_and(|it| ours.contains(&it));
    let mut names = entries(path)?;
    names.retain(|name| ![lock::NAME, FINDERS].contains(&&name[..]) && !left_over(name));
    names.sort_unstable();
    Ok(names)
}

pub fn read(path: &Path, name: &str) -> Result<Vec<u8>> {
    fs::read(path.join(name)).with_context(|| format!("cannot read {}", path.join(name).display()))
}

/// A file's bytes, if it is there.
pub fn read_if_there(path: &Path, name: &str) -> Result<Option<Vec<u8>>> {
    path.join(name).exists().then(|| read(path, name)).transpose()
}

pub fn hash_file(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher) =
        (BufReader::with_capacity(1 << 18, File::open(path)?), Xxh3::new());
    while let bytes @ [_, ..] = file.fill_buf()? {
        hasher.update(bytes);
        let length = bytes.len();
        file.consume(length);
    }
    Ok(format!("{:016x}", hasher.digest()))
}

pub fn parse<'a>(path: &Path, name: &str, bytes: &'a [u8]) -> Result<Checkpoint<'a>> {
    Checkpoint::parse(bytes).with_context(|| format!("cannot load {}", path.join(name).display()))
}

/// Writes one file of a folder, whole or not at all.
pub async fn write_with(
    path: &Path,
    name: &str,
    fill: impl AsyncFnOnce(&mut BufWriter<File>) -> Result<()>,
) -> Result<()> {
    let (target, partial) = (path.join(name), path.join(format!("{name}{PARTIAL}")));
    let written = async {
        let folder = target.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut out = BufWriter::new(File::create(&partial)?);
        fill(&mut out).await?;
        out.into_inner()?.sync_all()?;
        fs::rename(&partial, &target)?;
        // Keeps renames in order through a power cut, on the systems that can open a folder.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        anyhow::Ok(())
    };
    let written = written.await.with_context(|| format!("{} was not written", target.display()));
    // The first error is the one to report.
    written.inspect_err(|_| drop(fs::remove_file(&partial)))
}

pub async fn write(path: &Path, name: &str, text: &str) -> Result<()> {
    write_with(path, name, async |out| Ok(out.write_all(text.as_bytes())?)).await
}

/// Writes the report. With a number of contexts to rate, it writes the files for a paper too.
pub async fn write_results(path: &Path, outcomes: &[Outcome], rated: Option<usize>) -> Result<()> {
    let Some(rated) = rated else { return write(path, REPORT, &report::html(outcomes)).await };
    for (name, text) in report::files(outcomes, rated) {
        write(path, &name, &text).await?;
    }
    Ok(())
}

pub async fn copy(from: &Path, to: &Path, name: &str) -> Result<()> {
    let fill = async |out: &mut BufWriter<File>| {
        io::copy(&mut File::open(from.join(name))?, out)?;
        Ok(())
    };
    write_with(to, name, fill).await
}

/// The step of a file in `checkpoints/`, if it is one of ours.
fn checkpoint_step(name: &str) -> Option<u64> {
    let step = name.trim_matches(|it: char| !it.is_ascii_digit()).parse().ok()?;
    (checkpoint_name(step) == name).then_some(step)
}

/// Removes the checkpoints that the saved `standing` does not keep, and what a kill left
/// half-written. A file of any other name is not ours, and stays.
pub fn tidy(path: &Path, standing: &ValidationHistory) -> Result<()> {
    let mut stale: Vec<_> = RUN_FILES.map(|name| path.join(format!("{name}{PARTIAL}"))).into();
    for name in entries(&path.join(CHECKPOINTS))? {
        let whole = name.strip_suffix(PARTIAL);
        let kept = |step| whole.is_none() && standing.kept().any(|kept| kept == step);
        if checkpoint_step(whole.unwrap_or(&name)).is_some_and(|step| !kept(step)) {
            stale.push(path.join(CHECKPOINTS).join(name));
        }
    }
    // A file that cannot be removed only takes up room.
    stale.into_iter().for_each(|file| drop(fs::remove_file(file)));
    Ok(())
}

const RUN_FILES: [&str; 6] = [EXPERIMENT, TOKENIZER, MODEL, STATE, METRICS, REPORT];
