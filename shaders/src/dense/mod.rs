//! Linear layers with bias, ReLU, dropout and residual in one pass over the output.

mod cpu;
mod gpu;

use burn::tensor::Tensor;

use crate::{
    Dropout, Layout, Weight,
    track::{plain, track},
};

#[derive(Clone)]
pub struct Linear {
    /// `[inputs, outputs]`, both multiples of 4.
    pub weight: Weight,
    pub bias: Weight,
}

impl Linear {
    pub fn new(layout: &mut Layout, name: &str, inputs: usize, outputs: usize) -> Self {
        let [weight, bias] = layout.add([
            (format!("{name}.weight"), vec![inputs, outputs]),
            (format!("{name}.bias"), vec![outputs]),
        ]);
        Self { weight, bias }
    }
}

/// What follows a layer's bias.
#[derive(Clone, Copy)]
enum Finish<'a> {
    Relu,
    Last { dropout: Option<&'a Dropout>, residual: Option<&'a Tensor<2>> },
}

/// `residual` + dropout of `x` passed through `layers`, with a ReLU between each two.
pub fn dense(
    x: &Tensor<2>,
    layers: &[Linear],
    dropout: Option<Dropout>,
    residual: Option<&Tensor<2>>,
) -> Tensor<2> {
    let device = x.device();
    let mut inputs = Vec::new();
    let mut output = plain(x);
    for (index, layer) in layers.iter().enumerate() {
        let last = Finish::Last { dropout: dropout.as_ref(), residual };
        let finish = if index + 1 < layers.len() { Finish::Relu } else { last };
        let next = kernel!(device, forward(&output, layer, finish));
        inputs.push(std::mem::replace(&mut output, next));
    }

    let layers = layers.to_vec();
    let backward = move |mut gradient: Tensor<2>| {
        if let Some(dropout) = &dropout {
            gradient = kernel!(device, drop_features(&gradient, dropout));
        }
        for (index, (layer, input)) in layers.iter().zip(inputs).enumerate().rev() {
            gradient = kernel!(device, backward(&input, layer, &gradient, index > 0));
        }
        Some(gradient)
    };
    match residual {
        Some(residual) => track([x, residual], output, |g| [backward(g.clone()), Some(g)]),
        None => track([x], output, |g| [backward(g)]),
    }
}
