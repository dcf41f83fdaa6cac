//! The Web Worker that hosts runs for the page. `lab::protocol` has the messages.

mod session;

use std::collections::HashMap;

use adapbridge_lab::protocol::{Request, Response};
use futures::channel::mpsc::{self, UnboundedSender};
use gloo_worker::{HandlerId, Registrable, Worker, WorkerScope};

struct Host {
    /// One for each of the page's lines to this worker. Dropping it ends that session.
    sessions: HashMap<HandlerId, UnboundedSender<Request>>,
}

impl Worker for Host {
    type Message = ();
    type Input = String;
    type Output = String;

    fn create(_: &WorkerScope<Self>) -> Self {
        Self { sessions: HashMap::new() }
    }

    fn update(&mut self, _: &WorkerScope<Self>, (): ()) {}

    fn received(&mut self, scope: &WorkerScope<Self>, message: String, page: HandlerId) {
        let scope = scope.clone();
        let respond = move |response: Response| {
            scope.respond(page, serde_json::to_string(&response).expect("a response is JSON"));
        };
        let request = match serde_json::from_str(&message) {
            Ok(request) => request,
            Err(error) => {
                return respond(Response::Failed(format!(
                    "the page's message was not understood: {error}"
                )));
            }
        };
        let requests = self.sessions.entry(page).or_insert_with(|| {
            let (sender, receiver) = mpsc::unbounded();
            wasm_bindgen_futures::spawn_local(session::serve(receiver, respond));
            sender
        });
        // A session that has failed has said so already.
        let _ = requests.unbounded_send(request);
    }

    fn disconnected(&mut self, _: &WorkerScope<Self>, page: HandlerId) {
        self.sessions.remove(&page);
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
        session::report_panic(panic);
    }));
    Host::registrar().register();
}
