//! What models of the shipped corpora reply, and a rating file of one comparison.

use std::{fs, path::Path};

use adapbridge_app_shared::{
    link::Setup,
    recorded::{CorpusReplies, REPLIES, Replies, System},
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
    let text = |file: &str| read(&compared.folder.join(format!("replies/{file}.txt")));
    let system = |name: &str, file: &str| Ok(System::of(name, text(file)?.lines().collect()));
    let systems = compared.outcomes.iter();
    let systems = systems.map(|run| system(&run.name, &run_name(&run.name, run.experiment.seed)));
    Ok(CorpusReplies {
        data: data.into(),
        query: setup.to_query(),
        contexts: text("contexts")?.lines().count(),
        people: system("people", "reference-1")?,
        systems: systems.collect::<Result<_>>()?,
    })
}
