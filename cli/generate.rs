//! `adapbridge generate`: a line out for each line in.

use std::{
    io::{self, BufRead, IsTerminal, Read},
    time::Instant,
};

use adapbridge_lab::corpus::{self, Source};
use adapbridge_model::{Model, dataset::read_limit};
use anyhow::Result;

use crate::{
    args, folder,
    output::{self, note},
    settings,
};

pub async fn run(arguments: args::Generate) -> Result<()> {
    let (device, _) = output::open_device(arguments.common.device).await?;
    let (mut model, _) =
        folder::load_model(&arguments.weights.run, arguments.weights.checkpoint, &device)?;
    model.experiment = settings::for_decoding(&model.experiment, arguments.common.assignments())?;

    // A person is answered a line at a time. Anything else is read whole and decoded in batches.
    let mut input = io::stdin().lock();
    let interactive = input.is_terminal() && !arguments.common.json;
    let mut answered = 0;
    loop {
        let mut bytes = Vec::new();
        let read = if interactive {
            input.read_until(b'\n', &mut bytes)?
        } else {
            input.read_to_end(&mut bytes)?
        };
        let text =
            corpus::decode(&Source { name: "standard input", bytes: &bytes }, &arguments.encoding)?;
        let contexts = corpus::lines(&text);
        answer(&model, &contexts, answered, &arguments).await?;
        answered += contexts.len();
        if !interactive || read == 0 {
            return Ok(());
        }
    }
}

async fn answer(
    model: &Model,
    contexts: &[&str],
    first: usize,
    arguments: &args::Generate,
) -> Result<()> {
    let (started, experiment) = (Instant::now(), &model.experiment);
    let (contexts, cut) = model.read(contexts)?;
    if cut > 0 {
        note(format!(
            "warning: {cut} of the contexts were cut to their first {} tokens",
            read_limit(&experiment.data)
        ));
    }
    let replies = model.generate(&contexts, arguments.n_best as usize, first).await?;
    let line = |replies: &Vec<String>| replies.join("\t").trim_end_matches('\t').to_string();
    let lines: Vec<String> = replies.iter().map(line).collect();
    if arguments.common.json {
        return output::print_json(
            &serde_json::json!({ "replies": lines, "seconds": started.elapsed().as_secs_f64() }),
        );
    }
    lines.iter().try_for_each(output::print)
}
