//! What a reader must be told before trusting a row's scores. Each warning is a clause that follows
//! the row's name.

use super::{
    cells::{Cell, WITHHELD},
    notes::shortened,
};
use crate::experiment::DataKind;
use crate::{
    experiment::{Experiment, shipped::Shipped},
    metrics::{
        Measure, controls::by_count, event::Event, measure::Basis, outcome::Outcome,
        systems::System, tokenised_already,
    },
    report::sweep::number,
};

/// The most characters of a garbled reply that a warning quotes.
const EXAMPLE_LENGTH: usize = 60;
/// Ending on teacher forcing from this fraction of the run undoes most of mixing's harm.
const ADVISED_STOP: f64 = 0.85;
/// With fewer test contexts than this, nothing is said of how the replies depend on them.
const FEWEST_JUDGED: usize = 20;
/// A relevance above this is not taken for none, however wide its interval is.
const LITTLE_RELEVANCE: f64 = 2.0;
/// The percentage of all replies that a few must make up to be called a handful.
const HANDFUL: f64 = 60.0;

/// Every warning about one system by itself. Replies are counted over all its seeds.
pub(super) fn of(system: &System) -> Vec<String> {
    let run = system.first();
    let (data, contexts) = (run.summary.data, run.samples.len());
    let max_length = run.experiment.data.max_length;
    let mut warnings = Vec::from_iter(collapse(system));

    if Shipped::find(&run.experiment.data.train).is_none_or(|it| !it.truth_is_known) {
        warnings.extend(ignores_its_context(system).into_iter().chain(gives_a_handful(system)));
    }
    if Shipped::find(&run.experiment.data.train).is_none() {
        warnings.extend(tokenised_already(&run.replies(), run.experiment.decoding.tokenize));
    }
    if system.name != run.name {
        warnings.push(format!(
            "this is not a further seed of the row {}, so the two are not averaged",
            run.name
        ));
    }
    if system.runs.iter().any(|run| is_from_before_mixing(run)) {
        warnings.push("its best weights are from before its sampler had fed it any word".into());
    }
    // Forks of different parents can differ in what they were trained on, so the worst is given.
    let overlaps = system.runs.iter().map(|run| run.summary.data.test_contexts_in_training);
    match overlaps.collect::<Option<Vec<_>>>().and_then(|counts| counts.into_iter().max()) {
        Some(0) => {}
        Some(seen) => {
            warnings.push(format!("{seen} of the {contexts} test contexts were also trained on"));
        }
        None => warnings.push("it is not known whether the test contexts were trained on".into()),
    }
    if data.unknown_tokens > 0.0 {
        let share = match data.unknown_tokens {
            ..0.1 => "under 0.1".into(),
            share => format!("{share:.1}"),
        };
        warnings.push(format!(
            "{share}% of the test set's tokens are unknown to the tokeniser, which flatters PPL"
        ));
    }
    if data.dropped_pairs > 0 {
        let (dropped, all) = (data.dropped_pairs, data.dropped_pairs + data.training_pairs);
        warnings.push(format!(
            "{dropped} of {all} training pairs were dropped as longer than max_length={max_length}"
        ));
    }
    let cut: usize = system.runs.iter().map(|run| run.summary.replies_at_limit).sum();
    // Plain text has no end.
    if cut > 0 && system.first().experiment.data.kind == DataKind::Pairs {
        let replies = contexts * system.runs.len();
        warnings.push(format!("{cut} of {replies} replies were cut at max_length={max_length}"));
    }
    warnings
}

/// Relevance is the evidence, if in no seed it is clear of 0.
fn ignores_its_context(system: &System) -> Option<String> {
    let is_near_zero = |run: &&Outcome| {
        let text = &run.summary.text;
        text.relevance
            .zip(text.relevance_margin)
            .is_some_and(|(it, margin)| it <= margin.min(LITTLE_RELEVANCE))
    };
    (system.first().samples.len() >= FEWEST_JUDGED && system.runs.iter().all(is_near_zero)).then(|| {
        "it seems to ignore its context, as its replies fit other contexts about as well as their own".into()
    })
}

/// The evidence is the first seed's, and every seed must be as bad.
fn gives_a_handful(system: &System) -> Option<String> {
    let contexts = system.first().samples.len();
    let few = (contexts / 5).min(10);
    let share = |texts: Vec<&str>| {
        let counts = by_count(texts.into_iter());
        100.0 * counts.iter().take(few).map(|(_, count)| count).sum::<usize>() as f64
            / contexts as f64
    };
    let of_people = share(
        system.first().samples.iter().filter_map(|it| Some(&**it.references.first()?)).collect(),
    );
    let is_bad = |run: &&Outcome| share(run.replies()) >= HANDFUL.max(2.0 * of_people);
    (contexts >= FEWEST_JUDGED && system.runs.iter().all(is_bad)).then(|| {
        let replies = system.first().replies();
        let commonest = shortened(by_count(replies.iter().copied())[0].0, EXAMPLE_LENGTH);
        format!(
            "it gives only a handful of replies: its {few} commonest are {:.0}% of all, against \
             {of_people:.0}% for people, and the commonest is \"{commonest}\"",
            share(replies)
        )
    })
}

/// Whether `select` chose weights that are in effect teacher forcing's, under another name.
fn is_from_before_mixing(Outcome { summary, records, .. }: &Outcome) -> bool {
    let step = summary.provenance.weights.strip_prefix("step ").and_then(|it| it.parse().ok());
    let accepted_by = |step: u64| {
        records.iter().find_map(|record| match record.event {
            Event::Progress(progress) if progress.step >= step => Some(progress.rates.accepted),
            _ => None,
        })
    };
    summary.rates.accepted > 0.0 && step.and_then(accepted_by) == Some(0.0)
}

fn collapse(system: &System) -> Option<String> {
    let (collapses, run) = (system.collapses(), system.first());
    let example = shortened(collapses.first()?.example, EXAMPLE_LENGTH);
    let garbled: usize = collapses.iter().map(|collapse| collapse.garbled).sum();
    let replies = collapses.len() * run.samples.len();
    let seeds = match system.runs.len() {
        1 => String::new(),
        seeds => format!(" in {} of {seeds} seeds", collapses.len()),
    };
    Some(format!(
        "the replies have collapsed{seeds}, and {garbled} of {replies} repeat a word or a \
         character, as in \"{example}\". Try {}",
        remedies(&run.experiment)
    ))
}

/// The settings that help against collapse, of those that this experiment has and does not yet use.
fn remedies(experiment: &Experiment) -> String {
    let Experiment { sampler, clock, training, .. } = experiment;
    if sampler.name == "teacher" {
        let is_new = training.pretrained.is_empty();
        return if is_new { "longer training" } else { "top_p=0.9 or no_repeat=3" }.into();
    }
    let mut remedies = vec!["the sampler teacher".to_owned()];
    remedies.extend((clock.stop > ADVISED_STOP).then(|| format!("stop={ADVISED_STOP}")));
    // A sampler with a scope feeds back the model's likeliest word if the reference has one like
    // it, which is how one common word comes to fill a reply.
    if let Some(scope) = sampler.settings.get("scope") {
        let noise = sampler.settings.get("noise").and_then(number);
        remedies.extend(noise.is_some_and(|noise| noise < 1.0).then(|| "noise=1".into()));
        remedies.extend((scope.as_str() != Some("prefix")).then(|| "scope=prefix".into()));
    }
    format!("{} or longer training", remedies.join(", "))
}

/// Gives the figures that a table withholds from a system's row, and the reason for each.
pub(super) fn withheld(system: &System, baseline: &System, measures: &[&Measure]) -> Vec<String> {
    let for_basis = |basis: Basis| {
        let figure = |measure: &&Measure| {
            let estimate =
                system.estimate(measure).filter(|_| system.mismatch(measure) == Some(basis));
            Some(format!("{} {}", measure.name, Cell::estimate(Some(estimate?), measure.places)))
        };
        let figures: Vec<String> = measures.iter().filter_map(figure).collect();
        (!figures.is_empty()).then(|| {
            let reason = mismatch(basis, baseline);
            format!("not comparable ({WITHHELD}), as {reason}: {}", figures.join(", "))
        })
    };
    [Basis::TestSet, Basis::ModelTokens, Basis::ScoringTokens]
        .into_iter()
        .filter_map(for_basis)
        .collect()
}

/// Says in words what a system does not share with the baseline.
pub(super) fn mismatch(basis: Basis, baseline: &System) -> String {
    let name = &baseline.name;
    match basis {
        Basis::TestSet => format!("it was scored on another test set than {name}"),
        Basis::ModelTokens => format!("its model reads other tokens than that of {name}"),
        Basis::ScoringTokens => format!("its replies were split otherwise than those of {name}"),
    }
}
