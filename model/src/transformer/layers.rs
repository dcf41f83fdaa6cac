//! The sublayers, each with its norm, dropout and residual connection.

use adapbridge_lab::experiment::{Model as Shape, NormPlacement};
use adapbridge_shaders::{Layout, Linear, Norm, dense, layer_norm};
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

    /// Computes `x` + dropout(`last`(`inner`(`x`))), with the norm before `inner` or after the sum.
    fn around(
        &self,
        x: &Tensor<2>,
        pass: &mut Pass,
        inner: impl FnOnce(Tensor<2>) -> Tensor<2>,
        last: &[Linear],
    ) -> Tensor<2> {
        let before = self.placement == NormPlacement::Pre;
        let input = if before { layer_norm(x, &self.norm) } else { x.clone() };
        let sum = dense(&inner(input), last, pass.next_dropout(), Some(x), pass.precision());
        if before { sum } else { layer_norm(&sum, &self.norm) }
    }
}

pub struct Attention {
    residual: Residual,
    /// Projects to the queries, and for self-attention to the keys and values too.
    project: [Linear; 1],
    out: [Linear; 1],
}

impl Attention {
    /// `projected` has a letter for each thing that is projected: `q` or `qkv`.
    pub fn new(layout: &mut Layout, name: &str, projected: &str, shape: &Shape) -> Self {
        let width = shape.width;
        Self {
            residual: Residual::new(layout, name, shape),
            project: [Linear::new(
                layout,
                &format!("{name}.{projected}"),
                width,
                projected.len() * width,
            )],
            out: [Linear::new(layout, &format!("{name}.out"), width, width)],
        }
    }

    /// `attend` takes the projection to `[rows, width]`.
    pub fn apply(
        &self,
        x: &Tensor<2>,
        pass: &mut Pass,
        attend: impl FnOnce(&Tensor<2>) -> Tensor<2>,
    ) -> Tensor<2> {
        let precision = pass.precision();
        let attended = |x| attend(&dense(&x, &self.project, None, None, precision));
        self.residual.around(x, pass, attended, &self.out)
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
        self.residual.around(x, pass, |x| x, &self.layers)
    }
}
