//! Scoring a model against a grammar's truth.

use adapbridge_lab::{
    corpus::grammar::{self, Context},
    metrics::exposure::{GrammarScores, LONGEST_SAMPLE, SWAPPED},
    random::{Key, Purpose},
};
use adapbridge_shaders::token::UNKNOWN;

use super::{
    GrammarTokens,
    means::{ErrorsOnTexts, PositionMeans},
    prefixes::Prefix,
};
use crate::{Model, ModelError};

/// The most replies whose distributions are on the host at once.
const SCORED_TOGETHER: usize = 128;

/// How many replies to each context are scored.
#[derive(Clone, Copy)]
pub struct Draws {
    /// The number of true replies, on which the error on gold and recovery are measured.
    gold: usize,
    /// The number of the model's own samples. R comes mostly from the few that go wrong, so it needs more.
    sampled: usize,
}

impl Draws {
    pub const VALIDATION: Self = Self { gold: 4, sampled: 8 };
    pub const TEST: Self = Self { gold: 32, sampled: 64 };
}

pub struct Measures {
    pub scores: GrammarScores,
    pub errors: ErrorsOnTexts,
}

/// A context's index, and the tokens of a reply or of its start.
type Reply = (usize, Vec<u32>);

/// Compares a model with the exact distribution of the grammar that it was trained on.
pub struct GrammarScorer<'a> {
    model: &'a Model,
    grammar: GrammarTokens,
}

impl<'a> GrammarScorer<'a> {
    /// `None` where [`GrammarTokens::of`] is.
    pub fn of(model: &'a Model) -> Result<Option<Self>, ModelError> {
        Ok(GrammarTokens::of(model)?.map(|grammar| Self { model, grammar }))
    }

    /// The draws go by the run's seed, so the samplers of one seed meet the same ones.
    pub async fn measure(&self, draws: Draws) -> Result<Measures, ModelError> {
        let key = |part| Key::new(self.model.experiment.seed, Purpose::Exposure).with(part);
        let mut gold = Vec::new();
        for (index, (context, _)) in self.grammar.contexts.iter().enumerate() {
            gold.extend(context.draw(draws.gold, key(0)).map(|words| (index, self.ids(&words))));
        }
        let vocabulary = &self.grammar.tokens[..self.grammar.tokens.len() - 1];
        let swap = |((index, words), draw): (&Reply, u32)| {
            let (_, word) = grammar::pick(vocabulary, key(1).with(draw));
            (*index, [&words[..SWAPPED], &[word]].concat())
        };
        let swapped = self.continued(gold.iter().zip(0..).map(swap).collect(), None).await?;
        let starts =
            |each: usize| (0..self.grammar.contexts.len() * each).map(move |n| (n / each, vec![]));
        let greedy = self.continued(starts(1).collect(), None).await?;
        let sampled = self.continued(starts(draws.sampled).collect(), Some(key(2))).await?;

        let (on_gold, on_own) = (self.errors(&gold).await?, self.errors(&sampled).await?);
        let scores = GrammarScores {
            regret: on_own.overall().mean,
            error_on_gold: on_gold.overall().mean,
            recovery: self.share(&swapped, |context, words| context.recovers(words, SWAPPED)),
            valid_greedy: self.share(&greedy, |context, words| context.allows(words)),
            valid_sampled: self.share(&sampled, |context, words| context.allows(words)),
        };
        let likeliest: Vec<_> =
            (0..self.grammar.contexts.len()).map(|index| (index, self.likeliest(index))).collect();
        let greedy = [self.errors(&likeliest).await?, self.errors(&greedy).await?];
        Ok(Measures { scores, errors: ErrorsOnTexts { sampled: [on_gold, on_own], greedy } })
    }

    /// The truth's greedy reply to a context.
    fn likeliest(&self, context: usize) -> Vec<u32> {
        let mut truth = self.grammar.contexts[context].0.truth(&[""; 0]);
        let next = |_| {
            let (word, _) = truth.next().into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
            truth.read(word);
            (word != grammar::END).then_some(word)
        };
        self.ids(&(0..LONGEST_SAMPLE).map_while(next).collect::<Vec<_>>())
    }

    /// Lets the model finish each start, greedily or with `key` by sampling.
    async fn continued(
        &self,
        starts: Vec<Reply>,
        key: Option<Key>,
    ) -> Result<Vec<Reply>, ModelError> {
        let keys: Option<Vec<Key>> =
            key.map(|key| (0..starts.len() as u32).map(|draw| key.with(draw)).collect());
        let prefixes = self.prefixes(&starts);
        let replies =
            self.model.continue_prefixes(&prefixes, keys.as_deref(), LONGEST_SAMPLE).await?;
        Ok(starts.iter().map(|(index, _)| *index).zip(replies).collect())
    }

    /// KL(truth ‖ model) of the next token, after every prefix of each reply.
    async fn errors(&self, replies: &[Reply]) -> Result<PositionMeans, ModelError> {
        let mut means = PositionMeans::default();
        for replies in replies.chunks(SCORED_TOGETHER) {
            let logs = self.model.log_probabilities(&self.prefixes(replies)).await?;
            for ((index, ids), logs) in replies.iter().zip(logs) {
                let (mut truth, mut words) =
                    (self.grammar.contexts[*index].0.truth(&[""; 0]), self.words(ids).into_iter());
                means.0.push(
                    logs.iter()
                        .take(LONGEST_SAMPLE)
                        .map(|logs| {
                            let error = truth.divergence(
                                self.grammar.tokens.iter().map(|it| logs[it.1 as usize]),
                            );
                            words.next().inspect(|word| truth.read(word));
                            error
                        })
                        .collect(),
                );
            }
        }
        Ok(means)
    }

    /// The percentage of `replies` that pass.
    fn share(&self, replies: &[Reply], passes: impl Fn(Context, &[&str]) -> bool) -> f64 {
        let passes =
            |(index, ids): &&Reply| passes(self.grammar.contexts[*index].0, &self.words(ids));
        100.0 * replies.iter().filter(passes).count() as f64 / replies.len() as f64
    }

    fn prefixes<'b>(&'b self, replies: &'b [Reply]) -> Vec<Prefix<'b>> {
        replies
            .iter()
            .map(|(index, ids)| (&self.grammar.contexts[*index].1[..], &ids[..]))
            .collect()
    }

    fn ids(&self, words: &[&str]) -> Vec<u32> {
        let id = |word| {
            self.grammar.tokens.iter().find(|(token, _)| token == word).map_or(UNKNOWN, |it| it.1)
        };
        words.iter().map(id).collect()
    }

    fn words(&self, ids: &[u32]) -> Vec<&str> {
        ids.iter().map(|&id| self.model.vocabulary.piece(id)).collect()
    }
}
