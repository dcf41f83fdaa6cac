//! Models in Hugging Face's format: reading GPT-2, Llama and BART, and writing any run as one.
//!
//! Only JSON, a chat template and `safetensors` are read, so no downloaded code is ever run.

mod config;
mod export;
mod names;
mod tensors;

use adapbridge_lab::experiment::{
    DataKind, Experiment, Opening, Precision, Tokenize, TokenizerKind, shipped::Shipped,
};
use serde_json::Value;

use crate::{ModelError, vocabulary::added_tokens};
pub use config::Config;
pub use names::Family;
pub(crate) use tensors::Tensors;

pub const CONFIG: &str = "config.json";
pub const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub const CHAT_TEMPLATE: &str = "chat_template.jinja";
/// It stands in place of `model.safetensors`, and lists the files that the weights are spread over.
pub const INDEX: &str = "model.safetensors.index.json";

fn unusable(reason: impl ToString) -> ModelError {
    ModelError::Pretrained(reason.to_string())
}

fn parse(file: &str, bytes: &[u8]) -> Result<Value, ModelError> {
    serde_json::from_slice(bytes)
        .map_err(|error| unusable(format!("its {file} is damaged: {error}")))
}

/// The files that an [`INDEX`] names. Each is beside it.
pub fn shards(index: &[u8]) -> Result<Vec<String>, ModelError> {
    let index = parse(INDEX, index)?;
    let names = index["weight_map"].as_object().into_iter().flat_map(|map| map.values());
    let mut names: Vec<_> = names.map(|it| it.as_str().unwrap_or_default().to_owned()).collect();
    names.sort_unstable();
    names.dedup();
    let is_plain =
        |name: &String| name.ends_with(".safetensors") && !name.contains(['/', '\\', ':']);
    match !names.is_empty() && names.iter().all(is_plain) {
        true => Ok(names),
        false => Err(unusable(format!("its {INDEX} does not list safetensors files beside it"))),
    }
}

impl Config {
    /// The model's settings as an experiment, with the defaults for fine-tuning it. The arguments
    /// are its `tokenizer.json`, and its [`TOKENIZER_CONFIG`] and [`CHAT_TEMPLATE`] if it has them.
    pub fn experiment(
        &self,
        name: String,
        tokenizer: &[u8],
        [settings, template]: [Option<Vec<u8>>; 2],
    ) -> Result<Experiment, ModelError> {
        let settings =
            settings.map(|it| parse(TOKENIZER_CONFIG, &it)).transpose()?.unwrap_or_default();
        let added = added_tokens(tokenizer)?;
        let token = |role: &str| {
            let (named, id) =
                (&settings[format!("{role}_token")], &self.json[format!("{role}_token_id")]);
            let id = id.get(0).unwrap_or(id).as_u64();
            let numbered = added.iter().find(|it| Some(it.id.into()) == id).map(|it| &*it.content);
            named.get("content").unwrap_or(named).as_str().or(numbered).map(String::from)
        };
        let template = template.map(|it| String::from_utf8_lossy(&it).into());
        let template = template.or(settings["chat_template"].as_str().map(String::from));

        let continues_text = self.shape.opening == Opening::Prompt && template.is_none();
        let corpus = if continues_text { Shipped::TEXT } else { "chat" };
        let mut experiment = Experiment::new(&[corpus.into()], None)?;
        experiment.decoding.tokenize = Tokenize::Auto;
        let Experiment { data, model, training, .. } = &mut experiment;
        *model = self.shape.clone();
        data.kind = if continues_text { DataKind::Text } else { DataKind::Pairs };
        (data.tokenizer, data.vocabulary) = (TokenizerKind::Pretrained, self.vocabulary);
        data.start_token = token("bos").unwrap_or_default();
        data.end_token = token("eos").ok_or_else(|| unusable("it names no end token"))?;
        data.chat_template = template.unwrap_or_default();
        (data.lowercase, data.cut, data.max_length) =
            (false, false, 64.min(model.max_positions / 2 - 1));
        (data.valid_size, data.test_size) = (0, 0);

        (training.pretrained, training.precision) = (name, Precision::F32);
        (training.steps, training.batch_tokens, training.warmup) = (200, 512, 20);
        (training.learning_rate, training.label_smoothing, training.adam_beta2) =
            (1e-4, 0.0, 0.999);
        // A validation takes as long as many updates, and a checkpoint hundreds of megabytes.
        (training.validations, training.keep) = (2, 1);
        experiment.validate().map_err(unusable)?;
        Ok(experiment)
    }
}
