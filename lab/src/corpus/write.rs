//! Pairs as JSON Lines, the one format that holds any text exactly.

use std::io::{self, Write};

use serde::Serialize;

use super::{Dialogue, Pair, turns};

#[derive(Serialize)]
struct Line<'a, C> {
    context: C,
    response: &'a str,
}

fn write_line(out: &mut impl Write, context: impl Serialize, response: &str) -> io::Result<()> {
    serde_json::to_writer(&mut *out, &Line { context, response })?;
    out.write_all(b"\n")
}

/// A line for each pair, with its context as one text.
pub fn write_pairs(out: &mut impl Write, pairs: &[Pair]) -> io::Result<()> {
    pairs.iter().try_for_each(|pair| write_line(out, turns::flatten(&pair.context), &pair.reply))
}

/// A line for each pair, which reads back to the same dialogues: several turns stay a list.
pub fn write_split(out: &mut impl Write, dialogues: &[Dialogue]) -> io::Result<()> {
    for Dialogue { context, replies } in dialogues {
        let list: Vec<_> = turns::split(context).collect();
        let listed = list.len() > 1 && turns::join(&list) == *context;
        for reply in replies {
            if listed { write_line(out, &list, reply) } else { write_line(out, context, reply) }?;
        }
    }
    Ok(())
}
