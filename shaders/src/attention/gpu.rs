use std::{array, cmp::Reverse};

use burn::{
    cubecl::server::Handle,
    tensor::{Device, Tensor},
};

use super::{Inputs, Span};
use crate::gpu::{Four, Gpu, Groups, Shader, shader, shader_struct};

shader_struct! {
    /// `tiles_in_round` says how many tiles of queries take each of the first 16 rounds, and then the
    /// same of keys. Those that take the 16th go on to `most_rounds`.
    struct Params {
        tiles_in_round: [Four; 8], most_rounds: u32,
        query_tiles: u32, heads: u32, has_memory: u32, causal: u32, scale: f32,
    }
}

shader_struct! {
    /// A span, and the first of the `TILE` queries or keys in it that one workgroup owns.
    struct Tile { first_query: u32, queries: u32, first_key: u32, keys: u32, own: u32 }
}

/// The rows in a tile.
const TILE: usize = 16;

/// A table on the GPU with every [`Tile`] of queries, and then every one of keys. Within each side,
/// those with the most rounds come first.
pub struct Tiles {
    table: Handle,
    of_queries: usize,
    all: usize,
    tiles_in_round: [Four; 8],
    most_rounds: usize,
    /// The pairs of a query and a key in all the spans.
    pairs: usize,
}

impl Tiles {
    pub fn new(spans: &[Span], causal: bool, device: &Device) -> Self {
        let sides = [true, false].map(|of_queries| {
            let tiles = spans.iter().flat_map(|span| tiles_of(span, of_queries, causal));
            let mut tiles: Vec<_> = tiles.collect();
            tiles.sort_by_key(|&(rounds, _)| Reverse(rounds));
            tiles
        });
        let taking = |n: usize| sides[n / 16].partition_point(|it| it.0 > n % 16) as u32;
        let (rounds, table): (Vec<_>, Vec<_>) = sides.iter().flatten().copied().unzip();
        Self {
            table: Gpu::on(device).upload(&table),
            of_queries: sides[0].len(),
            all: table.len(),
            tiles_in_round: array::from_fn(|four| array::from_fn(|n| taking(4 * four + n))),
            most_rounds: rounds.into_iter().max().unwrap_or(0),
            pairs: spans.iter().map(|span| span.queries.len() * span.keys.len()).sum(),
        }
    }

    /// A workgroup for each head of `tiles`, which takes `products` of its rows with the other side's.
    fn groups(&self, tiles: usize, inputs: &Inputs, products: usize) -> Groups {
        // Attention gets about a quarter of the speed of a matrix product.
        let work = 4 * products * self.most_rounds * TILE * TILE * inputs.head_width();
        Groups::multiplying(tiles * inputs.heads, work as u64)
            .with_arithmetic((products * inputs.width()) as u64 * self.pairs as u64)
    }
}

/// One side's tiles of `span`, each with the rounds that it takes to meet the other side.
fn tiles_of(span: &Span, of_queries: bool, causal: bool) -> impl Iterator<Item = (usize, Tile)> {
    let (queries, keys) = (span.queries.len(), span.keys.len());
    (0..if of_queries { queries } else { keys }).step_by(TILE).map(move |own| {
        let met = match (of_queries, causal) {
            (true, true) => keys.min(own + TILE + keys - queries),
            (true, false) => keys,
            (false, true) => queries.min(keys - own),
            (false, false) => queries,
        };
        let sizes = [span.queries.start, queries, span.keys.start, keys, own];
        let [first_query, queries, first_key, keys, own] = sizes.map(|size| size as u32);
        (met.div_ceil(TILE), Tile { first_query, queries, first_key, keys, own })
    })
}

/// The tiles, the first three bindings and the `Params` of both shaders.
fn arguments<'a>(inputs: &'a Inputs, gpu: &Gpu) -> (&'a Tiles, [Handle; 3], Params) {
    let tiles = inputs.spans.tiles.as_ref().expect("the spans were made for this device");
    let memory = inputs.memory.as_ref().map_or_else(|| gpu.unused(), |memory| gpu.floats(memory));
    let params = Params {
        tiles_in_round: tiles.tiles_in_round,
        most_rounds: tiles.most_rounds as u32,
        query_tiles: tiles.of_queries as u32,
        heads: inputs.heads as u32,
        has_memory: inputs.memory.is_some().into(),
        causal: inputs.spans.causal.into(),
        scale: inputs.scale(),
    };
    (tiles, [tiles.table.clone(), gpu.floats(&inputs.queries), memory], params)
}

fn for_heads(shader: Shader, inputs: &Inputs) -> Shader {
    let quads = inputs.head_width() / 4;
    (shader.declaring::<Tile>().constant("TILE", TILE).constant("HEAD_QUADS", quads))
        .constant("CHUNKS", quads.div_ceil(TILE / 2))
}

/// Returns the output, and with it each row's and head's log-sum-exp for the backward pass.
pub fn forward(inputs: &Inputs) -> (Tensor<2>, Vec<Tensor<1>>) {
    let (gpu, rows, width) = (Gpu::of(&inputs.queries), inputs.rows(), inputs.width());
    let (tiles, [table, queries, memory], params) = arguments(inputs, &gpu);
    let (out, log_sums) = (gpu.empty(rows * width), gpu.empty(rows * inputs.heads));
    gpu.launch(
        for_heads(shader!("tiles.wgsl", "forward.wgsl"), inputs),
        tiles.groups(tiles.of_queries, inputs, 2),
        &[&table, &queries, &memory, &out, &log_sums],
        params,
    );
    let saved = [(out.clone(), width), (log_sums, inputs.heads)];
    (gpu.tensor(out, [rows, width]), saved.map(|(it, size)| gpu.tensor(it, [rows * size])).into())
}

pub fn backward(
    inputs: &Inputs,
    saved: &[Tensor<1>],
    upstream: &Tensor<2>,
) -> [Option<Tensor<2>>; 2] {
    let gpu = Gpu::of(upstream);
    let (tiles, [table, queries, memory], params) = arguments(inputs, &gpu);
    let room = |like: &Tensor<2>| gpu.empty(like.dims().iter().product());
    let query_out = room(&inputs.queries);
    let memory_out = inputs.memory.as_ref().map_or_else(|| gpu.unused(), room);
    let (out, log_sums, upstream) =
        (gpu.floats(&saved[0]), gpu.floats(&saved[1]), gpu.floats(upstream));
    gpu.launch(
        for_heads(shader!("tiles.wgsl", "backward.wgsl"), inputs),
        tiles.groups(tiles.all, inputs, 4),
        &[&table, &queries, &memory, &out, &log_sums, &upstream, &query_out, &memory_out],
        params,
    );
    let memory = inputs.memory.as_ref().map(|like| gpu.tensor(memory_out, like.dims()));
    [Some(gpu.tensor(query_out, inputs.queries.dims())), memory]
}
