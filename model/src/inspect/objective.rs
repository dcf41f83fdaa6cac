//! The replies of an objective's loss, with what each adds to it.

use adapbridge_lab::metrics::question::LearnedReply;
use adapbridge_shaders::{cross_entropy, token};

use crate::{
    Model, ModelError,
    objective::{Loss, Reply},
    transformer::{Memory, Pass},
};

impl Model {
    /// The losses are taken without dropout in the decoder.
    pub(super) async fn describe_loss(
        &self,
        loss: Loss,
        memory: &Memory,
    ) -> Result<Vec<LearnedReply>, ModelError> {
        let Loss { rows, context_of, inputs, targets, replies, .. } = loss;
        if replies.is_empty() {
            return Ok(Vec::new());
        }
        let hidden = self.transformer.decode(
            inputs,
            &rows,
            &context_of,
            &memory.detached(),
            Pass::default(),
        );
        let losses = cross_entropy(&hidden, &self.transformer.output, &targets);
        let losses = token::read_floats(losses).await?;
        let described = replies.iter().zip(rows.sentences).map(|(reply, rows)| {
            let Reply { inputs, weights, source, earned, .. } = reply;
            LearnedReply {
                text: self.vocabulary.decode(&inputs[1..]),
                source: (*source).into(),
                reward: earned.map(|it| it.reward),
                // Adding 0 turns −0 into 0.
                weight: weights.iter().sum::<f32>() / weights.len() as f32 + 0.0,
                loss: losses[rows].iter().sum::<f32>() + 0.0,
            }
        });
        Ok(described.collect())
    }
}
