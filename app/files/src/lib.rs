//! Named blobs, and the messages that carry them between the page and a worker.
//!
//! A blob's bytes stay with the browser, so passing a checkpoint on, or storing it, costs the
//! page's thread nothing.

use std::{collections::BTreeMap, fmt::Display};

use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::Blob;

/// Blobs by path.
#[derive(Debug, Clone, Default)]
pub struct Files(pub BTreeMap<String, Blob>);

impl Files {
    pub fn get(&self, folder: impl Display, name: &str) -> Option<&Blob> {
        self.0.get(&format!("{folder}/{name}"))
    }

    pub fn put(&mut self, folder: impl Display, name: &str, blob: Blob) {
        self.0.insert(format!("{folder}/{name}"), blob);
    }

    /// The files below a folder, with their paths from it.
    pub fn within(&self, folder: impl Display) -> impl Iterator<Item = (&str, &Blob)> {
        let prefix = format!("{folder}/");
        self.0.iter().filter_map(move |(path, blob)| Some((path.strip_prefix(&prefix)?, blob)))
    }

    pub fn bytes(&self) -> f64 {
        self.0.values().map(Blob::size).sum()
    }
}

pub fn blob(bytes: impl AsRef<[u8]>) -> Blob {
    join(&Array::of1(&Uint8Array::from(bytes.as_ref())))
}

/// One blob of several blobs, texts or arrays.
pub fn join(parts: &Array) -> Blob {
    Blob::new_with_blob_sequence(parts).expect("a blob can be made of any parts")
}

pub struct Message {
    /// An answer has the number of its request.
    pub number: u32,
    pub text: String,
    pub files: Files,
}

impl Message {
    pub fn pack(number: u32, text: &str, files: &Files) -> JsValue {
        let files: Array =
            files.0.iter().map(|(path, blob)| Array::of2(&path.into(), blob)).collect();
        Array::of3(&number.into(), &text.into(), &files).into()
    }

    pub fn unpack(message: JsValue) -> Option<Self> {
        let message: Array = message.dyn_into().ok()?;
        let file = |entry: JsValue| {
            let entry: Array = entry.dyn_into().ok()?;
            Some((entry.get(0).as_string()?, entry.get(1).dyn_into().ok()?))
        };
        let files: Array = message.get(2).dyn_into().ok()?;
        Some(Self {
            number: message.get(0).as_f64()? as u32,
            text: message.get(1).as_string()?,
            files: Files(files.iter().map(file).collect::<Option<_>>()?),
        })
    }
}
