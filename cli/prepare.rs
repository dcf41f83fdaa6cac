//! `adapbridge prepare`.

use anyhow::{Result, bail};
use clap::Args;

#[derive(Args)]
pub struct Prepare {}

pub fn run(_arguments: Prepare) -> Result<()> {
    bail!("`prepare` is not written yet")
}
