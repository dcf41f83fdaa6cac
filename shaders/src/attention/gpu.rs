use burn::{cubecl::server::Handle, tensor::Tensor};

use super::{Inputs, Span};
use crate::gpu::{Gpu, Groups, shader, shader_struct};

shader_struct! {
    struct Params { query_tiles: u32, heads: u32, has_memory: u32, causal: u32, scale: f32 }
}

shader_struct! {
    /// A span, and the first of the `TILE` queries or keys in it that one workgroup owns.
    struct Tile { first_query: u32, queries: u32, first_key: u32, keys: u32, own: u32 }
}

/// The rows in a tile: `TILE` of `tiles.wgsl`.
const TILE: usize = 8;

/// A table on the GPU with every [`Tile`] of queries, and then every one of keys.
pub struct Tiles {
    table: Handle,
    of_queries: usize,
    all: usize,
    /// The most rows on either side of a span.
    longest: usize,
}

impl Tiles {
    fn new(spans: &[Span], gpu: &Gpu) -> Self {
        let tiles = |side: fn(&Span) -> usize| {
            spans.iter().flat_map(move |span| {
                (0..side(span) as u32).step_by(TILE).map(move |own| Tile {
                    first_query: span.queries.start as u32,
                    queries: span.queries.len() as u32,
                    first_key: span.keys.start as u32,
                    keys: span.keys.len() as u32,
                    own,
                })
            })
        };
        let mut table: Vec<_> = tiles(|span| span.queries.len()).collect();
        let of_queries = table.len();
        table.extend(tiles(|span| span.keys.len()));
        let longest = spans.iter().map(|span| span.queries.len().max(span.keys.len())).max();
        Self {
            table: gpu.upload(&table),
            of_queries,
            all: table.len(),
            longest: longest.unwrap_or(0),
        }
    }

    /// A workgroup for each head of `tiles`, which takes `products` of its rows with the other side's.
    fn groups(&self, tiles: usize, inputs: &Inputs, products: usize) -> Groups {
        let pairs = TILE * self.longest.next_multiple_of(TILE);
        Groups::moving(tiles * inputs.heads, 2 * products * pairs * inputs.head_width())
    }
}

/// The tiles, the first three bindings and the `Params` of both shaders.
fn arguments<'a>(inputs: &'a Inputs, gpu: &Gpu) -> (&'a Tiles, [Handle; 3], Params) {
    let tiles = inputs.spans.tiles.get_or_init(|| Tiles::new(&inputs.spans.spans, gpu));
    let memory = inputs.memory.as_ref().map_or_else(|| gpu.unused(), |memory| gpu.floats(memory));
    let params = Params {
        query_tiles: tiles.of_queries as u32,
        heads: inputs.heads as u32,
        has_memory: inputs.memory.is_some().into(),
        causal: inputs.spans.causal.into(),
        scale: inputs.scale(),
    };
    (tiles, [tiles.table.clone(), gpu.floats(&inputs.queries), memory], params)
}

/// Returns the output, and with it each row's and head's log-sum-exp for the backward pass.
pub fn forward(inputs: &Inputs) -> (Tensor<2>, Vec<Tensor<1>>) {
    let (gpu, rows, width) = (Gpu::of(&inputs.queries), inputs.rows(), inputs.width());
    let (tiles, [table, queries, memory], params) = arguments(inputs, &gpu);
    let (out, log_sums) = (gpu.empty(rows * width), gpu.empty(rows * inputs.heads));
    gpu.launch(
        shader!("tiles.wgsl", "forward.wgsl")
            .declaring::<Tile>()
            .constant("HEAD_QUADS", inputs.head_width() / 4),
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
        shader!("tiles.wgsl", "backward.wgsl")
            .declaring::<Tile>()
            .constant("HEAD_QUADS", inputs.head_width() / 4),
        tiles.groups(tiles.all, inputs, 4),
        &[&table, &queries, &memory, &out, &log_sums, &upstream, &query_out, &memory_out],
        params,
    );
    let memory = inputs.memory.as_ref().map(|like| gpu.tensor(memory_out, like.dims()));
    [Some(gpu.tensor(query_out, inputs.queries.dims())), memory]
}
