//! What a worker holds, and what each request does with it.

use adapbridge_app_shared::protocol::{Failure, Request, Response, RunFile, SamplerSummary, Which};
use adapbridge_files::Files;
use adapbridge_lab::experiment::{DeviceChoice, SamplerInfo};
use adapbridge_model::{Device, device, sampler::Registry};

use crate::{Error, Result, corpus::Corpus, exports, folders, refused, session::Session, timing};

#[derive(Default)]
pub struct Host {
    sessions: Vec<(Which, Session)>,
    /// The last one read, which a comparison's runs usually share.
    corpus: Option<Corpus>,
}

impl Host {
    /// Reads from `files`, and puts what it writes in `made`.
    pub async fn answer(
        &mut self,
        request: Request,
        files: Files,
        made: &mut Files,
    ) -> Result<Response> {
        match request {
            Request::Samplers => {
                let summary = |SamplerInfo { about, defaults }| SamplerSummary {
                    about,
                    defaults: defaults.describe(),
                    name: defaults.name,
                };
                let samplers = Registry::standard().samplers();
                Ok(Response::Samplers(samplers.into_iter().map(summary).collect()))
            }
            Request::Plan { setup, own, memory } => folders::plan(&setup, &own, memory, made),
            Request::Unpack { memory } => folders::unpack(files, memory, made),
            Request::Read(which) => {
                let Corpus { dataset, report, .. } = self.read(which, &files)?.1;
                let example = dataset.test.text.first().map(|dialogue| dialogue.context.clone());
                Ok(Response::Corpus {
                    report: report.clone(),
                    example: example.unwrap_or_default(),
                })
            }
            Request::Choose(which, choice) => {
                let (run, corpus) = self.read(which, &files)?;
                Ok(Response::Device(
                    timing::choose(&run.experiment, &corpus.dataset, choice).await?,
                ))
            }
            Request::Time { which, gpu } => {
                let (run, corpus) = self.read(which, &files)?;
                let (device, _) = open_device(gpu).await?;
                Ok(Response::Seconds(
                    timing::whole_run(&run.experiment, &corpus.dataset, &device).await?,
                ))
            }
            Request::Open { which, gpu } => {
                self.sessions.retain(|(other, _)| *other != which);
                let (run, corpus) = self.read(which, &files)?;
                let (dataset, device) = (corpus.dataset.clone(), open_device(gpu).await?);
                let session = Session::open(run, which.run, &files, dataset, device)?;
                let at = session.at(Vec::new());
                self.sessions.push((which, session));
                Ok(at)
            }
            Request::Advance { which, once } => self.session(which)?.advance(once).await,
            Request::Save(which) => self.session(which)?.save(made).await.map(|()| Response::Done),
            Request::Finish(which) => {
                self.session(which)?.finish(made).await.map(|()| Response::Done)
            }
            Request::Ask(which, question) => {
                Ok(Response::Answer(self.session(which)?.trainer.answer(&question).await?))
            }
            Request::Close(which) => {
                self.sessions.retain(|(other, _)| *other != which);
                Ok(Response::Done)
            }
            Request::Tables => exports::tables(&files).map(Response::Tables),
            Request::Export(export) => {
                exports::write(&export, &files, made).map(|()| Response::Done)
            }
        }
    }

    fn session(&mut self, which: Which) -> Result<&mut Session> {
        let found = self.sessions.iter_mut().find(|(other, _)| *other == which);
        found.map(|(_, session)| session).ok_or_else(|| refused("that model is no longer open"))
    }

    fn read(&mut self, which: Which, files: &Files) -> Result<(RunFile, &Corpus)> {
        let run = folders::run_file(files, which.run)?;
        let corpus = Corpus::read(which, &run.experiment, files, self.corpus.take())?;
        Ok((run, self.corpus.insert(corpus)))
    }
}

/// With its name.
async fn open_device(gpu: bool) -> Result<(Device, String)> {
    let opened = device::open(if gpu { DeviceChoice::Gpu } else { DeviceChoice::Cpu }).await;
    let (device, report) = opened.map_err(|error| Error(Failure::Device(error.to_string())))?;
    Ok((device, report.name))
}
