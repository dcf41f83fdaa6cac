//! The runs that a setup describes. Only the worker calls this, which keeps TOML out of the page.

use adapbridge_lab::experiment::{
    Experiment, ExperimentError, Model, Named, Role, SamplerInfo, Setting, Value, Variant,
    parse_assignment, parse_value,
};

use super::{OWN, Setup};

const TRACES_IN_A_RUN: u64 = 20;
const MOST_SEEDS: u32 = 100;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum PlanError {
    #[error(transparent)]
    Experiment(#[from] ExperimentError),
    #[error("choose at least one sampler")]
    NoSampler,
    #[error("the page cannot set `train`, `valid` or `test`: it splits the chosen corpus")]
    OtherData,
    #[error("there is no corpus of your own yet: drop, choose or paste one")]
    NoCorpus,
}

/// What a setup asks the engine for.
#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    pub data: Vec<String>,
    /// In the registry's order, so that teacher forcing is the baseline whenever it is chosen.
    pub variants: Vec<Variant>,
    pub assignments: Vec<(String, Value)>,
    pub seeds: u32,
}

impl Setup {
    /// `own` names the visitor's files.
    pub fn plan(&self, registered: &[SamplerInfo], own: &[String]) -> Result<Plan, PlanError> {
        let data = if self.data == OWN { own.to_vec() } else { vec![self.data.clone()] };
        if data.is_empty() {
            return Err(PlanError::NoCorpus);
        }
        let mut variants = Variant::list(&self.samplers.join(","))?;
        variants.sort_by_key(|it| {
            registered
                .iter()
                .position(|info| info.defaults.name == it.sampler)
                .unwrap_or(usize::MAX)
        });
        if variants.is_empty() {
            return Err(PlanError::NoSampler);
        }
        let mut assignments = vec![
            ("steps".into(), parse_value(&self.steps)),
            ("seed".into(), parse_value(&self.seed)),
        ];
        for line in self.settings() {
            assignments.push(parse_assignment(line)?);
        }
        let all = assignments.iter().chain(variants.iter().flat_map(|variant| &variant.settings));
        let mut settings = all.filter_map(|(key, _)| Setting::find(key.rsplit('.').next()?));
        if settings.any(|setting| setting.role == Role::Files) {
            return Err(PlanError::OtherData);
        }
        let seeds = self.seeds.trim().parse().ok().filter(|seeds| (1..=MOST_SEEDS).contains(seeds));
        let seeds = seeds.ok_or_else(|| ExperimentError::BadSetting {
            key: "seeds".into(),
            reason: format!("give a whole number from 1 to {MOST_SEEDS}"),
        })?;
        Ok(Plan { data, variants, assignments, seeds })
    }

    /// The runs of the first seed, before any default is fitted to the data.
    pub fn runs(
        &self,
        registered: &[SamplerInfo],
        own: &[String],
    ) -> Result<Vec<Named>, PlanError> {
        let Plan { data, variants, assignments, .. } = self.plan(registered, own)?;
        let samplers: Vec<_> = registered.iter().map(|info| info.defaults.clone()).collect();
        Ok(Experiment::new(&data, Some(&self.preset))?.compared(
            &samplers,
            &variants,
            &assignments,
        )?)
    }

    /// Has a run record the traces that the page shows, unless the visitor has chosen how often.
    pub fn add_traces(&self, Experiment { training, .. }: &mut Experiment) {
        if !self.settings().any(|line| line.contains("trace_every")) {
            // A length in epochs becomes steps only once the corpus is read.
            let steps = Some(training.steps).filter(|&steps| steps > 0).unwrap_or(1000);
            training.trace_every = steps.div_ceil(TRACES_IN_A_RUN);
        }
    }
}

/// About the bytes that a run takes in a worker: weights, gradients and Adam's two moments, a
/// checkpoint on its way in or out, and the activations of one pass.
pub fn memory_needed(Experiment { model, data, training, .. }: &Experiment) -> u64 {
    let rows = (2 * training.batch_tokens).min(Model::CPU_ROWS) as u64;
    28 * model.weights(data.vocabulary) + rows * model.bytes_a_row()
}
