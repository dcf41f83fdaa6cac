//! The defaults that depend on the user's own corpus. A shipped corpus brings settings that suit it.

use std::path::Path;

use adapbridge_lab::{
    corpus::CorpusError,
    experiment::{
        Data, DataKind, Experiment, Select, Setting, Tokenize, Training, Type, shipped::Shipped,
    },
};
use adapbridge_model::{ModelError, Trainer, dataset::Dataset};

use crate::{
    context::Engine,
    error::{EngineError, Result},
    job::Job,
    saved::SavedRun,
};

/// A model that starts from random weights needs about this many updates to learn anything.
const FEWEST_UPDATES: u64 = 200;
/// Batches shrink no further than this to give that many.
const SMALLEST_BATCH: usize = 128;
/// A run of a pretrained model holds out at most this many pairs for validation, and for the test.
const MOST_SCORED: usize = 300;
/// The warm-up takes at most one update in this many.
const WARM_UP_ONE_IN: u64 = 4;

/// Together, a run's validations read at most half as many tokens as it trains on, or this many.
const CHEAP_VALIDATION: u64 = 30_000;

/// Fits the settings for which `is_open` is true, because the user did not give them.
pub(crate) fn fit_to_data(
    engine: &Engine,
    experiment: &mut Experiment,
    is_open: impl Fn(&str) -> bool,
) -> Result<()> {
    let is_shipped = Shipped::find(&experiment.data.train).is_some();
    let reads_text = experiment.model.is_decoder_only()
        || experiment.data.kind == DataKind::Text
        || experiment.data.train == [Shipped::TEXT];
    let kind = match is_open("data.kind") {
        true if reads_text => engine.kind_of(&experiment.data.train, &experiment.data)?,
        _ => experiment.data.kind,
    };
    read_as(kind, experiment, &is_open);
    if is_shipped && experiment.training.from.is_empty() {
        return Ok(());
    }
    let read = |experiment: &Experiment| Job::prepare(engine, "", experiment, Path::new(""), None);
    let mut job = read(experiment);
    if matches!(job, Err(EngineError::Corpus(CorpusError::AllTrainedOn)))
        && take_parents_held_out_files(engine, experiment)?
    {
        job = read(experiment);
    }
    if let Ok(Job { dataset, .. }) = &job
        && !experiment.training.pretrained.is_empty()
        && hold_out_less(dataset, &mut experiment.data, &is_open)
    {
        engine.note(format!(
            "scoring a pretrained model is slow, so it holds out {MOST_SCORED} pairs"
        ));
        job = read(experiment);
    }
    if is_shipped {
        return job.map(drop);
    }

    let needed = match &job {
        Ok(job) => job.dataset.usual_length,
        Err(EngineError::Model(ModelError::NothingToTrainOn { usual_length, .. })) => *usual_length,
        Err(_) => 0,
    };
    let data = &mut experiment.data;
    if needed > data.max_length && !data.cut && is_open("data.max_length") {
        let Some(Setting { values: Type::Whole(_, most), .. }) = Setting::find("max_length") else {
            unreachable!("the schema bounds `max_length`")
        };
        data.max_length = needed.next_power_of_two().min(*most as usize);
        engine.note(format!("these pairs are long, so `max_length` is {}", data.max_length));
        drop(job);
        job = read(experiment);
    }

    let (dataset, before) = (job?.dataset, experiment.training.clone());
    let updates = |experiment: &Experiment| Trainer::length(experiment, &dataset);
    if before.epochs > 0 && is_open("training.batch_tokens") {
        let enough = before.batch_tokens * updates(experiment).min(FEWEST_UPDATES) as usize;
        let smallest = SMALLEST_BATCH.min(before.batch_tokens);
        experiment.training.batch_tokens = (enough / FEWEST_UPDATES as usize).max(smallest);
    }
    if is_open("training.epochs") && before.epochs > 0 {
        let an_epoch = updates(experiment) / u64::from(before.epochs);
        experiment.training.epochs = before.epochs.max((FEWEST_UPDATES / an_epoch) as u32);
    }
    if is_open("training.warmup") {
        let longest = updates(experiment) / WARM_UP_ONE_IN;
        experiment.training.warmup = u64::from(before.warmup).min(longest) as u32;
    }
    if is_open("training.validations") && before.select == Select::Last && before.patience == 0 {
        let Training { batch_tokens, accumulation, .. } = experiment.training;
        let trained = updates(experiment) * (batch_tokens * accumulation) as u64;
        let replies = dataset.valid.encoded.iter().flat_map(|it| &it.replies);
        let validated: u64 = replies.map(|reply| reply.len() as u64 + 1).sum();
        let affordable = (trained / 2).max(CHEAP_VALIDATION) / validated.max(1);
        experiment.training.validations = affordable.max(1).min(before.validations.into()) as u32;
    }
    let unfitted = Experiment { training: before, ..experiment.clone() };
    let changes =
        unfitted.differences(experiment).map(|it| format!("`{}` is {}", it.key, it.asked));
    if let changes @ [_, ..] = &changes.collect::<Vec<_>>()[..] {
        engine.note(format!("this run is short, so {}", changes.join(", ")));
    }
    Ok(())
}

/// Limits the splits that were held out at their usual size, and returns whether any was larger.
fn hold_out_less(dataset: &Dataset, data: &mut Data, is_open: impl Fn(&str) -> bool) -> bool {
    let splits = [
        ("data.valid_size", &mut data.valid_size, data.valid.is_empty(), &dataset.valid),
        ("data.test_size", &mut data.test_size, data.test.is_empty(), &dataset.test),
    ];
    let mut changed = false;
    for (path, size, is_held_out, split) in splits {
        let pairs: usize = split.text.iter().map(|it| it.replies.len()).sum();
        if is_held_out && *size == 0 && is_open(path) && pairs > MOST_SCORED {
            (*size, changed) = (MOST_SCORED, true);
        }
    }
    changed
}

fn read_as(kind: DataKind, experiment: &mut Experiment, is_open: impl Fn(&str) -> bool) {
    let (cut, opening) = (experiment.data.cut, experiment.model.opening);
    experiment.read_as(kind);
    if !is_open("data.cut") {
        experiment.data.cut = cut;
    }
    if !is_open("model.opening") {
        experiment.model.opening = opening;
    }
}

/// Gives a fork, which has nothing of its own to hold out, the files that its parent held out.
/// Returns whether there were any.
fn take_parents_held_out_files(engine: &Engine, experiment: &mut Experiment) -> Result<bool> {
    let parent = SavedRun::with_weights(&*engine.store, Path::new(&experiment.training.from))?;
    let (ours, theirs) = (&mut experiment.data, parent.experiment.data);
    let mut taken = Vec::new();
    for (ours, theirs) in [(&mut ours.valid, theirs.valid), (&mut ours.test, theirs.test)] {
        if ours.is_empty() {
            taken.extend(theirs.clone());
            *ours = theirs;
        }
    }
    if !taken.is_empty() {
        let files = taken.join(", ");
        engine.note(format!(
            "the parent run trained on these contexts, so this one is scored on {files}"
        ));
    }
    Ok(!taken.is_empty())
}

/// Gives the open settings the values that they were fitted to, or had, when `stored` began.
pub(crate) fn take_from(
    stored: &Experiment,
    experiment: &mut Experiment,
    is_open: impl Fn(&str) -> bool,
) {
    let kind = if is_open("data.kind") { stored.data.kind } else { experiment.data.kind };
    read_as(kind, experiment, &is_open);
    let Experiment { data, training, decoding, .. } = experiment;
    if is_open("data.literal") {
        data.literal = stored.data.literal;
    }
    if is_open("training.precision") {
        training.precision = stored.training.precision;
    }
    let is_default = |it| matches!(it, Tokenize::Auto | Tokenize::Mteval13a);
    if is_open("decoding.tokenize")
        && is_default(decoding.tokenize)
        && is_default(stored.decoding.tokenize)
    {
        decoding.tokenize = stored.decoding.tokenize;
    }
    for (own, stored) in
        [(&mut data.valid, &stored.data.valid), (&mut data.test, &stored.data.test)]
    {
        if own.is_empty() && !training.from.is_empty() {
            own.clone_from(stored);
        }
    }
    let (is_shipped, descends) =
        (Shipped::find(&data.train).is_some(), !training.pretrained.is_empty());
    if descends && is_open("data.valid_size") {
        data.valid_size = stored.data.valid_size;
    }
    if (descends || is_shipped) && is_open("data.test_size") {
        data.test_size = stored.data.test_size;
    }
    if is_shipped {
        return;
    }
    if is_open("data.max_length") {
        data.max_length = stored.data.max_length;
    }
    if is_open("training.batch_tokens") {
        training.batch_tokens = stored.training.batch_tokens;
    }
    if is_open("training.epochs") && training.epochs > 0 && stored.training.epochs > 0 {
        training.epochs = stored.training.epochs;
    }
    if is_open("training.validations") {
        training.validations = stored.training.validations;
    }
    if is_open("training.warmup") {
        training.warmup = stored.training.warmup;
    }
}
