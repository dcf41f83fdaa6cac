//! Turns one or two products into a dispatch of `product.wgsl`.

use burn::cubecl::server::Handle;

use super::{
    Matmul,
    operand::{Operand, OperandParams},
    parts::Destination,
    tiling::{Shape, Tile, Tiling},
};
use crate::{
    Dropout, Norm, Quantity, Weight,
    dropout::DropoutParams,
    gpu::{Groups, Shader, TensorCores, shader, shader_struct},
};

shader_struct! {
    /// The result is `rows` × `quads`, with rows `stride` apart. Its sum of `inner` terms is cut into parts of `part` terms,
    /// whose results are `part_stride` apart. With `adds` it is added to what is there.
    struct ProductParams {
        left: OperandParams, right: OperandParams,
        rows: u32, quads: u32, inner: u32, part: u32, tiles_down: u32, tiles_across: u32,
        offset: u32, part_stride: u32, adds: u32, has_bias: u32, bias_offset: u32, stride: u32,
    }
}

shader_struct! {
    /// Dropout applies to the result going forward, and to the incoming gradient going backward.
    struct Params {
        dropout: DropoutParams, result: ProductParams, gradient: ProductParams, gradient_groups: u32,
        has_bias: u32, bias_offset: u32, relu: u32, gates: u32, has_addend: u32,
        normalises: u32, gain_offset: u32, shift_offset: u32, epsilon: f32,
    }
}

/// `left` × `right`.
#[derive(Clone, Copy)]
pub struct Product {
    left: Operand,
    right: Operand,
    pub shape: Shape,
    pub to: Destination,
    /// The quads from one row of the result to the next.
    pub stride: usize,
}

impl Product {
    /// A product whose sum is not cut, and which fills its buffer.
    pub fn new(left: Operand, right: Operand) -> Self {
        let ([rows, inner], [_, columns]) = (left.shape(), right.shape());
        let stride = columns.div_ceil(4);
        let to = Destination { offset: 0, matrix_quads: rows * stride, bias: None, adds: false };
        Self { left, right, shape: Shape { rows, columns, inner, has_parts: false }, to, stride }
    }

    /// A product that is added to the gradient of `weight`, and `right`'s column sums to `bias`'s.
    pub fn gradient(left: Operand, right: Operand, weight: &Weight, bias: Option<&Weight>) -> Self {
        let mut product = Self::new(left, right);
        product.shape.has_parts = true;
        let bias = bias.map(|bias| (bias.offset / 4, bias.count() / 4));
        product.to = Destination { offset: weight.offset / 4, bias, adds: true, ..product.to };
        product
    }

    /// Sends its parts to a buffer of parts, from quad `offset` on.
    pub fn write_parts_at(&mut self, offset: usize) {
        let bias = self.to.bias.map(|(_, quads)| (offset + self.to.matrix_quads, quads));
        self.to = Destination { offset, bias, adds: false, ..self.to };
    }

    fn params(&self, tiling: &Tiling) -> ProductParams {
        let [tiles_down, tiles_across] = tiling.tiles(&self.shape).map(|tiles| tiles as u32);
        ProductParams {
            left: self.left.params(),
            right: self.right.params(),
            rows: self.shape.rows as u32,
            quads: self.shape.columns.div_ceil(4) as u32,
            inner: self.shape.inner as u32,
            part: tiling.part(&self.shape) as u32,
            tiles_down,
            tiles_across,
            offset: self.to.offset as u32,
            part_stride: self.to.quads() as u32,
            adds: self.to.adds.into(),
            has_bias: self.to.bias.is_some().into(),
            bias_offset: self.to.bias.map_or(0, |(offset, _)| offset as u32),
            stride: self.stride as u32,
        }
    }
}

/// What is fused into a product, in the order in which it happens.
#[derive(Clone, Copy, Default)]
pub struct Fused<'a> {
    /// It normalises the incoming rows. It must have a bias, and be in the same buffer as the weight.
    pub norm: Option<&'a Norm>,
    /// It must be in the same buffer as the weight.
    pub bias: Option<&'a Weight>,
    pub relu: bool,
    /// Whether the result is zeroed wherever the kept input, a ReLU's output, is zero.
    pub gates: bool,
    pub dropout: Option<&'a Dropout>,
    /// A matrix of the result's shape, which is added to it.
    pub addend: Option<&'a Handle>,
}

/// The buffers of `product.wgsl`.
pub struct Bindings<'a> {
    pub weight: &'a Weight,
    pub incoming: &'a Handle,
    pub kept: Option<&'a Handle>,
    pub out: &'a Handle,
    pub side_out: Option<&'a Handle>,
}

impl Matmul<'_> {
    pub(super) fn launch(
        &self,
        label: &'static str,
        tiling: &Tiling,
        (result, gradient): (Product, Option<Product>),
        fused: Fused,
        bindings: Bindings,
    ) {
        let (keys, dropout) = Dropout::launch_arguments(fused.dropout, self.gpu);
        let offset = |weight: Option<&Weight>| weight.map_or(0, |it| (it.offset / 4) as u32);
        let params = Params {
            dropout,
            result: result.params(tiling),
            gradient: gradient.map(|it| it.params(tiling)).unwrap_or_default(),
            gradient_groups: gradient.map_or(0, |it| tiling.workgroups(&it.shape) as u32),
            has_bias: fused.bias.is_some().into(),
            bias_offset: offset(fused.bias),
            relu: fused.relu.into(),
            gates: fused.gates.into(),
            has_addend: fused.addend.is_some().into(),
            normalises: fused.norm.is_some().into(),
            gain_offset: offset(fused.norm.map(|norm| &norm.gain)),
            shift_offset: offset(fused.norm.and_then(|norm| norm.bias.as_ref())),
            epsilon: fused.norm.map_or(0.0, |norm| norm.epsilon),
        };
        let shapes = || gradient.iter().chain([&result]).map(|it| &it.shape);
        // Staging and storing a tile cost about as much as 32 more terms of its sum.
        let terms = shapes().map(|shape| tiling.part(shape)).max().unwrap_or(0) + 32;
        let count = shapes().map(|shape| tiling.workgroups(shape)).sum();
        let groups = Groups::multiplying(count, (tiling.tile.size.pow(2) * terms) as u64)
            .with_arithmetic(shapes().map(Shape::multiply_adds).sum());

        let Bindings { weight, incoming, kept, out, side_out } = bindings;
        let weights = weight.buffer(Quantity::Value).handle();
        let [kept, side_out, addend] = [kept, side_out, fused.addend]
            .map(|handle| handle.cloned().unwrap_or_else(|| self.gpu.unused()));
        let buffers = [&weights, incoming, &kept, out, &side_out, &addend, &keys];
        let changes_operand = fused.norm.is_some() || gradient.and(fused.dropout).is_some();
        let shader = self.shader(tiling.tile, changes_operand);
        self.gpu.launch(shader.labelled(label), groups, &buffers, params);
    }

    /// Tensor cores take the large tiles, unless a norm or dropout changes an operand on its way in.
    fn shader(&self, tile: Tile, changes_operand: bool) -> Shader {
        let cores = self.gpu.tensor_cores().filter(|_| self.half && tile.slices == 1);
        let shader = match cores.filter(|_| !changes_operand) {
            Some(cores) => on_tensor_cores(tile, cores),
            None => in_registers(tile),
        };
        (shader.declaring::<DropoutParams>().declaring::<OperandParams>())
            .declaring::<ProductParams>()
            .constant("TILE", tile.size)
            .half(self.half)
    }
}

fn in_registers(tile: Tile) -> Shader {
    let shader = if tile.is_narrow() {
        shader!("../dropout.wgsl", "product.wgsl", "staging.wgsl", "narrow.wgsl", "registers.wgsl")
    } else {
        shader!("../dropout.wgsl", "product.wgsl", "staging.wgsl", "wide.wgsl", "registers.wgsl")
    };
    (shader.constant("RUNS", tile.runs).constant("SLICES", tile.slices))
        .constant("DEPTH", tile.depth)
        .constant("SLICE_DEPTH", tile.depth / tile.slices)
        .threads(tile.threads())
}

fn on_tensor_cores(tile: Tile, TensorCores { fragment, subgroup }: TensorCores) -> Shader {
    let (depth, threads) = (32, 2 * tile.size);
    let subgroups = (threads / subgroup).min(tile.size / 16);
    shader!("../dropout.wgsl", "product.wgsl", "tensor_cores.wgsl")
        .with_fragments(fragment)
        .constant("SUBGROUPS", subgroups)
        .constant("DOWN", tile.size / 2 / fragment)
        .constant("ACROSS", 2 * tile.size / subgroups / fragment)
        .constant("ALONG", depth / fragment)
        .constant("DEPTH", depth)
        .constant("LOADS", tile.size * depth / 4 / threads)
        .threads(threads)
}
