//! The `adapbridge` command.

mod args;
mod bert;
mod chat;
mod compare;
mod completions;
mod devices;
mod evaluate;
mod export;
mod files;
mod generate;
mod hub;
mod inspect;
mod interrupt;
mod lock;
mod output;
mod parquet;
mod prepare;
mod pretrained;
mod profile;
mod progress;
mod ranks;
mod score;
mod session;
mod settings;
mod source;
mod train;

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    process::ExitCode,
    rc::Rc,
    sync::LazyLock,
    time::{Duration, Instant, UNIX_EPOCH},
};

use adapbridge_engine::{Engine, EngineError, Host};
use adapbridge_model::sampler::Registry;
use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand};
use xxhash_rust::xxh3::Xxh3;

use pretrained::Purpose;
use ranks::Team;

/// A step allocates and frees megabytes of activations, which the system allocator would hand back
/// to the kernel each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// See, teach and research exposure bias.
///
/// With no command it compares teacher forcing with AdapBridge on a shipped corpus.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Train one model, or resume an unfinished --out
    Train(train::Train),
    /// Train the same experiment under several samplers, or resume or add to an --out
    Compare(compare::Compare),
    /// Reply to each line of standard input
    Generate(generate::Generate),
    /// Type a line, and see the reply of each run side by side
    Chat(chat::Chat),
    /// Score a run or a whole comparison again, under any decoding
    Evaluate(evaluate::Evaluate),
    /// Show one pair's two passes: what a run predicts, and what its sampler feeds it
    Inspect(inspect::Inspect),
    /// Write a run as a folder that Hugging Face's transformers loads
    Export(export::Export),
    /// Score any system's output against references
    Score(score::Score),
    /// Read a corpus, report on it, and clean and split it
    Prepare(prepare::Prepare),
    /// List the GPU adapters, and check their kernels against the CPU
    Devices(devices::Devices),
    /// Print a script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    fn training_flags(&self) -> Option<&args::Training> {
        match self {
            Self::Train(train) => Some(&train.flags),
            Self::Compare(compare) => Some(&compare.flags),
            _ => None,
        }
    }

    /// Fetches the pretrained models that it names, and names their folders in their place.
    fn locate_models(&mut self) -> Result<()> {
        let models: Vec<_> = match self {
            Self::Train(train::Train { flags, .. })
            | Self::Compare(compare::Compare { flags, .. }) => {
                flags
                    .from
                    .iter_mut()
                    .try_for_each(|it| pretrained::locate(it, Purpose::Training))?;
                flags.testing.truth.iter_mut().collect()
            }
            Self::Generate(generate::Generate { model, .. })
            | Self::Export(export::Export { model, .. }) => vec![&mut model.run],
            Self::Chat(it) => it.runs.iter_mut().collect(),
            Self::Evaluate(it) => it.testing.truth.iter_mut().chain([&mut it.model.run]).collect(),
            Self::Inspect(it) => it.truth.iter_mut().chain([&mut it.run]).collect(),
            _ => Vec::new(),
        };
        models.into_iter().try_for_each(|it| pretrained::locate(it, Purpose::Running))
    }
}

/// A hash of this program, which any edit to a sampler changes.
fn build() -> io::Result<String> {
    let program = File::open(std::env::current_exe()?)?;
    let (mut program, mut hasher) = (BufReader::with_capacity(1 << 18, program), Xxh3::new());
    while let bytes @ [_, ..] = program.fill_buf()? {
        hasher.update(bytes);
        let length = bytes.len();
        program.consume(length);
    }
    Ok(format!("{:016x}", hasher.digest()))
}

fn now() -> f64 {
    static START: LazyLock<(Duration, Instant)> =
        LazyLock::new(|| (UNIX_EPOCH.elapsed().unwrap_or_default(), Instant::now()));
    (START.0 + START.1.elapsed()).as_secs_f64()
}

async fn run(mut command: Command, team: Option<&Team>) -> Result<()> {
    // The hash is taken first of all, since the file may be rebuilt during a long command.
    let build = command.training_flags().map(|_| build()).transpose();
    let build = build.context("cannot read this program, to record its build")?.unwrap_or_default();
    let host = Host { registry: Registry::standard(), build, now, note: |it| output::note(it) };
    let engine = &Engine::new(Rc::new(files::Files), host);
    if let Some(team) = team.filter(|team| !team.leads()) {
        return ranks::follow(team, engine).await;
    }
    command.locate_models()?;
    match command {
        // The boxed futures are too large for a thread's stack in a debug build.
        Command::Train(arguments) => Box::pin(train::run(arguments, engine, team)).await,
        Command::Compare(arguments) => Box::pin(compare::run(arguments, engine, team)).await,
        Command::Generate(arguments) => generate::run(arguments, engine).await,
        Command::Chat(arguments) => chat::run(arguments, engine).await,
        Command::Evaluate(arguments) => Box::pin(evaluate::run(arguments, engine)).await,
        Command::Inspect(arguments) => inspect::run(arguments, engine).await,
        Command::Export(arguments) => export::run(arguments, engine).await,
        Command::Score(arguments) => score::run(arguments),
        Command::Prepare(arguments) => prepare::run(arguments),
        Command::Devices(arguments) => devices::run(arguments).await,
        Command::Completions { shell } => completions::run(shell, Arguments::command()),
    }
}

fn main() -> ExitCode {
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // With no desktop, Mesa's device-selection layer prints lines that read as our errors.
        // SAFETY: no other thread has started.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    let default = || {
        Arguments::parse_from(["adapbridge", "compare", "--samplers", "teacher,adapbridge,reward"])
            .command
    };
    let command = Arguments::parse().command.or_else(default).expect("the default is a command");
    let patience = command.training_flags().map_or(args::RANK_TIMEOUT, |flags| flags.rank_timeout);
    let team =
        match Team::connect(Duration::from_secs(patience), command.training_flags().is_some()) {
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
    let advice = match error.downcast_ref() {
        Some(EngineError::Occupied(_)) => "; choose another --out",
        Some(EngineError::CannotResume(_)) => {
            ". `generate` and `evaluate` take them with --checkpoint. To start again, choose another \
             --out, or in a comparison add --retrain"
        }
        Some(EngineError::DataNotFound(_)) => {
            ". If the run's data has moved, name it with --data, --valid and --test. `evaluate` also \
             takes any other --test"
        }
        _ => "",
    };
    output::complain(format!("error: {error:#}{advice}"));
    if error.is::<interrupt::Interrupted>() { interrupt::STATUS } else { 1 }
}
