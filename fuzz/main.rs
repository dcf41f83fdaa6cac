//! Feeds libFuzzer's inputs to the parser that `PARSER` names. An error is fine, and a panic is not.
#![no_main]

mod checkpoint;
mod corpus;
mod link;

use std::sync::LazyLock;

static PARSER: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("PARSER").as_deref() {
    Ok("corpus") => corpus::read,
    Ok("link") => link::open,
    Ok("checkpoint") => checkpoint::load,
    _ => panic!("PARSER must be corpus, link or checkpoint"),
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| PARSER(input));
