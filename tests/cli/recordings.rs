//! `public/recorded/` and the docs' links, against today's code. `scripts/record` renews the first.

use std::{fs, path::Path};

use adapbridge_app_shared::{
    link::{Link, Setup, View},
    recorded::{Measure, OPENING, RACES, REPLIES, Race, Recordings, Replies},
};
use adapbridge_lab::{
    experiment::{Experiment, file},
    metrics::{outcome::Summary, question::Inspection},
    report::rating,
};
use adapbridge_model::{checkpoint::Header, sampler::Registry};

use crate::rig::Scratch;

fn read(name: &str) -> Vec<u8> {
    fs::read(Path::new("public/recorded").join(name)).unwrap()
}

fn races() -> Vec<Race> {
    Recordings::parse(&read(RACES)).unwrap().races
}

/// What the page would train.
fn planned(setup: &Setup) -> Vec<(String, Experiment)> {
    let runs = setup.runs(&Registry::standard().samplers(), &[]).unwrap();
    runs.into_iter().map(|run| (run.name, run.experiment)).collect()
}

fn with_model(model: &str) -> Scratch {
    let scratch = Scratch::new();
    for name in [file::MODEL, file::TOKENIZER] {
        scratch.write(&format!("run/{name}"), read(&format!("{model}/{name}")));
    }
    scratch
}

#[test]
fn every_race_has_teacher_forcing_adapbridge_and_a_reliable_effect() {
    for race in races() {
        let names = planned(&Setup::from_query(&race.query).unwrap()).into_iter().map(|run| run.0);
        assert!(names.eq(race.racers.iter().map(|racer| racer.name.clone())), "{}", race.name);
        assert!(race.racer("teacher").and(race.racer("adapbridge")).is_some(), "{}", race.name);
        assert!(race.wins(race.effect.as_ref().unwrap()).is_reliable(), "{}", race.name);
    }
}

#[test]
fn every_model_is_of_its_query_and_scores_as_recorded() {
    let races = races();
    let racers = races.iter().flat_map(|race| race.racers.iter().map(move |racer| (race, racer)));
    let kept: Vec<_> = racers.filter_map(|it| Some((it, it.1.model.as_ref()?))).collect();
    assert!(kept.len() >= 4);
    for ((race, racer), model) in kept {
        let mut header = Header::read(&read(&format!("{model}/{}", file::MODEL))[..]).unwrap();
        // The command line's default is f32 for models as narrow as these.
        header.experiment.set("precision", "auto".into()).unwrap();
        let again = planned(&Setup::from_query(&racer.query).unwrap());
        assert_eq!((again.len(), header.experiment.difference(&again[0].1)), (1, None), "{model}");

        let scores = with_model(model).json("evaluate run --device cpu");
        let summary: Summary = serde_json::from_value(scores).unwrap();
        for (measure, recorded) in race.measures.iter().zip(&racer.runs[0].scores) {
            // Another processor rounds otherwise, which can turn a draw or a near tie.
            let slack = match measure {
                Measure::Ppl | Measure::ErrorOnGold => 0.002 * recorded,
                Measure::Regret => 0.05 * recorded,
                _ => 5.0,
            };
            let now = measure.of(&summary).unwrap();
            assert!((now - recorded).abs() <= slack, "{model}, {measure:?}: {now}, not {recorded}");
        }
    }
}

/// `inspect` learns the tokeniser anew from the data, as the page does.
#[test]
fn the_opening_is_what_the_model_shows_today() {
    let opening: Inspection = serde_json::from_slice(&read(OPENING)).unwrap();
    let scratch = with_model("grammar-teacher");
    let mut inspect = scratch.command("inspect run --device cpu --json");
    let output = inspect.args(["--context", &opening.context, "--reply", &opening.reply]).output();
    let now: Inspection = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    assert_eq!(now.on_gold.len(), opening.on_gold.len());
    for (now, recorded) in now.on_gold.iter().zip(&opening.on_gold) {
        assert!(now.label > 0.05 && (now.label - recorded.label).abs() < 1e-3, "{now:?}");
    }
}

#[test]
fn the_replies_and_the_rating_file_open() {
    let replies = Replies::parse(&read(REPLIES)).unwrap();
    for data in ["chat", "booking", "translate"] {
        let corpus = replies.corpus(data).unwrap();
        let runs = planned(&Setup::from_query(&corpus.query).unwrap()).len();
        assert!(corpus.systems.len() == runs && !corpus.people.commonest.is_empty());
    }
    let sheet =
        adapbridge_app_shared::rating::RatingFile::from_json(&read(rating::FILE)).unwrap().sheet;
    assert_eq!(sheet.systems, [rating::GROUND_TRUTH, "teacher", "adapbridge"]);
}

#[test]
fn every_link_of_the_lesson_plan_and_the_results_opens() {
    let docs = ["teaching", "results"].map(|name| fs::read_to_string(format!("docs/{name}.md")));
    let docs = docs.map(Result::unwrap).concat();
    let mut exercises = 0;
    for rest in docs.split("http://127.0.0.1:8080/#").skip(1) {
        let hash = rest.split(')').next().unwrap();
        let link = Link::parse(hash).unwrap();
        assert!(
            hash.starts_with(&format!("/{}", link.view.name())) && !hash.contains(' '),
            "{hash}"
        );
        let (setup, error) = Setup::from_pairs(&link.experiment);
        assert_eq!(error, None, "{hash}");
        for (_, experiment) in planned(&setup) {
            Registry::standard().validate(&experiment.sampler).unwrap();
        }
        if link.view == View::Learn {
            assert!((1..=7).contains(&link.key("step").unwrap().parse().unwrap()), "{hash}");
        }
        exercises += usize::from(link.question.is_some());
    }
    assert_eq!(exercises, 5);
}
