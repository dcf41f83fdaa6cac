//! Drives one trainer, and answers the page between its steps.

use std::{
    cell::RefCell,
    error::Error,
    panic::PanicHookInfo,
    rc::Rc,
    sync::{Arc, LazyLock},
};

use adapbridge_lab::{
    corpus::{self, Source},
    event::Record,
    experiment::Experiment,
    protocol::{Request, Response},
};
use adapbridge_model::{Device, Trainer, dataset::Dataset, device, sampler::Registry};
use futures::{
    StreamExt,
    channel::mpsc::{TryRecvError, UnboundedReceiver},
};
use gloo_timers::future::TimeoutFuture;
use web_time::Instant;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Respond = Rc<dyn Fn(Response)>;

/// Messages arrive only while the worker yields, and a browser makes each yield last up to 4 ms.
const SECONDS_BETWEEN_YIELDS: f64 = 0.1;

thread_local! {
    static EVERY_SESSION: RefCell<Vec<Respond>> = const { RefCell::new(Vec::new()) };
}

/// Tells the page, which would otherwise wait for ever.
pub fn report_panic(panic: &PanicHookInfo) {
    for respond in EVERY_SESSION.take() {
        respond(Response::Failed(format!("the worker stopped: {panic}")));
    }
}

fn now() -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64()
}

pub async fn serve(requests: UnboundedReceiver<Request>, respond: impl Fn(Response) + 'static) {
    let respond: Respond = Rc::new(respond);
    EVERY_SESSION.with_borrow_mut(|all| all.push(respond.clone()));
    let session = Session {
        respond: respond.clone(),
        device: None,
        trainer: None,
        records: Vec::new(),
        paused: false,
    };
    if let Err(error) = session.run(requests).await {
        respond(Response::Failed(error.to_string()));
    }
}

struct Session {
    respond: Respond,
    /// With its name.
    device: Option<(Device, String)>,
    trainer: Option<Trainer>,
    records: Vec<Record>,
    paused: bool,
}

impl Session {
    async fn run(mut self, mut requests: UnboundedReceiver<Request>) -> Result<()> {
        let mut yielded = now();
        loop {
            let training =
                !self.paused && self.trainer.as_ref().is_some_and(|trainer| !trainer.is_finished());
            let request = match requests.try_recv() {
                Err(TryRecvError::Empty) if training => {
                    self.step().await?;
                    if now() - yielded > SECONDS_BETWEEN_YIELDS {
                        TimeoutFuture::new(0).await;
                        yielded = now();
                    }
                    continue;
                }
                Err(TryRecvError::Empty) => requests.next().await,
                received => received.ok(),
            };
            let Some(request) = request else { return Ok(()) };
            self.answer(request).await?;
        }
    }

    async fn answer(&mut self, request: Request) -> Result<()> {
        match request {
            Request::Hello(choice) => {
                let (device, report) = device::open(choice).await?;
                self.device = Some((device, report.name.clone()));
                (self.respond)(Response::Ready {
                    device: report,
                    samplers: Registry::standard().samplers(),
                });
            }
            Request::Train { experiment, corpus } => {
                self.trainer = Some(self.begin(&experiment, &corpus)?)
            }
            Request::Pause => self.paused = true,
            Request::Resume => self.paused = false,
            Request::Reply { context } => {
                if let Some(trainer) = &self.trainer {
                    let reply = trainer.model().reply(&context).await?;
                    (self.respond)(Response::Reply { context, reply, step: trainer.step_count() });
                }
            }
        }
        Ok(())
    }

    fn begin(&self, experiment: &Experiment, corpus: &str) -> Result<Trainer> {
        let (device, _) = self.device.as_ref().ok_or("no device is open")?;
        experiment.validate()?;
        let source = Source { name: &experiment.data.train[0], bytes: corpus.as_bytes() };
        let pairs = corpus::read(&[source], &experiment.data)?.pairs;
        let dataset =
            Dataset::new(corpus::split(pairs, None, None, experiment.data.lowercase)?, experiment)?;
        Ok(Trainer::new(experiment, Arc::new(dataset), &Registry::standard(), None, device, now)?)
    }

    async fn step(&mut self) -> Result<()> {
        let (Some(trainer), Some((_, device_name))) = (&mut self.trainer, &self.device) else {
            return Ok(());
        };
        for record in trainer.step().await? {
            (self.respond)(Response::Record(record.clone()));
            self.records.push(record);
        }
        (self.respond)(Response::Step { step: trainer.step_count(), steps: trainer.steps() });
        if trainer.is_finished() {
            let outcome = trainer.outcome(std::mem::take(&mut self.records), device_name).await?;
            (self.respond)(Response::Finished(Box::new(outcome)));
        }
        Ok(())
    }
}
