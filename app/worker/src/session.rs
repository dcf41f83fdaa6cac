//! One open run, and the runs that share its teacher-forced start.

use std::rc::Rc;

use adapbridge_app_shared::protocol::{OUTCOME, Position, RUN, Response, RunFile};
use adapbridge_engine::{Engine, Job, OpenRun, Results};
use adapbridge_files::Files;
use adapbridge_lab::{
    event::Record,
    metrics::question::{Answer, Question},
};
use adapbridge_model::{Device, Trainer, device::is_gpu};

use crate::{
    error::{Result, refused},
    runs::{self, now, open_device},
    store::BlobStore,
};

/// Questions and a pause wait this long at most, or for one step.
const SECONDS_AT_A_TIME: f64 = 0.1;

pub struct Session {
    /// The comparison's files as they were when the run was opened, and its own changes to them.
    store: Rc<BlobStore>,
    engine: Engine,
    /// Its run, and then those that follow it up to where the samplers come on.
    jobs: Vec<(usize, Job)>,
    /// It is `None` only after a save has failed.
    state: Option<State>,
    /// The CPU's copy of a model that is training on the GPU. A question decodes a few tokens one
    /// after another, which takes a GPU far longer.
    copy: Option<Trainer>,
}

enum State {
    Training(Box<OpenRun>),
    /// It is on the CPU, whatever trained it.
    Finished(Box<Trainer>),
}

impl Session {
    pub async fn open(engine: &Engine, files: Files, runs: &[usize], gpu: bool) -> Result<Self> {
        let store = Rc::new(BlobStore::new(files));
        let engine = engine.on(store.clone());
        let jobs = runs.iter().map(|&run| Ok((run, runs::job(&engine, run)?)));
        let jobs = jobs.collect::<Result<Vec<_>>>()?;
        let state = match &jobs[0].1 {
            job if job.is_finished() => {
                State::Finished(job.trainer(&engine, &Device::flex())?.into())
            }
            job => State::Training(
                OpenRun::open(&engine, job.clone(), &open_device(gpu).await?).await?.into(),
            ),
        };
        Ok(Self { store, engine, jobs, state: Some(state), copy: None })
    }

    pub fn uses_the_gpu(&self) -> bool {
        matches!(&self.state, Some(State::Training(run)) if is_gpu(run.trainer.model().transformer.device()))
    }

    pub fn holds(&self, run: usize) -> bool {
        self.jobs.iter().any(|(other, _)| *other == run)
    }

    fn trainer(&mut self) -> Result<&mut Trainer> {
        match &mut self.state {
            Some(State::Training(run)) => Ok(&mut run.trainer),
            Some(State::Finished(trainer)) => Ok(trainer),
            None => Err(refused("that model is no longer open")),
        }
    }

    /// The step after which the followers go on by themselves.
    fn shared_until(&self) -> Option<u64> {
        self.jobs.get(1).map(|(_, follower)| follower.shared_steps())
    }

    pub fn at(&mut self, records: Vec<Record>) -> Result<Response> {
        let (until, is_finished) = (self.shared_until(), self.jobs[0].1.is_finished());
        let trainer = self.trainer()?;
        let position = Position { step: trainer.step_count(), steps: trainer.steps() };
        let finished = is_finished || trainer.is_finished();
        Ok(Response::At { position, records, finished, parts: until == Some(position.step) })
    }

    pub async fn advance(&mut self, once: bool) -> Result<Response> {
        let (started, until, mut records) = (now(), self.shared_until(), Vec::new());
        while let Some(State::Training(run)) = &mut self.state
            && !run.trainer.is_finished()
            && until != Some(run.trainer.step_count())
        {
            self.copy = None;
            let new = run.trainer.step().await?;
            run.record(&new, false).await?;
            records.extend(new);
            if once || now() - started >= SECONDS_AT_A_TIME {
                break;
            }
        }
        self.at(records)
    }

    /// Saves the run and its followers, and hands over the files that have changed.
    pub async fn save(&mut self, made: &mut Files) -> Result<Response> {
        if let Some(State::Training(mut run)) =
            self.state.take_if(|it| matches!(it, State::Training(_)))
        {
            run.save().await?;
            if self.jobs.len() > 1 {
                for (_, job) in self.jobs.iter().rev() {
                    *run = run.continue_as(job.clone()).await?;
                }
            }
            self.state = Some(State::Training(run));
        }
        let trainer = self.trainer()?;
        let position = Position { step: trainer.step_count(), steps: trainer.steps() };
        for (_, Job { name, experiment, folder, .. }) in &self.jobs {
            let file = RunFile { name: name.clone(), experiment: experiment.clone(), position };
            self.engine.store.write(&folder.join(RUN), serde_json::to_vec(&file)?)?;
        }
        Ok(Response::Saved { removed: self.store.take_changes(made) })
    }

    /// Saves, and leaves the followers to go on by themselves.
    pub async fn part(&mut self, made: &mut Files) -> Result<Response> {
        self.save(made).await.inspect(|_| self.jobs.truncate(1))
    }

    /// Scores a run that has made its last update.
    pub async fn finish(&mut self, made: &mut Files) -> Result<Response> {
        let job = &self.jobs[0].1;
        let outcome = match &mut self.state {
            Some(State::Training(run)) => {
                run.save().await?;
                run.finish(Results::ReportOnly).await?
            }
            _ => job.outcome(&self.engine, &open_device(false).await?).await?,
        };
        self.engine.store.write(&job.folder.join(OUTCOME), serde_json::to_vec(&outcome)?)?;
        // From here on it answers with the weights that were scored.
        (self.state, self.copy) = (None, None);
        let job = runs::job(&self.engine, self.jobs[0].0)?;
        self.state = Some(State::Finished(job.trainer(&self.engine, &Device::flex())?.into()));
        self.save(made).await
    }

    /// The model on the CPU.
    async fn answering(&mut self) -> Result<&mut Trainer> {
        if !self.uses_the_gpu() {
            return self.trainer();
        }
        let copy = match self.copy.take() {
            Some(copy) => copy,
            None => self.trainer()?.copy_for_questions(&Device::flex()).await?,
        };
        Ok(self.copy.insert(copy))
    }

    pub async fn answer(&mut self, run: usize, question: &Question) -> Result<Answer> {
        let follower = self.jobs[1..].iter().find(|(other, _)| *other == run);
        let Some(asked) = follower.map(|(_, job)| job.experiment.clone()) else {
            return Ok(self.answering().await?.answer(question).await?);
        };
        let own = self.jobs[0].1.experiment.clone();
        let trainer = self.answering().await?;
        trainer.continue_as(&asked)?;
        let answer = trainer.answer(question).await;
        trainer.continue_as(&own)?;
        Ok(answer?)
    }
}
