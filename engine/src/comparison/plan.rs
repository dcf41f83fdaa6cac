//! Which runs a comparison is made of, and how a request adds to them.

use std::{collections::BTreeSet, path::Path};

use adapbridge_lab::{
    experiment::{BestFrom, Experiment, Select, Setting, Variant, file::COMPARISON},
    report::rating,
};
use serde::{Deserialize, Serialize};

use crate::{
    context::Engine,
    error::{EngineError, Result, cannot},
    request::{Base, Request},
    saved::locate_data,
    store::Store,
};

/// Each version holds experiments of the same version.
const FORMAT: u64 = 3;
const DEFAULT_SAMPLERS: [&str; 2] = ["teacher", "adapbridge"];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    format: u64,
    /// Whether the report and the tables in its folder are of these runs.
    pub finished: bool,
    pub seeds: Vec<u32>,
    pub rate_contexts: usize,
    pub base: Base,
    /// The first is the baseline.
    pub arms: Vec<Arm>,
}

/// One variant, which is a row of the tables.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Arm {
    pub variant: Variant,
    pub experiment: Experiment,
}

impl Arm {
    fn picks_by_validation(&self) -> bool {
        let training = &self.experiment.training;
        training.select == Select::Best || training.patience > 0
    }
}

impl Comparison {
    /// The comparison that some named runs make up, with their names in the order given.
    pub fn of<'a>(runs: impl IntoIterator<Item = (&'a str, &'a Experiment)>) -> Option<Self> {
        let (mut arms, mut seeds) = (Vec::<Arm>::new(), Vec::new());
        for (name, experiment) in runs {
            seeds.push(experiment.seed);
            if arms.iter().all(|arm| arm.variant.name != name) {
                let variant =
                    Variant { name: name.into(), ..Variant::of(&experiment.sampler.name) };
                arms.push(Arm { variant, experiment: experiment.clone() });
            }
        }
        seeds.sort_unstable();
        seeds.dedup();
        let (base, rate_contexts) = (Base::of(&arms.first()?.experiment), rating::CONTEXTS);
        Some(Self { format: FORMAT, finished: false, seeds, rate_contexts, base, arms })
    }

    /// The `comparison.json` in a folder, as it was written.
    pub fn read(store: &(dyn Store + 'static), folder: &Path) -> Result<Option<Self>> {
        let file = folder.join(COMPARISON);
        let parse = |bytes: Vec<u8>| -> Result<Self, Box<dyn std::error::Error + Send + Sync>> {
            let json: serde_json::Value = serde_json::from_slice(&bytes)?;
            if !matches!(json["format"].as_u64(), Some(1..=FORMAT)) {
                Err(format!(
                    "it has format {}, and this release reads formats up to {FORMAT}",
                    json["format"]
                ))?;
            }
            let stored: Self = serde_json::from_value(json)?;
            if stored.seeds.is_empty() || stored.arms.is_empty() {
                Err("it lists no runs")?;
            }
            stored.arms.iter().try_for_each(|arm| arm.experiment.validate())?;
            Ok(Self { format: FORMAT, ..stored })
        };
        store.read_if_there(&file)?.map(parse).transpose().map_err(cannot("read", &file))
    }

    pub fn write(&self, engine: &Engine, folder: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(self).expect("a comparison is plain data");
        engine.store.write(&folder.join(COMPARISON), text)
    }

    /// Follows data that has moved with the comparison's `folder`.
    pub(super) fn locate_data(&mut self, store: &(dyn Store + 'static), folder: &Path) {
        let arms = self.arms.iter_mut().map(|arm| &mut arm.experiment);
        arms.chain([&mut self.base.experiment])
            .for_each(|it| locate_data(store, &mut it.data, folder));
    }

    /// Each run's name and experiment, seed by seed.
    pub fn runs(&self) -> impl Iterator<Item = (&str, Experiment)> {
        self.seeds.iter().flat_map(|&seed| {
            let arms = self.arms.iter();
            arms.map(move |arm| (&*arm.variant.name, Experiment { seed, ..arm.experiment.clone() }))
        })
    }

    /// What `request` asks for under `seeds` seeds, added to the comparison that `folder` holds.
    pub fn new(
        engine: &Engine,
        mut request: Request,
        seeds: u32,
        (folder, stored): (&Path, Option<&Self>),
    ) -> Result<Self> {
        let old = stored.map_or(&[][..], |stored| &stored.arms);
        let named;
        (request.variants, named) = Self::variants(request.variants, stored);
        let (variants, assignments) = (request.variants.clone(), request.assignments.clone());
        let settings = || assignments.iter().map(|(key, _)| Setting::find(key));
        let sets_the_seed = settings().flatten().any(|setting| setting.path == "seed");
        let changes_a_run =
            |setting: &Setting| setting.role.identifies_a_run() && setting.path != "seed";
        let as_stored = stored.is_some_and(|stored| stored.base == request.base)
            && !settings().any(|setting| setting.is_none_or(changes_a_run));

        let old_base = stored.map(|stored| &stored.base.experiment);
        let (base, runs) = request.resolve(engine, old_base)?;
        let refuse_another = |what: String, stored: &Experiment, asked: &Experiment, advice| {
            let difference = stored.difference(&Experiment { seed: stored.seed, ..asked.clone() });
            let refuse =
                |it| EngineError::Occupied(format!("{what} another experiment ({it}){advice}"));
            difference.map(refuse).map_or(Ok(()), Err)
        };
        let shown = folder.display();
        if let Some(old_base) = old_base {
            refuse_another(format!("{shown} holds"), old_base, &base.experiment, "")?;
        }

        // Unless the user says otherwise, every row picks its best weights by the same rule. Counting
        // from when a sampler is on would be another step for each.
        let picking = old.iter().find(|arm| arm.picks_by_validation());
        let best_from = picking.map_or(BestFrom::Start, |arm| arm.experiment.training.best_from);
        let mut arms = Vec::new();
        for (place, (variant, run)) in variants.into_iter().zip(runs).enumerate() {
            let mut arm = Arm { variant, experiment: run.experiment };
            let mut given = assignments.iter().chain(&arm.variant.settings);
            if arm.picks_by_validation() && !given.any(|(key, _)| key.ends_with("best_from")) {
                arm.experiment.training.best_from = best_from;
            }
            if let Some(old) = old.iter().find(|old| old.variant.name == run.name) {
                if place >= named || as_stored && arm.variant == old.variant {
                    // It keeps its settings, and follows the data if that has moved.
                    let Experiment { data, training, .. } =
                        std::mem::replace(&mut arm, old.clone()).experiment;
                    let truth = &mut arm.experiment.training.truth;
                    if !truth.is_empty() && !training.truth.is_empty() {
                        *truth = training.truth;
                    }
                    if old_base.is_some_and(|it| it.data.train == old.experiment.data.train) {
                        arm.experiment.data.take_files_from(&data);
                    }
                } else {
                    let what = format!("`{}` in {shown} is", run.name);
                    let advice = "; a variant with a new name could be added";
                    refuse_another(what, &old.experiment, &arm.experiment, advice)?;
                }
            }
            arms.push(arm);
        }
        // A request that leaves some of the old names out also leaves the baseline as it was.
        if named < arms.len() {
            let place = |arm: &Arm| old.iter().position(|old| old.variant.name == arm.variant.name);
            arms.sort_by_key(|arm| place(arm).unwrap_or(old.len()));
        }

        let old_seeds = stored.map_or(&[][..], |stored| &stored.seeds);
        let first = old_seeds.first().filter(|_| !sets_the_seed).unwrap_or(&base.experiment.seed);
        let all_seeds = add_seeds(old_seeds, *first, seeds)?;

        let names =
            |arms: &[Arm]| arms.iter().map(|arm| arm.variant.name.clone()).collect::<Vec<_>>();
        let finished = stored
            .is_some_and(|it| it.finished && it.seeds == all_seeds && names(old) == names(&arms));
        let rate_contexts = stored.map_or(rating::CONTEXTS, |stored| stored.rate_contexts);
        Ok(Self { format: FORMAT, finished, seeds: all_seeds, rate_contexts, base, arms })
    }

    /// The `variants` that a request names and then the other ones of the `stored` comparison, with
    /// how many it names. Naming none stands for all the stored ones, or else for the default pair.
    pub fn variants(mut variants: Vec<Variant>, stored: Option<&Self>) -> (Vec<Variant>, usize) {
        let old = || stored.iter().flat_map(|stored| &stored.arms).map(|arm| arm.variant.clone());
        for variant in variants.iter_mut().filter(|it| **it == Variant::of(&it.name)) {
            // A bare name may be that of a variant in the folder.
            if let Some(old) = old().find(|old| old.name == variant.name) {
                *variant = old;
            }
        }
        if variants.is_empty() {
            variants.extend(old());
        }
        if variants.is_empty() {
            variants.extend(DEFAULT_SAMPLERS.map(Variant::of));
        }
        let named = variants.len();
        let unnamed: Vec<_> =
            old().filter(|old| variants.iter().all(|it| it.name != old.name)).collect();
        ([variants, unnamed].concat(), named)
    }
}

/// The `old` seeds and `count` more from `first` on, in order and each once.
fn add_seeds(old: &[u32], first: u32, count: u32) -> Result<Vec<u32>> {
    let too_large = || EngineError::Refused("the first seed is too large for so many seeds".into());
    let new = first..=first.checked_add(count - 1).ok_or_else(too_large)?;
    Ok(BTreeSet::from_iter(old.iter().copied().chain(new)).into_iter().collect())
}
