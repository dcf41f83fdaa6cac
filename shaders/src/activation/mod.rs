//! The smooth activations. Each is x times a gate that rises from 0 to 1.

mod cpu;
mod gpu;

use burn::tensor::Tensor;

use crate::track::{plain, track};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Smooth {
    /// The gate is the normal distribution's Φ(x).
    Gelu = 0,
    /// It is GPT-2's approximation of that with a tanh.
    GeluTanh = 1,
    /// It is the logistic σ(x), on the first half of a row. The second half multiplies the result.
    Swiglu = 2,
}

impl Smooth {
    /// The inputs for each output.
    pub fn inputs(self) -> usize {
        if self == Self::Swiglu { 2 } else { 1 }
    }
}

pub fn activate(x: &Tensor<2>, kind: Smooth) -> Tensor<2> {
    let (device, input) = (x.device(), plain(x));
    let output = kernel!(device, apply(&input, kind, None));
    track([x], output, move |gradient| {
        [Some(kernel!(device, apply(&input, kind, Some(&gradient))))]
    })
}
