//! A corpus that the visitor brings: pasted text, or files.

use std::hash::{DefaultHasher, Hasher};

use adapbridge_app_shared::protocol::CORPUS;
use adapbridge_files::{Files, blob};

use crate::{
    browser::{self, Picked},
    error::PageError,
};

/// A large file is hashed this many bytes at a time, so that the page stays responsive.
const CHUNK: f64 = 1e6;

#[derive(Clone, Default)]
pub struct OwnCorpus {
    pub files: Vec<Picked>,
    /// The corpus as text, if it was pasted.
    pub text: Option<String>,
    /// A hash of the files' names and bytes. It is 0 if there are no files.
    pub fingerprint: u64,
}

impl OwnCorpus {
    pub fn from_text(text: String) -> Self {
        let Some(name) = pasted_name(&text) else { return Self::default() };
        let mut hasher = DefaultHasher::new();
        hasher.write(name.as_bytes());
        hasher.write(text.as_bytes());
        let files = vec![Picked { name: name.into(), blob: blob(&text) }];
        Self { files, text: Some(text), fingerprint: hasher.finish() }
    }

    pub async fn from_files(files: Vec<Picked>) -> Result<Self, PageError> {
        let mut hasher = DefaultHasher::new();
        for Picked { name, blob } in &files {
            hasher.write(name.as_bytes());
            for chunk in 0..(blob.size() / CHUNK).ceil() as u32 {
                let start = f64::from(chunk) * CHUNK;
                let part = blob.slice_with_f64_and_f64(start, start + CHUNK);
                let part = part.map_err(|thrown| PageError::read(name, &thrown))?;
                hasher.write(&browser::read(name, &part).await?);
            }
        }
        Ok(Self { files, text: None, fingerprint: hasher.finish() })
    }

    /// The corpus with these file names among a comparison's files. Pasted text is text again.
    pub async fn stored(names: &[String], files: &Files) -> Result<Self, PageError> {
        let file = |name: &String| {
            Some(Picked { name: name.clone(), blob: files.get(CORPUS, name)?.clone() })
        };
        let files: Vec<Picked> = names.iter().filter_map(file).collect();
        if let [file] = &files[..]
            && file.name.starts_with("pasted.")
            && let Ok(text) = String::from_utf8(file.bytes().await?)
            && pasted_name(&text) == Some(file.name.as_str())
        {
            return Ok(Self::from_text(text));
        }
        Self::from_files(files).await
    }

    pub fn is_from_files(&self) -> bool {
        self.text.is_none() && !self.files.is_empty()
    }

    pub fn names(&self) -> Vec<String> {
        self.files.iter().map(|file| file.name.clone()).collect()
    }

    /// The files' names, and a few digits of the fingerprint to tell equal names apart.
    pub fn label(&self) -> String {
        format!(
            "{} (#{:06x})",
            adapbridge_lab::corpus::label(&self.names()),
            self.fingerprint >> 40
        )
    }

    pub fn add_to(&self, files: &mut Files) {
        self.files.iter().for_each(|file| files.put(CORPUS, &file.name, file.blob.clone()));
    }
}

/// The corpus reader tells a format by the file's name. A spreadsheet's cells are copied with tabs.
fn pasted_name(text: &str) -> Option<&'static str> {
    Some(match text.trim() {
        "" => return None,
        _ if text.contains('\t') => "pasted.tsv",
        text if text.starts_with(['{', '[']) && text.ends_with(['}', ']']) => "pasted.json",
        _ => "pasted.csv",
    })
}
