//! Layer normalisation.

mod cpu;
mod gpu;

use burn::tensor::Tensor;

use crate::{
    Layout, Weight,
    track::{plain, track},
};

const EPSILON: f32 = 1e-5;

#[derive(Clone)]
pub struct Norm {
    pub gain: Weight,
    pub bias: Weight,
}

impl Norm {
    pub fn new(layout: &mut Layout, name: &str, width: usize) -> Self {
        let [gain, bias] =
            layout.add(["gain", "bias"].map(|part| (format!("{name}.{part}"), vec![width])));
        Self { gain, bias }
    }
}

/// Gives each row of `x` a mean of 0 and a variance of 1, then applies the gain and the bias.
pub fn layer_norm(x: &Tensor<2>, norm: &Norm) -> Tensor<2> {
    let (device, input, norm) = (x.device(), plain(x), norm.clone());
    // `moments` is [rows, 2]: the mean, and 1 over the standard deviation.
    let (output, moments) = kernel!(device, forward(&input, &norm));
    track([x], output, move |gradient| {
        [Some(kernel!(device, backward(&input, &norm, &moments, &gradient)))]
    })
}
