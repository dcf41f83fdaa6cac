//! Any run as a folder that `transformers` loads with its own classes.

use adapbridge_lab::experiment::{
    Activation, Decoding, Model as Shape, NormKind, NormPlacement, Opening, PositionKind,
    file::{MODEL, TOKENIZER},
};
use adapbridge_shaders::{
    Quantity,
    token::{END, FIRST_WORD, NONE, START, UNKNOWN},
};
use safetensors::{Dtype, tensor::TensorView};
use serde_json::{Value, json};

use super::{
    CONFIG, Family, TOKENIZER_CONFIG,
    config::ACTIVATIONS,
    names::{Rows, outputs_of},
};
use crate::{Model, ModelError, transformer::sinusoid_values};

/// A tensor's name, its shape and its values.
type Named = (String, Vec<usize>, Vec<f32>);

/// The family whose classes can compute a model of this `shape`.
fn family_of(shape: &Shape) -> Option<Family> {
    let is_pre_norm = shape.norm == NormPlacement::Pre;
    let traits_of_llama = [
        shape.norm_kind == NormKind::Rms,
        shape.activation == Activation::Swiglu,
        shape.positions == PositionKind::Rotary,
    ];
    if traits_of_llama == [true; 3] {
        return (is_pre_norm && !shape.embedding_norm).then_some(Family::Llama);
    }
    let family = match (shape.is_decoder_only(), is_pre_norm, shape.embedding_norm) {
        (true, _, true) => return None,
        (true, true, _) => Family::Gpt2,
        (true, false, _) => Family::Opt,
        (false, false, true) => Family::Bart,
        (false, true, true) => Family::Mbart,
        (false, false, false) => Family::Marian,
        (false, true, false) => Family::Blenderbot,
    };
    let has_its_epsilon = family == Family::Gpt2 || shape.norm_epsilon == 1e-5;
    let has_its_output = shape.is_decoder_only() || shape.tie_embedding;
    (traits_of_llama == [false; 3] && shape.biases && has_its_epsilon && has_its_output)
        .then_some(family)
}

fn merged(mut object: Value, more: Value) -> Value {
    for (key, value) in more.as_object().into_iter().flatten() {
        object[key] = value.clone();
    }
    object
}

impl Model {
    /// The name and the contents of each file of the folder.
    pub async fn export(&self) -> Result<Vec<(&'static str, Vec<u8>)>, ModelError> {
        let family = family_of(&self.experiment.model).ok_or(ModelError::NoFamily)?;
        let tensors = self.tensors(family).await?;
        let views = tensors.iter().map(|(name, shape, values)| {
            let view = TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values));
            (name, view.expect("the values fill the shape"))
        });
        let weights = safetensors::serialize(views, Some([("format".into(), "pt".into())].into()));
        let [tokenizer, tokenizer_config] = self.vocabulary.export(&self.experiment)?;
        let texts = [
            (CONFIG, self.config(family)),
            ("generation_config.json", self.generation_config()),
            (TOKENIZER, tokenizer),
            (TOKENIZER_CONFIG, tokenizer_config),
        ];
        let mut files = vec![(MODEL, weights.expect("the tensors are whole"))];
        files.extend(texts.map(|(name, json)| (name, format!("{json:#}\n").into())));
        Ok(files)
    }

    /// The decoder-only families do not scale their embedding, so it is written scaled, and untied.
    fn folds_the_scale(&self) -> bool {
        self.experiment.model.is_decoder_only() && self.experiment.model.scale_embedding
    }

    /// Sinusoids are written as a table, with room for the longest context and reply in training.
    fn written_positions(&self) -> usize {
        let (shape, needed) = (&self.experiment.model, 2 * self.experiment.data.max_length + 2);
        shape.max_positions.max(if shape.positions == PositionKind::Learned { 0 } else { needed })
    }

    async fn tensors(&self, family: Family) -> Result<Vec<Named>, ModelError> {
        let (shape, mut tensors) = (&self.experiment.model, Vec::new());
        let mut add = |name: &str, size: &[usize], values: &[f32]| {
            tensors.extend(self.converted(family, name, size, values));
        };
        let visit = |weight: &adapbridge_shaders::Weight, values: &[f32]| {
            if &*weight.name != "embedding" || !self.folds_the_scale() {
                return add(&weight.name, &weight.shape, values);
            }
            let scaled: Vec<_> = values.iter().map(|it| it * (shape.width as f32).sqrt()).collect();
            add("embedding", &weight.shape, &scaled);
            if shape.tie_embedding {
                add("output", &weight.shape, values);
            }
        };
        self.transformer.parameters.read(Quantity::Value, visit).await?;
        if shape.positions == PositionKind::Sinusoid {
            let size = [self.written_positions(), shape.width];
            let sides = &["decoder.positions", "encoder.positions"]
                [..2 - usize::from(shape.is_decoder_only())];
            sides.iter().for_each(|name| add(name, &size, &sinusoid_values(size[0], size[1])));
        }
        if !shape.is_decoder_only() {
            let size = self.vocabulary.size();
            tensors.push(("final_logits_bias".into(), vec![1, size], vec![0.0; size]));
        }
        Ok(tensors)
    }

    /// Their tensors for one of our weights.
    fn converted(&self, family: Family, name: &str, size: &[usize], values: &[f32]) -> Vec<Named> {
        let ((names, rows), columns) = (family.tensors(name), size[size.len() - 1]);
        let (count, mut end) = (values.len() / columns, 0);
        let outputs = outputs_of(names.len(), columns, self.experiment.model.width);
        let tensor = |(name, outputs): (String, usize)| {
            let first = end;
            end += outputs;
            match rows {
                Rows::Transposed => {
                    let column = |column| values[column..].iter().step_by(columns).copied();
                    (name, vec![outputs, count], (first..end).flat_map(column).collect())
                }
                Rows::ByToken => {
                    let mut theirs = vec![0.0; values.len()];
                    for (id, row) in (0..).zip(values.chunks(columns)) {
                        let place = self.vocabulary.file_id(id) as usize * columns;
                        theirs[place..][..columns].copy_from_slice(row);
                    }
                    (name, size.into(), theirs)
                }
                Rows::After(skipped) => {
                    let unused = vec![0.0; skipped * columns];
                    (name, vec![skipped + count, columns], [&unused, values].concat())
                }
                Rows::Same if size.len() == 1 => (name, vec![outputs], values[first..end].into()),
                Rows::Same => (name, size.into(), values.into()),
            }
        };
        names.into_iter().zip(outputs).map(tensor).collect()
    }

    fn special_tokens(&self) -> Value {
        let (id, shape) = (|token| self.vocabulary.file_id(token), &self.experiment.model);
        let is_bart = shape.opening == Opening::Bart;
        let mut tokens = json!({
            "pad_token_id": id(if shape.opening == Opening::Prompt { END } else { NONE }),
            "bos_token_id": id(if is_bart { FIRST_WORD } else { START }), "eos_token_id": id(END),
        });
        if !shape.is_decoder_only() {
            tokens["decoder_start_token_id"] = id(if is_bart { END } else { START }).into();
        }
        tokens
    }

    fn config(&self, family: Family) -> Value {
        let shape @ &Shape { width, heads, feed_forward, dropout, .. } = &self.experiment.model;
        let (layers, positions) = (shape.decoder_layers, self.written_positions());
        let activation = ACTIVATIONS.iter().find(|it| it.1 == shape.activation).map(|it| it.0);
        let (kind, class) = match family {
            Family::Gpt2 => ("gpt2", "GPT2LMHeadModel"),
            Family::Llama => ("llama", "LlamaForCausalLM"),
            Family::Opt => ("opt", "OPTForCausalLM"),
            Family::Bart => ("bart", "BartForConditionalGeneration"),
            Family::Mbart => ("mbart", "MBartForConditionalGeneration"),
            Family::Marian => ("marian", "MarianMTModel"),
            Family::Blenderbot => ("blenderbot", "BlenderbotForConditionalGeneration"),
            Family::Bert => unreachable!("no run has the design of a BERT"),
        };
        let own = match family {
            Family::Gpt2 => json!({
                "n_embd": width, "n_layer": layers, "n_head": heads, "n_inner": feed_forward,
                "n_positions": positions, "activation_function": activation,
                "layer_norm_epsilon": shape.norm_epsilon,
                "resid_pdrop": dropout, "embd_pdrop": dropout, "attn_pdrop": 0.0,
            }),
            Family::Llama => json!({
                "hidden_size": width, "num_hidden_layers": layers, "num_attention_heads": heads,
                "num_key_value_heads": shape.key_heads(), "intermediate_size": feed_forward,
                "max_position_embeddings": positions, "hidden_act": "silu",
                "rms_norm_eps": shape.norm_epsilon, "rope_theta": shape.rotary_base,
                "attention_bias": shape.biases, "mlp_bias": shape.biases,
            }),
            Family::Opt => json!({
                "hidden_size": width, "word_embed_proj_dim": width, "num_hidden_layers": layers,
                "num_attention_heads": heads, "ffn_dim": feed_forward, "do_layer_norm_before": false,
                "max_position_embeddings": positions, "activation_function": activation, "dropout": dropout,
            }),
            _ => json!({
                "d_model": width, "encoder_layers": shape.encoder_layers, "decoder_layers": layers,
                "encoder_attention_heads": heads, "decoder_attention_heads": heads,
                "encoder_ffn_dim": feed_forward, "decoder_ffn_dim": feed_forward,
                "max_position_embeddings": positions, "activation_function": activation, "dropout": dropout,
                "scale_embedding": shape.scale_embedding, "is_encoder_decoder": true,
            }),
        };
        let shared = json!({
            "model_type": kind, "architectures": [class], "dtype": "float32",
            "vocab_size": self.vocabulary.size(),
            "tie_word_embeddings": shape.tie_embedding && !self.folds_the_scale(),
        });
        merged(merged(shared, own), self.special_tokens())
    }

    /// The run's own decoding. `transformers` has no MBR, and then only samples.
    fn generation_config(&self) -> Value {
        let decoding @ &Decoding { beam, top_k, top_p, .. } = &self.experiment.decoding;
        let never =
            [NONE, START, UNKNOWN].into_iter().chain(self.vocabulary.banned_under(decoding));
        let mut config = json!({
            "max_new_tokens": self.experiment.data.max_length, "min_new_tokens": 1,
            "suppress_tokens": Vec::from_iter(never.map(|id| self.vocabulary.file_id(id))),
            "no_repeat_ngram_size": decoding.no_repeat,
        });
        if self.experiment.model.opening == Opening::Bart {
            config["forced_bos_token_id"] = self.vocabulary.file_id(FIRST_WORD).into();
        }
        let search = match decoding.sampling_temperature() {
            Some(it) => {
                json!({"do_sample": true, "temperature": it, "top_k": top_k, "top_p": top_p})
            }
            None if beam == 1 => json!({}),
            None => {
                json!({"num_beams": beam, "length_penalty": decoding.length_penalty, "early_stopping": true})
            }
        };
        merged(merged(config, search), self.special_tokens())
    }
}
