//! G and R against another model, which stands in for the truth (Arora et al. 2022).

use adapbridge_lab::{
    metrics::controls::spread,
    random::{Key, Purpose},
};

use super::{
    means::{ErrorsOnTexts, PositionMeans},
    prefixes::Prefix,
};
use crate::{Model, ModelError, dataset::Encoded};

/// Each model samples this many replies, to at most as many contexts.
const REPLIES: usize = 1024;
/// The same for a pretrained model, each of whose replies takes about a second on a CPU.
const PRETRAINED_REPLIES: usize = 128;
/// A reply is measured up to this many tokens.
const LONGEST: usize = 64;

/// A model whose next-token distribution is taken to be the true one.
pub struct Truth {
    pub model: Model,
    /// The hash of its weights, by which results name it.
    pub name: String,
    /// Its run, as a table names it.
    pub run: String,
}

impl Model {
    /// Both models must have the same tokeniser.
    pub(super) async fn errors_against(
        &self,
        truth: &Model,
        dialogues: &[Encoded],
    ) -> Result<ErrorsOnTexts, ModelError> {
        let is_pretrained = !self.experiment.training.pretrained.is_empty();
        let replies = if is_pretrained { PRETRAINED_REPLIES } else { REPLIES };
        let once: Vec<Prefix> =
            spread(dialogues, replies).map(|it| (&it.context[..], &[][..])).collect();
        let often: Vec<Prefix> =
            once.iter().flat_map(|&it| vec![it; replies / once.len()]).collect();
        let key = Key::new(self.experiment.seed, Purpose::Exposure).with(3);
        let keys: Vec<Key> = (0..often.len() as u32).map(|draw| key.with(draw)).collect();
        let longest = self.experiment.data.max_length.min(LONGEST);

        let on_text_by = async |writer: &Model, starts: &[Prefix<'_>], keys: Option<&[Key]>| {
            let replies = writer.continue_prefixes(starts, keys, longest).await?;
            let texts: Vec<Prefix> =
                starts.iter().zip(&replies).map(|(start, it)| (start.0, &it[..])).collect();
            truth.divergences(&texts, (self, &texts), |_, _| true).await.map(PositionMeans)
        };
        Ok(ErrorsOnTexts {
            sampled: [
                on_text_by(truth, &often, Some(&keys)).await?,
                on_text_by(self, &often, Some(&keys)).await?,
            ],
            greedy: [on_text_by(truth, &once, None).await?, on_text_by(self, &once, None).await?],
        })
    }
}
