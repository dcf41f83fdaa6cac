//! The sublayers, each with its norm, dropout and residual connection.

use adapbridge_lab::experiment::{Model as Shape, NormPlacement};
use adapbridge_shaders::{Layout, Linear, Norm, Sublayer, layer_norm};
use burn::tensor::Tensor;

use super::pass::Pass;

/// A sublayer's norm, and where it goes.
struct Residual {
    norm: Norm,
    placement: NormPlacement,
}

impl Residual {
    fn new(layout: &mut Layout, name: &str, shape: &Shape) -> Self {
        Self {
            norm: Norm::new(layout, &format!("{name}.norm"), shape.width),
            placement: shape.norm,
        }
    }

    /// Has `apply` run `layers` on `x`, with the norm before them or after their sum with `x`.
    fn around(
        &self,
        layers: &[Linear; 2],
        pass: &mut Pass,
        apply: impl FnOnce(Sublayer) -> Tensor<2>,
    ) -> Tensor<2> {
        let norm = (self.placement == NormPlacement::Pre).then_some(&self.norm);
        let (dropout, precision) = (pass.next_dropout(), pass.precision());
        let sum = apply(Sublayer { norm, layers, dropout, precision });
        if norm.is_some() { sum } else { layer_norm(&sum, &self.norm) }
    }
}

pub struct Attention {
    residual: Residual,
    /// The first projects to the queries, and for self-attention to the keys and values too.
    layers: [Linear; 2],
}

impl Attention {
    /// `projected` has a letter for each thing that is projected: `q` or `qkv`.
    pub fn new(layout: &mut Layout, name: &str, projected: &str, shape: &Shape) -> Self {
        let (width, residual) = (shape.width, Residual::new(layout, name, shape));
        let project =
            Linear::new(layout, &format!("{name}.{projected}"), width, projected.len() * width);
        let out = Linear::new(layout, &format!("{name}.out"), width, width);
        Self { residual, layers: [project, out] }
    }

    /// `attend` takes the projection to `[rows, width]`.
    pub fn apply(
        &self,
        x: &Tensor<2>,
        pass: &mut Pass,
        attend: impl FnOnce(&Tensor<2>) -> Tensor<2>,
    ) -> Tensor<2> {
        self.residual.around(&self.layers, pass, |sublayer| sublayer.around(x, attend))
    }
}

pub struct FeedForward {
    residual: Residual,
    layers: [Linear; 2],
}

impl FeedForward {
    pub fn new(layout: &mut Layout, name: &str, shape: &Shape) -> Self {
        let residual = Residual::new(layout, name, shape);
        let up = Linear::new(layout, &format!("{name}.up"), shape.width, shape.feed_forward);
        let down = Linear::new(layout, &format!("{name}.down"), shape.feed_forward, shape.width);
        Self { residual, layers: [up, down] }
    }

    pub fn apply(&self, x: &Tensor<2>, pass: &mut Pass) -> Tensor<2> {
        self.residual.around(&self.layers, pass, |sublayer| sublayer.feed_forward(x))
    }
}
