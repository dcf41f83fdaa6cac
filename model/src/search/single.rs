//! One reply for each query: greedy decoding, or with noise sampling.

use adapbridge_shaders::{
    Pick, choose,
    device::is_gpu,
    token::{self, END, NONE, START},
};

use super::{
    Hypothesis, Inputs, Search,
    steps::{Row, Steps},
};
use crate::ModelError;

/// A GPU decodes this many tokens between reads, each from the last without waiting for the host.
/// A reply that ends in between is decoded on, and the rest is thrown away.
const TOKENS_IN_A_READ: usize = 16;

impl Search {
    pub(super) async fn single(
        &self,
        inputs: Inputs<'_>,
    ) -> Result<Vec<Vec<Hypothesis>>, ModelError> {
        let Inputs { model, queries, .. } = inputs;
        // The host finds the repeats, so it must see every token.
        let at_once = if is_gpu(model.device()) && inputs.limits.no_repeat == 0 {
            TOKENS_IN_A_READ
        } else {
            1
        };
        let (mut steps, mut length) = (Steps::new(inputs, 1), 0);
        let mut replies = vec![vec![Hypothesis { words: Vec::new(), score: 0.0 }]; queries.len()];
        let mut rows: Vec<_> =
            (0..queries.len()).map(|query| Row { query, slots: Vec::new() }).collect();

        while let Some(longest) = rows.iter().map(|row| queries[row.query].longest).max() {
            let last = |row: &Row| replies[row.query][0].words.last().copied().unwrap_or(START);
            let mut tokens = token::ids(&rows.iter().map(last).collect::<Vec<_>>(), model.device());
            let bans: Vec<_> =
                rows.iter().map(|row| inputs.limits.bans(&replies[row.query][0].words)).collect();
            let mut chosen = Vec::new();
            while chosen.len() < at_once && length < longest {
                let hidden = steps.read(tokens, rows.iter_mut());
                let pick = |(place, row): (usize, &Row)| inputs.pick(place, row.query, length, 0);
                let picks: Vec<Pick> = rows.iter().enumerate().map(pick).collect();
                tokens = choose(&hidden, &model.output, &self.choice(&inputs, &picks, &bans));
                chosen.push(tokens.clone());
                length += 1;
            }

            let (chosen, count) = (token::read_joined(chosen).await?, rows.len());
            let mut columns = (0..count).map(|place| chosen[place..].iter().step_by(count));
            rows.retain(|row| {
                let reply = &mut replies[row.query];
                for &token in columns.next().into_iter().flatten() {
                    match token {
                        // Weights that are not finite leave no token to choose.
                        NONE => reply.clear(),
                        END => (),
                        word => reply[0].words.push(word),
                    }
                    if token == NONE
                        || token == END
                        || reply[0].words.len() == queries[row.query].longest
                    {
                        return false;
                    }
                }
                true
            });
        }
        Ok(replies)
    }
}
