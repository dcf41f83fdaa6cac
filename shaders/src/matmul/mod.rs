//! The GPU's tiled matrix product, which the dense layers and the vocabulary projection share.

mod launch;
mod operand;
mod parts;
mod tiling;

use std::ops::Range;

use burn::{cubecl::server::Handle, tensor::Tensor};

pub use launch::Fused;
use launch::{Bindings, Product};
use operand::{Operand, Source};
pub use parts::Parts;
use tiling::Tiling;

use crate::{
    Linear,
    gpu::Gpu,
    parameters::{BINDING_FLOATS, Quantity, Weight},
};

/// The type that an operation's matrix products round their operands to. Weights, gradients and long
/// sums are always f32. A device takes a precision that is not for its kind as f32.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Precision {
    #[default]
    F32,
    /// For a GPU that has it.
    F16,
    /// For a CPU.
    Bf16,
    /// For a CPU: 16-bit integers, with a scale for each 512 terms of a row or column.
    Int16,
}

/// Some rows of a batch, and their logits: `[rows, vocabulary padded to a multiple of 4]`.
pub struct LogitSlab {
    pub rows: Range<usize>,
    pub logits: Handle,
}

/// Launches matrix products on one GPU at one precision.
pub struct Matmul<'a> {
    gpu: &'a Gpu,
    half: bool,
}

impl<'a> Matmul<'a> {
    pub fn new(gpu: &'a Gpu, precision: Precision) -> Self {
        Self { gpu, half: precision == Precision::F16 && gpu.has_f16() }
    }

    /// Computes `x` × `weight`. With a fused norm, it also writes the normalised rows and their
    /// moments to `normalised`.
    pub fn forward(
        &self,
        x: &Tensor<2>,
        weight: &Weight,
        fused: Fused,
        normalised: Option<[&Handle; 2]>,
    ) -> Tensor<2> {
        let product =
            Product::new(Operand::new(Source::Incoming, x.dims()), Operand::weight(weight));
        let (incoming, out) = (&self.gpu.floats(x), self.gpu.empty(4 * product.to.quads()));
        let [kept, side_out] = normalised.map_or([None; 2], |both| both.map(Some));
        let tiling = self.tiling(&[product], fused.norm.is_some());
        let bindings = Bindings { weight, incoming, kept, out: &out, side_out };
        self.launch("dense/forward", &tiling, (product, None), fused, bindings);
        self.gpu.tensor(out, [x.dims()[0], weight.shape[1]])
    }

    /// Adds to the gradients of `layer`, and returns that of its input `x`.
    pub fn backward(
        &self,
        x: &Tensor<2>,
        layer: &Linear,
        upstream: &Tensor<2>,
        fused: Fused,
    ) -> Tensor<2> {
        let Linear { weight, bias } = layer;
        let (input, of_output) =
            (Operand::new(Source::Kept, x.dims()), Operand::new(Source::Incoming, upstream.dims()));
        let of_input = Product::new(of_output, Operand::weight(weight).transposed());
        let mut of_weight = Product::gradient(input.transposed(), of_output, weight, bias.as_ref());
        let tiling = self.tiling(&[of_input, of_weight], fused.dropout.is_some());
        let side_out = self.gradient_buffer(&mut of_weight, weight, &tiling);
        let (incoming, kept) = (&self.gpu.floats(upstream), &self.gpu.floats(x));
        let out = self.gpu.empty(4 * of_input.to.quads());
        let bindings =
            Bindings { weight, incoming, kept: Some(kept), out: &out, side_out: Some(&side_out) };
        self.launch("dense/backward", &tiling, (of_input, Some(of_weight)), fused, bindings);
        self.gpu.tensor(out, x.dims())
    }

    /// Computes `hidden` × `table`ᵀ, in near-equal slabs that fill half a binding at most.
    pub fn logit_slabs(
        &self,
        hidden: &Tensor<2>,
        table: &Weight,
    ) -> impl Iterator<Item = LogitSlab> {
        let ([rows, width], incoming) = (hidden.dims(), self.gpu.floats(hidden));
        let stride = table.shape[0].div_ceil(4);
        let most = (BINDING_FLOATS / 2 / (4 * stride)).max(1);
        let slab = rows.div_ceil(rows.div_ceil(most));
        (0..rows).step_by(slab).map(move |first| {
            let count = slab.min(rows - first);
            let hidden = Operand::new(Source::Incoming, [count, width]).after(first);
            // The spare row is for `Operand::columns`.
            let out = self.gpu.empty(4 * stride * (count + usize::from(table.is_split())));
            for (first_token, weight) in table.pieces() {
                let mut product = Product::new(hidden, Operand::weight(weight).transposed());
                (product.to.offset, product.stride) = (first_token / 4, stride);
                let bindings =
                    Bindings { weight, incoming: &incoming, kept: None, out: &out, side_out: None };
                let tiling = self.tiling(&[product], false);
                self.launch("logits/forward", &tiling, (product, None), Fused::default(), bindings);
            }
            LogitSlab { rows: first..first + count, logits: out }
        })
    }

    /// Takes a slab whose logits have been replaced by their gradient. Adds to the gradient of
    /// `table`, and writes that of the slab's rows of `hidden` to those rows of `out`.
    pub fn logits_backward(
        &self,
        slab: &LogitSlab,
        hidden: &Tensor<2>,
        table: &Weight,
        out: &Handle,
    ) {
        let (first, count, width) = (slab.rows.start, slab.rows.len(), table.shape[1]);
        let all_logits = Operand::new(Source::Incoming, [count, table.shape[0]]);
        let input = Operand::new(Source::Kept, [count, width]).after(first);
        for (first_token, weight) in table.pieces() {
            let of_logits = all_logits.columns(first_token, weight.shape[0]);
            let mut of_table = Product::gradient(of_logits.transposed(), input, weight, None);
            let mut of_hidden = Product::new(of_logits, Operand::weight(weight));
            (of_hidden.shape.has_parts, of_hidden.to.offset) = (true, first * width / 4);
            of_hidden.to.adds = first_token > 0;
            let tiling = self.tiling(&[of_hidden, of_table], false);

            let side_out = self.gradient_buffer(&mut of_table, weight, &tiling);
            let count = tiling.parts(&of_hidden.shape);
            let parts = (count > 1 || of_hidden.to.adds).then(|| {
                let mut parts = Parts::with_room(self.gpu, count * of_hidden.to.quads());
                of_hidden.write_parts_at(parts.reserve(count, of_hidden.to));
                parts
            });
            let bindings = Bindings {
                weight,
                incoming: &slab.logits,
                kept: Some(&self.gpu.floats(hidden)),
                out: parts.as_ref().map_or(out, |parts| &parts.handle),
                side_out: Some(&side_out),
            };
            let products = (of_hidden, Some(of_table));
            self.launch("logits/backward", &tiling, products, Fused::default(), bindings);
            if let Some(parts) = parts {
                parts.add_up(self.gpu, out);
            }
        }
    }

    fn tiling(&self, products: &[Product], must_be_narrow: bool) -> Tiling {
        let shapes: Vec<_> = products.iter().map(|product| product.shape).collect();
        Tiling::new(&shapes, self.gpu.context.capacity().workgroups, must_be_narrow)
    }

    /// Returns the buffer for a product that adds to `weight`'s gradient: the gradient's own, or
    /// else that of the parts which wait to join it.
    fn gradient_buffer(&self, product: &mut Product, weight: &Weight, tiling: &Tiling) -> Handle {
        match tiling.parts(&product.shape) {
            1 => weight.buffer(Quantity::Gradient).handle(),
            parts => {
                let (handle, offset) =
                    Parts::reserve_in(self.gpu, &weight.chunk, parts, product.to);
                product.write_parts_at(offset);
                handle
            }
        }
    }
}
