//! The names in a run folder, which the command line and the page both read and write.

pub const EXPERIMENT: &str = "experiment.toml";
pub const TOKENIZER: &str = "tokenizer.json";
/// A folder that has it is finished.
pub const MODEL: &str = "model.safetensors";
pub const STATE: &str = "resume.safetensors";
pub const METRICS: &str = "metrics.jsonl";
pub const REPORT: &str = "report.html";
/// A finished run's scores and replies, which spare a comparison from decoding them again.
pub const SCORES: &str = "scores.json";
/// Hashes of the contexts that a run's weights were trained on, in this run or in its ancestors.
pub const TRAINED_CONTEXTS: &str = "trained-contexts.bin";
/// The same for a fork's ancestors alone, which decide what it may hold out.
pub const ANCESTOR_CONTEXTS: &str = "ancestor-contexts.bin";
/// The list of a comparison's runs.
pub const COMPARISON: &str = "comparison.json";
/// A folder of weights from validations.
pub const CHECKPOINTS: &str = "checkpoints";
/// A comparison's folder of teacher-forced starts.
pub const SHARED: &str = "shared";
/// Where `--retrain` moves a run to, under the name of its build.
pub const SUPERSEDED: &str = "superseded";

/// The folder of one run in a comparison.
pub fn run_name(name: &str, seed: u32) -> String {
    format!("{name}-seed{seed}")
}

/// The file in [`CHECKPOINTS`] that holds the weights after `step` updates.
pub fn checkpoint_name(step: u64) -> String {
    format!("step-{step}.safetensors")
}

/// The step of a file in [`CHECKPOINTS`], if its name is one of ours.
pub fn checkpoint_step(name: &str) -> Option<u64> {
    let step = name.trim_matches(|it: char| !it.is_ascii_digit()).parse().ok()?;
    (checkpoint_name(step) == name).then_some(step)
}
