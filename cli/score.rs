//! `adapbridge score`.

use std::{collections::HashMap, mem::take};

use adapbridge_lab::{
    corpus::{self, Source},
    experiment::Tokenize,
    metrics::{
        Scorer,
        controls::{ConstantChooser, Controls, TestSet},
        tokenised_already,
    },
    table::{self, Scoring},
};
use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::{Map, Value, json};

use crate::{args::named, bert::Similarity, output};

#[derive(Args)]
pub struct Score {
    /// A system's replies, one a line. Each after the first gets p-values against the first
    #[arg(long, required = true, num_args = 1.., value_name = "FILE")]
    pub hyp: Vec<String>,
    /// References, line by line. An empty line is no reference
    #[arg(long = "ref", required = true, num_args = 1.., value_name = "FILE")]
    pub references: Vec<String>,
    /// The context of each line. Lines that share one are scored as `evaluate` scores them: the
    /// first's reply against all their references
    #[arg(long, value_name = "FILE")]
    pub contexts: Option<String>,
    /// Lower-case every file, as a run with `lowercase` does
    #[arg(long)]
    pub lowercase: bool,
    /// How text is split: 13a, char, space if it is already segmented, or auto to go by its script
    #[arg(long, default_value = "auto", value_parser = named::<Tokenize>)]
    pub tokenize: Tokenize,
    /// The files' encoding
    #[arg(long, default_value = "utf-8")]
    pub encoding: String,
    #[command(flatten)]
    pub similarity: Similarity,
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
}

pub fn run(arguments: Score) -> Result<()> {
    let Score { hyp: names, tokenize, lowercase, .. } = &arguments;
    let (systems, references, contexts) = read(&arguments)?;
    let has_capitals = |texts: &[Vec<String>]| {
        texts.iter().flatten().any(|text| text.contains(char::is_uppercase))
    };
    if !lowercase && !has_capitals(&systems) && has_capitals(&references) {
        output::note(
            "note: the replies are all in lower case; --lowercase lowers the references too",
        );
    }

    let all_references = references.concat();
    for (name, texts) in
        names.iter().map(String::as_str).zip(&systems).chain([("the references", &all_references)])
    {
        if let Some(warning) = tokenised_already(texts, *tokenize) {
            output::note(format!("warning: in {name}, {warning}"));
        }
    }

    let tokenize = &tokenize.for_references(&references);
    let mut scorer = Scorer::new(&references, *tokenize);
    let mut scores: Vec<_> = systems.iter().map(|system| scorer.score(system)).collect();
    let test = TestSet { references: &references, last_turns: &contexts };
    let constant =
        ConstantChooser::on_test(&references).choose(systems.iter().flatten(), *tokenize);
    let mut controls = Controls::new(&mut scorer, test, constant, *tokenize);
    if let Some(mut bert) = arguments.similarity.open()? {
        for (scores, replies) in scores.iter_mut().zip(&systems) {
            bert.add_scores(scores, replies, &references)?;
        }
        controls
            .add_scores(test, |scores, replies, others| bert.add_scores(scores, replies, others))?;
    }
    let p_values: Vec<_> =
        systems[1..].iter().map(|system| scorer.p_values([&systems[0], system])).collect();
    let scoring = Scoring::new(&references, *tokenize, *lowercase);
    if !arguments.json {
        let [paper, more] = table::systems(names, &scores, &p_values, &controls, &scoring);
        return output::print(format!("{paper}\n\n{more}"));
    }
    let mut result = json!(scores[0]);
    scoring.add_to(&mut result);
    result["controls"] = json!(controls);
    if names.len() > 1 {
        let mut entries: Vec<Value> = scores.iter().map(|scores| json!(scores)).collect();
        for (entry, p_values) in entries[1..].iter_mut().zip(p_values) {
            entry["p_values"] = json!(p_values);
        }
        result["systems"] = names.iter().cloned().zip(entries).collect::<Map<_, _>>().into();
    }
    output::print_json(&result)
}

type Texts = Vec<Vec<String>>;

/// Each system's replies, each context's references, and the contexts if they are given. All are normalised as a test set is.
fn read(arguments: &Score) -> Result<(Texts, Texts, Vec<String>)> {
    let Score { hyp, references: reference_names, contexts, encoding, lowercase, .. } = arguments;
    let read = |name: &String| -> Result<Vec<String>> {
        let text = corpus::decode(
            &Source {
                name,
                bytes: &std::fs::read(name).with_context(|| format!("cannot read {name}"))?,
            },
            encoding,
        )?;
        ensure!(!text.is_empty(), "{name} is empty");
        corpus::check_markup(name, &text[..text.floor_char_boundary(1 << 16)])?;
        let normalise = |line: &str| corpus::normalise(line.trim().into(), *lowercase);
        Ok(corpus::lines(&text).into_iter().map(normalise).collect())
    };
    let names = || hyp.iter().chain(reference_names).chain(contexts);
    let mut files = names().map(read).collect::<Result<Texts>>()?;
    let lines = files[0].len();
    for (name, file) in names().zip(&files) {
        ensure!(file.len() == lines, "{} has {lines} lines, but {name} has {}", hyp[0], file.len());
    }

    let (replies, rest) = files.split_at_mut(hyp.len());
    let (reference_files, contexts) = rest.split_at_mut(reference_names.len());
    let (mut systems, mut references) = (vec![Vec::new(); hyp.len()], Texts::new());
    let (mut places, mut distinct_contexts) = (HashMap::new(), Vec::new());
    for line in 0..lines {
        let given = reference_files.iter_mut().map(|file| take(&mut file[line]));
        let given: Vec<String> = given.filter(|text| !text.is_empty()).collect();
        ensure!(
            !given.is_empty(),
            "line {} is empty in every reference: {}",
            line + 1,
            reference_names.join(", ")
        );
        let next = references.len();
        match contexts.first().map_or(next, |file| *places.entry(&file[line]).or_insert(next)) {
            earlier if earlier < next => references[earlier].extend(given),
            _ => {
                references.push(given);
                distinct_contexts.extend(contexts.first().map(|file| file[line].clone()));
                for (system, file) in systems.iter_mut().zip(&mut *replies) {
                    system.push(take(&mut file[line]));
                }
            }
        }
    }
    Ok((systems, references, distinct_contexts))
}
