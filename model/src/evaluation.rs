//! Scoring a model on held-out pairs.

use adapbridge_lab::{
    corpus::Dialogue,
    experiment::Decoding,
    metrics::{
        AtTemperature, Scorer, TextScores,
        controls::{ConstantChooser, Controls, TestSet, spread},
        exposure::Exposure,
        outcome::Sample,
    },
};
use adapbridge_shaders::{Targets, cross_entropy, token};
use futures::future;

use crate::{
    Model, ModelError, Truth,
    batch::{Batch, Unit, chunks_by_size},
    dataset::{Encoded, HeldOut},
    transformer::Pass,
};

/// The most rows in a batch that is measured for perplexity.
const MEASURED_ROWS: usize = 1536;
/// The most replies to one context that stay together when perplexity is measured.
const MEASURED_TOGETHER: usize = 16;
/// The points of the curve of relevance against Distinct-2. The first is greedy decoding.
const TEMPERATURES: [f64; 4] = [0.0, 0.4, 0.7, 1.0];
/// The fewest contexts for which there is such a curve, and the most that it is measured on.
const CURVE_CONTEXTS: (usize, usize) = (50, 1000);

/// About how many more contexts a test of `contexts` decodes or reads, for its curve and its exposure.
pub(crate) fn further_contexts(contexts: usize) -> usize {
    let (fewest, most) = CURVE_CONTEXTS;
    contexts.min(most) * (1 + TEMPERATURES.len() * usize::from(contexts >= fewest))
}

/// What a model is scored on.
#[derive(Clone, Copy)]
pub struct Test<'a> {
    pub split: &'a HeldOut,
    /// Without it the constant reply is chosen on `split` itself.
    pub constant: Option<&'a ConstantChooser>,
    /// It must have the model's tokeniser.
    pub truth: Option<&'a Truth>,
}

/// A model's scores on one split, and its reply to each context.
pub struct Evaluation {
    pub ppl: f64,
    pub text: TextScores,
    pub controls: Controls,
    pub temperatures: Vec<AtTemperature>,
    pub samples: Vec<Sample>,
    pub exposure: Exposure,
    /// How many replies reached `max_length` before the model ended them.
    pub replies_at_limit: usize,
}

impl Model {
    /// The perplexity of the replies under teacher forcing, with end tokens and with no smoothing.
    pub async fn perplexity(&self, dialogues: &[Encoded]) -> Result<f64, ModelError> {
        let [loss, tokens] = self.loss_and_tokens(dialogues).await?;
        Ok((loss / tokens).exp())
    }

    pub(crate) async fn loss_and_tokens(
        &self,
        dialogues: &[Encoded],
    ) -> Result<[f64; 2], ModelError> {
        let (model, device) = (&self.transformer, self.transformer.device());
        let mut units = Vec::new();
        for dialogue in dialogues {
            let replies: Vec<usize> = (0..dialogue.replies.len()).collect();
            units.extend(
                replies
                    .chunks(MEASURED_TOGETHER)
                    .map(|replies| Unit::new(dialogue, replies.to_vec())),
            );
        }
        let mut losses = Vec::new();
        let rows =
            |it: &Unit| it.rows() + model.copied_rows(it.dialogue.context.len(), it.replies.len());
        for units in chunks_by_size(&units, MEASURED_ROWS, rows) {
            let batch = Batch::new(units, 0, 0, device);
            let memory = model.encode(&batch.contexts, Pass::default());
            let hidden = model.decode(
                batch.gold.clone(),
                &batch.replies,
                &batch.context_of,
                &memory,
                Pass::default(),
            );
            let weights = token::floats(batch.weights(), [batch.rows()], device);
            losses.push(cross_entropy(
                &hidden,
                &model.output,
                &Targets::labels(batch.labels, weights, 0.0),
            ));
        }
        // All are read together, since a read can take a browser a tenth of a second.
        let losses = future::try_join_all(losses.into_iter().map(token::read_floats)).await?;
        let sum = |losses: &Vec<f32>| losses.iter().map(|&loss| f64::from(loss)).sum::<f64>();
        let endless = units.iter().filter(|it| it.dialogue.goes_on).map(|it| it.replies.len());
        let tokens = losses.iter().map(Vec::len).sum::<usize>() - endless.sum::<usize>();
        Ok([losses.iter().map(sum).sum(), tokens as f64])
    }

    /// Measures perplexity over every pair, and the text metrics of one reply to each context.
    pub async fn evaluate(
        &self,
        Test { split, constant, truth }: Test<'_>,
    ) -> Result<Evaluation, ModelError> {
        let (ppl, tokenize) =
            (self.perplexity(&split.encoded).await?, self.experiment.decoding.tokenize);
        let contexts: Vec<_> = split.encoded.iter().map(|it| it.context.clone()).collect();
        let replies = self.generate_tokens(&contexts, 1, 0).await?.concat();
        let limit = self.experiment.data.max_length;
        let replies_at_limit = replies.iter().filter(|words| words.len() >= limit).count();
        let replies: Vec<_> = replies.iter().map(|words| self.vocabulary.decode(words)).collect();

        let references: Vec<_> = split.text.iter().map(|it| it.replies.clone()).collect();
        let mut scorer = Scorer::new(&references, tokenize);
        let constant = match constant {
            Some(chooser) => chooser.choose(replies.iter(), tokenize),
            None => ConstantChooser::on_test(&references).choose(replies.iter(), tokenize),
        };
        let test_set = TestSet { references: &references, last_turns: &split.last_turns };
        let (text, controls) =
            (scorer.score(&replies), Controls::new(&mut scorer, test_set, constant, tokenize));
        let loops_in_references = Some(scorer.loops_in_references());
        let exposure = Exposure { loops_in_references, ..self.exposure(split, truth).await? };

        let sample = |((dialogue, turn), reply): ((&Dialogue, &String), String)| Sample {
            context: dialogue.context.clone(),
            last_turn: (*turn != dialogue.context).then(|| turn.clone()),
            references: dialogue.replies.clone(),
            reply,
        };
        let samples = split.text.iter().zip(&split.last_turns).zip(replies).map(sample).collect();
        let temperatures = self.by_temperature(split).await?;
        Ok(Evaluation { ppl, text, controls, temperatures, samples, exposure, replies_at_limit })
    }

    /// Relevance and Distinct-2 at each of [`TEMPERATURES`], or nothing for a very small split.
    async fn by_temperature(&self, split: &HeldOut) -> Result<Vec<AtTemperature>, ModelError> {
        let (fewest, most) = CURVE_CONTEXTS;
        let contexts: Vec<_> = spread(&split.encoded, most).map(|it| it.context.clone()).collect();
        let references: Vec<_> = spread(&split.text, most).map(|it| it.replies.clone()).collect();
        let tokenize = self.experiment.decoding.tokenize;
        let (mut scorer, mut curve) = (Scorer::new(&references, tokenize).rough(), Vec::new());
        for temperature in TEMPERATURES.into_iter().filter(|_| contexts.len() >= fewest) {
            let decoding = Decoding {
                temperature,
                one_line: self.experiment.decoding.one_line,
                ..Decoding::default()
            };
            let replies = self.generate_by(&decoding, &contexts, 1, 0).await?.concat();
            let replies: Vec<_> =
                replies.iter().map(|words| self.vocabulary.decode(words)).collect();
            let TextScores { relevance, dist2, .. } = scorer.score(&replies);
            curve.push(AtTemperature {
                temperature,
                relevance: relevance.unwrap_or_default(),
                dist2,
            });
        }
        Ok(curve)
    }
}
