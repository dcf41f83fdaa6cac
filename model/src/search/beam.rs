//! Beam search, by fairseq's rule.

use adapbridge_shaders::{
    Pick, rank,
    token::{self, END, NONE, START},
};

use super::{
    Hypothesis, Inputs, Search,
    steps::{Row, Steps},
};
use crate::ModelError;

/// A hypothesis that has not ended yet.
struct Unfinished {
    row: Row,
    /// Its place in its beam.
    rank: u32,
    log_probability: f32,
    words: Vec<u32>,
}

impl Search {
    pub(super) async fn beams(
        &self,
        inputs: Inputs<'_>,
    ) -> Result<Vec<Vec<Hypothesis>>, ModelError> {
        let Inputs { model, queries, prefixes, .. } = inputs;
        let (mut steps, mut finished) =
            (Steps::new(inputs, self.beam), vec![Vec::new(); queries.len()]);
        let start = |query| Unfinished {
            row: Row { query, slots: Vec::new() },
            rank: 0,
            log_probability: 0.0,
            words: Vec::new(),
        };
        let mut unfinished: Vec<Unfinished> = (0..queries.len()).map(start).collect();
        // Taking one more token than the beam keeps it full when one of them is the end token.
        let best = (self.beam + 1).min(model.output.shape[0]);

        while let Some(length) = unfinished.first().map(|it| it.words.len()) {
            let last: Vec<_> =
                unfinished.iter().map(|it| *it.words.last().unwrap_or(&START)).collect();
            let rows = unfinished.iter_mut().map(|it| &mut it.row);
            let hidden = steps.read(token::ids(&last, model.device()), rows);
            let pick = |(place, it): (usize, &Unfinished)| {
                inputs.pick(place, it.row.query, length, it.rank)
            };
            let picks: Vec<Pick> = unfinished.iter().enumerate().map(pick).collect();
            let bans: Vec<_> = unfinished.iter().map(|it| inputs.limits.bans(&it.words)).collect();
            let mut ranked =
                rank(&hidden, &model.output, &self.choice(&inputs, &picks, &bans), best).await?;

            let (mut next, mut ranked) = (Vec::new(), ranked.chunks_mut(best));
            for beam in unfinished.chunk_by(|a, b| a.row.query == b.row.query) {
                let index = beam[0].row.query;
                let (query, finished) = (&queries[index], &mut finished[index]);
                let continuations = beam.iter().zip(ranked.by_ref()).map(|(it, tokens)| {
                    if length < prefixes[index].len() {
                        tokens[0].1 = 0.0;
                    }
                    (it, &*tokens)
                });
                let beam = self.advance(continuations, finished);
                if query.shortest == query.longest && length + 1 == query.longest {
                    finished.extend(
                        beam.into_iter().map(|it| self.finish(it.words, it.log_probability)),
                    );
                } else {
                    next.extend(beam);
                }
            }
            unfinished = next;
        }
        finished.iter_mut().for_each(|found| found.sort_by(|a, b| b.score.total_cmp(&a.score)));
        Ok(finished)
    }

    /// Returns one query's next beam. An end token among the best `beam` continuations finishes a
    /// hypothesis, and the search stops once `beam` have finished.
    fn advance<'a>(
        &self,
        continuations: impl Iterator<Item = (&'a Unfinished, &'a [(u32, f32)])>,
        finished: &mut Vec<Hypothesis>,
    ) -> Vec<Unfinished> {
        let mut candidates = Vec::new();
        for (parent, tokens) in continuations {
            let allowed = tokens.iter().filter(|(token, _)| *token != NONE);
            candidates.extend(
                allowed.map(|&(token, score)| (parent.log_probability + score, parent, token)),
            );
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut beam = Vec::new();
        for (place, (log_probability, parent, last)) in candidates.into_iter().enumerate() {
            if last != END && beam.len() < self.beam {
                let (row, words) = (parent.row.clone(), [&parent.words[..], &[last]].concat());
                beam.push(Unfinished { row, rank: beam.len() as u32, log_probability, words });
            } else if last == END && place < self.beam {
                finished.push(self.finish(parent.words.clone(), log_probability));
                if finished.len() == self.beam {
                    return Vec::new();
                }
            }
        }
        beam
    }

    fn finish(&self, words: Vec<u32>, log_probability: f32) -> Hypothesis {
        let length = (words.len() + 1) as f64;
        Hypothesis { words, score: f64::from(log_probability) / length.powf(self.length_penalty) }
    }
}
