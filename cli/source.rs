//! From the names that a user gives for a corpus to its files.

use std::{fs, path::Path};

use adapbridge_lab::{corpus::is_data_file, experiment::shipped::Shipped};
use anyhow::{Context, Result, ensure};

/// The files that `names` stand for, which are in `folder`. A shipped corpus keeps its name.
pub fn files(names: &[String], folder: &Path) -> Result<Vec<String>> {
    let is_shipped = |name: &str| Shipped::find(&[name.into()]).is_some();
    match names {
        [name] if name.strip_prefix("shipped:").is_some_and(is_shipped) => {
            Ok(vec![name.replacen("shipped:", "", 1)])
        }
        [name] if is_shipped(name) => {
            ensure!(
                !folder.join(name).is_file(),
                "`{name}` is both a shipped corpus and a file; write `./{name}` for the file, or \
                 `shipped:{name}` for the corpus"
            );
            Ok(names.to_vec())
        }
        _ => {
            let mut files = Vec::new();
            for name in names {
                let path =
                    if is_shipped(name) { folder.join(".").join(name) } else { folder.join(name) };
                let before = files.len();
                add_files(&path, &mut files).with_context(|| format!("cannot read {name}"))?;
                ensure!(files.len() > before, "the folder {name} holds no data");
            }
            Ok(files)
        }
    }
}

/// Adds a file, or the data files in a folder and in those below it, in the order of their names.
fn add_files(path: &Path, files: &mut Vec<String>) -> std::io::Result<()> {
    if !path.is_dir() {
        files.push(path.to_string_lossy().into_owned());
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        // A link to a folder may lead back to this one.
        let is_a_link = entry.file_type()?.is_symlink() && entry.path().is_dir();
        if !is_a_link && is_data_file(&entry.file_name().to_string_lossy()) {
            add_files(&entry.path(), files)?;
        }
    }
    Ok(())
}
