//! `adapbridge evaluate`.

use adapbridge_lab::{metrics::outcome::Outcome, table};
use adapbridge_model::dataset::{HeldOut, read_limit};
use anyhow::{Result, ensure};

use crate::{
    args, data, folder,
    output::{self, note},
    settings,
};

pub async fn run(arguments: args::Evaluate) -> Result<()> {
    let (device, device_name) = output::open_device(arguments.common.device).await?;
    let (mut model, header) =
        folder::load_model(&arguments.weights.run, arguments.weights.checkpoint, &device)?;
    let assignments = arguments.testing.assignments().chain(arguments.common.assignments());
    model.experiment = settings::for_decoding(&model.experiment, assignments)?;

    let data = &model.experiment.data;
    let test = if arguments.testing.test.is_empty() && data.test == header.experiment.data.test {
        let splits = data::splits(data, Some(&header))?;
        let same = header.was_trained_on(splits.fingerprint());
        ensure!(
            same,
            "the data has changed since this run was trained; name a test set with --test"
        );
        splits.test
    } else {
        data::test_set(data)?
    };
    let test = HeldOut::new(test, &model.vocabulary, data)?;
    if test.cut > 0 {
        note(format!(
            "warning: {} sentences were cut to their first {} tokens",
            test.cut,
            read_limit(data)
        ));
    }

    let bert = arguments.similarity.open()?;
    let evaluation = model.evaluate(&test).await?;
    let mut outcome = Outcome {
        name: model.experiment.sampler.name.clone(),
        experiment: model.experiment,
        summary: header.summary(&device_name, &evaluation),
        records: Vec::new(),
        samples: evaluation.samples,
    };
    if let Some(bert) = bert {
        let samples = outcome.samples.iter().cloned();
        let (replies, references): (_, Vec<_>) =
            samples.map(|it| (it.reply, it.references)).unzip();
        outcome.summary.text.similarity = bert.similarities(&[replies], &references)?.pop();
    }
    match arguments.common.json {
        true => output::print_json(&table::summary_json(&outcome)),
        false => output::print_tables(&[outcome], None),
    }
}
