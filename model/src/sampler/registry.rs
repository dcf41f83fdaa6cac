//! The samplers and objectives that the command line and the page offer.

use adapbridge_lab::{
    event::Levels,
    experiment::{ExperimentError, SamplerChoice, SamplerInfo, Table},
    schedule::Time,
};
use futures::{FutureExt, future::LocalBoxFuture};
use serde::{Serialize, de::DeserializeOwned};

use super::{
    Mix, Probe, Sampler, adapbridge::AdapBridge, confidence::Confidence,
    decoding_steps::DecodingSteps, noise::Noise, parallel::Parallel, scheduled::Scheduled,
    sentence_oracle::SentenceOracle, slips::Slips, teacher::Teacher, word_oracle::WordOracle,
};
use crate::{
    ModelError,
    batch::Batch,
    objective::{AnyObjective, Distil, Objective, Reward},
};

/// A [`Sampler`] behind a pointer, so that a trainer can hold one of any type.
pub trait AnySampler {
    fn levels(&self, time: Time) -> Levels;

    fn mix<'a>(
        &'a self,
        batch: &'a Batch,
        time: Time,
        model: &'a Probe,
    ) -> LocalBoxFuture<'a, Result<Mix, ModelError>>;
}

impl<S: Sampler> AnySampler for S {
    fn levels(&self, time: Time) -> Levels {
        Sampler::levels(self, time)
    }

    fn mix<'a>(
        &'a self,
        batch: &'a Batch,
        time: Time,
        model: &'a Probe,
    ) -> LocalBoxFuture<'a, Result<Mix, ModelError>> {
        Sampler::mix(self, batch, time, model).boxed_local()
    }
}

/// How a run is trained between the clock's `start` and `stop`.
pub(crate) struct Method {
    pub sampler: Box<dyn AnySampler>,
    /// `None` stands for the usual loss.
    pub objective: Option<Box<dyn AnyObjective>>,
}

impl Method {
    pub fn needs_truth(&self) -> bool {
        self.objective.as_ref().is_some_and(|objective| objective.needs_truth())
    }
}

type Builder<T> = fn(&Table) -> Result<Box<T>, ExperimentError>;

#[derive(Clone, Copy)]
enum Build {
    Sampler(Builder<dyn AnySampler>),
    Objective(Builder<dyn AnyObjective>),
}

/// Samplers and objectives by name, from which a trainer builds its experiment's method.
#[derive(Clone)]
pub struct Registry(Vec<(SamplerInfo, Build)>);

impl Registry {
    /// The samplers and objectives that ship with AdapBridge.
    pub fn standard() -> Self {
        Self(Vec::new())
            .with::<Teacher>()
            .with::<Scheduled>()
            .with::<WordOracle>()
            .with::<SentenceOracle>()
            .with::<AdapBridge>()
            .with::<Noise>()
            .with::<Slips>()
            .with::<Confidence>()
            .with::<DecodingSteps>()
            .with::<Parallel>()
            .with_objective::<Reward>()
            .with_objective::<Distil>()
    }

    /// Adds `S`, under its [name](Sampler::NAME).
    pub fn with<S: Sampler>(self) -> Self {
        let build = Build::Sampler(|given| Ok(Box::new(from_settings(given, S::validate)?)));
        self.add(S::NAME, S::ABOUT, default_settings::<S>(), build)
    }

    /// Adds `O`, under its [name](Objective::NAME).
    pub fn with_objective<O: Objective>(self) -> Self {
        let build = Build::Objective(|given| Ok(Box::new(from_settings(given, O::validate)?)));
        self.add(O::NAME, O::ABOUT, default_settings::<O>(), build)
    }

    fn add(mut self, name: &str, about: &str, settings: Table, build: Build) -> Self {
        let defaults = SamplerChoice { name: name.into(), settings };
        self.0.push((SamplerInfo { about: about.into(), defaults }, build));
        self
    }

    /// The description and default settings of each sampler and objective, in the order that they
    /// were added.
    pub fn samplers(&self) -> Vec<SamplerInfo> {
        self.0.iter().map(|(info, _)| info.clone()).collect()
    }

    /// The method of this name, such as `noise` or `noise+reward`, with its default settings.
    pub fn defaults(&self, name: &str) -> Result<SamplerChoice, ExperimentError> {
        let registered: Vec<_> = self.0.iter().map(|(info, _)| info.defaults.clone()).collect();
        SamplerChoice::find(&registered, name)
    }

    /// Checks a method's name and settings.
    pub fn validate(&self, choice: &SamplerChoice) -> Result<(), ExperimentError> {
        self.build(choice).map(drop)
    }

    /// Whether the method of this name has an objective.
    pub fn has_objective(&self, name: &str) -> bool {
        self.parts(name).any(|(_, build)| matches!(build, Build::Objective(_)))
    }

    /// Whether a method learns from a truth.
    pub fn needs_truth(&self, choice: &SamplerChoice) -> bool {
        self.build(choice).is_ok_and(|method| method.needs_truth())
    }

    fn parts(&self, name: &str) -> impl Iterator<Item = &(SamplerInfo, Build)> {
        SamplerChoice::parts(name)
            .filter_map(|part| self.0.iter().find(|it| it.0.defaults.name == part))
    }

    pub(crate) fn build(&self, choice: &SamplerChoice) -> Result<Method, ExperimentError> {
        let defaults = self.defaults(&choice.name)?.settings;
        if let Some(key) = choice.settings.keys().find(|key| !defaults.contains_key(*key)) {
            let known = defaults.keys().cloned().collect::<Vec<_>>().join(", ");
            return Err(ExperimentError::UnknownSetting { key: key.clone(), known });
        }
        let refuse = |reason: &str| {
            Err(ExperimentError::BadVariant { variant: choice.name.clone(), reason: reason.into() })
        };
        let (mut sampler, mut objective, mut settings) = (None, None, 0);
        for (SamplerInfo { defaults, .. }, build) in self.parts(&choice.name) {
            let mut given = choice.settings.clone();
            given.retain(|key, _| defaults.settings.contains_key(key));
            settings += defaults.settings.len();
            let is_second = match build {
                Build::Sampler(build) => sampler.replace(build(&given)?).is_some(),
                Build::Objective(build) => objective.replace(build(&given)?).is_some(),
            };
            if is_second {
                return refuse("`+` joins one sampler and one objective, as in noise+reward");
            }
        }
        if settings > defaults.len() {
            return refuse("the sampler and the objective have a setting of the same name");
        }
        Ok(Method { sampler: sampler.unwrap_or_else(|| Box::new(Teacher {})), objective })
    }
}

fn default_settings<S: Default + Serialize>() -> Table {
    Table::try_from(S::default()).expect("a sampler or an objective is a struct of settings")
}

fn from_settings<S: Default + Serialize + DeserializeOwned>(
    given: &Table,
    validate: fn(&S) -> Result<(), ExperimentError>,
) -> Result<S, ExperimentError> {
    let (mut settings, mut built) = (default_settings::<S>(), S::default());
    // Settings are applied one at a time, so that an error can name the one at fault.
    for (key, value) in given {
        let usual = settings.insert(key.clone(), value.clone());
        built = (settings.clone().try_into::<S>()).map_err(|error| {
            let reason = match usual {
                Some(usual) if usual.is_integer() => {
                    format!("give a whole number such as {usual}, not {value}")
                }
                Some(usual) if usual.is_float() => {
                    format!("give a number such as {usual}, not {value}")
                }
                _ => error.message().into(),
            };
            ExperimentError::BadSetting { key: key.clone(), reason }
        })?;
    }
    validate(&built).map(|()| built)
}
