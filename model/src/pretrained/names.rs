//! What each family calls our weights. Reading and writing a model both go by these tables.

/// A kind of model in `transformers`. BERT is only read, for sentence similarity,
/// and the last four are only written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Gpt2,
    Llama,
    Bart,
    Bert,
    /// These three are BART with pre-norm, without the embedding's norm, and with both changes.
    Mbart,
    Marian,
    Blenderbot,
    /// It is laid out as BART's decoder is, and can have post-norm.
    Opt,
}

/// A part of our name, and theirs for it. Where we join several matrices side by side, their names
/// are separated by spaces. `SIDE` and `N` stand for a side and a layer's number.
type Table = &'static [(&'static str, &'static str)];

const GPT2: Table = &[
    ("embedding", "wte"),
    ("positions", "wpe"),
    ("norm", "ln_f"),
    ("self.norm", "h.N.ln_1"),
    ("self.qkv", "h.N.attn.c_attn"),
    ("self.out", "h.N.attn.c_proj"),
    ("ff.norm", "h.N.ln_2"),
    ("ff.up", "h.N.mlp.c_fc"),
    ("ff.down", "h.N.mlp.c_proj"),
];

const LLAMA: Table = &[
    ("embedding", "embed_tokens"),
    ("norm", "norm"),
    ("self.norm", "layers.N.input_layernorm"),
    ("self.qkv", "layers.N.self_attn.q_proj layers.N.self_attn.k_proj layers.N.self_attn.v_proj"),
    ("self.out", "layers.N.self_attn.o_proj"),
    ("ff.norm", "layers.N.post_attention_layernorm"),
    ("ff.up", "layers.N.mlp.gate_proj layers.N.mlp.up_proj"),
    ("ff.down", "layers.N.mlp.down_proj"),
];

#[rustfmt::skip]
const BART: Table = &[
    ("embedding", "shared"),
    ("positions", "SIDE.embed_positions"),
    ("embedding_norm", "SIDE.layernorm_embedding"),
    ("norm", "SIDE.layer_norm"),
    ("self.norm", "SIDE.layers.N.self_attn_layer_norm"),
    ("self.qkv", "SIDE.layers.N.self_attn.q_proj SIDE.layers.N.self_attn.k_proj SIDE.layers.N.self_attn.v_proj"),
    ("self.out", "SIDE.layers.N.self_attn.out_proj"),
    ("cross.norm", "SIDE.layers.N.encoder_attn_layer_norm"),
    ("cross.q", "SIDE.layers.N.encoder_attn.q_proj"),
    ("cross.kv", "SIDE.layers.N.encoder_attn.k_proj SIDE.layers.N.encoder_attn.v_proj"),
    ("cross.out", "SIDE.layers.N.encoder_attn.out_proj"),
    ("ff.norm", "SIDE.layers.N.final_layer_norm"),
    ("ff.up", "SIDE.layers.N.fc1"),
    ("ff.down", "SIDE.layers.N.fc2"),
];

#[rustfmt::skip]
const BERT: Table = &[
    ("words", "embeddings.word_embeddings"),
    ("positions", "embeddings.position_embeddings"),
    ("segments", "embeddings.token_type_embeddings"),
    ("embedding_norm", "embeddings.LayerNorm"),
    ("self.norm", "encoder.layer.N.attention.output.LayerNorm"),
    ("self.qkv", "encoder.layer.N.attention.self.query encoder.layer.N.attention.self.key encoder.layer.N.attention.self.value"),
    ("self.out", "encoder.layer.N.attention.output.dense"),
    ("ff.norm", "encoder.layer.N.output.LayerNorm"),
    ("ff.up", "encoder.layer.N.intermediate.dense"),
    ("ff.down", "encoder.layer.N.output.dense"),
];

/// How the rows of one of our weights relate to theirs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rows {
    Same,
    /// They keep a layer's matrix as `[outputs, inputs]`.
    Transposed,
    /// There is a row for each token, and a few tokens have other ids there.
    ByToken,
    /// There is a row for each position, after this many that are never read.
    After(usize),
}

impl Family {
    /// What the names start with, in a file that has a model with its output layer.
    pub(super) fn prefix(self) -> &'static str {
        match self {
            Self::Gpt2 => "transformer.",
            Self::Bert => "bert.",
            _ => "model.",
        }
    }

    /// The tensors that make up our weight of this `name`.
    pub(super) fn tensors(self, name: &str) -> (Vec<String>, Rows) {
        if name == "output" {
            return (vec!["lm_head.weight".into()], Rows::ByToken);
        }
        let (side, rest) = name.split_once('.').unwrap_or(("decoder", name));
        let (layer, rest) =
            rest.split_once('.').filter(|it| it.0.parse::<u32>().is_ok()).unwrap_or(("", rest));
        let (part, kind) = rest.rsplit_once('.').unwrap_or((rest, "table"));
        let table = match self {
            Self::Gpt2 => GPT2,
            Self::Llama => LLAMA,
            Self::Bert => BERT,
            Self::Opt if part == "embedding" => &[("embedding", "decoder.embed_tokens")],
            _ => BART,
        };
        let (_, theirs) = table.iter().find(|it| it.0 == part).expect("the family has this part");
        let (prefix, end) = (self.prefix(), if kind == "bias" { "bias" } else { "weight" });
        let theirs = theirs.replace("SIDE", side).replace(".N.", &format!(".{layer}."));
        let rows = match (part, self) {
            ("embedding", _) => Rows::ByToken,
            ("positions", Self::Bart | Self::Mbart | Self::Opt) => Rows::After(2),
            ("positions", _) => Rows::After(0),
            _ if kind == "weight" && self != Self::Gpt2 => Rows::Transposed,
            _ => Rows::Same,
        };
        (theirs.split(' ').map(|it| format!("{prefix}{it}.{end}")).collect(), rows)
    }
}

/// The outputs of each of `count` joined layers, which have `outputs` in all. In a model of this
/// `width`, keys and values may have fewer than queries.
pub fn outputs_of(count: usize, outputs: usize, width: usize) -> Vec<usize> {
    match count {
        3 => vec![width, (outputs - width) / 2, (outputs - width) / 2],
        _ => vec![outputs / count; count],
    }
}
