//! The lesson's races, their first seeds' models, and the pair that it opens on.

use std::{fs, path::Path};

use adapbridge_app_shared::{
    link::Setup,
    recorded::{Effect, Measure, OPENING, RACES, Race, Recordings},
};
use adapbridge_lab::{
    corpus::grammar::{Grammar, sentence},
    experiment::{Variant, file},
};
use anyhow::{Context, Result, ensure};

use crate::{
    binary::Binary,
    json::{self, RECORDED},
};

struct Entry {
    name: &'static str,
    about: &'static str,
    query: &'static str,
    /// The measure, who is ahead on it and who behind.
    effect: (Measure, &'static str, &'static str),
    keeps_models: bool,
}

const ENTRIES: [Entry; 3] = [
    Entry {
        name: "grammar",
        about: "Four right replies to each context, as in dialogue.",
        query: "data=grammar&preset=micro&samplers=teacher,word-oracle,adapbridge,noise,slips",
        effect: (Measure::Recovery, "slips", "teacher"),
        keeps_models: true,
    },
    Entry {
        name: "short",
        about: "The same task in half the steps, for a slow device.",
        query: "data=grammar&preset=micro&steps=1200&samplers=teacher,adapbridge,noise",
        effect: (Measure::Recovery, "noise", "teacher"),
        keeps_models: false,
    },
    Entry {
        name: "either-order",
        about: "Two words in either order, so that a word of the reference can be the wrong one.",
        query: "data=either-order&samplers=teacher,adapbridge,aligned=adapbridge+scope=aligned",
        effect: (Measure::Ppl, "teacher", "adapbridge"),
        keeps_models: true,
    },
];

pub fn record(binary: &Binary) -> Result<()> {
    let races = ENTRIES.iter().map(|entry| race(binary, entry)).collect::<Result<_>>()?;
    json::write(RACES, &Recordings { races })?;
    record_opening(binary)
}

/// Records the inspection that the lesson's first step shows before any model is loaded.
pub fn record_opening(binary: &Binary) -> Result<()> {
    let context = Grammar::DIALOGUE.contexts().next().context("the grammar has no context")?;
    let (model, reply) = (format!("{RECORDED}/grammar-teacher"), context.replies[0].plain());
    let pair = ["inspect", &model, "--context", context.text, "--reply", &sentence(&reply)];
    json::write(OPENING, &binary.json(&pair)?)
}

fn race(binary: &Binary, entry: &Entry) -> Result<Race> {
    let setup = Setup::from_query(entry.query)?;
    let seeds = binary.seeds(&setup)?;
    let (measure, ahead, behind) = entry.effect;
    let effect = Effect { measure, ahead: ahead.into(), behind: behind.into() };
    let mut race = Race {
        name: entry.name.into(),
        about: entry.about.into(),
        query: setup.to_query(),
        ..Race::of(&seeds.iter().flat_map(|seed| &seed.outcomes).collect::<Vec<_>>())
    };
    let wins = race.wins(&effect);
    ensure!(wins.is_reliable(), "in `{}`, {effect:?} is not reliable: {wins:?}", race.name);
    race.effect = Some(effect);

    for sampler in &setup.samplers {
        let name = sampler.parse::<Variant>()?.name;
        let racer = race.racers.iter_mut().find(|racer| racer.name == name).context("no racer")?;
        racer.query = Setup { samplers: vec![sampler.clone()], ..setup.clone() }.to_query();
        if entry.keeps_models {
            let model = format!("{}-{name}", entry.name);
            keep(&seeds[0].run_folder(&name), &Path::new(RECORDED).join(&model))?;
            racer.model = Some(model);
        }
    }
    Ok(race)
}

fn keep(run: &Path, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    for name in [file::MODEL, file::TOKENIZER] {
        fs::copy(run.join(name), folder.join(name))?;
    }
    Ok(())
}
