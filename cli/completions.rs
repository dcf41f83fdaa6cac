//! `adapbridge completions`.

use anyhow::Result;
use clap::{Arg, Command, builder::PossibleValuesParser};
use clap_complete::Shell;

use crate::{args, output};

pub fn run(shell: Shell, command: Command) -> Result<()> {
    let offer = |flag: Arg| {
        let names: Vec<&'static str> = match flag.get_id().as_str() {
            "sampler" | "samplers" => args::samplers().into_iter().map(|it| &*it.leak()).collect(),
            "preset" => args::presets(),
            "device" => vec!["auto", "cpu", "gpu"],
            "tokenize" => vec!["auto", "13a", "char", "space"],
            "separator" => vec!["tab", "comma", "semicolon", "one-comma"],
            "checkpoint" => vec!["last", "best", "average"],
            _ => return flag,
        };
        flag.value_parser(PossibleValuesParser::new(names))
    };
    let mut command = command.mut_subcommands(|command| command.mut_args(offer));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "adapbridge", &mut script);
    output::print(String::from_utf8(script)?.trim_end())
}
