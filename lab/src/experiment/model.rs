//! The size of a Transformer, and how its layers are made.

use serde::{Deserialize, Serialize};

/// A setting that a stored run lacks has the value of [`Model::sized`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Model {
    pub architecture: ArchitectureKind,
    pub width: usize,
    pub encoder_layers: usize,
    pub decoder_layers: usize,
    pub heads: usize,
    pub key_heads: usize,
    pub feed_forward: usize,
    pub norm: NormPlacement,
    pub norm_kind: NormKind,
    pub norm_epsilon: f64,
    pub activation: Activation,
    pub biases: bool,
    pub positions: PositionKind,
    pub max_positions: usize,
    pub rotary_base: f64,
    pub scale_embedding: bool,
    pub embedding_norm: bool,
    pub tie_embedding: bool,
    pub opening: Opening,
    pub dropout: f64,
    pub init: Init,
}

impl Default for Model {
    /// It has no size, and so fails its checks.
    fn default() -> Self {
        Self::sized(0, 0, 0)
    }
}

impl Model {
    /// About the rows in a pass on the CPU, which keeps activations near its cache.
    pub const CPU_ROWS: usize = 1536;
    /// The most weights outside the embedding.
    pub const MOST_WEIGHTS: u64 = 1_000_000_000;

    /// Our own Transformer, with `layers` in the encoder and as many in the decoder.
    pub fn sized(width: usize, layers: usize, heads: usize) -> Self {
        Self {
            architecture: ArchitectureKind::EncoderDecoder,
            width,
            encoder_layers: layers,
            decoder_layers: layers,
            heads,
            key_heads: 0,
            feed_forward: 4 * width,
            norm: NormPlacement::Pre,
            norm_kind: NormKind::Layer,
            norm_epsilon: 1e-5,
            activation: Activation::Relu,
            biases: true,
            positions: PositionKind::Sinusoid,
            max_positions: 1024,
            rotary_base: 10_000.0,
            scale_embedding: true,
            embedding_norm: false,
            tie_embedding: true,
            opening: Opening::Start,
            dropout: 0.1,
            init: Init::Scaled,
        }
    }

    pub fn is_decoder_only(&self) -> bool {
        self.architecture == ArchitectureKind::Decoder
    }

    pub fn key_heads(&self) -> usize {
        if self.key_heads == 0 { self.heads } else { self.key_heads }
    }

    /// The width of a token's key, and that of its value.
    pub fn key_width(&self) -> usize {
        self.width / self.heads * self.key_heads()
    }

    /// The outputs of a feed-forward sublayer's first layer.
    pub fn up_width(&self) -> usize {
        self.feed_forward * if self.activation == Activation::Swiglu { 2 } else { 1 }
    }

    /// The weights in its matrices, which are nearly all of them.
    pub fn weights(&self, vocabulary: usize) -> u64 {
        let layer = 2 * (self.width + self.key_width()) + self.up_width() + self.feed_forward;
        let mut rows = self.decoder_layers * layer;
        if !self.is_decoder_only() {
            rows += self.encoder_layers * layer + self.decoder_layers * 4 * self.width;
        }
        (rows + vocabulary * if self.tie_embedding { 1 } else { 2 }) as u64 * self.width as u64
    }

    /// What a row on each side keeps for the backward pass, and what that pass then makes. A half is
    /// added for passes above the mean, and for the gaps in the pool.
    pub fn bytes_a_row(&self) -> u64 {
        let (width, mut hidden) = (self.width, self.feed_forward);
        if self.activation != Activation::Relu {
            hidden += self.up_width();
        }
        let reading =
            if self.is_decoder_only() { self.decoder_layers } else { self.encoder_layers };
        let kept = reading * (8 * width + hidden) + self.decoder_layers * (16 * width + hidden);
        6 * (kept + 2 * (hidden + 4 * width)) as u64
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ArchitectureKind {
    EncoderDecoder,
    Decoder,
}

/// Whether the norm comes before each sublayer or after its residual sum.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NormPlacement {
    Pre,
    Post,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NormKind {
    Layer,
    Rms,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Activation {
    Relu,
    Gelu,
    GeluTanh,
    Swiglu,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PositionKind {
    Sinusoid,
    Learned,
    Rotary,
}

/// What the decoder reads before a reply's first word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Opening {
    /// The start token, after a context that has the end token.
    Start,
    /// The context's last token, as a language model does. Only a decoder-only model can.
    Prompt,
    /// The end token. Every reply's first word is then the tokeniser's `start_token`.
    Bart,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Init {
    /// Uniform, with a range that shrinks as a matrix's input grows.
    Scaled,
    /// The paper's: uniform in ±0.1.
    Uniform,
}
