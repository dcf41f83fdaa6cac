//! What a worker holds, and what each request does with it.

use std::rc::Rc;

use adapbridge_app_shared::protocol::{Request, Response, SamplerSummary, Which};
use adapbridge_engine::{Engine, OpenDevice};
use adapbridge_files::Files;
use adapbridge_lab::experiment::{DeviceChoice, SamplerInfo};
use adapbridge_model::{ModelError, device, sampler::Registry};

use crate::{
    error::{Result, refused},
    exports, import,
    runs::{self, NOTES},
    session::Session,
    store::BlobStore,
    trial,
};

/// The final scoring also measures exposure bias, which decodes the test set again.
const SCORING_PASSES: f64 = 3.0;

#[derive(Default)]
pub struct Host {
    /// The open runs, each with the `job` of its comparison.
    sessions: Vec<(u32, Session)>,
    /// The latest comparison's, which holds the dataset that its runs share.
    engine: Option<(u32, Engine)>,
}

impl Host {
    /// Reads from `files`, and puts what it writes in `made`.
    pub async fn answer(
        &mut self,
        request: Request,
        files: Files,
        made: &mut Files,
    ) -> Result<Response> {
        let alone = || runs::engine(Rc::new(BlobStore::new(files.clone())));
        let response = match request {
            Request::Samplers => {
                let summary = |SamplerInfo { about, defaults }| SamplerSummary {
                    about,
                    defaults: defaults.describe(),
                    name: defaults.name,
                };
                Response::Samplers(
                    Registry::standard().samplers().into_iter().map(summary).collect(),
                )
            }
            Request::Plan { job, setup, own, memory } => {
                let runs = runs::plan(&self.engine(job, files), &setup, &own)?;
                let mut needs = runs::describe(&runs, memory, made)?;
                needs.retain(|name| setup.shipped().is_some() || !own.contains(name));
                Response::Needs(needs)
            }
            Request::Unpack { memory } => Response::Unpacked(import::unpack(files, memory, made)?),
            Request::Read(which) => {
                let job = runs::job(&self.engine(which.job, files), which.run)?;
                let example = job.dataset.test.text.first().map(|it| it.context.clone());
                let report = NOTES.with_borrow(|notes| notes.trim_end().into());
                Response::Corpus { report, example: example.unwrap_or_default() }
            }
            Request::Choose(which, choice) => {
                let job = runs::job(&self.engine(which.job, files), which.run)?;
                Response::Device(trial::choose(&job, choice).await?)
            }
            Request::Time { which, gpu } => {
                let engine = self.engine(which.job, files);
                let job = runs::job(&engine, which.run)?;
                let mut costs = job.rehearse(&engine, &open_device(gpu).await?.device).await?;
                costs.scoring *= SCORING_PASSES;
                let seconds = |steps| costs.of(&job.experiment, job.steps, steps);
                let shared = job.start_key().map_or(0, |_| job.shared_steps());
                Response::Seconds { start: seconds(0..shared), rest: seconds(shared..job.steps) }
            }
            Request::Followers(job) => {
                Response::Followers(runs::followers(&self.engine(job, files))?)
            }
            Request::Open { which, followers, gpu } => {
                self.close(which);
                let (engine, device) =
                    (self.engine(which.job, files.clone()), open_device(gpu).await?);
                let runs = [&[which.run], &followers[..]].concat();
                let mut session = Session::open(&engine, files, &runs, device).await?;
                let at = session.at(Vec::new())?;
                self.sessions.push((which.job, session));
                at
            }
            Request::Advance { which, once } => self.session(which)?.advance(once).await?,
            Request::Save(which) => self.session(which)?.save(made).await?,
            Request::Part(which) => self.session(which)?.part(made).await?,
            Request::Finish(which) => self.session(which)?.finish(made).await?,
            Request::Ask(which, question) => {
                Response::Answer(self.session(which)?.answer(which.run, &question).await?)
            }
            Request::Close(which) => {
                self.close(which);
                Response::Done
            }
            Request::Tables => Response::Tables(exports::tables(&alone())?),
            Request::Export(export) => {
                exports::write(&export, &alone(), &files, made)?;
                Response::Done
            }
        };
        Ok(response)
    }

    fn close(&mut self, which: Which) {
        self.sessions.retain(|(job, session)| *job != which.job || !session.holds(which.run));
    }

    fn session(&mut self, which: Which) -> Result<&mut Session> {
        let found =
            self.sessions.iter_mut().find(|(job, it)| *job == which.job && it.holds(which.run));
        found.map(|(_, session)| session).ok_or_else(|| refused("that model is no longer open"))
    }

    /// The engine on a comparison's `files`. Two comparisons may give one name to different corpora,
    /// so they share no dataset.
    fn engine(&mut self, job: u32, files: Files) -> Engine {
        let store = Rc::new(BlobStore::new(files));
        match &self.engine {
            Some((latest, engine)) if *latest == job => engine.on(store),
            _ => {
                NOTES.take();
                self.engine.insert((job, runs::engine(store))).1.clone()
            }
        }
    }
}

async fn open_device(gpu: bool) -> Result<OpenDevice> {
    let opened = device::open(if gpu { DeviceChoice::Gpu } else { DeviceChoice::Cpu }).await;
    let (device, report) = opened.map_err(ModelError::from)?;
    Ok(OpenDevice { device, name: report.name })
}
