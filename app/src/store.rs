//! Comparisons in the browser's IndexedDB.
//!
//! The store `comparisons` has each comparison's [`Summary`] as JSON, under its id. The store
//! `files` has its files as blobs or buffers, under `ID/PATH`. The worker's protocol defines the
//! paths.

use adapbridge_files::{Files, join};
use futures::{
    StreamExt,
    channel::{mpsc, oneshot},
};
use idb::{DatabaseEvent, Factory, KeyRange, ObjectStore, Query, TransactionMode};
use js_sys::Array;
use leptos::task::spawn_local;
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;

use crate::{error::PageError, js};

const DATABASE: &str = "adapbridge";
/// The version of the database and of all that it holds.
const FORMAT: u32 = 1;
const STORES: [&str; 2] = ["comparisons", "files"];

/// What the list of kept runs shows of one comparison.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub id: String,
    /// The comparison's setup, written as in a link. Runs that came as files have none.
    pub query: Option<String>,
    pub title: String,
    /// How far its saved runs have come, in words.
    pub progress: String,
    /// Whether it was training when it was last saved.
    pub running: bool,
    /// When it was last saved, in milliseconds since 1970.
    pub saved: u64,
    pub bytes: u64,
}

/// Runs `work` on the stores of summaries and of files, all or nothing. It runs to its end even if
/// the caller stops waiting, because `idb`'s callbacks must live until the browser has called them.
async fn transact<T: 'static>(
    mode: TransactionMode,
    work: impl AsyncFnOnce(ObjectStore, ObjectStore) -> Result<T, idb::Error> + 'static,
) -> Result<T, PageError> {
    let run = async move {
        let mut transaction = begin(mode).await?;
        // Awaiting the transaction itself would return at a request's error, before the abort
        // that follows it and that tells a full disk from other failures.
        let (completed, mut ended) = mpsc::unbounded();
        let aborted = completed.clone();
        transaction.on_complete(move |_| _ = completed.unbounded_send(()));
        transaction.on_abort(move |_| _ = aborted.unbounded_send(()));
        let files = transaction.object_store(STORES[1])?;
        let handle = files.transaction();
        let result = work(transaction.object_store(STORES[0])?, files).await;
        if result.is_err() {
            _ = handle.abort();
        }
        ended.next().await;
        transaction.error().map_or(result, |error| Err(idb::Error::DomException(error)))
    };
    let (sender, result) = oneshot::channel();
    spawn_local(async move { _ = sender.send(run.await) });
    Ok(result.await.unwrap_or(Err(idb::Error::OneshotChannelReceiveError))?)
}

/// The database closes as the transaction ends, so that a later release can upgrade it.
async fn begin(mode: TransactionMode) -> Result<idb::Transaction, idb::Error> {
    let mut opening = Factory::new()?.open(DATABASE, Some(FORMAT))?;
    opening.on_upgrade_needed(|event| {
        // If a store cannot be made, the transaction below fails and says so.
        for store in STORES {
            _ = event.database().and_then(|it| it.create_object_store(store, Default::default()));
        }
    });
    let database = opening.await?;
    let transaction = database.transaction(&STORES, mode);
    database.close();
    transaction
}

/// The keys of one comparison's files. `0` is the character after `/`.
fn files_of(id: &str) -> Result<Query, idb::Error> {
    KeyRange::bound(&format!("{id}/").into(), &format!("{id}0").into(), None, None).map(Into::into)
}

pub async fn list() -> Result<Vec<Summary>, PageError> {
    let all = async |summaries: ObjectStore, _| summaries.get_all(None, None)?.await;
    let parse = |text: &JsValue| serde_json::from_slice(text.as_string()?.as_bytes()).ok();
    Ok(transact(TransactionMode::ReadOnly, all).await?.iter().filter_map(parse).collect())
}

/// A comparison's files. There are none if it has been deleted.
pub async fn load(id: &str) -> Result<Files, PageError> {
    let id = id.to_owned();
    transact(TransactionMode::ReadOnly, async move |_, files: ObjectStore| {
        let keys = files.get_all_keys(Some(files_of(&id)?), None)?.await?;
        let contents = files.get_all(Some(files_of(&id)?), None)?.await?;
        let file = |(key, contents): (&JsValue, &JsValue)| {
            Some((key.as_string()?.split_once('/')?.1.into(), join(&Array::of1(contents))))
        };
        let mut loaded = Files::default();
        loaded.0.extend(keys.iter().zip(&contents).filter_map(file));
        Ok(loaded)
    })
    .await
}

/// What has happened to a comparison's files since it was last stored.
#[derive(Default)]
pub struct Changes {
    pub written: Files,
    pub removed: Vec<String>,
}

/// Stores a comparison. Of `all` its files, only the changed ones are written, unless the
/// comparison is not there: it may be new, or deleted by another tab or by the browser.
pub async fn save(summary: &Summary, all: &Files, changes: &Changes) -> Result<(), PageError> {
    let entry = |(path, blob): (&String, &web_sys::Blob)| Entry {
        key: format!("{}/{path}", summary.id).into(),
        contents: blob.into(),
        changed: changes.written.0.contains_key(path),
    };
    let mut entries: Vec<Entry> = all.0.iter().map(entry).collect();
    let saved = put(summary, entries.clone(), &changes.removed).await;
    if !matches!(saved, Err(PageError::Storage(_))) {
        return saved;
    }
    // A private window of WebKit stores no blobs. Buffers cost the page's thread a copy.
    for Entry { contents, .. } in &mut entries {
        *contents = js::ask(contents, "arrayBuffer", &[]).await.map_err(PageError::storage)?;
    }
    put(summary, entries, &changes.removed).await
}

#[derive(Clone)]
struct Entry {
    key: JsValue,
    contents: JsValue,
    changed: bool,
}

async fn put(summary: &Summary, entries: Vec<Entry>, removed: &[String]) -> Result<(), PageError> {
    let removed: Vec<JsValue> =
        removed.iter().map(|path| format!("{}/{path}", summary.id).into()).collect();
    let id = JsValue::from(&summary.id);
    let text = serde_json::to_string(summary).expect("a summary is plain data");
    transact(TransactionMode::ReadWrite, async move |summaries: ObjectStore, files: ObjectStore| {
        let is_new = summaries.get_key(id.clone())?.await?.is_none();
        for entry in entries.iter().filter(|entry| is_new || entry.changed) {
            files.put(&entry.contents, Some(&entry.key))?;
        }
        for key in removed {
            files.delete(key)?;
        }
        summaries.put(&text.into(), Some(&id)).map(drop)
    })
    .await
}

pub async fn delete(id: &str) -> Result<(), PageError> {
    let id = id.to_owned();
    transact(TransactionMode::ReadWrite, async move |summaries: ObjectStore, files: ObjectStore| {
        files.delete(files_of(&id)?)?;
        summaries.delete(JsValue::from(id)).map(drop)
    })
    .await
}
