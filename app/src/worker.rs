//! The page's end of a Web Worker.

use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
    sync::atomic::{AtomicU32, Ordering},
};

use adapbridge_app_shared::protocol::{Failure, PANICKED, RELEASE, Request, Response, STARTED};
use adapbridge_files::{Files, Message, join};
use futures::{channel::oneshot, future::try_join, lock::Mutex};
use js_sys::Array;
use wasm_bindgen::prelude::*;
use web_sys::{Event, Url};

use crate::{browser, error::PageError, js};

/// Trunk names these after the worker's binary.
const SCRIPT: &str = "adapbridge-worker.js";
const MODULE: &str = "adapbridge-worker_bg.wasm";
/// This code is appended to the worker's script. It starts the module that the first message brings.
const BOOT: &str =
    "\nonmessage = ({data}) => wasm_bindgen({module_or_path: data}).catch(reportError);";

/// The worker's code, which is fetched and compiled only once. So every worker starts without delay,
/// shares optimised code, and is of one release however long the page stays open.
#[derive(Clone)]
struct Program {
    script: String,
    module: JsValue,
}

thread_local! {
    static PROGRAM: Rc<Mutex<Option<Program>>> = Rc::default();
    static UTILITY: Rc<Mutex<Option<Worker>>> = Rc::default();
}

async fn program() -> Result<Program, PageError> {
    let program = PROGRAM.with(Rc::clone);
    let mut program = program.lock().await;
    if let Some(program) = &*program {
        return Ok(program.clone());
    }
    let (script, module) =
        try_join(browser::fetch_blob(SCRIPT), browser::fetch_blob(MODULE)).await?;
    let compile = async {
        let bytes = js::ask(&module, "arrayBuffer", &[]).await?;
        let module = js::ask(&js::global("WebAssembly"), "compile", &[&bytes]).await?;
        let script = join(&Array::of2(&script, &BOOT.into()));
        let script = script.slice_with_f64_and_f64_and_content_type(
            0.0,
            script.size(),
            "text/javascript",
        )?;
        js::Thrown::Ok(Program { script: Url::create_object_url_with_blob(&script)?, module })
    };
    let failed = |thrown| PageError::Load { file: MODULE.into(), reason: js::describe(&thrown) };
    Ok(program.insert(compile.await.map_err(failed)?).clone())
}

/// A number that no other set of files in this page has had. Workers tell comparisons apart by it.
pub fn new_job() -> u32 {
    static LAST: AtomicU32 = AtomicU32::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

/// The one worker for all that is not training: tables, exports, and questions to saved models.
pub async fn utility() -> Result<Worker, PageError> {
    let utility = UTILITY.with(Rc::clone);
    let mut utility = utility.lock().await;
    match utility.clone().filter(Worker::is_alive) {
        Some(worker) => Ok(worker),
        None => Ok(utility.insert(Worker::start().await?).clone()),
    }
}

/// A handle on a Web Worker. Dropping its last clone ends the worker.
#[derive(Clone)]
pub struct Worker(Rc<Connection>);

struct Connection {
    worker: web_sys::Worker,
    sent: Cell<u32>,
    waiting: RefCell<Vec<(u32, oneshot::Sender<Message>)>>,
    failure: RefCell<Option<PageError>>,
    _listener: Closure<dyn Fn(Event)>,
}

impl PartialEq for Worker {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Worker {
    pub async fn start() -> Result<Self, PageError> {
        let Program { script, module } = program().await?;
        let crashed = |thrown| PageError::Crashed(js::describe(&thrown));
        let worker = web_sys::Worker::new(&script).map_err(crashed)?;
        worker.post_message(&module).map_err(crashed)?;
        let worker = Self(Rc::new_cyclic(|connection: &Weak<Connection>| {
            let connection = connection.clone();
            let listener = Closure::<dyn Fn(Event)>::new(move |event: Event| {
                // Otherwise the browser also reports a worker's error as the window's.
                event.prevent_default();
                connection.upgrade().inspect(|connection| connection.receive(&event));
            });
            for handler in ["onmessage", "onmessageerror", "onerror"] {
                js::set(&worker, handler, listener.as_ref());
            }
            let (sent, waiting, failure) = Default::default();
            Connection { worker, sent, waiting, failure, _listener: listener }
        }));
        match worker.answer_to(STARTED).await?.text == RELEASE {
            true => Ok(worker),
            false => Err(PageError::NewRelease),
        }
    }

    pub fn is_alive(&self) -> bool {
        self.0.failure.borrow().is_none()
    }

    /// Sends a request whose answer does not matter.
    pub fn send(&self, request: &Request, files: &Files) -> u32 {
        let number = self.0.sent.get() + 1;
        self.0.sent.set(number);
        let text = serde_json::to_string(request).expect("every request has a JSON form");
        if let Err(thrown) = self.0.worker.post_message(&Message::pack(number, &text, files)) {
            self.0.fail(PageError::Crashed(js::describe(&thrown)));
        }
        number
    }

    /// Sends a request, and gives the response with the files that the worker made.
    pub async fn exchange(
        &self,
        request: Request,
        files: &Files,
    ) -> Result<(Response, Files), PageError> {
        let Message { text, files, .. } = self.answer_to(self.send(&request, files)).await?;
        let response: Result<Response, Failure> =
            serde_json::from_slice(text.as_bytes()).map_err(|_| PageError::NewRelease)?;
        Ok((response?, files))
    }

    async fn answer_to(&self, number: u32) -> Result<Message, PageError> {
        let (sender, answer) = oneshot::channel();
        self.0.waiting.borrow_mut().extend(self.is_alive().then_some((number, sender)));
        answer.await.map_err(|_| self.0.failure.borrow().clone().unwrap_or(PageError::NewRelease))
    }
}

/// Asks a worker, and takes apart the one response that the request has.
macro_rules! call {
    ($worker:expr, $request:expr, $files:expr, $response:pat => $value:expr) => {
        match $worker.exchange($request, $files).await {
            Ok(($response, _)) => Ok($value),
            Ok(_) => Err($crate::error::PageError::NewRelease),
            Err(error) => Err(error),
        }
    };
}
pub(crate) use call;

impl Connection {
    fn receive(&self, event: &Event) {
        if event.type_() != "message" {
            let reason = js::describe(event);
            // A failed allocation traps without a panic's message.
            return self.fail(match reason.contains("unreachable") || reason.contains("memory") {
                true => PageError::TooLarge("the worker ran out of memory".into()),
                false => PageError::Crashed(reason),
            });
        }
        match Message::unpack(js::get(event, "data")) {
            None => self.fail(PageError::NewRelease),
            Some(Message { number: PANICKED, text, .. }) => self.fail(PageError::Crashed(text)),
            Some(message) => {
                let mut waiting = self.waiting.borrow_mut();
                if let Some(at) = waiting.iter().position(|(number, _)| *number == message.number) {
                    _ = waiting.swap_remove(at).1.send(message);
                }
            }
        }
    }

    fn fail(&self, cause: PageError) {
        self.failure.borrow_mut().get_or_insert(cause);
        self.waiting.borrow_mut().clear();
        self.worker.terminate();
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        for handler in ["onmessage", "onmessageerror", "onerror"] {
            js::set(&self.worker, handler, &JsValue::NULL);
        }
        self.worker.terminate();
    }
}
