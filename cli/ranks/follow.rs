//! What every rank but the first does.

use std::rc::Rc;

use adapbridge_engine::Engine;
use adapbridge_lab::corpus::ContextSet;
use adapbridge_model::{Device, Trainer, checkpoint::Checkpoint};
use anyhow::{Context, Result, anyhow};

use super::{Order, Team, has_reached};
use crate::interrupt::{self, Watch};

/// Carries out rank 0's orders. Whatever fails on every rank alike is left for rank 0 to report.
pub async fn follow(team: &Team, engine: &Engine) -> Result<()> {
    // A signal may come late, when rank 0 is already saving. Leaving then would end the whole job.
    let watch = Watch::start();
    interrupt::install();
    let mut device = Device::flex();
    loop {
        match team.await_order() {
            Order::Open(choice) => {
                device = team
                    .open_device(choice, &engine.host.build)
                    .await
                    .map_or(device, |it| it.device);
            }
            Order::Train(until) => {
                if let Ok(trainer) = team.fail_together(receive(team, engine, &device)) {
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

/// A trainer like rank 0's. Only the data and any truth are read here: the run folder need not be shared.
fn receive(team: &Team, engine: &Engine, device: &Device) -> Result<Trainer> {
    let [tokenizer, state, ancestors] = [(); 3].map(|()| {
        let mut bytes = Vec::new();
        team.link.broadcast(0, &mut bytes);
        bytes
    });
    let state = Checkpoint::parse(&state)?;
    let (header, experiment) = (&state.header, &state.header.experiment);
    let ancestors = ContextSet::from_bytes(&ancestors).map(Rc::new);
    let dataset = (engine.dataset(experiment, Some(tokenizer), ancestors, Some(header)))
        .map_err(|error| anyhow!("its data differs from rank 0's: {error}"))?;
    let mut trainer =
        Trainer::new(experiment, dataset, &engine.host.registry, Some(&state), device, || 0.0)?;
    engine.give_truth(&mut trainer)?;
    Ok(trainer)
}

async fn take_steps(team: &Team, mut trainer: Trainer, until: u64, watch: &Watch) -> Result<()> {
    team.join(&mut trainer);
    let mut stopping = false;
    while !stopping && !has_reached(&trainer, until) {
        trainer.step().await?;
        stopping = team.any(watch.signalled());
    }
    team.end_steps();
    Ok(())
}
