//! The GPU's tiled matrix product, which the dense layers and the vocabulary projection share.

#[cfg(feature = "tensor-cores")]
mod tensor_cores;

use std::ops::Range;

use burn::{cubecl::server::Handle, tensor::Tensor};

use crate::{
    dropout::{Dropout, DropoutParams},
    gpu::{Gpu, Groups, Shader, THREADS, shader, shader_struct},
    parameters::{BINDING_FLOATS, Quantity, Weight},
};

/// A weight gradient has few tiles and a long sum, so the sum is cut until about this many
/// workgroups share it.
const GROUPS_TO_FILL_A_GPU: usize = 256;
/// The shortest part worth cutting from such a sum.
const SHORTEST_PART: usize = 128;
/// The longest sum that one workgroup takes. Mesa's software driver silently ends a shader's loops
/// after 65,535 rounds in all, and a real GPU gains from the extra workgroups.
const LONGEST_PART: usize = 16_384;
/// Parts and slabs begin at a multiple of this many rows, so at one of the 256 bytes that a binding
/// must be aligned to.
const ALIGNED_ROWS: usize = 16;

/// The type that an operation's matrix products round their operands to. Weights, gradients and long
/// sums are always f32, and so is everything on a device without f16, such as the CPU.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Precision {
    #[default]
    F32,
    F16,
}

shader_struct! {
    /// How an [`Operand`] lies in its buffer. The offset and the width count quads.
    struct OperandParams { offset: u32, rows: u32, quads: u32, transposed: u32 }
}

shader_struct! {
    /// The result is `rows` × `quads`. Its sum of `inner` terms is cut into parts of `part` terms,
    /// whose results are `part_rows` apart. The last line is the [`Epilogue`].
    struct ProductParams {
        dropout: DropoutParams, left: OperandParams, right: OperandParams,
        rows: u32, quads: u32, inner: u32, part: u32, part_rows: u32,
        tiles_down: u32, tiles_across: u32,
        first_row: u32, has_bias: u32, bias_offset: u32, relu: u32, extra_use: u32,
    }
}

shader_struct! {
    /// Counts, offsets and the stride are in quads. Those after `weight_count` go to the bias.
    struct SumParams {
        count: u32, weight_count: u32, part_stride: u32, parts: u32,
        weight_offset: u32, bias_offset: u32, adds: u32,
    }
}

/// A row-major matrix in a buffer, read as it is or transposed. Its rows are padded to a multiple
/// of 4, with zeros wherever a product sums along them.
#[derive(Clone)]
pub struct Operand {
    handle: Handle,
    offset: usize,
    rows: usize,
    columns: usize,
    transposed: bool,
}

impl Operand {
    pub fn new(handle: Handle, [rows, columns]: [usize; 2]) -> Self {
        Self { handle, offset: 0, rows, columns, transposed: false }
    }

    pub fn weight(weight: &Weight) -> Self {
        let handle = weight.buffer(Quantity::Value).handle();
        let whole = Self::new(handle, [weight.shape[0], weight.shape[1]]);
        Self { offset: weight.offset, ..whole }
    }

    pub fn rows(&self, first: usize, count: usize) -> Self {
        Self { offset: self.offset + first * 4 * self.quads(), rows: count, ..self.clone() }
    }

    pub fn transposed(&self) -> Self {
        Self { transposed: !self.transposed, ..self.clone() }
    }

    fn quads(&self) -> usize {
        self.columns.div_ceil(4)
    }

    fn shape(&self) -> [usize; 2] {
        if self.transposed { [self.columns, self.rows] } else { [self.rows, self.columns] }
    }

    fn params(&self) -> OperandParams {
        let [offset, rows, quads] = [self.offset / 4, self.rows, self.quads()].map(|n| n as u32);
        OperandParams { offset, rows, quads, transposed: self.transposed.into() }
    }
}

/// What happens to a product on its way out, in this order.
#[derive(Default)]
pub struct Epilogue<'a> {
    /// The bias must be in the same buffer as the right operand.
    pub bias: Option<&'a Weight>,
    pub relu: bool,
    pub dropout: Option<&'a Dropout>,
    pub extra: Option<Extra>,
    /// The output's row that takes the product's first.
    pub first_row: usize,
}

#[cfg(feature = "tensor-cores")]
impl Epilogue<'_> {
    fn changes_nothing(&self) -> bool {
        matches!(self, Self { bias: None, relu: false, dropout: None, extra: None, .. })
    }
}

/// A second matrix of the output's shape.
pub enum Extra {
    /// Adds this matrix to the output.
    Add(Handle),
    /// Zeroes the output wherever this ReLU output is zero.
    Gate(Handle),
}

/// Some rows of a batch, and their logits: `[rows, vocabulary padded to a multiple of 4]`.
pub struct LogitSlab {
    pub rows: Range<usize>,
    pub hidden: Operand,
    pub logits: Handle,
}

/// The products of the parts of a sum. Each has one more row, for the column sums.
struct Parts {
    handle: Handle,
    count: usize,
    rows: usize,
    quads: usize,
}

/// Where in a buffer the sum of [`Parts`] goes, and that of their column sums.
struct Sum {
    offset: usize,
    bias_offset: Option<usize>,
    /// Whether to add to what is there.
    adds: bool,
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

    /// Computes `hidden` × `table`ᵀ, in slabs that fill half a binding at most.
    pub fn logit_slabs(
        &self,
        hidden: &Tensor<2>,
        table: &Weight,
    ) -> impl Iterator<Item = LogitSlab> {
        let (rows, stride) = (hidden.dims()[0], table.shape[0].next_multiple_of(4));
        let all = Operand::new(self.gpu.floats(hidden), hidden.dims());
        let slab = (BINDING_FLOATS / 2 / stride / ALIGNED_ROWS).max(1) * ALIGNED_ROWS;
        (0..rows).step_by(slab).map(move |first| {
            let count = slab.min(rows - first);
            let (hidden, logits) = (all.rows(first, count), self.gpu.empty(count * stride));
            self.product(
                &logits,
                &hidden,
                &Operand::weight(table).transposed(),
                Epilogue::default(),
            );
            LogitSlab { rows: first..first + count, hidden, logits }
        })
    }

    pub fn product(&self, out: &Handle, left: &Operand, right: &Operand, epilogue: Epilogue) {
        self.multiply(out, left, right, epilogue, left.shape()[1]);
    }

    /// Writes a product whose sum runs over the vocabulary, from row `first_row` of `out` on.
    pub fn long_product(&self, out: &Handle, left: &Operand, right: &Operand, first_row: usize) {
        let inner = left.shape()[1];
        if inner <= LONGEST_PART {
            return self.product(out, left, right, Epilogue { first_row, ..Default::default() });
        }
        let part = inner.div_ceil(inner.div_ceil(LONGEST_PART)).next_multiple_of(ALIGNED_ROWS);
        let parts = self.parts(left, right, part);
        self.sum_parts(
            parts,
            out,
            Sum { offset: 4 * first_row * right.quads(), bias_offset: None, adds: false },
        );
    }

    /// Adds `left`ᵀ × `right` to the gradient of `weight`, and `right`'s column sums to `bias`'s.
    pub fn add_gradient(
        &self,
        left: &Operand,
        right: &Operand,
        weight: &Weight,
        bias: Option<&Weight>,
    ) {
        let left = left.transposed();
        let [rows, inner] = left.shape();
        let tile = 8 * threads_a_side(&left, right);
        let tiles = rows.div_ceil(tile) * right.columns.div_ceil(tile);
        let part = inner.div_ceil(GROUPS_TO_FILL_A_GPU.div_ceil(tiles));
        let part = part.clamp(SHORTEST_PART, LONGEST_PART).next_multiple_of(ALIGNED_ROWS);
        let sum =
            Sum { offset: weight.offset, bias_offset: bias.map(|bias| bias.offset), adds: true };
        self.sum_parts(
            self.parts(&left, right, part),
            &weight.buffer(Quantity::Gradient).handle(),
            sum,
        );
    }

    fn parts(&self, left: &Operand, right: &Operand, length: usize) -> Parts {
        let ([rows, inner], quads) = (left.shape(), right.quads());
        let count = inner.div_ceil(length);
        let handle = self.gpu.empty(count * part_rows(rows) * 4 * quads);
        self.multiply(&handle, left, right, Epilogue::default(), length);
        Parts { handle, count, rows, quads }
    }

    fn sum_parts(&self, parts: Parts, out: &Handle, sum: Sum) {
        let Parts { handle, count: parts, rows, quads } = parts;
        let count = (rows + usize::from(sum.bias_offset.is_some())) * quads;
        self.gpu.launch(
            shader!("add_parts.wgsl"),
            Groups::moving(count.div_ceil(THREADS), 4 * THREADS * (parts + 2)),
            &[&handle, out],
            SumParams {
                count: count as u32,
                weight_count: (rows * quads) as u32,
                part_stride: (part_rows(rows) * quads) as u32,
                parts: parts as u32,
                weight_offset: (sum.offset / 4) as u32,
                bias_offset: (sum.bias_offset.unwrap_or(0) / 4) as u32,
                adds: sum.adds.into(),
            },
        );
    }

    fn multiply(
        &self,
        out: &Handle,
        left: &Operand,
        right: &Operand,
        epilogue: Epilogue,
        part: usize,
    ) {
        let ([rows, inner], [_, columns]) = (left.shape(), right.shape());
        let side = threads_a_side(left, right);
        let [down, across] = [rows, columns].map(|size| size.div_ceil(8 * side));
        // Staging and storing a tile cost about as much as 32 more steps of its sum.
        let work = (8 * side as u64).pow(2) * (part as u64 + 32);
        let groups = Groups::multiplying(down * across * inner.div_ceil(part), work);
        #[cfg(feature = "tensor-cores")]
        let (first_row, plain) = (epilogue.first_row, epilogue.changes_nothing());
        let (keys, dropout) = Dropout::launch_arguments(epilogue.dropout, self.gpu);
        let (extra, extra_use) = match epilogue.extra {
            None => (self.gpu.unused(), 0),
            Some(Extra::Add(handle)) => (handle, 1),
            Some(Extra::Gate(handle)) => (handle, 2),
        };
        let params = ProductParams {
            dropout,
            left: left.params(),
            right: right.params(),
            rows: rows as u32,
            quads: columns.div_ceil(4) as u32,
            inner: inner as u32,
            part: part as u32,
            part_rows: part_rows(rows) as u32,
            tiles_down: down as u32,
            tiles_across: across as u32,
            first_row: epilogue.first_row as u32,
            has_bias: epilogue.bias.is_some().into(),
            bias_offset: epilogue.bias.map_or(0, |bias| (bias.offset / 4) as u32),
            relu: epilogue.relu.into(),
            extra_use,
        };
        let declare = |it: Shader| it.declaring::<DropoutParams>().declaring::<OperandParams>();
        let buffers = [&right.handle, out, &keys, &extra, &left.handle];
        #[cfg(feature = "tensor-cores")]
        if self.half && self.gpu.has_tensor_cores() {
            self.multiply_on_tensor_cores(out, first_row, [left, right], part);
            let values = match left.transposed {
                true => inner.div_ceil(part),
                false if plain => return,
                false => rows,
            };
            let floats = 4 * THREADS * if left.transposed { part } else { 4 };
            let groups = Groups::moving((values * columns.div_ceil(4)).div_ceil(THREADS), floats);
            return self.gpu.launch(
                declare(shader!("../dropout.wgsl", "product.wgsl", "finish.wgsl")),
                groups,
                &buffers[..4],
                params,
            );
        }
        let shader = declare(shader!("../dropout.wgsl", "product.wgsl", "matmul.wgsl"));
        self.gpu.launch(shader.constant("SIDE", side).half(self.half), groups, &buffers, params);
    }
}

/// The distance in rows from one of [`Parts`] to the next.
fn part_rows(rows: usize) -> usize {
    (rows + 1).next_multiple_of(ALIGNED_ROWS)
}

/// Wide layers take tiles of 128 and narrow ones tiles of 64. The choice looks at the weight's
/// shape alone, so that no batch brings a new shader.
fn threads_a_side(left: &Operand, right: &Operand) -> usize {
    let weight = if left.transposed { [left.columns, right.columns] } else { right.shape() };
    if weight[0].min(weight[1]) >= 256 { 16 } else { 8 }
}
