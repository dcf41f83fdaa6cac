//! The vocabulary projection and the loss, a slab of rows at a time, so that a batch's logits never
//! all exist at once.

mod cpu;
mod gpu;

use burn::tensor::{Gradients, Tensor};

use crate::{
    Precision, Weight,
    token::{self, Ids},
    track::track,
};

/// What each row should have predicted.
pub struct Targets {
    pub expected: Expected,
    /// What each row's loss is multiplied by.
    pub weights: Tensor<1>,
}

#[allow(clippy::large_enum_variant, reason = "a pass has only one")]
pub enum Expected {
    /// A token for each row, whose loss is the cross-entropy. `smoothing` gives each row the share
    /// of that token's probability that is spread evenly over the vocabulary.
    Labels { labels: Ids, smoothing: Tensor<1> },
    /// A distribution p for each row, which is the softmax of its `logits` plus each token's `bias`.
    /// The loss is KL(p ‖ model), or with `reverse` KL(model ‖ p).
    Distributions { logits: Logits, bias: Vec<f32>, reverse: bool },
}

/// `[rows, vocabulary]` finite logits, which take no gradient.
pub enum Logits {
    Given(Vec<f32>),
    /// They are another model's `hidden` × `table`ᵀ.
    Projected {
        hidden: Box<Tensor<2>>,
        table: Weight,
    },
}

impl Targets {
    /// Labels that all have the same `smoothing`.
    pub fn labels(labels: Ids, weights: Tensor<1>, smoothing: f32) -> Self {
        let smoothing =
            token::floats(vec![smoothing; labels.dims()[0]], labels.dims(), &labels.device());
        Self { expected: Expected::Labels { labels, smoothing }, weights }
    }
}

/// Each row's weighted loss under the logits `hidden` × `table`ᵀ.
pub fn cross_entropy(hidden: &Tensor<2>, table: &Weight, targets: &Targets) -> Tensor<1> {
    kernel!(hidden.device(), loss(hidden, table, targets, None, Precision::F32)).0
}

/// Returns [`cross_entropy`], and adds the gradient of `scale` × its sum to every weight that
/// `hidden` came from. The two are one step because a slab's gradient needs its logits. Burn's
/// [`Gradients`] hold those of any other leaves.
pub fn backpropagate(
    hidden: Tensor<2>,
    table: &Weight,
    targets: &Targets,
    scale: f32,
    precision: Precision,
) -> (Tensor<1>, Gradients) {
    let (losses, gradient) =
        kernel!(hidden.device(), loss(&hidden, table, targets, Some(scale), precision));
    let root = Tensor::empty([1, 1], &losses.device());
    let root = track([&hidden], root, |_| [gradient]);
    drop(hidden);
    (losses, root.backward())
}
