//! The browser's services: tasks, time, the device's size, files, and storage for short texts.

use std::time::Duration;

use adapbridge_files::blob;
use futures::{FutureExt, channel::oneshot, future::RemoteHandle};
use js_sys::{Object, Uint8Array};
use leptos::{
    prelude::{document, set_timeout},
    task::spawn_local,
};
use wasm_bindgen::JsCast;
use web_sys::{Blob, HtmlAnchorElement, Url};

use crate::{
    error::PageError,
    js::{self, Thrown},
};

/// Runs a future for as long as its handle lives.
pub fn spawn<T: 'static>(future: impl Future<Output = T> + 'static) -> RemoteHandle<T> {
    let (task, handle) = future.remote_handle();
    spawn_local(task);
    handle
}

pub async fn sleep(duration: Duration) {
    let (wake, woken) = oneshot::channel();
    set_timeout(move || _ = wake.send(()), duration);
    _ = woken.await;
}

/// Seconds since the page opened.
pub fn now() -> f64 {
    let now = js::call(&js::global("performance"), "now", &[]);
    now.ok().and_then(|now| now.as_f64()).unwrap_or_default() / 1000.0
}

pub fn cores() -> usize {
    js::global("navigator.hardwareConcurrency").as_f64().map_or(2, |cores| cores as usize).max(1)
}

/// The bytes that training may take: half of the device's, where the browser tells them, and no
/// more than WebAssembly can use.
pub fn memory() -> u64 {
    let gigabytes = js::global("navigator.deviceMemory").as_f64().unwrap_or(8.0);
    ((gigabytes / 2.0).min(3.0) * 1e9) as u64
}

/// One of the site's own files, by its path from the page.
pub async fn fetch_blob(file: &str) -> Result<Blob, PageError> {
    let fetch = async {
        // Asking the server first keeps one release's files from meeting another's in the cache.
        let options = js::object("cache", &"no-cache".into());
        let response = js::ask(&js_sys::global(), "fetch", &[&file.into(), &options]).await?;
        let status = js::get(&response, "status").as_f64().unwrap_or_default() as u32;
        if status != 200 {
            return Err(format!("HTTP status {status}").into());
        }
        let blob: Blob = js::ask(&response, "blob", &[]).await?.unchecked_into();
        // Some hosts answer for a missing file with their front page.
        if blob.type_().starts_with("text/html") {
            return Err("the server sent a web page in its place".into());
        }
        Thrown::Ok(blob)
    };
    fetch
        .await
        .map_err(|thrown| PageError::Load { file: file.into(), reason: js::describe(&thrown) })
}

pub async fn fetch(file: &str) -> Result<Vec<u8>, PageError> {
    read(file, &fetch_blob(file).await?).await
}

pub async fn read(name: &str, blob: &Blob) -> Result<Vec<u8>, PageError> {
    let buffer = js::ask(blob, "arrayBuffer", &[]).await;
    Ok(Uint8Array::new(&buffer.map_err(|thrown| PageError::read(name, &thrown))?).to_vec())
}

/// A file that the visitor chose or dropped.
#[derive(Clone)]
pub struct Picked {
    /// The name includes the path if the file came in a folder.
    pub name: String,
    pub blob: Blob,
}

impl Picked {
    pub async fn bytes(&self) -> Result<Vec<u8>, PageError> {
        read(&self.name, &self.blob).await
    }
}

pub fn save(name: &str, text: &str) -> Result<(), PageError> {
    save_blob(name, &blob(text))
}

pub fn save_blob(name: &str, blob: &Blob) -> Result<(), PageError> {
    let save = || -> Thrown<()> {
        // With a text type, some browsers would add `.txt` to the name.
        let kind = "application/octet-stream";
        let blob = blob.slice_with_f64_and_f64_and_content_type(0.0, blob.size(), kind)?;
        let url = Url::create_object_url_with_blob(&blob)?;
        let anchor: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
        anchor.set_href(&url);
        anchor.set_download(name);
        anchor.click();
        set_timeout(move || _ = Url::revoke_object_url(&url), Duration::from_secs(60));
        Ok(())
    };
    save().map_err(|_| PageError::Save(name.into()))
}

/// One of the browser's stores for short texts, by its name in JavaScript.
#[derive(Clone, Copy)]
pub struct TextStorage(&'static str);

/// All tabs share this store, and it outlasts them.
pub const LOCAL_STORAGE: TextStorage = TextStorage("localStorage");
/// Each tab has its own such store, which outlasts a reload.
pub const SESSION_STORAGE: TextStorage = TextStorage("sessionStorage");

impl TextStorage {
    pub fn set(self, key: &str, text: &str) -> Result<(), PageError> {
        let stored = js::call(&js::global(self.0), "setItem", &[&key.into(), &text.into()]);
        stored.map(drop).map_err(PageError::storage)
    }

    pub fn get(self, key: &str) -> Option<String> {
        js::call(&js::global(self.0), "getItem", &[&key.into()]).ok()?.as_string()
    }

    pub fn remove(self, key: &str) {
        _ = js::call(&js::global(self.0), "removeItem", &[&key.into()]);
    }

    pub fn keys(self) -> Vec<String> {
        let keys = js::global(self.0).dyn_ref::<Object>().map(Object::keys).unwrap_or_default();
        keys.iter().filter_map(|key| key.as_string()).collect()
    }
}

/// Asks the browser not to clear the site's storage when space runs short, and says if it agreed.
pub async fn ask_to_persist() -> bool {
    js::ask(&js::global("navigator.storage"), "persist", &[]).await.is_ok_and(|yes| yes.is_truthy())
}
