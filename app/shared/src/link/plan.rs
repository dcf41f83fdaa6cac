//! The runs that a setup describes. Only the worker calls this, which keeps TOML out of the page.

use super::{OWN, Setup};
use crate::protocol::{Position, RunFile};
use adapbridge_lab::experiment::{
    Experiment, ExperimentError, Model, Named, Preset, SamplerInfo, Variant, parse_assignment,
    parse_value,
};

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

impl Setup {
    /// The runs, seed by seed. `own` names the visitor's files.
    pub fn plan(
        &self,
        registered: &[SamplerInfo],
        own: &[String],
    ) -> Result<Vec<RunFile>, PlanError> {
        let data = if self.data == OWN { own.to_vec() } else { vec![self.data.clone()] };
        if data.is_empty() {
            return Err(PlanError::NoCorpus);
        }
        let mut first =
            self.first_seed(&Experiment::new(&data, Some(&self.preset))?, registered)?;
        let traces_chosen = self.settings().any(|line| line.contains("trace_every"));
        for RunFile { experiment, .. } in &mut first {
            let read = &experiment.data;
            if read.train != data || !read.valid.is_empty() || !read.test.is_empty() {
                return Err(PlanError::OtherData);
            }
            if !traces_chosen {
                // A length in epochs becomes steps only once the corpus is read.
                let steps = Some(experiment.training.steps).filter(|&steps| steps > 0);
                experiment.training.trace_every = steps.unwrap_or(1000).div_ceil(TRACES_IN_A_RUN);
            }
        }
        let seeds = self.seeds.trim().parse().ok().filter(|seeds| (1..=MOST_SEEDS).contains(seeds));
        let seeds = seeds.ok_or_else(|| ExperimentError::BadSetting {
            key: "seeds".into(),
            reason: format!("give a whole number from 1 to {MOST_SEEDS}"),
        })?;
        let reseeded = |later: u32| {
            first.iter().cloned().map(move |mut run| {
                run.experiment.seed = run.experiment.seed.wrapping_add(later);
                run
            })
        };
        Ok((0..seeds).flat_map(reseeded).collect())
    }

    /// In the registry's order, so that teacher forcing is the baseline whenever it is chosen.
    fn first_seed(
        &self,
        start: &Experiment,
        registered: &[SamplerInfo],
    ) -> Result<Vec<RunFile>, PlanError> {
        let mut samplers: Vec<_> = registered.iter().map(|info| info.defaults.clone()).collect();
        Preset::named(&self.preset)?.tune(&mut samplers);
        let mut variants = Variant::list(&self.samplers.join(","))?;
        variants.sort_by_key(|variant| samplers.iter().position(|it| it.name == variant.sampler));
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
        let run = |Named { name, experiment }| RunFile {
            name,
            position: Position { step: 0, steps: experiment.training.steps },
            experiment,
        };
        Ok(start.compared(&samplers, &variants, &assignments)?.runs.into_iter().map(run).collect())
    }
}

/// About the bytes that a run takes in a worker: weights, gradients and Adam's two moments, a
/// checkpoint on its way in or out, and the activations of one pass.
pub fn memory_needed(Experiment { model, data, training, .. }: &Experiment) -> u64 {
    let (width, hidden) = (model.width as u64, model.feed_forward as u64);
    let (encoder, decoder) = (model.encoder_layers as u64, model.decoder_layers as u64);
    let weights = width * (data.vocabulary as u64 + (4 * encoder + 8 * decoder) * width)
        + 2 * (encoder + decoder) * width * hidden;
    let rows = (2 * training.batch_tokens).min(Model::CPU_ROWS) as u64;
    28 * weights + rows * model.bytes_a_row()
}
