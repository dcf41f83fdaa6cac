//! Training on several ranks. Rank 0 leads: it runs the command as it would alone, and only it
//! writes. The others wait for its orders, and take part in its training steps.

mod allotment;
mod follow;
mod launcher;
#[cfg(feature = "mpi")]
mod mpi;

use std::{
    env,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use adapbridge_engine::{OpenDevice, OpenRun};
use adapbridge_lab::experiment::{DeviceChoice, DeviceReport};
use adapbridge_model::{Ranks, Trainer, device};
use anyhow::{Result, anyhow, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::output::{self, note};
pub use follow::follow;
use launcher::Launch;

/// What carries bytes between the ranks. Every call has a time limit.
trait Link: Ranks {
    /// Gives every rank the `bytes` of rank `from`.
    fn broadcast(&self, from: usize, bytes: &mut Vec<u8>);
    /// The others sleep in this call until rank 0 makes it, for as long as it shows signs of life.
    fn wake_followers(&self);
    fn host(&self) -> String;
    /// Every rank leaves together.
    fn close(&self);
    /// Ends every rank, wherever it is.
    fn abort(&self, status: u8);
}

#[derive(Serialize, Deserialize)]
enum Order {
    Open(DeviceChoice),
    /// Train up to this step. The tokeniser, the resume state and a fork's ancestors' contexts follow.
    Train(u64),
    Leave,
}

/// Whether the run is at step `until`, or at its end.
pub fn has_reached(trainer: &Trainer, until: u64) -> bool {
    trainer.is_finished() || trainer.step_count() >= until
}

/// This rank's end of the job.
pub struct Team {
    link: Arc<dyn Link>,
    /// Whether the others are in training steps, and so cannot take an order.
    stepping: AtomicBool,
}

impl Team {
    /// `None` unless this process was started as one of several ranks. It shares out the CPU's
    /// cores, so it comes before any parallel work.
    ///
    /// Slurm's tasks are ranks only if this build has MPI, and they all have one command that `trains`.
    pub fn connect(patience: Duration, trains: bool) -> Result<Option<Self>> {
        let Some(Launch { processes: launched, may_be_separate }) = launcher::launch() else {
            return Ok(None);
        };
        let separately = |reason| {
            note(format!("each of Slurm's {launched} tasks is a job of its own, as {reason}"));
            Ok(None)
        };
        if may_be_separate && !trains {
            return Ok(None);
        } else if may_be_separate && !cfg!(feature = "mpi") {
            return separately("this build has no MPI (`--features mpi`)");
        }
        let team = Self { link: connect(launched, patience)?, stepping: AtomicBool::new(false) };
        ensure!(
            team.link.count() == launched,
            "{launched} ranks were started, and MPI finds {}: the launcher belongs to another MPI \
             library than the one that this program was built with",
            team.link.count()
        );
        let command = format!("{:?} {:?}", env::current_dir().ok(), env::args_os());
        if may_be_separate && team.gather(&command).iter().any(|other| *other != command) {
            team.link.close();
            return separately("their commands differ");
        }
        if !team.leads() {
            output::keep_quiet();
        }
        let own = (team.link.host(), allotment::cores());
        allotment::share_cores(team.gather(&own).iter().filter(|&other| *other == own).count());
        Ok(Some(team))
    }

    pub fn leads(&self) -> bool {
        self.link.rank() == 0
    }

    /// Opens a device on every rank, and returns this one's.
    pub async fn open(&self, choice: DeviceChoice, build: &str) -> Result<OpenDevice> {
        self.order(&Order::Open(choice));
        self.open_device(choice, build).await
    }

    /// Brings the others to where `run` stands, to share its steps up to `until`.
    pub async fn start_steps(&self, run: &mut OpenRun, until: u64) -> Result<()> {
        let OpenRun { job, trainer, .. } = run;
        let mut ancestors = job.ancestors.as_ref().map(|it| it.to_bytes()).unwrap_or_default();
        let mut tokenizer = trainer.dataset().vocabulary.to_json()?.into_bytes();
        let mut state = Vec::new();
        trainer.save(&mut state, Some(0)).await?;
        self.order(&Order::Train(until));
        self.link.broadcast(0, &mut tokenizer);
        self.link.broadcast(0, &mut state);
        self.link.broadcast(0, &mut ancestors);
        self.fail_together(Ok(()))?;
        self.join(trainer);
        Ok(())
    }

    /// Whether `own` is true on any rank. Each asks once after each step.
    pub fn any(&self, own: bool) -> bool {
        let mut votes = [f64::from(own)];
        self.link.total(&mut votes);
        votes[0] > 0.0
    }

    /// Every rank has made the last of its steps.
    pub fn end_steps(&self) {
        self.stepping.store(false, Relaxed);
    }

    /// Ends this rank's part in a job that exits with `status`.
    pub fn leave(&self, status: u8) {
        if self.stepping.load(Relaxed) || (status != 0 && !self.leads()) {
            // The launcher will signal every rank, which is no interruption to report.
            output::keep_quiet();
            return self.link.abort(status);
        }
        if self.leads() {
            self.order(&Order::Leave);
        }
        self.link.close();
    }

    fn join(&self, trainer: &mut Trainer) {
        trainer.join(self.link.clone());
        self.stepping.store(true, Relaxed);
    }

    fn order(&self, order: &Order) {
        self.link.wake_followers();
        self.tell(0, order);
    }

    fn await_order(&self) -> Order {
        self.link.wake_followers();
        self.tell(0, &Order::Leave)
    }

    /// The value of rank `from`.
    fn tell<T: Serialize + DeserializeOwned>(&self, from: usize, own: &T) -> T {
        const SAME: &str = "every rank is the same program";
        let mut bytes = serde_json::to_vec(own).expect(SAME);
        self.link.broadcast(from, &mut bytes);
        serde_json::from_slice(&bytes).expect(SAME)
    }

    fn gather<T: Serialize + DeserializeOwned>(&self, own: &T) -> Vec<T> {
        (0..self.link.count()).map(|from| self.tell(from, own)).collect()
    }

    /// Fails on every rank if it has failed on any, so that they can end in good order.
    fn fail_together<T>(&self, own: Result<T>) -> Result<T> {
        let failure =
            |error| format!("rank {} on {}: {error:#}", self.link.rank(), self.link.host());
        match self.gather(&own.as_ref().err().map(failure)).into_iter().flatten().next() {
            Some(failure) => Err(anyhow!(failure)),
            None => own,
        }
    }

    async fn open_device(&self, choice: DeviceChoice, build: &str) -> Result<OpenDevice> {
        let builds = self.gather(&build.to_string());
        let other = builds.iter().position(|other| *other != builds[0]).unwrap_or(0);
        ensure!(other == 0, "rank {other} runs another build of adapbridge than rank 0");

        let views = self.gather(&allotment::VisibleGpus::new(self.link.host(), choice).await);
        let choices = allotment::assign(&views, choice)?;
        let (device, report) =
            self.fail_together(device::open(choices[self.link.rank()]).await.map_err(Into::into))?;
        let reports = self.gather(&report);
        for (rank, DeviceReport { name, reason, .. }) in reports.iter().enumerate() {
            let reason = if choices[rank] == choice { reason } else { &choices[rank].to_string() };
            note(format!("rank {rank} on {}: {name} ({reason})", views[rank].host));
        }
        Ok(OpenDevice { device, name: report.name })
    }
}

#[cfg(feature = "mpi")]
fn connect(_: usize, patience: Duration) -> Result<Arc<dyn Link>> {
    Ok(Arc::new(mpi::World::join(patience)?))
}

#[cfg(not(feature = "mpi"))]
fn connect(launched: usize, _: Duration) -> Result<Arc<dyn Link>> {
    anyhow::bail!(
        "this build has no MPI, so its {launched} ranks would each do the whole job; build it with \
         `--features mpi`, or start one process"
    )
}
