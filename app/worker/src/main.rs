//! The Web Worker that hosts one run for the page. `lab::protocol` has the messages.

mod session;

use adapbridge_lab::protocol::{Request, Response};
use futures::channel::mpsc::{self, UnboundedSender};
use gloo_worker::{HandlerId, Registrable, Worker, WorkerScope};

struct Host {
    /// Dropping it ends the session.
    requests: Option<UnboundedSender<Request>>,
}

impl Worker for Host {
    type Message = ();
    type Input = String;
    type Output = String;

    fn create(_: &WorkerScope<Self>) -> Self {
        Self { requests: None }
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
        let requests = self.requests.get_or_insert_with(|| {
            let (sender, receiver) = mpsc::unbounded();
            wasm_bindgen_futures::spawn_local(session::serve(receiver, respond));
            sender
        });
        // A session that has failed has said so already.
        let _ = requests.unbounded_send(request);
    }

    fn disconnected(&mut self, _: &WorkerScope<Self>, _: HandlerId) {
        self.requests = None;
    }
}

fn main() {
    std::panic::set_hook(Box::new(|panic| {
        console_error_panic_hook::hook(panic);
        session::report_panic(panic);
    }));
    Host::registrar().register();
}
