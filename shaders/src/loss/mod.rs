//! The vocabulary projection and smoothed cross-entropy, a slab of rows at a time, so that a
//! batch's logits never all exist at once.

mod cpu;
mod gpu;

use burn::tensor::{Gradients, Tensor};

use crate::{Precision, Weight, token::Ids, track::track};

/// What each row should have predicted.
pub struct Targets {
    pub labels: Ids,
    /// What each row's loss is multiplied by.
    pub weights: Tensor<1>,
    /// The share of each label's probability that is spread evenly over the vocabulary.
    pub smoothing: f32,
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
