//! The `adapbridge` command.

mod args;
mod bert;
mod compare;
mod completions;
mod data;
mod devices;
mod evaluate;
mod folder;
mod generate;
mod inspect;
mod interrupt;
mod output;
mod prepare;
mod progress;
mod ranks;
mod score;
mod settings;
mod train;

use std::process::ExitCode;

use adapbridge_model::sampler::Registry;
use anyhow::Result;
use clap::Parser;

use args::{Arguments, Command};
use ranks::Team;

/// A step allocates and frees megabytes of activations, which the system allocator would hand back
/// to the kernel each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

async fn run(command: Command, team: Option<&Team>) -> Result<()> {
    let registry = Registry::standard();
    if let Some(team) = team.filter(|team| !team.leads()) {
        return ranks::follow(team, &registry).await;
    }
    match command {
        Command::Train(arguments) => train::run(arguments, &registry, team).await,
        Command::Compare(arguments) => compare::run(arguments, &registry, team).await,
        Command::Generate(arguments) => generate::run(arguments).await,
        Command::Evaluate(arguments) => evaluate::run(arguments).await,
        Command::Inspect(arguments) => inspect::run(arguments, &registry).await,
        Command::Score(arguments) => score::run(arguments),
        Command::Prepare(arguments) => prepare::run(arguments),
        Command::Devices(arguments) => devices::run(arguments).await,
        Command::Completions { shell } => completions::run(shell),
    }
}

fn main() -> ExitCode {
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // With no desktop, Mesa's device-selection layer prints lines that read as our errors.
        // SAFETY: no other thread has started.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    let command = Arguments::parse().command.unwrap_or_else(Command::short_comparison);
    let team = match Team::connect(command.rank_timeout()) {
        Ok(team) => team,
        Err(error) => return report(error).into(),
    };
    // On one of the pool's own threads, a parallel kernel starts without a hand-over.
    let result = rayon::scope(|_| futures::executor::block_on(run(command, team.as_ref())));
    let status = result.map_or_else(report, |()| 0);
    if let Some(team) = team {
        team.leave(status);
    }
    status.into()
}

/// Says what went wrong, and returns the exit status.
fn report(error: anyhow::Error) -> u8 {
    if error.is::<output::ReaderLeft>() {
        return 0;
    }
    output::complain(format!("error: {error:#}"));
    if error.is::<interrupt::Interrupted>() { interrupt::STATUS } else { 1 }
}
