//! What `scripts/record` and `scripts/reproduce` run, from the repository's root.

mod binary;
mod docs;
mod json;
mod races;
mod ranges;
mod replies;
mod study;

use std::path::PathBuf;

use adapbridge_app_shared::recorded::Measure;
use anyhow::Result;
use clap::{Parser, Subcommand};

use binary::Binary;

/// Makes the lesson's recordings and the docs' tables over seeds. With no command it makes all.
///
/// The runs are kept in runs/record, and trained again only by another build.
#[derive(Parser)]
#[command(name = "scripts/record", bin_name = "scripts/record")]
struct Arguments {
    #[arg(long, hide = true)]
    binary: PathBuf,
    #[command(subcommand)]
    part: Option<Part>,
}

#[derive(Subcommand)]
enum Part {
    /// race.json, the models and opening.json
    Races,
    /// opening.json alone, from the recorded model
    Opening,
    /// replies.json and rating.json
    Replies,
    /// The tables of docs/results.md and docs/teaching.md
    Docs,
    /// Print the ranges over ten seeds of a link to the page
    Ranges { link: String },
    #[command(hide = true, bin_name = "scripts/reproduce")]
    Reproduce(study::Reproduce),
}

fn main() -> Result<()> {
    let Arguments { binary, part } = Arguments::parse();
    let binary = Binary::new(binary);
    let parts = part.map_or(vec![Part::Races, Part::Replies, Part::Docs], |part| vec![part]);
    for part in parts {
        match part {
            Part::Races => races::record(&binary)?,
            Part::Opening => races::record_opening(&binary)?,
            Part::Replies => replies::record(&binary)?,
            Part::Docs => ranges::fill_docs(&binary)?,
            Part::Ranges { link } => print!("{}", ranges::table(&binary, &link, &Measure::all())?),
            Part::Reproduce(studies) => studies.run(&binary)?,
        }
    }
    Ok(())
}
