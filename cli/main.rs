//! The `adapbridge` command.

mod args;
mod bert;
mod compare;
mod completions;
mod data;
mod evaluate;
mod export;
mod folder;
mod generate;
mod inspect;
mod interrupt;
mod output;
mod prepare;
mod progress;
mod score;
mod settings;
mod train;

use std::process::ExitCode;

use adapbridge_model::sampler::Registry;
use anyhow::Result;
use clap::Parser;

use args::{Arguments, Command};

/// A step allocates and frees megabytes of activations, which the system allocator would hand back
/// to the kernel each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

async fn run(command: Command) -> Result<()> {
    let registry = Registry::standard();
    match command {
        Command::Train(arguments) => train::run(arguments, &registry).await,
        Command::Compare(arguments) => compare::run(arguments, &registry).await,
        Command::Generate(arguments) => generate::run(arguments).await,
        Command::Evaluate(arguments) => evaluate::run(arguments).await,
        Command::Inspect(arguments) => inspect::run(arguments, &registry).await,
        Command::Score(arguments) => score::run(arguments),
        Command::Prepare(arguments) => prepare::run(arguments),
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
    // On one of the pool's own threads, a parallel kernel starts without a hand-over.
    let Err(error) = rayon::scope(|_| futures::executor::block_on(run(command))) else {
        return ExitCode::SUCCESS;
    };
    if error.is::<output::ReaderLeft>() {
        return ExitCode::SUCCESS;
    }
    output::note(format!("error: {error:#}"));
    ExitCode::from(if error.is::<interrupt::Interrupted>() { interrupt::STATUS } else { 1 })
}
