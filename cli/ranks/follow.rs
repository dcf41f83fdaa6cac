//! What every rank but the first does.

use std::path::Path;

use adapbridge_model::{Device, Trainer, checkpoint::Checkpoint, sampler::Registry};
use anyhow::{Context, Result, ensure};

use super::{Order, Team};
use crate::{
    interrupt::{self, Watch},
    train::{self, Jobs},
};

/// Carries out rank 0's orders. Whatever fails on every rank alike is left for rank 0 to report.
pub async fn follow(team: &Team, registry: &Registry) -> Result<()> {
    let build = train::build()?;
    // A signal may come late, when rank 0 is already saving. Leaving then would end the whole job.
    let watch = Watch::start();
    interrupt::install();
    let (mut jobs, mut device) = (Jobs::default(), Device::flex());
    loop {
        match team.await_order() {
            Order::Open(choice) => {
                device = team.take_seat(choice, &build).await.map_or(device, |(device, _)| device);
            }
            Order::Train(until) => {
                if let Ok(trainer) = team.roll_call(receive(team, &mut jobs, registry, &device)) {
                    let trained = take_steps(team, trainer, until, &watch).await;
                    trained.with_context(|| {
                        format!("rank {} on {}", team.link.rank(), team.link.host())
                    })?;
                }
            }
            Order::Leave => return Ok(()),
        }
    }
}

/// A trainer like rank 0's. Only the data is read here: the run folder need not be shared.
fn receive(team: &Team, jobs: &mut Jobs, registry: &Registry, device: &Device) -> Result<Trainer> {
    let [tokenizer, state] = [(); 2].map(|()| {
        let mut bytes = Vec::new();
        team.link.broadcast(0, &mut bytes);
        bytes
    });
    let state = Checkpoint::parse(&state)?;
    let (header, experiment) = (&state.header, &state.header.experiment);
    let dataset = jobs.dataset(experiment, Some(tokenizer), Some(header), Path::new("rank 0"))?;
    ensure!(header.was_trained_on(dataset.fingerprint), "its data differs from rank 0's");
    Ok(Trainer::new(experiment, dataset, registry, Some(&state), device, || 0.0)?)
}

async fn take_steps(team: &Team, mut trainer: Trainer, until: u64, watch: &Watch) -> Result<()> {
    team.join(&mut trainer);
    let mut stopping = false;
    while !stopping && !train::has_reached(&trainer, until) {
        trainer.step().await?;
        stopping = team.any(watch.signalled());
    }
    team.dismiss();
    Ok(())
}
