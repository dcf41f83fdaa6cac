//! `report.html`: one file that needs no script and no network.

use html_escape::encode_text;

use crate::{
    chart::{self, Run},
    experiment::Value,
    outcome::Outcome,
    table::{self, Table},
};

const STYLE: &str = include_str!("style.css");
const REPLIES: usize = 20;

/// Reports one run, or several samplers and seeds of one experiment.
pub fn html(outcomes: &[Outcome]) -> String {
    let runs: Vec<Run> =
        (outcomes.iter()).map(|run| Run { name: &run.name, records: &run.records }).collect();
    let results = table::results(outcomes);
    let samplers: Vec<&str> = results.rows.iter().map(|row| &*row[0]).collect();
    let data = outcomes.first().map(|run| run.experiment.data.train.join(" and "));
    let subject = format!("{} on {}", samplers.join(", "), data.unwrap_or_default());
    format!(
        include_str!("template.html"),
        style = STYLE,
        subject = encode_text(&subject),
        results = results.to_html("Results"),
        loss = chart::loss(&runs),
        perplexity = chart::perplexity(&runs),
        caption = chart::CAPTION,
        replies = table::replies(outcomes, REPLIES).to_html("Replies"),
        settings = settings(outcomes).to_html("Settings"),
    )
}

/// Every setting, with each value that it took in any run.
fn settings(outcomes: &[Outcome]) -> Table {
    let mut settings: Vec<(String, Vec<String>)> = Vec::new();
    for (key, value) in outcomes.iter().flat_map(|run| run.experiment.settings()) {
        let value = match value {
            Value::String(text) => text,
            other => other.to_string(),
        };
        match settings.iter_mut().find(|(known, _)| *known == key) {
            Some((_, values)) => values.extend((!values.contains(&value)).then_some(value)),
            None => settings.push((key, vec![value])),
        }
    }
    // The notes under the results give these, sampler by sampler.
    settings.retain(|(key, _)| !key.starts_with("sampler."));
    Table {
        header: vec!["setting".into(), "value".into()],
        rows: settings.into_iter().map(|(key, values)| vec![key, values.join(", ")]).collect(),
        notes: Vec::new(),
    }
}
