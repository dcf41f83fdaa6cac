//! Keeps two tabs from training one comparison. A held lock also tells the browser not to freeze
//! a hidden tab.

use futures::channel::oneshot;
use js_sys::Promise;
use leptos::task::spawn_local;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use crate::js;

/// Milliseconds to wait for a page that is being reloaded to let go.
const TIMEOUT: u32 = 1000;

/// A lock is held until it is dropped, or until another tab takes it.
pub struct Lock {
    _release: oneshot::Sender<()>,
}

impl Lock {
    /// Gives `None` if another tab holds the lock, unless `by_force`. `lost` is called if another
    /// tab takes it later. Where the browser has no locks, as over plain HTTP, every tab gets one.
    pub async fn take(id: &str, by_force: bool, lost: impl FnOnce() + 'static) -> Option<Self> {
        let ((release, released), (grant, granted)) = (oneshot::channel(), oneshot::channel());
        let hold = Closure::once_into_js(move || -> Promise {
            _ = grant.send(());
            future_to_promise(async {
                _ = released.await;
                Ok(JsValue::NULL)
            })
        });
        let timeout = js::call(&js::global("AbortSignal"), "timeout", &[&TIMEOUT.into()]);
        let options = match (by_force, timeout) {
            (true, _) => js::object("steal", &true.into()),
            (false, Ok(timeout)) => js::object("signal", &timeout),
            (false, Err(_)) => return Some(Self { _release: release }),
        };
        let (name, (refuse, refused)) = (format!("adapbridge/{id}").into(), oneshot::channel());
        spawn_local(async move {
            let locks = js::global("navigator.locks");
            let Err(thrown) = js::ask(&locks, "request", &[&name, &options, &hold]).await else {
                return;
            };
            let name = js::get(&thrown, "name").as_string().unwrap_or_default();
            // Once it is granted, nobody waits for a refusal.
            if refuse.send(name == "TimeoutError" || name == "AbortError").is_err() {
                lost();
            }
        });
        match futures::future::select(granted, refused).await {
            futures::future::Either::Right((Ok(true), _)) => None,
            _ => Some(Self { _release: release }),
        }
    }
}
