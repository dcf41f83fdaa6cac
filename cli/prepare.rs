//! `adapbridge prepare`: what training would make of a corpus, without training.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use adapbridge_engine::Store;
use adapbridge_lab::{
    corpus::{self, Overview, Part, Reading, Splits},
    experiment::{Data, Experiment, Rules, Value, parse_assignment},
};
use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::json;

use crate::{
    args::{Testing, named},
    files::Files,
    output::{self, ReaderLeft, note},
    source,
};

#[derive(Args)]
#[command(mut_arg("tokenize", |flag| flag.hide(true)))]
pub struct Prepare {
    /// A shipped corpus; files or a folder of tab-separated text, CSV, JSON or Parquet; or two line-aligned files
    #[arg(long, required = true, num_args = 1.., value_name = "NAME|FILE")]
    data: Vec<String>,
    /// Validation pairs [default: held out of --data]
    #[arg(long, num_args = 1.., value_name = "FILE")]
    valid: Vec<String>,
    #[command(flatten)]
    testing: Testing,
    /// Clean as the paper does: stc, reddit or wmt14 [default: none]
    #[arg(long, value_parser = named::<Rules>)]
    rules: Option<Rules>,
    /// Take the rules and the split sizes of stc, reddit or wmt14, as `train` would
    #[arg(long)]
    preset: Option<String>,
    /// Pairs to hold out for validation [default: a twentieth of the contexts, at most 1000]
    #[arg(long, value_name = "PAIRS")]
    valid_size: Option<usize>,
    /// Pairs to hold out for the test [default: a twentieth of the contexts, at most 1000]
    #[arg(long, value_name = "PAIRS")]
    test_size: Option<usize>,
    /// Seeds what is held out and what the rules pick: the setting `split_seed` [default: 0]
    #[arg(long)]
    seed: Option<u32>,
    /// Change any setting of the data, such as lowercase=true
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_assignment)]
    set: Vec<(String, Value)>,
    /// Write train.jsonl, valid.jsonl and test.jsonl to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the kept pairs as JSON Lines, and the report to standard error
    #[arg(long, conflicts_with = "json")]
    print: bool,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
}

impl Prepare {
    fn data(&self) -> Result<Data> {
        let mut experiment =
            Experiment::new(&source::files(&self.data, Path::new(""))?, self.preset.as_deref())?;
        for (key, value) in self.testing.assignments()? {
            experiment.set(&key, value)?;
        }
        let data = &mut experiment.data;
        data.valid = source::files(&self.valid, Path::new(""))?;
        data.rules = self.rules.unwrap_or(data.rules);
        data.valid_size = self.valid_size.unwrap_or(data.valid_size);
        data.test_size = self.test_size.unwrap_or(data.test_size);
        data.split_seed = self.seed.unwrap_or(data.split_seed);
        for (key, value) in &self.set {
            let before = experiment.clone();
            experiment.set(key, value.clone())?;
            let only_data = experiment == Experiment { data: experiment.data.clone(), ..before };
            ensure!(only_data, "`{key}` is no setting of the data; `split_seed` seeds the splits");
        }
        experiment.validate()?;
        Ok(experiment.data)
    }
}

pub fn run(arguments: Prepare) -> Result<()> {
    let (data, out) = (arguments.data()?, arguments.out.as_deref());
    for file in out.iter().flat_map(|out| Part::ALL.map(|part| file(out, part))) {
        ensure!(!file.exists(), "{} is there already; choose another --out", file.display());
    }
    let reading = output::busy("reading the data");
    let readings = corpus::read_all(&data, |name| Files.open_corpus(name))?;
    drop(reading);
    // With a folder to write, a reader that leaves early is no reason to stop.
    let printed = if arguments.print { print_pairs(&readings) } else { Ok(()) };
    let (mut json, mut lines) = match arguments.json {
        true => (totals(&readings), Vec::new()),
        false => (json!({}), readings.iter().map(Reading::to_string).collect()),
    };

    match (corpus::divide(readings, &data, None), out) {
        (Ok(splits), _) => {
            let overview = Overview::of(&splits);
            json["splits"] = json!(overview);
            lines.push(overview.to_string());
            if let Some(out) = out {
                write(out, &splits).with_context(|| format!("cannot write {}", out.display()))?;
                let [train, valid, test] = Part::ALL.map(|it| file(out, it).display().to_string());
                lines.push(format!("Train with: --data {train} --valid {valid} --test {test}"));
            }
        }
        (Err(error), None) => lines.push(format!("not split: {error}")),
        (Err(error), Some(_)) => {
            lines.iter().for_each(note);
            return Err(error.into());
        }
    }
    if arguments.print {
        lines.iter().for_each(note);
        printed
    } else if arguments.json {
        output::print_json(&json)
    } else {
        output::print(lines.join("\n"))
    }
}

fn totals(readings: &[Reading]) -> serde_json::Value {
    let kept: usize = readings.iter().map(|reading| reading.pairs.len()).sum();
    let dropped: usize = readings.iter().map(Reading::dropped_count).sum();
    let sources: Vec<_> = readings.iter().map(Reading::to_json).collect();
    json!({ "read": kept + dropped, "kept": kept, "dropped": dropped, "sources": sources })
}

fn print_pairs(readings: &[Reading]) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let written = readings.iter().try_for_each(|it| corpus::write_pairs(&mut out, &it.pairs));
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(ReaderLeft.into()),
        written => written.context("cannot write to standard output"),
    }
}

fn file(out: &Path, part: Part) -> PathBuf {
    out.join(part.key()).with_extension("jsonl")
}

/// No file gets its name before all are whole, so a full disk leaves no short corpus.
fn write(out: &Path, splits: &Splits) -> io::Result<()> {
    let partial = |part| file(out, part).with_extension("jsonl.partial");
    fs::create_dir_all(out)?;
    let written = Part::ALL.into_iter().try_for_each(|part| {
        let mut file = BufWriter::new(File::create(partial(part))?);
        corpus::write_split(&mut file, splits.part(part))?;
        file.into_inner()?.sync_all()
    });
    if written.is_err() {
        // The first failure is the one to report.
        Part::ALL.into_iter().for_each(|part| drop(fs::remove_file(partial(part))));
    }
    written?;
    Part::ALL.into_iter().try_for_each(|part| fs::rename(partial(part), file(out, part)))
}
