//! What a worker holds, and what each request does with it.

use std::rc::Rc;

use adapbridge_app_shared::protocol::{Request, Response, SamplerSummary, Which};
use adapbridge_engine::Engine;
use adapbridge_files::Files;
use adapbridge_lab::experiment::SamplerInfo;
use adapbridge_model::{device, sampler::Registry};

use crate::{
    error::{Result, refused},
    exports, import,
    runs::{self, NOTES, open_device},
    session::Session,
    store::BlobStore,
    trial, truth,
};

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
                let registry = Registry::standard();
                let summary = |SamplerInfo { about, defaults }| SamplerSummary {
                    is_objective: registry.has_objective(&defaults.name),
                    about,
                    defaults: defaults.describe(),
                    name: defaults.name,
                };
                Response::Samplers(registry.samplers().into_iter().map(summary).collect())
            }
            Request::Plan { job, setup, own, memory } => {
                let runs = runs::plan(&self.engine(job, files), &setup, &own)?;
                let mut needs = runs::describe(&runs, memory, made)?;
                needs.retain(|name| setup.shipped().is_some() || !own.contains(name));
                Response::Needs(needs)
            }
            Request::Unpack { memory } => Response::Unpacked(import::unpack(files, memory, made)?),
            Request::Preview { setup, own } => {
                Response::Preview(runs::preview(&alone(), &setup, &own)?)
            }
            Request::Read(which) => {
                let job = runs::job(&self.engine(which.job, files), which.run)?;
                let example = job.dataset.test.text.first().map(|it| it.context.clone());
                let report = NOTES.with_borrow(|notes| notes.trim_end().into());
                Response::Corpus { report, example: example.unwrap_or_default() }
            }
            Request::Choose(which, choice) => {
                let job = runs::job(&self.engine(which.job, files), which.run)?;
                let report = trial::choose(&job, choice).await?;
                if !report.gpu {
                    self.free_the_gpu().await;
                }
                Response::Device(report)
            }
            Request::Time { which, gpu } => {
                let engine = self.engine(which.job, files);
                let job = runs::job(&engine, which.run)?;
                let costs = job.rehearse(&engine, &open_device(gpu).await?.device).await?;
                let seconds = |steps| costs.of(&job.experiment, job.steps, steps);
                let shared = job.start_key().map_or(0, |_| job.shared_steps());
                Response::Seconds { start: seconds(0..shared), rest: seconds(shared..job.steps) }
            }
            Request::Followers(job) => {
                Response::Followers(runs::followers(&self.engine(job, files))?)
            }
            Request::Open { which, followers, gpu } => {
                self.close(which);
                let engine = self.engine(which.job, files.clone());
                let runs = [&[which.run], &followers[..]].concat();
                let mut session = Session::open(&engine, files, &runs, gpu).await?;
                let at = session.at(Vec::new())?;
                self.sessions.push((which.job, session));
                at
            }
            Request::Advance { which, once } => self.session(which)?.advance(once).await?,
            Request::Save(which) => self.session(which)?.save(made).await?,
            Request::Part(which) => self.session(which)?.part(made).await?,
            Request::Finish(which) => {
                let response = self.session(which)?.finish(made).await?;
                self.free_the_gpu().await;
                response
            }
            Request::Measure { which, truth } => {
                let engine = self.engine(which.job, files.clone());
                truth::measure(&engine, files, which.run, truth.as_deref(), made).await?
            }
            Request::Ask(which, question) => {
                Response::Answer(self.session(which)?.answer(which.run, &question).await?)
            }
            Request::Close(which) => {
                self.close(which);
                self.free_the_gpu().await;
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

    /// Gives back the GPU's memory, unless a run is still training there.
    async fn free_the_gpu(&self) {
        if !self.sessions.iter().any(|(_, session)| session.uses_the_gpu()) {
            device::close().await;
        }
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
