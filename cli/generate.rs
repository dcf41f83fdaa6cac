//! `adapbridge generate`: a line out for each line in.

use std::{io, time::Instant};

use adapbridge_engine::{Engine, LoadedModel};
use adapbridge_lab::corpus;
use adapbridge_model::{Model, dataset::read_limit, vocabulary::UnknownShare};
use anyhow::{Result, ensure};
use clap::Args;

use crate::{
    args::{Common, ModelChoice},
    output::{self, note},
    settings,
};

#[derive(Args)]
pub struct Generate {
    #[command(flatten)]
    model: ModelChoice,
    /// Replies to each context, separated by tabs: a beam's best, or as many samples
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=4096))]
    n_best: u32,
    /// The encoding of standard input
    #[arg(long, default_value = "utf-8")]
    encoding: String,
    #[command(flatten)]
    common: Common,
}

pub async fn run(arguments: Generate, engine: &Engine) -> Result<()> {
    let Generate { model, n_best, encoding, common } = arguments;
    let device = output::open_device(common.device).await?;
    let mut model = LoadedModel::load(engine, &model.run, model.checkpoint, &device.device)?.model;
    settings::change_trained(&mut model.experiment, common.assignments())?;

    let (mut answered, mut all_replies, mut seconds) = (0, Vec::new(), 0.0);
    let mut unknown = Unknown::default();
    for text in corpus::lines_as_they_come("standard input", Box::new(io::stdin()), &encoding)? {
        let (text, started) = (text?, Instant::now());
        let contexts = unknown.read(&model, &corpus::lines(&text))?;
        let replies = model.generate(&contexts, n_best as usize, answered).await?;
        answered += contexts.len();
        seconds += started.elapsed().as_secs_f64();
        let mut lines = replies.iter().map(|it| it.join("\t").trim_end_matches('\t').to_string());
        match common.json {
            true => all_replies.extend(lines),
            false => lines.try_for_each(output::print)?,
        }
    }
    let unknown_tokens = unknown.tokens.percent();
    if unknown_tokens > 0.0 {
        note(format!(
            "warning: {unknown_tokens:.1}% of the contexts' tokens are unknown to the model"
        ));
    }
    if common.json {
        output::print_json(&serde_json::json!({
            "replies": all_replies, "seconds": seconds, "unknown_tokens": unknown_tokens,
        }))?;
    }
    Ok(())
}

/// What the model's tokeniser has not known of the input so far.
#[derive(Default)]
struct Unknown {
    tokens: UnknownShare,
    letters: UnknownShare,
}

impl Unknown {
    /// Tokenises contexts, and refuses input that is mostly in a script that the model never saw.
    fn read(&mut self, model: &Model, contexts: &[&str]) -> Result<Vec<Vec<u32>>> {
        let (tokens, cut) = model.read(contexts)?;
        if cut > 0 {
            let limit = read_limit(&model.experiment.data);
            note(format!("warning: {cut} of the contexts were cut to their first {limit} tokens"));
        }
        self.tokens = self.tokens.plus(model.vocabulary.unknown_tokens(tokens.iter()));
        self.letters =
            self.letters.plus(model.vocabulary.unknown_letters(contexts.iter().copied()));
        ensure!(
            !self.letters.is_too_large(),
            "{:.0}% of the contexts' letters are unknown to the model, which was trained on another \
             script; its replies would have nothing to do with them",
            self.letters.percent()
        );
        Ok(tokens)
    }
}
