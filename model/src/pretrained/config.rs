//! A model's `config.json`, as our settings.

use adapbridge_lab::experiment::{
    Activation, ArchitectureKind, Model as Shape, NormKind, NormPlacement, Opening, PositionKind,
};
use serde_json::{Value, json};

use super::{CONFIG, Family, parse, unusable};
use crate::ModelError;

const SUPPORTED: &str = "GPT-2, Llama and BART models of up to a billion weights are supported";
/// As `config.json` names them. The first name of each is the one that is written.
pub(super) const ACTIVATIONS: [(&str, Activation); 4] = [
    ("relu", Activation::Relu),
    ("gelu", Activation::Gelu),
    ("gelu_new", Activation::GeluTanh),
    ("gelu_pytorch_tanh", Activation::GeluTanh),
];

pub struct Config {
    pub family: Family,
    pub shape: Shape,
    /// The rows of its embedding.
    pub vocabulary: usize,
    pub(super) json: Value,
}

struct Reader<'a>(&'a Value);

impl Reader<'_> {
    fn size(&self, key: &str) -> Result<usize, ModelError> {
        let size = self.0[key].as_u64().filter(|size| (1..1 << 24).contains(size));
        size.map(|it| it as usize)
            .ok_or_else(|| unusable(format!("its {CONFIG} has no usable `{key}`")))
    }

    fn number(&self, key: &str, default: f64) -> f64 {
        self.0[key].as_f64().unwrap_or(default)
    }

    fn flag(&self, key: &str, default: bool) -> bool {
        self.0[key].as_bool().unwrap_or(default)
    }

    /// Fails if one of `supported`'s keys has another value.
    fn require(&self, supported: Value) -> Result<(), ModelError> {
        let mut keys = supported.as_object().into_iter().flatten();
        match keys.find(|(key, value)| !self.0[key].is_null() && self.0[key] != **value) {
            Some((key, value)) => Err(unusable(format!(
                "its `{key}` is {}, and only {value} is supported",
                self.0[key]
            ))),
            None => Ok(()),
        }
    }

    fn activation(&self, default: &str) -> Result<Activation, ModelError> {
        let name = self.0["activation_function"].as_str().unwrap_or(default);
        let found = ACTIVATIONS.into_iter().find(|(known, _)| *known == name).map(|it| it.1);
        found.ok_or_else(|| {
            unusable(format!("its activation is {name}, and only ReLU and GELU are supported"))
        })
    }

    fn language_model(&self, [width, layers, heads]: [&str; 3]) -> Result<Shape, ModelError> {
        Ok(Shape {
            architecture: ArchitectureKind::Decoder,
            scale_embedding: false,
            opening: Opening::Prompt,
            ..Shape::sized(self.size(width)?, self.size(layers)?, self.size(heads)?)
        })
    }

    fn gpt2(&self) -> Result<Shape, ModelError> {
        self.require(json!({
            "scale_attn_weights": true, "scale_attn_by_inverse_layer_idx": false, "add_cross_attention": false,
        }))?;
        let shape = self.language_model(["n_embd", "n_layer", "n_head"])?;
        Ok(Shape {
            feed_forward: self.size("n_inner").unwrap_or(shape.feed_forward),
            norm_epsilon: self.number("layer_norm_epsilon", 1e-5),
            activation: self.activation("gelu_new")?,
            positions: PositionKind::Learned,
            max_positions: self.size("n_positions")?,
            tie_embedding: self.flag("tie_word_embeddings", true),
            dropout: self.number("resid_pdrop", 0.1),
            ..shape
        })
    }

    fn llama(&self) -> Result<Shape, ModelError> {
        let shape =
            self.language_model(["hidden_size", "num_hidden_layers", "num_attention_heads"])?;
        let (biases, rope) =
            (self.flag("attention_bias", false), Reader(&self.0["rope_parameters"]));
        self.require(json!({
            "hidden_act": "silu", "rope_scaling": null, "mlp_bias": biases, "head_dim": shape.width / shape.heads,
        }))?;
        rope.require(json!({"rope_type": "default"}))?;
        Ok(Shape {
            key_heads: self.size("num_key_value_heads").unwrap_or(0),
            feed_forward: self.size("intermediate_size")?,
            norm_kind: NormKind::Rms,
            norm_epsilon: self.number("rms_norm_eps", 1e-6),
            activation: Activation::Swiglu,
            biases,
            positions: PositionKind::Rotary,
            rotary_base: rope.number("rope_theta", self.number("rope_theta", 10_000.0)),
            tie_embedding: self.flag("tie_word_embeddings", false),
            dropout: 0.0,
            ..shape
        })
    }

    fn bart(&self) -> Result<Shape, ModelError> {
        let (heads, feed_forward) =
            (self.size("decoder_attention_heads")?, self.size("decoder_ffn_dim")?);
        self.require(json!({
            "encoder_attention_heads": heads, "encoder_ffn_dim": feed_forward, "tie_word_embeddings": true,
            "decoder_start_token_id": self.0["eos_token_id"],
        }))?;
        Ok(Shape {
            encoder_layers: self.size("encoder_layers")?,
            feed_forward,
            norm: NormPlacement::Post,
            activation: self.activation("gelu")?,
            positions: PositionKind::Learned,
            max_positions: self.size("max_position_embeddings")?,
            scale_embedding: self.flag("scale_embedding", false),
            embedding_norm: true,
            opening: Opening::Bart,
            dropout: self.number("dropout", 0.1),
            ..Shape::sized(self.size("d_model")?, self.size("decoder_layers")?, heads)
        })
    }
}

impl Config {
    /// Fails for a model of a kind or a size that cannot be used, so that its weights need not be fetched.
    pub fn parse(bytes: &[u8]) -> Result<Self, ModelError> {
        let json = parse(CONFIG, bytes)?;
        let reader = Reader(&json);
        let (family, shape) = match json["model_type"].as_str().unwrap_or("unknown") {
            "gpt2" => (Family::Gpt2, reader.gpt2()?),
            "llama" => (Family::Llama, reader.llama()?),
            "bart" => (Family::Bart, reader.bart()?),
            other => {
                return Err(unusable(format!("its architecture is `{other}`, and {SUPPORTED}")));
            }
        };
        if shape.weights(0) > Shape::MOST_WEIGHTS {
            let billions = shape.weights(0) as f64 / 1e9;
            return Err(unusable(format!(
                "its layers have {billions:.1} billion weights, and {SUPPORTED}"
            )));
        }
        Ok(Self { family, shape, vocabulary: reader.size("vocab_size")?, json })
    }
}
