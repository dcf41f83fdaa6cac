//! The page's end of a Web Worker.

use std::{pin::pin, time::Duration};

use adapbridge_lab::{
    experiment::DeviceChoice,
    protocol::{DeviceReport, Request, Response, SamplerInfo},
};
use futures::{
    StreamExt,
    channel::mpsc::{UnboundedReceiver, unbounded},
    future::{Either, select, try_join_all},
};
use gloo_worker::{HandlerId, Spawnable, WorkerBridge, WorkerScope};

use crate::{browser, error::PageError};

/// The worker's binary, after which Trunk names its files.
pub const NAME: &str = "adapbridge-worker";
/// For compiling the downloaded worker and opening a device.
const PATIENCE: Duration = Duration::from_secs(90);

/// A worker that has opened its device.
pub struct Worker {
    pub requests: Requests,
    pub responses: Responses,
    pub device: DeviceReport,
    pub samplers: Vec<SamplerInfo>,
}

/// Dropping the last of these to a Web Worker closes it.
pub struct Requests(WorkerBridge<StandIn>);

pub struct Responses(UnboundedReceiver<String>);

/// Adds to `workers` until there are `count`. On the CPU each is a Web Worker of its own, to have a
/// core. On a GPU they are lines to the first one, so that they share a device and its shaders.
pub async fn grow(
    workers: &mut Vec<Worker>,
    count: usize,
    device: DeviceChoice,
) -> Result<(), PageError> {
    let files = ["_loader.js", ".js", "_bg.wasm"].map(|ending| format!("{NAME}{ending}"));
    if workers.is_empty() {
        // gloo does not report a worker that fails to load, so its files are fetched here first.
        // The workers then find them in the browser's cache.
        try_join_all(files.iter().map(|file| browser::fetch(file))).await?;
    }
    let growing = async {
        if workers.is_empty() {
            workers.push(start(&files[0], None, device).await?);
        }
        let shared = workers.first().filter(|first| first.device.gpu);
        let others =
            try_join_all((workers.len()..count).map(|_| start(&files[0], shared, device))).await?;
        workers.extend(others);
        Ok(())
    };
    match select(pin!(growing), pin!(browser::sleep(PATIENCE))).await {
        Either::Left((grown, _)) => grown,
        Either::Right(_) => Err(PageError::WorkerSilent),
    }
}

async fn start(
    loader: &str,
    shared: Option<&Worker>,
    device: DeviceChoice,
) -> Result<Worker, PageError> {
    let (sender, receiver) = unbounded();
    let receive = move |text| _ = sender.unbounded_send(text);
    let bridge = match shared {
        Some(worker) => worker.requests.0.fork(Some(receive)),
        None => {
            StandIn::spawner().callback(receive).with_loader(true).as_module(false).spawn(loader)
        }
    };
    let (requests, mut responses) = (Requests(bridge), Responses(receiver));
    requests.send(&Request::Hello(device));
    match responses.next().await {
        Some(Response::Ready { device, samplers }) => {
            Ok(Worker { requests, responses, device, samplers })
        }
        Some(Response::Failed(reason)) => Err(PageError::Worker(reason)),
        _ => Err(PageError::WorkerMismatch),
    }
}

impl Requests {
    pub fn send(&self, request: &Request) {
        self.0.send(serde_json::to_string(request).expect("every request has a JSON form"));
    }
}

impl Responses {
    /// `None` once the worker is closed.
    pub async fn next(&mut self) -> Option<Response> {
        let response = serde_json::from_str(&self.0.next().await?);
        Some(response.unwrap_or_else(|error| {
            Response::Failed(format!("the page cannot read the worker's message ({error})"))
        }))
    }
}

/// Gives gloo the real worker's message types without linking the model into the page.
struct StandIn;

impl gloo_worker::Worker for StandIn {
    type Message = ();
    type Input = String;
    type Output = String;

    fn create(_: &WorkerScope<Self>) -> Self {
        Self
    }

    fn update(&mut self, _: &WorkerScope<Self>, (): ()) {}

    fn received(&mut self, _: &WorkerScope<Self>, _: String, _: HandlerId) {}
}
