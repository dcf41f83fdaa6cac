//! Linear layers, each with all that surrounds it in a Transformer: norm, bias, ReLU, dropout and residual.

mod cpu;
mod gpu;

use std::sync::{Arc, Mutex, PoisonError};

use burn::tensor::Tensor;

use crate::{
    Dropout, Layout, Norm, Precision, Weight,
    norm::{self, Normalised},
    track::{plain, track},
};

/// The weights of a linear layer.
#[derive(Clone)]
pub struct Linear {
    /// Its shape is `[inputs, outputs]`, and both must be multiples of 4.
    pub weight: Weight,
    pub bias: Option<Weight>,
}

impl Linear {
    pub fn new(layout: &mut Layout, name: &str, inputs: usize, outputs: usize) -> Self {
        let [weight, bias] = layout.add([
            (format!("{name}.weight"), vec![inputs, outputs]),
            (format!("{name}.bias"), vec![outputs]),
        ]);
        Self { weight, bias: Some(bias) }
    }

    pub fn without_bias(layout: &mut Layout, name: &str, inputs: usize, outputs: usize) -> Self {
        let [weight] = layout.add([(format!("{name}.weight"), vec![inputs, outputs])]);
        Self { weight, bias: None }
    }
}

/// Passes `x` through one layer.
pub fn dense(x: &Tensor<2>, layer: &Linear, precision: Precision) -> Tensor<2> {
    Step::new(layer, precision).apply(x, None)
}

/// Computes `x` + dropout(second(between(first(norm(`x`))))), for two layers and an operation between them.
pub struct Sublayer<'a> {
    pub norm: Option<&'a Norm>,
    pub layers: &'a [Linear; 2],
    pub dropout: Option<Dropout>,
    pub precision: Precision,
}

impl Sublayer<'_> {
    /// Puts a ReLU between the layers.
    pub fn feed_forward(self, x: &Tensor<2>) -> Tensor<2> {
        self.apply(x, true, Tensor::clone)
    }

    /// Stops after the first layer.
    pub fn first(self, x: &Tensor<2>) -> Tensor<2> {
        Step { norm: self.norm.cloned(), ..Step::new(&self.layers[0], self.precision) }
            .apply(x, None)
    }

    /// Puts `between` between the layers.
    pub fn around(self, x: &Tensor<2>, between: impl FnOnce(&Tensor<2>) -> Tensor<2>) -> Tensor<2> {
        self.apply(x, false, between)
    }

    fn apply(
        self,
        x: &Tensor<2>,
        relu: bool,
        between: impl FnOnce(&Tensor<2>) -> Tensor<2>,
    ) -> Tensor<2> {
        let [mut first, mut second] =
            self.layers.each_ref().map(|it| Step::new(it, self.precision));
        (first.norm, first.relu_after) = (self.norm.cloned(), relu);
        (second.relu_before, second.dropout) = (relu, self.dropout);
        second.shortcut = first.shortcut.clone();
        second.apply(&between(&first.apply(x, None)), Some(x))
    }
}

/// One layer, and what is fused into it.
struct Step {
    norm: Option<Norm>,
    /// Half or more of the values beside a ReLU are zero, and so are their gradients. The layer
    /// after a ReLU takes the gradient back through it.
    relu_before: bool,
    layer: Linear,
    relu_after: bool,
    dropout: Option<Dropout>,
    /// The gradient of a sublayer's output. Its second layer leaves it here and its first adds it to
    /// its input's, which spares autodiff a pass of its own for that sum.
    shortcut: Arc<Mutex<Option<Tensor<2>>>>,
    precision: Precision,
}

impl Step {
    fn new(layer: &Linear, precision: Precision) -> Self {
        Self {
            norm: None,
            relu_before: false,
            layer: layer.clone(),
            relu_after: false,
            dropout: None,
            shortcut: Arc::default(),
            precision,
        }
    }

    fn apply(self, x: &Tensor<2>, residual: Option<&Tensor<2>>) -> Tensor<2> {
        let (device, input, has_residual) = (x.device(), plain(x), residual.is_some());
        let (output, normalised) = kernel!(device, forward(&input, &self, residual));
        track([x], output, move |upstream| {
            let mut shortcut = self.shortcut.lock().unwrap_or_else(PoisonError::into_inner);
            let addend = std::mem::replace(&mut *shortcut, has_residual.then(|| upstream.clone()));
            [Some(match self.norm.as_ref().zip(normalised) {
                Some((norm, Normalised { rows, moments })) => {
                    let upstream = kernel!(device, backward(&rows, &self, &upstream, None));
                    norm::backward(&input, norm, &moments, &upstream, addend)
                }
                None => kernel!(device, backward(&input, &self, &upstream, addend)),
            })]
        })
    }
}
