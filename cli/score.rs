//! `adapbridge score`.

use adapbridge_lab::{
    corpus::{self, Source},
    experiment::Tokenize,
    metrics, table,
};
use anyhow::{Result, ensure};
use clap::Args;
use serde_json::{Map, Value, json};

use crate::{args::named, data, output};

#[derive(Args)]
pub struct Score {
    /// A system's replies, one a line. Each after the first gets p-values against the first
    #[arg(long, required = true, num_args = 1.., value_name = "FILE")]
    pub hyp: Vec<String>,
    /// References, line by line. An empty line is no reference
    #[arg(long = "ref", required = true, num_args = 1.., value_name = "FILE")]
    pub references: Vec<String>,
    /// How text is split: 13a, or space if it is already segmented
    #[arg(long, default_value = "13a", value_parser = named::<Tokenize>)]
    pub tokenize: Tokenize,
    /// The files' encoding
    #[arg(long, default_value = "utf-8")]
    pub encoding: String,
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
}

pub fn run(arguments: Score) -> Result<()> {
    let Score { hyp: names, references, tokenize, encoding, json } = arguments;
    let read = |name: &String| -> Result<Vec<String>> {
        let text = corpus::decode(&Source { name, bytes: &data::read_file(name)? }, &encoding)?;
        ensure!(!text.is_empty(), "{name} is empty");
        Ok(corpus::lines(&text).into_iter().map(String::from).collect())
    };
    let files = names.iter().chain(&references).map(read).collect::<Result<Vec<_>>>()?;
    let lines = files[0].len();
    for (name, file) in names.iter().chain(&references).zip(&files) {
        ensure!(
            file.len() == lines,
            "{} has {lines} lines, but {name} has {}",
            names[0],
            file.len()
        );
    }
    let (systems, reference_files) = files.split_at(names.len());
    let references_of = |line: usize| {
        let given: Vec<String> = reference_files
            .iter()
            .map(|file| file[line].clone())
            .filter(|text| !text.trim().is_empty())
            .collect();
        ensure!(
            !given.is_empty(),
            "line {} is empty in every reference: {}",
            line + 1,
            references.join(", ")
        );
        Ok(given)
    };
    let references = (0..lines).map(references_of).collect::<Result<Vec<_>>>()?;

    let scores: Vec<_> =
        systems.iter().map(|system| metrics::score(system, &references, tokenize)).collect();
    let against_first =
        |system: &Vec<String>| metrics::p_values(&systems[0], system, &references, tokenize);
    let p_values: Vec<_> = systems[1..].iter().map(against_first).collect();
    if !json {
        return output::print(table::systems(&names, &scores, &p_values, tokenize));
    }
    let mut result = json!(scores[0]);
    result["tokenize"] = tokenize.name().into();
    if names.len() > 1 {
        let mut entries: Vec<Value> = scores.iter().map(|scores| json!(scores)).collect();
        entries[1..]
            .iter_mut()
            .zip(p_values)
            .for_each(|(entry, p_values)| entry["p_values"] = json!(p_values));
        result["systems"] = names.into_iter().zip(entries).collect::<Map<_, _>>().into();
    }
    output::print_json(&result)
}
