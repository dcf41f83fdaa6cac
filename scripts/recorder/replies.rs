//! What models of the shipped corpora reply, and a rating file of one comparison.

use std::{fs, path::Path};

use adapbridge_app_shared::{
    link::Setup,
    recorded::{CorpusReplies, Example, REPLIES, Replies, System},
};
use adapbridge_lab::{experiment::file::run_name, report::rating};
use anyhow::Result;
use rayon::prelude::*;

use crate::{
    binary::{Binary, read},
    json::{self, RECORDED},
};

const CORPORA: [&str; 3] = ["chat", "booking", "translate"];
const RATED: &str = "chat";
const EXAMPLES: usize = 8;
/// The most references that an example lists.
const REFERENCES: usize = 3;

pub fn record(binary: &Binary) -> Result<()> {
    let corpora = CORPORA.par_iter().map(|data| corpus(binary, data)).collect::<Result<_>>()?;
    json::write(REPLIES, &Replies { corpora })
}

fn corpus(binary: &Binary, data: &str) -> Result<CorpusReplies> {
    let setup = Setup::from_query(&format!("data={data}&samplers=teacher,adapbridge"))?;
    let compared = binary.compare(&setup)?;
    if data == RATED {
        fs::copy(compared.folder.join(rating::FILE), Path::new(RECORDED).join(rating::FILE))?;
    }

    // Each file has a line for each test context.
    let path = |name: &str| compared.folder.join(format!("replies/{name}.txt"));
    let lines = |path: &Path| Ok(read(path)?.lines().map(String::from).collect::<Vec<_>>());
    let contexts: Vec<String> = lines(&path("contexts"))?;
    let references = (1..=REFERENCES).map(|number| path(&format!("reference-{number}")));
    let references = references.filter(|path| path.exists()).map(|path| lines(&path));
    let references = references.collect::<Result<Vec<_>>>()?;
    let runs = || compared.outcomes.iter();
    let replies = runs().map(|run| lines(&path(&run_name(&run.name, run.experiment.seed))));
    let replies = replies.collect::<Result<Vec<_>>>()?;

    let system =
        |name, replies: &[String]| System::of(name, replies.iter().map(|r| &**r).collect());
    let example = |number: usize| {
        let line = number * contexts.len() / EXAMPLES;
        let of_each = |files: &[Vec<String>]| files.iter().map(|file| file[line].clone()).collect();
        let mut example = Example {
            context: contexts[line].clone(),
            references: of_each(&references),
            replies: of_each(&replies),
        };
        example.references.retain(|reference| !reference.is_empty());
        example
    };
    Ok(CorpusReplies {
        data: data.into(),
        query: setup.to_query(),
        contexts: contexts.len(),
        people: system("people", &references[0]),
        systems: runs().zip(&replies).map(|(run, replies)| system(&run.name, replies)).collect(),
        examples: (0..EXAMPLES).map(example).collect(),
    })
}
