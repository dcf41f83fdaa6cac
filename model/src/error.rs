use adapbridge_lab::experiment::{Difference, ExperimentError};
use adapbridge_shaders::device::DeviceError;

/// What can go wrong in this crate. Each message is fit to show to a user.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error(transparent)]
    Experiment(#[from] ExperimentError),
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error(
        "training diverged at step {step}: the loss or its gradient is NaN or infinite; \
         try a lower `learning_rate`"
    )]
    Diverged { step: u64 },
    #[error(
        "every training pair has a side over {max_length} tokens, and most need up to \
         {usual_length}; raise `max_length`, or set `cut`"
    )]
    NothingToTrainOn { max_length: usize, usual_length: usize },
    #[error(
        "a beam of {beam} over {length} tokens does not fit on the GPU; lower `beam`, or use the CPU"
    )]
    BeamTooWide { beam: usize, length: usize },
    #[error("the gold reply has {tokens} tokens; type one of 1 to {most} tokens")]
    ReplyLength { tokens: usize, most: usize },
    #[error("the tokeniser failed: {0}")]
    Tokenizer(#[from] tokenizers::Error),
    #[error("not a whole AdapBridge checkpoint: {0}")]
    Checkpoint(String),
    #[error("this pretrained model cannot be used: {0}")]
    Pretrained(String),
    #[error(
        "`transformers` has no class for this mix of settings. Llama's `norm_kind`, `activation` and \
         `positions` go together, and the other families have biases and the usual `norm_epsilon`"
    )]
    NoFamily,
    #[error("the saved run is of another experiment: {0}")]
    OtherExperiment(Box<Difference>),
    #[error("these weights were trained with another tokeniser than this tokenizer.json")]
    OtherTokenizer,
    #[error("the data has changed since the run began")]
    OtherData,
    #[error("this experiment starts from the weights of the run in {0}, which were not given")]
    NoParent(String),
    #[error(
        "`distil` needs a truth to learn from. Train on a grammar with `tokenizer=word`, or {}",
        if cfg!(target_family = "wasm") { "use the command line" } else { "name a trained run with --truth" }
    )]
    NoTruth,
    #[error("this run began to learn from another truth, whose weights had the hash {0}")]
    OtherTruth(String),
    #[error("the grammar has no such context, so its truth knows no reply to it")]
    NotOfTheGrammar,
    #[error(transparent)]
    Write(#[from] std::io::Error),
}
