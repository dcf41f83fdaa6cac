//! `report.html`: one file that needs no script and no network.

pub mod chart;
mod facts;
mod figures;
pub mod inspection;
pub mod rating;
pub mod table;
pub mod tensorboard;

use html_escape::{encode_double_quoted_attribute, encode_text};
use serde::{Deserialize, Serialize};

use crate::{metrics::outcome::Outcome, table::Comparison};

const STYLE: &str = include_str!("style.css");
const REPLIES: usize = 20;
/// A longer context or reply is cut, so that none can swell the report.
const LONGEST_TEXT: usize = 1000;

/// What a student hands in with the runs. Each part is plain text, and may be empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exercise {
    pub question: String,
    pub answer: String,
    /// The page's address, which opens the same experiment.
    pub link: String,
}

/// Reports one run, or several samplers and seeds of one experiment.
pub fn html(outcomes: &[Outcome]) -> String {
    hand_in(outcomes, &Exercise::default())
}

/// A report that starts with a teacher's question and a student's answer. It needs no runs.
pub fn hand_in(outcomes: &[Outcome], exercise: &Exercise) -> String {
    let (mut sections, mut subject) = (exercise.to_html(), "no finished run".to_owned());
    if let Some(first) = outcomes.first() {
        let names = table::distinct(outcomes.iter().map(|run| run.name.as_str()));
        subject = format!("{} on {}", names.join(", "), first.experiment.data.train.join(" and "));
        sections += &runs(outcomes);
    }
    format!(
        include_str!("template.html"),
        style = STYLE,
        subject = encode_text(&subject),
        sections = sections
    )
}

fn runs(outcomes: &[Outcome]) -> String {
    let comparison = Comparison::new(outcomes);
    let exposure = comparison.exposure().map(|table| table.to_html("Exposure bias"));
    let mut replies = table::replies(outcomes, REPLIES);
    for text in replies.rows.iter_mut().flatten() {
        if let Some((end, _)) = text.char_indices().nth(LONGEST_TEXT) {
            text.replace_range(end.., "…");
        }
    }
    let replies = comparison.more().to_html("More on the replies") + &replies.to_html("Replies");
    let made = format!(
        "{}<details>\n<summary>Settings</summary>\n{}</details>\n",
        facts::provenance(outcomes).to_html("Provenance"),
        facts::settings(outcomes).to_html("Settings")
    );
    [
        section("Results", &comparison.results().to_html("Results")),
        section("Curves", &figures::curves(outcomes)),
        section("What the samplers did", &figures::samplers(outcomes)),
        section("Exposure bias", &(exposure.unwrap_or_default() + &figures::exposure(outcomes))),
        section("Replies to test contexts", &replies),
        section("How it was made", &made),
    ]
    .concat()
}

/// Nothing, if there is nothing to show.
fn section(title: &str, html: &str) -> String {
    match html {
        "" => String::new(),
        _ => format!("<section class=\"card\">\n<h2>{title}</h2>\n{html}</section>\n"),
    }
}

impl Exercise {
    fn to_html(&self) -> String {
        let written = |text: &str| match text.trim() {
            "" => String::new(),
            text => format!("<p class=\"written\">{}</p>\n", encode_text(text)),
        };
        let link = match ["https://", "http://"].iter().any(|web| self.link.starts_with(web)) {
            true => format!(
                "<p><a href=\"{}\">Open this experiment in the page</a></p>\n",
                encode_double_quoted_attribute(&self.link)
            ),
            false => written(&self.link),
        };
        let title = if self.question.trim().is_empty() { "Link" } else { "Question" };
        section(title, &(written(&self.question) + &link))
            + &section("Answer", &written(&self.answer))
    }
}
