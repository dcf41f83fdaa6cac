//! From what a user asked for to validated experiments.

use std::path::Path;

use adapbridge_lab::experiment::{
    Experiment, Named, Preset, SamplerChoice, Tokenize, Value, Variant, shipped::Shipped,
};
use serde::{Deserialize, Serialize};

use crate::{
    context::Engine,
    defaults,
    error::{Result, cannot},
    saved::SavedRun,
};

/// What the variants of a comparison have in common.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Base {
    pub experiment: Experiment,
    /// The preset's name is kept, since a preset may change the defaults of samplers added later.
    pub preset: Option<String>,
}

impl Base {
    pub fn preset(data: &[String], preset: Option<&str>) -> Result<Self> {
        Ok(Self { experiment: Experiment::new(data, preset)?, preset: preset.map(String::from) })
    }

    /// A run's settings, without its sampler.
    pub fn of(experiment: &Experiment) -> Self {
        let experiment = Experiment { sampler: SamplerChoice::teacher(), ..experiment.clone() };
        Self { experiment, preset: None }
    }

    /// The settings of the run in `parent`, on `data` if that is not empty.
    pub fn fork(engine: &Engine, parent: &Path, data: &[String]) -> Result<Self> {
        let run =
            SavedRun::with_weights(&*engine.store, parent).map_err(cannot("start from", parent))?;
        let mut base = Self::of(&run.trained_experiment());
        // Like its method, these two are the parent's own.
        (base.experiment.training.rarity, base.experiment.training.truth) = (0.0, String::new());
        let own = &mut base.experiment.data;
        if !data.is_empty() {
            // A shipped corpus's own size of test set need not suit any other.
            if own.train != data && Shipped::find(&own.train).is_some() {
                own.test_size = 0;
            }
            (own.train, own.valid, own.test) = (data.to_vec(), Vec::new(), Vec::new());
            own.take_layout_from(&Experiment::new(data, None)?.data);
            if base.experiment.decoding.tokenize == Tokenize::Mteval13a {
                base.experiment.decoding.tokenize = Tokenize::Auto;
            }
        }
        Ok(base)
    }
}

/// One run or several, as flags or the page's form describe them.
pub struct Request {
    pub base: Base,
    /// Changes to the base, which apply in order.
    pub assignments: Vec<(String, Value)>,
    pub variants: Vec<Variant>,
}

impl Request {
    /// The base with its changes, and the experiment of each variant.
    ///
    /// Some settings that the request leaves out are fitted to the data. If it goes on with a
    /// `stored` experiment, they are that one's instead, so that the same request always resumes.
    pub fn resolve(
        self,
        engine: &Engine,
        stored: Option<&Experiment>,
    ) -> Result<(Base, Vec<Named>)> {
        let Self { mut base, assignments, variants } = self;
        let registry = &engine.host.registry;
        let mut samplers: Vec<_> = registry.samplers().into_iter().map(|it| it.defaults).collect();
        if let Some(preset) = &base.preset {
            Preset::named(preset)?.tune(&mut samplers);
        }
        let make_absolute = |Experiment { data, training, .. }: &mut Experiment| {
            for name in data
                .files()
                .chain([&mut training.from, &mut training.truth])
                .filter(|name| !name.is_empty())
            {
                *name = engine.store.absolute(Path::new(name)).to_string_lossy().into_owned();
            }
        };
        let runs = |base: &Experiment| -> Result<Vec<Named>> {
            let mut runs = base.compared(&samplers, &variants, &assignments)?;
            for run in &mut runs {
                registry.validate(&run.experiment.sampler)?;
                let Experiment { sampler, training, .. } = &mut run.experiment;
                if !registry.needs_truth(sampler) {
                    training.truth.clear();
                } else if !engine.truth_folder.is_empty() {
                    training.truth.clone_from(&engine.truth_folder);
                }
                make_absolute(&mut run.experiment);
            }
            Ok(runs)
        };

        // This finds any mistake before the data is read.
        runs(&base.experiment)?;
        let mut given = Vec::new();
        for (key, value) in &assignments {
            // Each was accepted above, so one that fails here is some sampler's or variant's own.
            if base.experiment.set(key, value.clone()).is_ok() {
                given.push(base.experiment.path_of(key)?);
            }
        }
        make_absolute(&mut base.experiment);
        let is_open = |path: &str| given.iter().all(|other| other != path);
        match stored {
            Some(stored) => defaults::take_from(stored, &mut base.experiment, is_open),
            None if Preset::is_the_papers(base.preset.as_deref()) => {}
            None => defaults::fit_to_data(engine, &mut base.experiment, is_open)?,
        }
        let runs = runs(&base.experiment)?;
        Ok((base, runs))
    }
}
