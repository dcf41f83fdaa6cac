//! The Web Worker that does the page's heavy work, on the engine that the command line uses too.

mod blobs;
mod error;
mod exports;
mod host;
mod import;
mod runs;
mod session;
mod store;
mod trial;
mod truth;
mod webgpu;

use adapbridge_app_shared::protocol::{Failure, PANICKED, RELEASE, STARTED};
use adapbridge_files::{Files, Message};
use futures::{StreamExt, channel::mpsc};
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

use crate::host::Host;

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn post(number: u32, text: &str, files: &Files) {
    scope().post_message(&Message::pack(number, text, files)).expect("text and blobs can be sent");
}

async fn serve(mut messages: mpsc::UnboundedReceiver<JsValue>) {
    let mut host = Host::default();
    while let Some(message) = messages.next().await {
        let Some(Message { number, text, files }) = Message::unpack(message) else { continue };
        let mut made = Files::default();
        let response = match serde_json::from_slice(text.as_bytes()) {
            Ok(request) => host.answer(request, files, &mut made).await.map_err(|error| error.0),
            Err(_) => Err(Failure::NotUnderstood),
        };
        post(number, &serde_json::to_string(&response).expect("a response is JSON"), &made);
    }
}

#[cfg(target_family = "wasm")]
unsafe extern "C" {
    fn __wasm_call_ctors();
}

fn main() {
    // Unless the module calls its constructors itself, the linker calls them again on every entry
    // from JavaScript. CubeCL has thousands, which made each GPU launch take over 10 ms.
    // SAFETY: the linker defines this function, and nothing has used what it registers yet.
    #[cfg(target_family = "wasm")]
    unsafe {
        __wasm_call_ctors();
    }
    std::panic::set_hook(Box::new(|panic| {
        console_error_panic_hook::hook(panic);
        post(PANICKED, panic.payload_as_str().unwrap_or("a fault"), &Files::default());
    }));
    // This fails only where there is no WebGPU.
    let _ = webgpu::report_timestamps();
    let (sender, messages) = mpsc::unbounded();
    let receive = move |event: MessageEvent| _ = sender.unbounded_send(event.data());
    let receive = Closure::<dyn Fn(MessageEvent)>::new(receive).into_js_value();
    scope().set_onmessage(Some(receive.unchecked_ref()));
    wasm_bindgen_futures::spawn_local(serve(messages));
    post(STARTED, RELEASE, &Files::default());
}
