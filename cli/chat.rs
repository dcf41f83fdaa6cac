//! `adapbridge chat`: type a line, and see each run's reply to it.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use adapbridge_engine::{Engine, LoadedModel};
use adapbridge_lab::{corpus, experiment::file::run_name, table::Table};
use adapbridge_model::Model;
use anyhow::Result;
use clap::Args;

use crate::{
    args::{self, Common},
    generate::Unknown,
    output::{self, note},
    settings,
};

#[derive(Args)]
pub struct Chat {
    /// Run folders or pretrained models. A comparison's folder stands for the runs of its first seed
    #[arg(required = true, value_name = "RUN")]
    pub runs: Vec<PathBuf>,
    #[command(flatten)]
    common: Common,
}

impl Chat {
    /// Each run's name and folder.
    fn folders(&self, engine: &Engine) -> Result<Vec<(String, PathBuf)>> {
        let mut folders = Vec::new();
        for folder in &self.runs {
            match args::comparison_in(engine, folder)? {
                Some(it) => folders.extend(it.runs().take(it.arms.len()).map(|(name, run)| {
                    let folder = folder.join(run_name(name, run.seed));
                    (
                        if self.runs.len() > 1 {
                            folder.display().to_string()
                        } else {
                            name.into()
                        },
                        folder,
                    )
                })),
                None => folders.push((folder.display().to_string(), folder.clone())),
            }
        }
        Ok(folders)
    }
}

pub async fn run(arguments: Chat, engine: &Engine) -> Result<()> {
    let (device, mut models) = (output::open_device(arguments.common.device).await?, Vec::new());
    for (name, folder) in arguments.folders(engine)? {
        let loaded = LoadedModel::load(engine, &folder, None, &device.device)?;
        let (name, mut model) = (loaded.pretrained_name().map_or(name, String::from), loaded.model);
        settings::change_trained(&mut model.experiment, arguments.common.assignments())?;
        note(format!("{name}: {}", model.experiment.decoding.describe()));
        models.push((name, model));
    }
    let is_typed = io::stdin().is_terminal();
    if is_typed {
        note("Each line is a context of its own. Ctrl-C ends the chat.");
    }
    let mut asked = 0;
    output::prompt(is_typed);
    for text in corpus::lines_as_they_come("standard input", Box::new(io::stdin()), "utf-8")? {
        for context in corpus::lines(&text?).into_iter().filter(|it| !it.trim().is_empty()) {
            let mut replies = Vec::new();
            for (_, model) in &models {
                replies.push(reply(model, context, asked).await?);
            }
            asked += 1;
            let names = models.iter().map(|(name, _)| name.clone());
            if arguments.common.json {
                let replies: serde_json::Map<_, _> =
                    names.zip(replies.into_iter().map(Into::into)).collect();
                output::print_json(&serde_json::json!({ "context": context, "replies": replies }))?;
            } else {
                output::print(format!("{}\n", Table::new(names, [replies])))?;
            }
        }
        output::prompt(is_typed);
    }
    Ok(())
}

/// A line that the model cannot read gets a warning and no reply, and the chat goes on.
async fn reply(model: &Model, context: &str, index: usize) -> Result<String> {
    match Unknown::default().read(model, &[context]) {
        Ok(tokens) => Ok(model.generate(&tokens, 1, index).await?.concat().concat()),
        Err(error) => {
            note(format!("warning: {error}"));
            Ok(String::new())
        }
    }
}
