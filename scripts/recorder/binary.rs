//! Runs a link's comparison with the command line, and reads what that leaves.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use adapbridge_app_shared::link::Setup;
use adapbridge_lab::{
    experiment::{Experiment, Named, file},
    metrics::outcome::Outcome,
};
use adapbridge_model::sampler::Registry;
use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

const KEPT: &str = "runs/record";
/// The number of seeds in a race or a range.
const SEEDS: u32 = 10;

#[derive(Clone)]
pub struct Binary {
    path: PathBuf,
    device: String,
}

/// One seed of a comparison.
pub struct Compared {
    pub folder: PathBuf,
    /// Each run's outcome, without its sample replies.
    pub outcomes: Vec<Outcome>,
}

impl Compared {
    pub fn run_folder(&self, name: &str) -> PathBuf {
        self.folder.join(file::run_name(name, self.outcomes[0].experiment.seed))
    }
}

impl Binary {
    pub fn new(path: PathBuf) -> Self {
        Self { path, device: "cpu".into() }
    }

    pub fn on(&self, device: &str) -> Self {
        Self { device: device.into(), ..self.clone() }
    }

    /// Runs a command and parses what it prints under `--json`. It gets one thread, because
    /// several run at once.
    pub fn json(&self, arguments: &[&str]) -> Result<Value> {
        let mut command = Command::new(&self.path);
        command.args(arguments).args(["--device", &self.device, "--json"]);
        command.env("RAYON_NUM_THREADS", "1");
        let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{command:?} failed:\n{said}");
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    /// Runs the comparison under each of [`SEEDS`] seeds, from the setup's own on.
    pub fn seeds(&self, setup: &Setup) -> Result<Vec<Compared>> {
        let first: u32 = setup.seed.parse().context("the seed is no whole number")?;
        let reseeded =
            |later| Setup { seed: first.wrapping_add(later).to_string(), ..setup.clone() };
        (0..SEEDS).into_par_iter().map(|later| self.compare(&reseeded(later))).collect()
    }

    /// Runs the comparison under the setup's first seed.
    pub fn compare(&self, setup: &Setup) -> Result<Compared> {
        let setup = Setup { seeds: "1".into(), device: Default::default(), ..setup.clone() };
        let planned = setup.runs(&Registry::standard().samplers(), &[])?;
        let query = setup.to_query();
        let folder = format!("{KEPT}/{}-{:016x}", setup.data, xxh3_64(query.as_bytes()));
        let samplers = setup.samplers.join(",");
        let mut arguments = vec!["compare", "--retrain", "--out", &folder];
        arguments.extend(["--data", &setup.data, "--preset", &setup.preset]);
        arguments.extend(["--steps", &setup.steps, "--seed", &setup.seed, "--samplers", &samplers]);
        arguments.extend(setup.settings().flat_map(|setting| ["--set", setting]));
        eprintln!("{query}");
        let printed = self.json(&arguments)?;

        let outcome = |run| outcome(Path::new(&folder), run, &printed);
        let outcomes = planned.into_iter().map(outcome).collect::<Result<_>>()?;
        Ok(Compared { folder: folder.into(), outcomes })
    }
}

/// Fails unless the command line trained what the page would.
fn outcome(folder: &Path, planned: Named, printed: &Value) -> Result<Outcome> {
    let Named { name, experiment: planned } = planned;
    let folder = folder.join(file::run_name(&name, planned.seed));
    let experiment = Experiment::from_toml(&read(&folder.join(file::EXPERIMENT))?)?;
    if let Some(difference) = experiment.difference(&planned) {
        bail!("{} is not the page's run: {difference}", folder.display());
    }
    let log = read(&folder.join(file::METRICS))?;
    Ok(Outcome {
        summary: serde_json::from_value(printed["samplers"][&name].clone())?,
        records: log.lines().map(serde_json::from_str).collect::<Result<_, _>>()?,
        samples: Vec::new(),
        name,
        experiment,
    })
}

pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}
