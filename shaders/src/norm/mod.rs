//! Layer norm, and RMS norm.

mod cpu;
mod gpu;

use burn::tensor::Tensor;

use crate::{
    Layout, Weight,
    track::{plain, track},
};

#[derive(Clone)]
pub struct Norm {
    pub gain: Weight,
    /// Without one this is RMS norm, which takes each row's mean to be 0.
    pub bias: Option<Weight>,
    /// What is added to the variance.
    pub epsilon: f32,
}

impl Norm {
    const EPSILON: f32 = 1e-5;

    pub fn new(layout: &mut Layout, name: &str, width: usize) -> Self {
        let [gain, bias] =
            layout.add(["gain", "bias"].map(|part| (format!("{name}.{part}"), vec![width])));
        Self { gain, bias: Some(bias), epsilon: Self::EPSILON }
    }

    pub fn rms(layout: &mut Layout, name: &str, width: usize) -> Self {
        let [gain] = layout.add([(format!("{name}.gain"), vec![width])]);
        Self { gain, bias: None, epsilon: Self::EPSILON }
    }
}

/// Gives each row of `x` a mean of 0 and a variance of 1, then applies the gain and the bias.
pub fn layer_norm(x: &Tensor<2>, norm: &Norm) -> Tensor<2> {
    let (input, norm) = (plain(x), norm.clone());
    let Normalised { rows, moments } = forward(&input, &norm);
    track([x], rows, move |gradient| [Some(backward(&input, &norm, &moments, &gradient, None))])
}

/// A norm's output, and what its backward pass needs.
pub(crate) struct Normalised {
    pub rows: Tensor<2>,
    /// Each row starts with the mean, and 1 over the standard deviation.
    pub moments: Tensor<2>,
}

pub(crate) fn forward(x: &Tensor<2>, norm: &Norm) -> Normalised {
    let (rows, moments) = kernel!(x.device(), forward(x, norm));
    Normalised { rows, moments }
}

/// Adds to the gradients of `norm`, and returns that of `x` plus `addend`.
pub(crate) fn backward(
    x: &Tensor<2>,
    norm: &Norm,
    moments: &Tensor<2>,
    upstream: &Tensor<2>,
    addend: Option<Tensor<2>>,
) -> Tensor<2> {
    match crate::gpu::is_gpu(&x.device()) {
        true => gpu::backward(x, norm, moments, upstream, addend),
        false => crate::cpu::plus(cpu::backward(x, norm, moments, upstream), addend),
    }
}
