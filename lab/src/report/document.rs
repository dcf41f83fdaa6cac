//! `report.html`: one file that needs no script and no network.

use html_escape::{encode_double_quoted_attribute, encode_text};
use serde::{Deserialize, Serialize};

use super::{
    conclusion, facts, figures, plots,
    table::{
        self, Cell,
        results::{DIFFERENCES, EXPOSURE, REPLIES, RESULTS, TEMPERATURES, WRONG_WORDS},
    },
};
use crate::metrics::{outcome::Outcome, systems::Systems};

const STYLE: &str = include_str!("style.css");
/// The number of test contexts whose replies are shown.
const SHOWN_REPLIES: usize = 20;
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
    document(&Systems::new(outcomes), exercise)
}

pub(super) fn document(systems: &Systems, exercise: &Exercise) -> String {
    let (mut body, mut subject) = (exercise.to_html(), "no finished run".to_owned());
    if let Some(baseline) = systems.all.first() {
        let names: Vec<&str> = systems.all.iter().map(|system| system.name.as_str()).collect();
        let corpus = crate::corpus::label(&baseline.first().experiment.data.train);
        subject = format!("{} on {corpus}", names.join(", "));
        body += &sections(systems);
    }
    format!(
        include_str!("template.html"),
        style = STYLE,
        subject = encode_text(&subject),
        sections = body
    )
}

/// The sections that show the runs.
fn sections(systems: &Systems) -> String {
    let tables = table::of_systems(systems);
    let shown = |titles: &[&str]| -> String {
        let tables = tables.iter().filter(|(title, _)| titles.contains(title));
        let heading = |title: &str| {
            if title == titles[0] { String::new() } else { format!("<h3>{title}</h3>\n") }
        };
        tables.map(|(title, table)| heading(title) + &table.to_html(title)).collect()
    };
    let conclusion = match conclusion::of(systems) {
        text if text.is_empty() => text,
        text => format!("<p class=\"conclusion\">{}</p>\n", encode_text(&text)),
    };
    let mut replies = table::side_by_side(systems, SHOWN_REPLIES);
    for cell in replies.rows.iter_mut().flatten() {
        if let Cell::Text(text) = cell {
            *text = table::shortened(text, LONGEST_TEXT);
        }
    }
    let replies = shown(&[REPLIES, TEMPERATURES]) + &replies.to_html("Replies");
    let made = format!(
        "{}<details>\n<summary>Settings</summary>\n{}</details>\n",
        facts::provenance(systems).to_html("Provenance"),
        facts::settings(systems).to_html("Settings")
    );
    [
        section("Results", &(conclusion + &shown(&[RESULTS, DIFFERENCES]))),
        section("Plots of the scores", &figures::captioned(&plots::of(systems))),
        section("Curves", &figures::curves(systems)),
        section("What the samplers did", &figures::samplers(systems)),
        section("Exposure bias", &(shown(&[EXPOSURE, WRONG_WORDS]) + &figures::grammar(systems))),
        section("Replies to test contexts", &replies),
        section("How it was made", &made),
    ]
    .concat()
}

/// A titled card, which is left out if it would be empty.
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
