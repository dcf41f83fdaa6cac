//! `comparison.json`: which runs a comparison is made of. A later command can add to it.

use std::path::Path;

use adapbridge_lab::{
    experiment::{Experiment, SamplerChoice, Variant},
    report::rating,
};
use adapbridge_model::sampler::Registry;
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::{
    args,
    folder::{self, Stored},
    settings::{self, Base},
};

const NAME: &str = "comparison.json";
const FORMAT: u64 = 1;
const DEFAULT_SAMPLERS: [&str; 2] = ["teacher", "adapbridge"];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    format: u64,
    /// Whether the report and the tables on disk are of this plan.
    pub finished: bool,
    pub seeds: Vec<u32>,
    pub rate_contexts: usize,
    base: Base,
    /// The first is the baseline. Each runs under every seed.
    pub arms: Vec<Arm>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Arm {
    pub variant: Variant,
    pub experiment: Experiment,
}

impl Plan {
    /// `None` for a folder that is free to use, and an error for one that holds something else.
    pub fn find(out: &Path) -> Result<Option<Self>> {
        let Some(bytes) = folder::read_if_there(out, NAME)? else { return Self::of_runs(out) };
        let read = || {
            let plan: serde_json::Value = serde_json::from_slice(&bytes)?;
            let format = &plan["format"];
            ensure!(*format == FORMAT, "it has format {format}, and this release reads {FORMAT}");
            let plan: Self = serde_json::from_value(plan)?;
            ensure!(!plan.seeds.is_empty() && !plan.arms.is_empty(), "it lists no runs");
            plan.arms.iter().try_for_each(|arm| arm.experiment.validate())?;
            Ok(Some(plan))
        };
        read().with_context(|| format!("cannot read {}", out.join(NAME).display()))
    }

    /// The plan of a folder that has only runs and their data, as the page saves one.
    fn of_runs(out: &Path) -> Result<Option<Self>> {
        let (mut arms, mut seeds, mut others) = (Vec::<Arm>::new(), Vec::new(), Vec::new());
        for entry in folder::contents(out, &[NAME])? {
            let name = entry.rsplit_once("-seed").map(|(name, _)| name.to_owned());
            let stored = name.and_then(|name| Some((name, Stored::find(&out.join(&entry)).ok()??)));
            let Some((name, Stored { experiment, .. })) =
                stored.filter(|(name, it)| entry == folder::run_name(name, it.experiment.seed))
            else {
                others.push(entry);
                continue;
            };
            seeds.push(experiment.seed);
            if arms.iter().all(|arm| arm.variant.name != name) {
                let variant = Variant { name, ..Variant::of(&experiment.sampler.name) };
                arms.push(Arm { variant, experiment });
            }
        }
        let belongs = |entry: &str| {
            let data = arms.iter().map(|arm| &arm.experiment.data);
            let mut files = data.flat_map(|data| [&data.train, &data.valid, &data.test]).flatten();
            files.any(|file| entry == folder::REPORT || Path::new(file).ends_with(entry))
        };
        if let Some(other) = others.iter().find(|entry| !belongs(entry)) {
            let out = out.display();
            bail!("{out} holds {other}, which is no part of this comparison; choose another --out");
        }
        arms.sort_by_key(|arm| arm.variant.name != DEFAULT_SAMPLERS[0]);
        seeds.sort_unstable();
        seeds.dedup();
        let base = arms.first().map(|arm| Base {
            experiment: Experiment { sampler: SamplerChoice::teacher(), ..arm.experiment.clone() },
            preset: None,
        });
        let rate_contexts = rating::CONTEXTS;
        Ok(base.map(|base| Self {
            format: FORMAT,
            finished: false,
            seeds,
            rate_contexts,
            base,
            arms,
        }))
    }

    /// What the flags ask for, added to what `out` holds.
    pub fn new(flags: &args::Compare, stored: Option<&Self>, registry: &Registry) -> Result<Self> {
        let old = stored.map_or(&[][..], |stored| &stored.arms);
        let old_arm = |name: &str| old.iter().find(|arm| arm.variant.name == name);
        let (variants, named) = variants(flags, old)?;
        let base = stored.map(|stored| &stored.base).filter(|_| !flags.run.names_an_experiment());
        let resolved = settings::resolve(&flags.run, &variants, base, registry)?;
        let seed = resolved.base.experiment.seed;
        let out = flags.run.out.as_deref().unwrap_or(Path::new("")).display();
        let difference = |stored: &Experiment, asked: &Experiment| {
            stored.difference(&Experiment { seed: stored.seed, ..asked.clone() })
        };
        let bases = stored.map(|stored| (&stored.base.experiment, &resolved.base.experiment));
        if let Some(difference) = bases.and_then(|(stored, asked)| difference(stored, asked)) {
            bail!("{out} holds another experiment ({difference}); choose another --out");
        }

        let mut arms = Vec::new();
        for (place, (variant, run)) in variants.into_iter().zip(resolved.runs).enumerate() {
            let mut arm = Arm { variant, experiment: run.experiment };
            if let Some(old) = old_arm(&run.name) {
                let as_stored = base.is_some() && !flags.run.sets_anything();
                if place >= named || as_stored && arm.variant == old.variant {
                    // It keeps its settings, and follows the data if that has moved.
                    let data = arm.experiment.data;
                    arm = old.clone();
                    if bases.is_some_and(|(stored, _)| stored.data == old.experiment.data) {
                        arm.experiment.data = data;
                    }
                } else if let Some(difference) = difference(&old.experiment, &arm.experiment) {
                    bail!(
                        "`{}` in {out} is another experiment ({difference}); add this one under a \
                         new name with --variant, or choose another --out",
                        run.name
                    );
                }
            }
            arms.push(arm);
        }
        // A command that leaves some of the old names out also leaves the baseline as it was.
        if named < arms.len() {
            let place = |arm: &Arm| old.iter().position(|old| old.variant.name == arm.variant.name);
            arms.sort_by_key(|arm| place(arm).unwrap_or(old.len()));
        }

        let mut seeds = stored.map(|stored| stored.seeds.clone()).unwrap_or_default();
        let first = seeds.first().copied().filter(|_| !flags.run.sets_the_seed()).unwrap_or(seed);
        let last = first.checked_add(flags.seeds - 1);
        seeds.extend(first..=last.context("--seed is too large for so many --seeds")?);
        seeds.sort_unstable();
        seeds.dedup();
        let rate_contexts = (flags.rate_contexts.map(|count| count as usize))
            .or(stored.map(|stored| stored.rate_contexts))
            .unwrap_or(rating::CONTEXTS);
        let base = resolved.base;
        let mut plan = Self { format: FORMAT, finished: false, seeds, rate_contexts, base, arms };
        plan.finished = stored.is_some_and(|it| it.finished && it.results() == plan.results());
        Ok(plan)
    }

    /// What decides the tables, once the runs are known to be the same.
    fn results(&self) -> impl PartialEq {
        let names: Vec<_> = self.arms.iter().map(|arm| arm.variant.name.clone()).collect();
        (names, self.seeds.clone(), self.rate_contexts)
    }

    pub async fn write(&self, out: &Path) -> Result<()> {
        folder::write(out, NAME, &serde_json::to_string_pretty(self)?).await
    }
}

/// The variants that the flags name, then the other `old` ones; and how many the flags name.
fn variants(flags: &args::Compare, old: &[Arm]) -> Result<(Vec<Variant>, usize)> {
    let old = || old.iter().map(|arm| arm.variant.clone());
    let mut variants = Variant::list(&flags.samplers.join(","))?;
    variants.extend(flags.variant.iter().cloned());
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
    Ok(([variants, unnamed].concat(), named))
}
