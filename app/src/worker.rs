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

/// Dropping this closes the worker.
pub struct Requests(WorkerBridge<StandIn>);

pub struct Responses(UnboundedReceiver<String>);

/// Starts `count` workers at once.
pub async fn start(count: usize, device: DeviceChoice) -> Result<Vec<Worker>, PageError> {
    // gloo does not report a worker that fails to load, so its files are fetched here first. The
    // workers then find them in the browser's cache.
    let files = ["_loader.js", ".js", "_bg.wasm"].map(|ending| format!("{NAME}{ending}"));
    try_join_all(files.iter().map(|file| browser::fetch(file))).await?;
    let workers = try_join_all((0..count).map(|_| start_one(&files[0], device)));
    match select(pin!(workers), pin!(browser::sleep(PATIENCE))).await {
        Either::Left((workers, _)) => workers,
        Either::Right(_) => Err(PageError::WorkerSilent),
    }
}

async fn start_one(loader: &str, device: DeviceChoice) -> Result<Worker, PageError> {
    let (sender, receiver) = unbounded();
    let bridge = StandIn::spawner()
        .callback(move |text| _ = sender.unbounded_send(text))
        .with_loader(true)
        .as_module(false)
        .spawn(loader);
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
