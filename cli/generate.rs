//! `adapbridge generate`: a line out for each line in.

use std::{io, time::Instant};

use adapbridge_engine::{Engine, LoadedModel};
use adapbridge_lab::corpus;
use adapbridge_model::{Model, dataset::ReadLimits, vocabulary::UnknownShare};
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
    pub model: ModelChoice,
    /// Replies to each context, separated by tabs: a beam's best, or as many samples
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=4096))]
    n_best: u32,
    /// Put each reply's score after it. With --n-best, --json always has the scores
    #[arg(long)]
    scores: bool,
    /// The encoding of standard input
    #[arg(long, default_value = "utf-8")]
    encoding: String,
    #[command(flatten)]
    common: Common,
}

pub async fn run(arguments: Generate, engine: &Engine) -> Result<()> {
    let Generate { model, n_best, scores, encoding, common } = arguments;
    let device = output::open_device(common.device).await?;
    let mut model = LoadedModel::load(engine, &model.run, model.checkpoint, &device.device)?.model;
    settings::change_trained(&mut model.experiment, common.assignments())?;

    let (mut answered, mut all_replies, mut seconds) = (0, Vec::new(), 0.0);
    let (mut unknown, mut all_scores) = (Unknown::default(), Vec::new());
    let is_scored = scores || common.json && n_best > 1;
    for text in corpus::lines_as_they_come("standard input", Box::new(io::stdin()), &encoding)? {
        let (text, started) = (text?, Instant::now());
        let contexts = unknown.read(&model, &corpus::lines(&text))?;
        let replies = model.generate_tokens(&contexts, n_best as usize, answered).await?;
        answered += contexts.len();
        seconds += started.elapsed().as_secs_f64();
        let scored = if is_scored { score(&model, &contexts, &replies).await? } else { Vec::new() };
        let line = |(context, replies): (usize, &Vec<Vec<u32>>)| {
            let field = |(place, words): (usize, &Vec<u32>)| match model.vocabulary.decode(words) {
                text if common.json && n_best == 1 => text,
                text if scores && !common.json => {
                    format!("{}\t{:.4}", one_field(&text), scored[context][place])
                }
                text => one_field(&text),
            };
            replies
                .iter()
                .take_while(|it| !it.is_empty())
                .enumerate()
                .map(field)
                .collect::<Vec<_>>()
                .join("\t")
        };
        let mut lines = replies.iter().enumerate().map(line);
        match common.json {
            true => all_replies.extend(lines),
            false => lines.try_for_each(output::print)?,
        }
        all_scores.extend(scored.into_iter().filter(|_| common.json));
    }
    let unknown_tokens = unknown.tokens.percent();
    if unknown_tokens > 0.0 {
        note(format!(
            "warning: {unknown_tokens:.1}% of the contexts' tokens are unknown to the model"
        ));
    }
    if common.json {
        let mut result = serde_json::json!({
            "replies": all_replies, "seconds": seconds, "unknown_tokens": unknown_tokens,
            "decoding": model.experiment.decoding,
        });
        if is_scored {
            result["scores"] = all_scores.into();
        }
        output::print_json(&result)?;
    }
    Ok(())
}

/// A model may write what would end a field or a line.
fn one_field(text: &str) -> String {
    text.replace('\n', "\\n").replace('\r', "\\r").replace('\t', "\\t")
}

/// Each reply's log-probability over its length to the power `length_penalty`, which is what a beam
/// ranks by. Both count the end token.
async fn score(
    model: &Model,
    contexts: &[Vec<u32>],
    replies: &[Vec<Vec<u32>>],
) -> Result<Vec<Vec<f64>>> {
    let given = |context: usize| replies[context].iter().take_while(|it| !it.is_empty());
    let pairs =
        (0..contexts.len()).flat_map(|at| given(at).map(move |it| (&contexts[at][..], &it[..])));
    let mut totals = model.log_probabilities_of(&pairs.collect::<Vec<_>>()).await?.into_iter();
    let penalty = |words: &Vec<u32>| {
        (words.len() as f64 + 1.0).powf(model.experiment.decoding.length_penalty)
    };
    let of_context =
        |at| given(at).zip(totals.by_ref()).map(|(words, total)| total / penalty(words)).collect();
    Ok((0..contexts.len()).map(of_context).collect())
}

/// What the model's tokeniser has not known of the input so far.
#[derive(Default)]
pub struct Unknown {
    tokens: UnknownShare,
    letters: UnknownShare,
}

impl Unknown {
    /// Tokenises contexts, and refuses input that is mostly in a script that the model never saw.
    pub fn read(&mut self, model: &Model, contexts: &[&str]) -> Result<Vec<Vec<u32>>> {
        let (tokens, cut) = model.read(contexts)?;
        if cut > 0 {
            let limit = ReadLimits::of(&model.experiment).context;
            note(format!("warning: {cut} of the contexts were cut to {limit} tokens"));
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
