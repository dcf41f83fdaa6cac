//! Comparisons in IndexedDB.
//!
//! `comparisons` has each one's [`Kept`] as JSON, by its id. `files` has its blobs or buffers, as
//! `lab::protocol` lays them out, by `ID/PATH`.

use adapbridge_files::{Files, join};
use js_sys::Array;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::{
    error::PageError,
    js::{self, Thrown},
};

const DATABASE: &str = "adapbridge";
/// The version of the database and of all that it holds.
const FORMAT: u32 = 1;
const STORES: [&str; 2] = ["comparisons", "files"];

/// What the list of kept comparisons shows of one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    pub id: String,
    /// Its setup, as in a link. Runs that came as files have none.
    pub query: Option<String>,
    pub title: String,
    /// How far it has come, in words.
    pub progress: String,
    /// It was training when it was last saved.
    pub running: bool,
    /// Milliseconds since 1970.
    pub saved: u64,
    pub bytes: u64,
}

/// Fails with the error of the request or transaction, if `success` is not the event that comes.
async fn event(target: &JsValue, success: &str, failure: &str) -> Thrown<()> {
    let ended = js::callback(|done, failed| {
        js::set(target, success, done);
        js::set(target, failure, failed);
    });
    ended.await.map(drop).map_err(|_| js::get(target, "error"))
}

/// Runs `work` on the two stores, all or nothing, and gives the results of the requests that it
/// returns. The database is open only meanwhile, so a later release can upgrade it.
async fn transact(
    mode: &str,
    work: &dyn Fn(&JsValue, &JsValue) -> Thrown<Vec<JsValue>>,
) -> Result<Vec<Array>, PageError> {
    let done = async {
        let opening =
            js::call(&js::global("indexedDB"), "open", &[&DATABASE.into(), &FORMAT.into()])?;
        let create = Closure::once_into_js(|event: JsValue| {
            for store in STORES {
                _ = js::call(
                    &js::get(&event, "target.result"),
                    "createObjectStore",
                    &[&store.into()],
                );
            }
        });
        js::set(&opening, "onupgradeneeded", &create);
        event(&opening, "onsuccess", "onerror").await?;
        let (database, names) = (js::get(&opening, "result"), STORES.map(JsValue::from));
        let transaction =
            js::call(&database, "transaction", &[&Array::from_iter(&names), &mode.into()]);
        js::call(&database, "close", &[])?;
        let transaction = transaction?;
        let store = |name| js::call(&transaction, "objectStore", &[name]);
        let requests = work(&store(&names[0])?, &store(&names[1])?);
        let requests = requests.inspect_err(|_| _ = js::call(&transaction, "abort", &[]))?;
        event(&transaction, "oncomplete", "onabort").await?;
        Thrown::Ok(
            requests.iter().map(|request| js::get(request, "result").unchecked_into()).collect(),
        )
    };
    done.await.map_err(PageError::storage)
}

fn files_of(id: &str) -> Thrown<JsValue> {
    // `0` is the character after `/`.
    js::call(
        &js::global("IDBKeyRange"),
        "bound",
        &[&format!("{id}/").into(), &format!("{id}0").into()],
    )
}

/// The latest first.
pub async fn list() -> Result<Vec<Kept>, PageError> {
    let found = transact("readonly", &|kept, _| Ok(vec![js::call(kept, "getAll", &[])?])).await?;
    let mut list: Vec<Kept> = Vec::new();
    for text in found[0].iter().filter_map(|text| text.as_string()) {
        if let Ok(kept) = serde_json::from_slice::<Kept>(text.as_bytes()) {
            list.insert(list.partition_point(|other| other.saved > kept.saved), kept);
        }
    }
    Ok(list)
}

pub async fn load(id: &str) -> Result<Files, PageError> {
    let found = transact("readonly", &|_, files| {
        let range = files_of(id)?;
        Ok(vec![js::call(files, "getAllKeys", &[&range])?, js::call(files, "getAll", &[&range])?])
    })
    .await?;
    let file = |(key, contents): (JsValue, JsValue)| {
        Some((key.as_string()?.split_once('/')?.1.into(), join(&Array::of1(&contents))))
    };
    let mut files = Files::default();
    files.0.extend(found[0].iter().zip(found[1].iter()).filter_map(file));
    Ok(files)
}

/// Adds `changed` to the comparison's files.
pub async fn save(comparison: &Kept, changed: &Files) -> Result<(), PageError> {
    let mut files: Vec<(&str, JsValue)> =
        changed.0.iter().map(|(path, blob)| (path.as_str(), blob.clone().into())).collect();
    let saved = put(comparison, &files).await;
    if !matches!(saved, Err(PageError::Storage(_))) {
        return saved;
    }
    // A private window of WebKit stores no blobs. Buffers cost the page's thread a copy.
    for (_, contents) in &mut files {
        *contents = js::ask(contents, "arrayBuffer", &[]).await.map_err(PageError::storage)?;
    }
    put(comparison, &files).await
}

async fn put(comparison: &Kept, changed: &[(&str, JsValue)]) -> Result<(), PageError> {
    let (id, text) = (&comparison.id, serde_json::to_string(comparison).expect("it is plain data"));
    let work = |kept: &JsValue, files: &JsValue| {
        for (path, contents) in changed {
            js::call(files, "put", &[contents, &format!("{id}/{path}").into()])?;
        }
        js::call(kept, "put", &[&(&text).into(), &id.into()]).map(|_| Vec::new())
    };
    transact("readwrite", &work).await.map(drop)
}

pub async fn delete(id: &str) -> Result<(), PageError> {
    let work = |kept: &JsValue, files: &JsValue| {
        js::call(files, "delete", &[&files_of(id)?])?;
        js::call(kept, "delete", &[&id.into()]).map(|_| Vec::new())
    };
    transact("readwrite", &work).await.map(drop)
}

/// Asks the browser not to clear the site's storage when space runs short, and says if it agreed.
pub async fn ask_to_persist() -> bool {
    js::ask(&js::global("navigator.storage"), "persist", &[]).await.is_ok_and(|yes| yes.is_truthy())
}
