//! Every setting: its path, its type, its meaning, and when it may change. The checks, the page's
//! list of settings and `docs/experiment.toml` all come from this table.

use Role::*;
use Type::*;

/// One setting of an experiment. A sampler's own settings are the fields of its struct.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Setting {
    /// `section.key`, as in `experiment.toml`.
    pub path: &'static str,
    pub values: Type,
    pub role: Role,
    pub meaning: &'static str,
}

/// The values that a setting takes. A range includes both its ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Type {
    Whole(u64, u64),
    Number(f64, f64),
    OneOf(&'static [&'static str]),
    Flag,
    Text,
    List,
}

impl Type {
    /// What to give, as the end of a sentence.
    pub fn describe(self) -> String {
        match self {
            Whole(low, high) if high >= u32::MAX.into() => format!("a whole number from {low} up"),
            Whole(low, high) => format!("a whole number from {low} to {high}"),
            Number(..) => "a number".into(),
            OneOf(names) => format!("one of {}", names.join(", ")),
            Flag => "true or false".into(),
            Text => "text in quotation marks".into(),
            List => "a list in square brackets".into(),
        }
    }
}

/// What a setting decides, and so when it may change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Where the data lies. A run knows its data by a hash, so the files may move.
    Files,
    /// How the files were saved, which the same hash judges.
    FileFormat,
    /// What is logged. It changes no weight.
    Logging,
    /// The model's size, which a preset names and a fork keeps.
    Size,
    /// What else the weights mean, which a fork keeps too.
    Architecture,
    /// How the model is trained.
    Training,
    /// How replies are made and scored. It may also be changed for a trained model.
    Decoding,
}

impl Role {
    /// Whether two experiments that differ in it are different runs.
    pub fn identifies_a_run(self) -> bool {
        !matches!(self, Files | FileFormat | Logging)
    }

    pub fn may_change_after_training(self) -> bool {
        matches!(self, Files | FileFormat | Decoding)
    }

    pub fn may_change_in_a_fork(self) -> bool {
        !matches!(self, Size | Architecture)
    }
}

impl Setting {
    /// The setting with this path, or with this key in any section.
    pub fn find(name: &str) -> Option<&'static Self> {
        SETTINGS.iter().find(|setting| setting.path == name || short_name(setting.path) == name)
    }
}

/// A path without its section.
pub fn short_name(path: &str) -> &str {
    path.split_once('.').map_or(path, |(_, name)| name)
}

const fn setting(path: &'static str, values: Type, role: Role, meaning: &'static str) -> Setting {
    Setting { path, values, role, meaning }
}

/// TOML holds no larger whole number.
const COUNT: Type = Whole(0, i64::MAX as u64);
const SEED: Type = Whole(0, u32::MAX as u64);

#[rustfmt::skip]
pub const SETTINGS: &[Setting] = &[
    setting("seed", SEED, Decoding, "Seeds the weights, the batches, dropout, the samplers' coins and sampling."),

    setting("data.train", List, Files, "A shipped corpus's name, the files of a corpus, or two line-aligned files."),
    setting("data.valid", List, Files, "The validation pairs, named likewise. If empty, they are held out of `train`."),
    setting("data.test", List, Files, "The test pairs, named likewise. If empty, they are held out of `train`."),
    setting("data.encoding", Text, FileFormat, "The files' encoding, unless a byte-order mark says otherwise."),
    setting("data.columns", List, FileFormat, "The context's and the reply's column, by number or by name, such as `2,4` or `instruction+input,output`. If empty, their names decide."),
    setting("data.header", OneOf(&["auto", "yes", "no"]), FileFormat, "Whether a table's first row names its columns."),
    setting("data.separator", OneOf(&["auto", "tab", "comma", "semicolon", "one-comma"]), FileFormat, "What stands between a table's columns. With `one-comma` a line is cut once, so that its other commas stay text."),
    setting("data.turns", Text, FileFormat, "Reads each line as a dialogue with this between its turns: `tab`, or any text."),
    setting("data.literal", Flag, FileFormat, "Takes one field for each side and one reply from a list of turns, and guesses nothing from a file's looks."),
    setting("data.kind", OneOf(&["pairs", "text"]), Training, "Whether the files hold pairs, or plain text to continue. A decoder-only model goes by the file."),
    setting("data.tokenizer", OneOf(&["word", "char", "bpe", "pretrained"]), Architecture, "What a token is: a word, a character, a piece from byte-pair encoding, or what a pretrained model has."),
    setting("data.start_token", Text, Architecture, "A pretrained tokeniser's start token."),
    setting("data.end_token", Text, Architecture, "A pretrained tokeniser's end token."),
    setting("data.chat_template", Text, Training, "The Jinja template by which a pretrained model reads a context of pairs. If empty, each turn is a line."),
    setting("data.vocabulary", Whole(5, 1_000_000), Architecture, "The most tokens in the vocabulary. It grows where the alphabet alone is larger."),
    setting("data.lowercase", Flag, Architecture, "Lower-cases all text, so references are scored in lower case too."),
    setting("data.max_length", Whole(1, 1024), Decoding, "The most tokens on each side of a training pair, and in a generated reply."),
    setting("data.cut", Flag, Training, "Cuts longer sentences, instead of dropping their pairs from training."),
    setting("data.rules", OneOf(&["none", "stc", "reddit", "wmt14"]), Training, "Cleans the pairs as the paper cleans that corpus."),
    setting("data.valid_size", COUNT, Training, "Pairs to hold out for validation. 0 takes a twentieth of the contexts, up to 1,000."),
    setting("data.test_size", COUNT, Training, "Pairs to hold out for the test. 0 takes a twentieth of the contexts, up to 1,000."),
    setting("data.split_seed", SEED, Training, "Seeds what is held out. It is apart from `seed`, so that all seeds share a test set."),

    setting("model.architecture", OneOf(&["encoder-decoder", "decoder"]), Architecture, "With `decoder` one stack of layers reads the context and goes on from it, as GPT does."),
    setting("model.width", Whole(4, 2048), Size, "The size of a token's vector. It is a multiple of 4 × `heads`."),
    setting("model.encoder_layers", Whole(1, 48), Size, "Layers that read the context. A decoder-only model has none, whatever this says."),
    setting("model.decoder_layers", Whole(1, 48), Size, "Layers that write the reply."),
    setting("model.heads", Whole(1, 512), Size, "Attention heads in a layer. A head is at most 128 wide."),
    setting("model.key_heads", Whole(0, 512), Architecture, "Heads of keys and values, each shared by several of queries. 0 stands for `heads`."),
    setting("model.feed_forward", Whole(4, 16_384), Size, "The width inside a feed-forward sublayer. It is a multiple of 4."),
    setting("model.norm", OneOf(&["pre", "post"]), Architecture, "Whether the norm comes before each sublayer, or after its residual sum."),
    setting("model.norm_kind", OneOf(&["layer", "rms"]), Architecture, "Layer norm, or RMS norm, which has no bias and takes no mean away."),
    setting("model.norm_epsilon", Number(1e-12, 1.0), Architecture, "What a norm adds to the variance."),
    setting("model.activation", OneOf(&["relu", "gelu", "gelu-tanh", "swiglu"]), Architecture, "What stands between the two layers of a feed-forward sublayer."),
    setting("model.biases", Flag, Architecture, "Whether linear layers have a bias."),
    setting("model.positions", OneOf(&["sinusoid", "learned", "rotary"]), Architecture, "How a token's place is encoded. `rotary` is for a decoder-only model."),
    setting("model.max_positions", Whole(4, 65_536), Architecture, "The number of places under `positions=learned`."),
    setting("model.rotary_base", Number(1.0, 1e9), Architecture, "The base of the angles under `positions=rotary`."),
    setting("model.scale_embedding", Flag, Architecture, "Whether a token's embedding is multiplied by √width."),
    setting("model.embedding_norm", Flag, Architecture, "Whether a norm follows the embedding, in place of its dropout."),
    setting("model.tie_embedding", Flag, Architecture, "Whether the embedding is also the output projection."),
    setting("model.opening", OneOf(&["start", "prompt", "bart"]), Architecture, "What the decoder reads first: the start token, a prompt's last token, or BART's two tokens."),
    setting("model.dropout", Number(0.0, 0.95), Training, "The dropout rate on embeddings and on each sublayer's output."),
    setting("model.init", OneOf(&["scaled", "uniform"]), Training, "The first weights are uniform in ±1/√inputs, or in the paper's ±0.1."),

    setting("training.steps", COUNT, Training, "The run's length in updates. Of `steps` and `epochs`, the one given last counts."),
    setting("training.epochs", Whole(0, 100_000), Training, "The run's length in passes over the data."),
    setting("training.batch_tokens", Whole(1, 65_536), Training, "Target tokens in a batch, on average."),
    setting("training.accumulation", Whole(1, 4096), Training, "Batches in an update."),
    setting("training.replies_together", Whole(1, 1024), Training, "Replies to one context that share its encoding. 1 shuffles the pairs freely."),
    setting("training.learning_rate", Number(0.0, f64::MAX), Training, "The learning rate at the end of the warm-up."),
    setting("training.warmup", SEED, Training, "Updates over which the learning rate rises."),
    setting("training.decay", OneOf(&["linear", "inverse-sqrt", "constant"]), Training, "How the learning rate falls. `linear` reaches 0 at the run's end."),
    setting("training.clip", Number(0.0, 1e9), Training, "The gradient's largest norm. 0 turns clipping off."),
    setting("training.label_smoothing", Number(0.0, 0.95), Training, "The share of each label's probability that is spread over the vocabulary."),
    setting("training.rarity", Number(0.0, 2.0), Training, "From `start` to `stop`, a common word's loss is divided by its frequency to this power."),
    setting("training.adam_beta1", Number(0.0, 0.9999), Training, "The decay of Adam's mean gradient."),
    setting("training.adam_beta2", Number(0.0, 0.999_999), Training, "The decay of Adam's mean squared gradient."),
    setting("training.adam_epsilon", Number(1e-12, 1.0), Training, "Keeps Adam from dividing by zero."),
    setting("training.log_every", Whole(1, 1000), Training, "Updates between progress records."),
    setting("training.validations", Whole(0, 100_000), Training, "Validations in a run. They are evenly spaced, and the last is at its end."),
    setting("training.trace_every", COUNT, Logging, "Updates between per-token traces in metrics.jsonl. 0 records none."),
    setting("training.keep", Whole(0, 1000), Training, "The latest validations whose weights are kept, and averaged."),
    setting("training.patience", SEED, Training, "Stops the run after this many validations without a better one. 0 never stops it."),
    setting("training.select", OneOf(&["last", "best", "average"]), Training, "Which weights become the run's model. `best` has the lowest validation perplexity."),
    setting("training.best_from", OneOf(&["sampler", "start"]), Training, "Validations count for `best` and `patience` once the sampler is on, or from the start."),
    setting("training.from", Text, Training, "The folder of a run or a pretrained model whose weights and tokeniser this run starts from."),
    setting("training.pretrained", Text, Training, "The name and the revision of the pretrained model from which this run descends."),
    setting("training.truth", Text, Training, "The run folder whose model `distil` learns from. A grammar needs none."),
    setting("training.precision", OneOf(&["auto", "f32", "mixed", "bf16", "int16"]), Training, "What matrix products multiply. `mixed` is the 16-bit numbers that the device has, and `auto` takes them on a CPU, unless the model is too narrow to gain. `bf16` and `int16` name a CPU's."),

    setting("clock.span", Number(0.0, 1e6), Training, "The paper's epoch number n at the end of the run, which the samplers' schedules follow."),
    setting("clock.start", Number(0.0, 1.0), Training, "Every method is teacher forcing before this fraction of the run."),
    setting("clock.stop", Number(0.0, 1.0), Training, "Every method is teacher forcing from this fraction of the run on."),

    setting("decoding.beam", Whole(1, 4096), Decoding, "The beam's width. 1 is greedy decoding."),
    setting("decoding.length_penalty", Number(-10.0, 10.0), Decoding, "A finished beam's log-probability is divided by its length to this power."),
    setting("decoding.temperature", Number(0.0, 100.0), Decoding, "Above 0, replies are sampled at this temperature and `beam` is not used."),
    setting("decoding.top_k", Whole(0, 1_000_000), Decoding, "Above 0, replies are sampled from this many of the likeliest tokens."),
    setting("decoding.top_p", Number(0.0, 1.0), Decoding, "Below 1, replies are sampled from the fewest tokens that have this much probability."),
    setting("decoding.no_repeat", Whole(0, 1024), Decoding, "Above 0, no reply repeats a run of this many tokens."),
    setting("decoding.one_line", Flag, Decoding, "Lets no reply hold a line break."),
    setting("decoding.mbr", Whole(0, 1024), Decoding, "Above 0, this many replies are sampled, and the one most like the others is taken."),
    setting("decoding.tokenize", OneOf(&["auto", "13a", "char", "space"]), Decoding, "How text is split for scoring. `auto` takes `char` for Japanese and for other scripts without spaces, and `13a` for Chinese and all else. `space` is for text that is already segmented."),
];
