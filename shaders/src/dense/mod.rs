//! Linear layers with bias, ReLU, dropout and residual in one pass over the output.

mod cpu;
mod gpu;

use burn::tensor::Tensor;

use crate::{
    Dropout, Layout, Precision, Weight,
    track::{plain, track},
};

/// The weights of a linear layer.
#[derive(Clone)]
pub struct Linear {
    /// Its shape is `[inputs, outputs]`, and both must be multiples of 4.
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

/// Whether a ReLU stands before a layer, and after it. Half or more of the values on such a side
/// are zero, and so are their gradients.
#[derive(Clone, Copy)]
struct Relu {
    before: bool,
    after: bool,
}

impl Relu {
    fn around(index: usize, layers: &[Linear]) -> Self {
        Self { before: index > 0, after: index + 1 < layers.len() }
    }
}

/// What follows the last layer's bias.
#[derive(Clone, Copy, Default)]
struct Finish<'a> {
    dropout: Option<&'a Dropout>,
    residual: Option<&'a Tensor<2>>,
}

/// Passes `x` through `layers`, with a ReLU between each two, then applies `dropout` and adds
/// `residual`.
pub fn dense(
    x: &Tensor<2>,
    layers: &[Linear],
    dropout: Option<Dropout>,
    residual: Option<&Tensor<2>>,
    precision: Precision,
) -> Tensor<2> {
    let device = x.device();
    let mut inputs = Vec::new();
    let mut output = plain(x);
    for (index, layer) in layers.iter().enumerate() {
        let (relu, last) =
            (Relu::around(index, layers), Finish { dropout: dropout.as_ref(), residual });
        let finish = if relu.after { Finish::default() } else { last };
        let next = kernel!(device, forward(&output, layer, relu, finish, precision));
        inputs.push(std::mem::replace(&mut output, next));
    }

    let layers = layers.to_vec();
    let backward = move |mut gradient: Tensor<2>| {
        if let Some(dropout) = &dropout {
            gradient = kernel!(device, drop_features(&gradient, dropout));
        }
        for (index, (layer, input)) in layers.iter().zip(inputs).enumerate().rev() {
            let relu = Relu::around(index, &layers);
            gradient = kernel!(device, backward(&input, layer, &gradient, relu, precision));
        }
        Some(gradient)
    };
    match residual {
        Some(residual) => track([x, residual], output, |g| [backward(g.clone()), Some(g)]),
        None => track([x], output, |g| [backward(g)]),
    }
}
