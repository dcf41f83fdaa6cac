use std::{error::Error, sync::Arc};

use adapbridge_model::{
    Device, Trainer,
    checkpoint::Checkpoint,
    dataset::Dataset,
    lab::corpus::{self, Pair},
    sampler::Registry,
    vocabulary::Vocabulary,
};
use serde_json::Value;

const STATE: &[u8] = include_bytes!("../tests/stored/format-1/resume.safetensors");
const TOKENIZER: &[u8] = include_bytes!("../tests/stored/format-1/tokenizer.json");

/// The input stands in for one part of a stored run, by its first byte: the header, the tokeniser or
/// the whole checkpoint.
pub fn load(input: &[u8]) {
    let resumed = match input {
        [b'h', header @ ..] => resume(&with_header(header), TOKENIZER),
        [b't', tokenizer @ ..] => resume(STATE, tokenizer),
        state => resume(state, TOKENIZER),
    };
    drop(resumed.map_err(|error| error.to_string()));
}

fn with_header(header: &[u8]) -> Vec<u8> {
    let (length, rest) = STATE.split_first_chunk().unwrap();
    let (table, tensors) = rest.split_at(u64::from_le_bytes(*length) as usize);
    let mut table: Value = serde_json::from_slice(table).unwrap();
    table["__metadata__"]["adapbridge"] = String::from_utf8_lossy(header).into();
    let table = table.to_string();
    [&(table.len() as u64).to_le_bytes(), table.as_bytes(), tensors].concat()
}

/// Whatever loads must also take a step, and save.
fn resume(state: &[u8], tokenizer: &[u8]) -> Result<(), Box<dyn Error>> {
    let state = Checkpoint::parse(state)?;
    let experiment = &state.header.experiment;
    let vocabulary = Arc::new(Vocabulary::from_json(tokenizer, experiment)?);
    let pairs = || vec![Pair { context: "red cat".into(), reply: "the cat is red .".into() }];
    let splits = corpus::split(pairs(), Some(pairs()), Some(pairs()), false)?;
    let dataset = Arc::new(Dataset::with_vocabulary(splits, vocabulary, experiment)?);
    let (registry, cpu) = (Registry::standard(), Device::flex());
    let mut trainer = Trainer::new(experiment, dataset, &registry, Some(&state), &cpu, || 0.0)?;
    futures::executor::block_on(async {
        if !trainer.is_finished() {
            trainer.step().await?;
        }
        Ok(trainer.save(&mut Vec::new(), None).await?)
    })
}
