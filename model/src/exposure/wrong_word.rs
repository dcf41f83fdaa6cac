//! How long one wrong word matters (He et al. 2021). It needs no truth.

use std::collections::BTreeMap;

use adapbridge_lab::{
    metrics::{controls::spread, exposure::DISTANCES},
    random::{Key, Purpose},
};
use adapbridge_shaders::token::FIRST_WORD;

use super::prefixes::Prefix;
use crate::{Model, ModelError, dataset::Encoded};

/// The most references that get a wrong word.
const PAIRS: usize = 512;
/// The wrong word is in the first half of its reference, and no later than this.
const LATEST: usize = 16;
/// A distance is measured if this share of the references go on so far.
const LEAST_SHARE: f64 = 0.05;

impl Model {
    /// Replaces one word of each reference by a uniformly random one. Gives, for each distance, the
    /// mean KL divergence between the model's predictions without it and with it, so many words on.
    pub(super) async fn after_a_wrong_word(
        &self,
        dialogues: &[Encoded],
    ) -> Result<BTreeMap<String, f64>, ModelError> {
        let pairs = dialogues
            .iter()
            .flat_map(|it| it.replies.iter().map(|reply| (&it.context[..], &reply[..])));
        let pairs: Vec<Prefix> = pairs.filter(|(_, reply)| !reply.is_empty()).collect();
        let words = (self.vocabulary.size() as u32 - FIRST_WORD).max(1);
        let (mut right, mut wrong, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for (&(context, reply), draw) in spread(&pairs, PAIRS).zip(0..) {
            // Every seed meets the same wrong words.
            let key = Key::new(0, Purpose::Exposure).with(4).with(draw);
            let place = key.with(0).0 as usize % reply.len().div_ceil(2).min(LATEST);
            let reply = &reply[..reply.len().min(place + DISTANCES[DISTANCES.len() - 1])];
            let mut changed = reply.to_vec();
            changed[place] = FIRST_WORD + key.with(1).0 % words;
            right.push((context, reply));
            wrong.push(changed);
            places.push(place);
        }
        let wrong: Vec<Prefix> =
            right.iter().zip(&wrong).map(|(it, words)| (it.0, &words[..])).collect();
        let wanted = |pair: usize, at: usize| DISTANCES.contains(&at.saturating_sub(places[pair]));
        let divergences = self.divergences(&right, (self, &wrong), wanted).await?;

        let mean = |distance: usize| {
            let values =
                divergences.iter().zip(&places).filter_map(|(it, place)| it.get(place + distance));
            let (sum, count) = (values.clone().sum::<f64>(), values.count() as f64);
            (count > LEAST_SHARE * places.len() as f64).then(|| (distance.to_string(), sum / count))
        };
        Ok(DISTANCES.into_iter().filter_map(mean).collect())
    }
}
