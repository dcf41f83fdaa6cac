//! Runs every kernel on a GPU and on the CPU with the same values, to catch a faulty driver.

use burn::tensor::{Device, Tensor};
use serde::{Deserialize, Serialize};

use super::{Capacity, Half, assume, capacity, half};
use crate::{
    error::DeviceError,
    random::{hash, uniform},
    token::{self, FIRST_WORD, Ids},
    track::track,
    *,
};

/// No size is a whole number of tiles, and there are enough rows for sums over them to be cut.
const ROWS: usize = 270;
const WIDTH: usize = 264;
const NARROW: usize = 40;
const HEADS: usize = 3;
const WORDS: usize = 301;
/// Cut for these numbers of workgroups, the layers take each size of tile.
const WORKGROUPS: [usize; 4] = [1, 8, 40, 1000];

/// How close one kernel's results are to the CPU's.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Agreement {
    pub kernel: String,
    /// The length of the difference, over that of the CPU's result, in the worst of its results.
    /// It is `None` if a result is not finite.
    pub error: Option<f32>,
    pub limit: f32,
}

impl Agreement {
    pub fn holds(&self) -> bool {
        self.error.is_some_and(|error| error <= self.limit)
    }
}

type Results = Result<Vec<Vec<f32>>, DeviceError>;

/// Checks each kernel, forward and backward, and the products of mixed precision if `gpu` has them.
pub async fn check(gpu: &Device) -> Result<Vec<Agreement>, DeviceError> {
    let names = [
        "embed",
        "norm",
        "dense",
        "attention",
        "prompts",
        "cache",
        "rotary and gates",
        "loss",
        "divergence",
        "choose",
        "sample",
        "mask",
        "adam",
    ];
    let mut cases = names.map(|name| (name, false)).to_vec();
    if half(gpu) != Half::Absent {
        cases.extend([("dense", true), ("loss", true)]);
    }
    let mut agreements = Vec::new();
    for (name, half) in cases {
        let expected = Fixture::new(&Device::flex(), false).run(name).await?;
        let mut found = Vec::new();
        let own = capacity(gpu).unwrap_or_default();
        for &workgroups in if name == "dense" { &WORKGROUPS[..] } else { &WORKGROUPS[2..3] } {
            let before = assume(gpu, Some(Capacity { workgroups, ..own }));
            found.extend(Fixture::new(gpu, half).run(name).await?);
            assume(gpu, before);
        }
        let mut errors = found.iter().zip(expected.iter().cycle()).map(|(found, expected)| {
            let differences = found.iter().zip(expected).map(|(a, b)| (a - b).powi(2));
            let squares: f32 = expected.iter().map(|value| value * value).sum();
            (differences.sum::<f32>() / squares.max(f32::MIN_POSITIVE)).sqrt()
        });
        agreements.push(Agreement {
            kernel: format!("{name}{}", if half { " in f16" } else { "" }),
            error: errors.try_fold(0f32, |worst, it| it.is_finite().then(|| worst.max(it))),
            // Sampling takes logarithms near 1, where a GPU's are coarse.
            limit: if half || name == "sample" { 1e-2 } else { 1e-4 },
        });
    }
    Ok(agreements)
}

/// The weights that every kernel is checked with, on one device.
struct Fixture {
    device: Device,
    precision: Precision,
    parameters: Parameters,
    table: Weight,
    /// A wide sublayer, and a narrow one, into whose products more is fused.
    sublayers: [(Norm, [Linear; 2]); 2],
}

fn draws(name: &str, count: usize) -> impl Iterator<Item = u32> + use<> {
    let key = name.bytes().fold(1, |key, byte| hash(key, u32::from(byte) + 1));
    (0..count as u32).map(move |index| hash(key, index))
}

fn noise(name: &str, count: usize) -> Vec<f32> {
    draws(name, count).map(|key| uniform(key) - 0.5).collect()
}

fn words(name: &str, count: usize) -> Vec<u32> {
    draws(name, count).map(|key| FIRST_WORD + key % (WORDS as u32 - FIRST_WORD)).collect()
}

async fn read_ids(ids: Ids) -> Result<Vec<f32>, DeviceError> {
    Ok(token::read_ids(ids).await?.into_iter().map(|id| id as f32).collect())
}

impl Fixture {
    fn new(device: &Device, half: bool) -> Self {
        let mut layout = Layout::new(device);
        let table = layout.table_in_pieces("table", [WORDS, WIDTH], WORDS - 20);
        let sublayers = [("wide", WIDTH), ("narrow", NARROW)].map(|(name, width)| {
            let norm = Norm::new(&mut layout, &format!("{name}.norm"), width);
            let up = Linear::new(&mut layout, &format!("{name}.up"), width, WIDTH);
            (norm, [up, Linear::new(&mut layout, &format!("{name}.down"), WIDTH, width)])
        });
        let parameters = layout.finish();
        parameters.load(Quantity::Value, |weight, values| {
            values.copy_from_slice(&noise(&weight.name, weight.count()));
            // These keep every sum far from a ReLU's corner, where rounding would decide a gradient.
            if weight.name.ends_with("up.bias") {
                values.iter_mut().for_each(|value| *value = value.signum() * 12.0);
            }
        });
        let precision = if half { Precision::F16 } else { Precision::F32 };
        Self { device: device.clone(), precision, parameters, table, sublayers }
    }

    fn matrix(&self, name: &str, shape: [usize; 2]) -> Tensor<2> {
        token::floats(noise(name, shape[0] * shape[1]), shape, &self.device)
    }

    fn ids(&self, ids: &[u32]) -> Ids {
        token::ids(ids, &self.device)
    }

    /// Returns one kernel's outputs, and then each weight's gradient and value.
    async fn run(&self, kernel: &str) -> Results {
        let mut results = self.outputs(kernel).await?;
        for quantity in [Quantity::Gradient, Quantity::Value] {
            self.parameters.read(quantity, |_, values| results.push(values.to_vec())).await?;
        }
        Ok(results)
    }

    /// Backpropagates a random gradient from `output`. Returns the gradients of `inputs`, then `output`.
    async fn with_gradients(&self, output: Tensor<2>, inputs: &[&Tensor<2>]) -> Results {
        let upstream = self.matrix("upstream", output.dims());
        let root = track([&output], self.matrix("root", [1, 1]), |_| [Some(upstream)]);
        let (gradients, mut results) = (root.backward(), Vec::new());
        let gradients = inputs.iter().filter_map(|input| input.grad(&gradients));
        for tensor in gradients.chain([output.without_autodiff()]) {
            results.push(token::read_floats(tensor).await?);
        }
        Ok(results)
    }

    async fn outputs(&self, kernel: &str) -> Results {
        let leaf = |name, width| self.matrix(name, [ROWS, width]).autodiff().require_grad();
        let (x, tokens) = (leaf("x", WIDTH), self.ids(&words("tokens", ROWS)));
        let dropout = Some(Dropout { rate: 0.1, keys: tokens.clone(), site: 1 });
        match kernel {
            "embed" => {
                let waves = Positions::Fixed(self.matrix("waves", [WORDS, WIDTH]));
                let (table, positions) =
                    (self.table.clone(), Some((waves, self.ids(&words("positions", ROWS)))));
                let embedding = Embedding { table, scale: 16.0, tokens, positions, dropout };
                self.with_gradients(embed(embedding, true), &[]).await
            }
            "norm" => self.with_gradients(layer_norm(&x, &self.sublayers[0].0), &[&x]).await,
            "dense" => {
                let mut results = Vec::new();
                for (norm, layers) in &self.sublayers {
                    let (x, dropout) = (leaf("x", norm.gain.count()), dropout.clone());
                    let sublayer =
                        Sublayer { norm: Some(norm), layers, dropout, precision: self.precision };
                    results.extend(self.with_gradients(sublayer.feed_forward(&x), &[&x]).await?);
                }
                Ok(results)
            }
            "attention" => {
                let (own, memory) = (leaf("own", 3 * WIDTH), leaf("memory", 2 * WIDTH));
                let spans = |causal| Spans::within([0..1, 1..30, 30..ROWS], causal, &self.device);
                let queries = attention(&own, None, &spans(true), HEADS);
                let output = attention(&queries, Some(&memory), &spans(false), HEADS);
                self.with_gradients(output, &[&own, &memory]).await
            }
            "prompts" => {
                let (own, prompts) = (leaf("own", 3 * WIDTH), leaf("prompts", 3 * WIDTH));
                let replies = [(0..20, 5..45), (20..21, 5..45), (21..ROWS, 0..0)]
                    .map(|(queries, keys)| Span { queries, keys });
                let output =
                    Prompted::new(&replies, ROWS, &self.device).attend(&own, &prompts, HEADS);
                self.with_gradients(output, &[&own, &prompts]).await
            }
            "rotary and gates" => {
                let norm = Norm { bias: None, ..self.sublayers[0].0.clone() };
                let positions = Vec::from_iter(0..ROWS as u32);
                let rotation = Rotation::new(&positions, 1e4, [9, 1, WIDTH / 11], &self.device);
                let turned = rotation.apply(&layer_norm(&x, &norm));
                let kinds = [Smooth::Swiglu, Smooth::Gelu, Smooth::GeluTanh];
                self.with_gradients(kinds.into_iter().fold(turned, |x, it| activate(&x, it)), &[&x])
                    .await
            }
            "cache" => {
                let prompts = self.matrix("prompts", [ROWS, 3 * WIDTH]);
                let prompt_rows = PromptRows::new([0..0, 3..90, 2..4].into_iter(), &self.device);
                let (cache, mut results) = (Cache::new(9, WIDTH, &self.device), Vec::new());
                for slots in [&[0, 1, 2][..], &[2, 3, 0, 4, 0, 5], &[0, 5, 6, 2, 3, 7, 0, 4, 8]] {
                    let length = slots.len() / 3;
                    let past =
                        Ancestry { slots: self.ids(slots), length, first_slot: 3 * (length - 1) };
                    let projected = self.matrix(&length.to_string(), [3, 3 * WIDTH]);
                    let prompts = (length > 1).then_some((&prompts, &prompt_rows));
                    let output = cached_attention(&projected, &cache, &past, prompts, HEADS);
                    results.push(token::read_floats(output).await?);
                }
                Ok(results)
            }
            "loss" | "divergence" | "adam" => {
                let weights = token::floats(vec![1.0; ROWS], [ROWS], &self.device);
                let mut targets = Targets::labels(tokens, weights, 0.1);
                if kernel == "divergence" {
                    let (hidden, table) =
                        (self.matrix("truth", [ROWS, WIDTH]).into(), self.table.clone());
                    let (bias, logits) =
                        (vec![0.0; table.shape[0]], Logits::Projected { hidden, table });
                    targets.expected = Expected::Distributions { logits, bias, reverse: false };
                }
                let (losses, gradients) =
                    backpropagate(x.clone(), &self.table, &targets, 4.0, self.precision);
                let mut results = vec![token::read_floats(losses).await?];
                results.push(token::read_floats(x.grad(&gradients).expect("x is a leaf")).await?);
                if kernel == "adam" {
                    let (rate, beta1, beta2, epsilon) = (0.1, 0.9, 0.98, 1e-3);
                    let settings =
                        Adam { update: 1, rate, beta1, beta2, epsilon, clip: 1.0, loss_scale: 4.0 };
                    results.push(read_ids(adam(&self.parameters, &settings)).await?);
                }
                Ok(results)
            }
            "choose" | "sample" => {
                let pick = |(row, key)| Pick { row, slot: row, key, allowed: Allowed::WordsAndEnd };
                let picks: Vec<_> = draws("picks", ROWS).enumerate().map(pick).collect();
                let noise = f32::from(kernel == "sample");
                let choice = Choice { noise, ..Choice::greedy(&picks) };
                let x = x.without_autodiff();
                let ranked = rank(&x, &self.table, &choice, 2).await?;
                let mut results = vec![ranked.iter().map(|&(_, score)| score).collect()];
                if kernel == "choose" {
                    // Only the likeliest token that is not banned passes, whatever the noise is.
                    let bans: Vec<_> = ranked.chunks(2).map(|best| vec![best[0].0]).collect();
                    for (top_k, top_p) in [(1, 1.0), (0, 1e-3)] {
                        let truncation = Truncation { top_k, top_p, least: 0.0 };
                        let choice = Choice { noise: 1.0, bans: &bans, truncation, ..choice };
                        results.push(read_ids(choose(&x, &self.table, &choice)).await?);
                    }
                    results.push(ranked.iter().map(|&(token, _)| token as f32).collect());
                }
                Ok(results)
            }
            _ => {
                let sentence = |n| Sentence { own: 14 * n..14 * (n + 1), all: 0..0 };
                let sentences = (0..ROWS / 15).map(sentence).collect();
                let references = References { words: words("gold", ROWS), sentences };
                let guesses = self.ids(&words("guesses", ROWS));
                let masked = similarity_mask(
                    &self.table,
                    &tokens,
                    &guesses,
                    &references,
                    Scope::Reference,
                    0.1,
                );
                Ok(vec![
                    read_ids(masked.inputs).await?,
                    token::read_floats(masked.similarity).await?,
                ])
            }
        }
    }
}
