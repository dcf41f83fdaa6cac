//! A task's test set, without the contexts that also occur in its training set.

use std::{fs, ops::Range, path::Path, sync::Mutex};

use adapbridge_lab::{
    corpus::{self, ContextSet, Part},
    experiment::Experiment,
};
use anyhow::{Context, Result};

/// Where the files that follow `flag` stand among `flags`.
fn files_of(flag: &str, flags: &[String]) -> Result<Range<usize>> {
    let first = 1 + flags.iter().position(|it| it == flag).with_context(|| format!("no {flag}"))?;
    Ok(first..first + flags[first..].iter().take_while(|it| !it.starts_with("--")).count())
}

/// Writes that test set to `file` unless it is there, and has `compare`'s `flags` name it.
pub fn replace_test_set(flags: &mut Vec<String>, file: &str) -> Result<()> {
    static TURN: Mutex<()> = Mutex::new(());
    let (_turn, test) = (TURN.lock(), files_of("--test", flags)?);
    if !Path::new(file).exists() {
        let mut data = Experiment::new(&flags[files_of("--data", flags)?], None)?.data;
        // Every task with files of its own is lower-cased.
        (data.test, data.lowercase) = (flags[test.clone()].into(), true);
        let read = |part| {
            corpus::load_part(&data, part, |path| Ok(Box::new(fs::File::open(path)?)), |_| ())
        };
        let (trained, mut unseen) = (ContextSet::of(&read(Part::Train)?), read(Part::Test)?);
        unseen.retain(|dialogue| !trained.contains(ContextSet::hash(dialogue)));
        let mut text = Vec::new();
        corpus::write_split(&mut text, &unseen)?;
        fs::create_dir_all(super::KEPT)?;
        fs::write(file, text)?;
    }
    flags.splice(test, [file.to_owned()]);
    Ok(())
}
