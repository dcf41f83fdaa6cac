//! Fetching and saving files, waiting, and the address bar.

use std::time::Duration;

use futures::{FutureExt, channel::oneshot, future::RemoteHandle};
use gloo_net::http::Request;
use leptos::{
    prelude::{document, location, set_timeout, window},
    task::spawn_local,
    wasm_bindgen::{JsCast, JsValue},
};
use web_sys::{Blob, BlobPropertyBag, HtmlAnchorElement, Url};

use crate::error::PageError;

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

/// One of the site's own files, by its path from the page.
pub async fn fetch(file: &str) -> Result<Vec<u8>, PageError> {
    let failed = |reason: String| PageError::Load { file: file.into(), reason };
    let response = Request::get(file).send().await.map_err(|error| failed(error.to_string()))?;
    if !response.ok() {
        return Err(failed(format!("HTTP status {}", response.status())));
    }
    // Some hosts answer for a missing file with their front page.
    if response.headers().get("content-type").is_some_and(|kind| kind.starts_with("text/html")) {
        return Err(failed("the server sent a web page in its place".into()));
    }
    response.binary().await.map_err(|error| failed(error.to_string()))
}

pub fn save(name: &str, text: &str) -> Result<(), PageError> {
    let save = || -> Result<(), JsValue> {
        // With a text type, some browsers would add `.txt` to the name.
        let options = BlobPropertyBag::new();
        options.set_type("application/octet-stream");
        let parts = js_sys::Array::of1(&text.into());
        let blob = Blob::new_with_str_sequence_and_options(&parts, &options)?;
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

pub fn hash() -> String {
    location().hash().unwrap_or_default()
}

/// Changes the address without a history entry or a `hashchange` event. A sandboxed frame refuses,
/// and the page works there all the same.
pub fn replace_hash(hash: &str) {
    if let Ok(history) = window().history() {
        _ = history.replace_state_with_url(&JsValue::NULL, "", Some(hash));
    }
}
