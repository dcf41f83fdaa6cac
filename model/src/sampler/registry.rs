//! The samplers that the command line and the page offer.

use adapbridge_lab::{
    event::Levels,
    experiment::{ExperimentError, SamplerChoice, SamplerInfo, Table},
    schedule::Time,
};
use futures::{FutureExt, future::LocalBoxFuture};

use super::{
    Mix, Probe, Sampler, adapbridge::AdapBridge, noise::Noise, scheduled::Scheduled,
    sentence_oracle::SentenceOracle, slips::Slips, teacher::Teacher, word_oracle::WordOracle,
};
use crate::{ModelError, batch::Batch};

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

type Build = fn(&Table) -> Result<Box<dyn AnySampler>, ExperimentError>;

/// Samplers by name, from which a trainer builds its experiment's.
#[derive(Clone)]
pub struct Registry(Vec<(SamplerInfo, Build)>);

impl Registry {
    /// The samplers that ship with AdapBridge.
    pub fn standard() -> Self {
        Self(Vec::new())
            .with::<Teacher>()
            .with::<Scheduled>()
            .with::<WordOracle>()
            .with::<SentenceOracle>()
            .with::<AdapBridge>()
            .with::<Noise>()
            .with::<Slips>()
    }

    /// Adds `S`, under its [name](Sampler::NAME).
    pub fn with<S: Sampler>(mut self) -> Self {
        let defaults = SamplerChoice { name: S::NAME.into(), settings: default_settings::<S>() };
        self.0.push((SamplerInfo { about: S::ABOUT.into(), defaults }, build::<S>));
        self
    }

    /// Each sampler's description and default settings, in the order that they were added.
    pub fn samplers(&self) -> Vec<SamplerInfo> {
        self.0.iter().map(|(info, _)| info.clone()).collect()
    }

    /// The sampler of this name, with its default settings.
    pub fn defaults(&self, name: &str) -> Result<SamplerChoice, ExperimentError> {
        Ok(self.find(name)?.0.defaults.clone())
    }

    /// Checks a sampler's name and settings.
    pub fn validate(&self, choice: &SamplerChoice) -> Result<(), ExperimentError> {
        self.build(choice).map(drop)
    }

    pub(crate) fn build(
        &self,
        choice: &SamplerChoice,
    ) -> Result<Box<dyn AnySampler>, ExperimentError> {
        self.find(&choice.name)?.1(&choice.settings)
    }

    fn find(&self, name: &str) -> Result<&(SamplerInfo, Build), ExperimentError> {
        self.0.iter().find(|(info, _)| info.defaults.name == name).ok_or_else(|| {
            let known: Vec<&str> = self.0.iter().map(|(info, _)| &info.defaults.name[..]).collect();
            ExperimentError::UnknownName {
                kind: "sampler",
                name: name.into(),
                known: known.join(", "),
            }
        })
    }
}

fn default_settings<S: Sampler>() -> Table {
    Table::try_from(S::default()).expect("a sampler is a struct of settings")
}

fn build<S: Sampler>(given: &Table) -> Result<Box<dyn AnySampler>, ExperimentError> {
    let (mut settings, mut sampler) = (default_settings::<S>(), S::default());
    // Settings are applied one at a time, so that an error can name the one at fault.
    for (key, value) in given {
        if settings.insert(key.clone(), value.clone()).is_none() {
            let known = default_settings::<S>().keys().cloned().collect::<Vec<_>>().join(", ");
            return Err(ExperimentError::UnknownSetting { key: key.clone(), known });
        }
        sampler = (settings.clone().try_into::<S>()).map_err(|error| {
            ExperimentError::BadSetting { key: key.clone(), reason: error.message().into() }
        })?;
    }
    sampler.validate()?;
    Ok(Box::new(sampler))
}
