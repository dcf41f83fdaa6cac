//! Multi-head attention over packed sentences.

mod cpu;
mod gpu;
mod prompted;

use std::{ops::Range, sync::Arc};

use burn::tensor::{Device, Tensor};

pub use prompted::Prompted;

use crate::{
    gpu::is_gpu,
    track::{plain, track},
};

/// Rows that attend, and the rows that they attend to. Neither is empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Span {
    pub queries: Range<usize>,
    pub keys: Range<usize>,
}

/// Which rows attend to which. The spans' queries cover every row, in order. Where a gradient is wanted
/// their keys do too, so the replies to one context are one span.
pub struct Spans {
    spans: Vec<Span>,
    /// A span's queries stand for its last keys, and each sees none after its own.
    causal: bool,
    tiles: Option<gpu::Tiles>,
}

impl Spans {
    /// An upload ends a GPU's submission, so make a pass's spans before its first operation.
    pub fn new(spans: Vec<Span>, causal: bool, device: &Device) -> Arc<Self> {
        let tiles = is_gpu(device).then(|| gpu::Tiles::new(&spans, causal, device));
        Arc::new(Self { spans, causal, tiles })
    }

    /// Each sentence attends to itself.
    pub fn within(
        sentences: impl IntoIterator<Item = Range<usize>>,
        causal: bool,
        device: &Device,
    ) -> Arc<Self> {
        let span = |rows: Range<usize>| Span { queries: rows.clone(), keys: rows };
        Self::new(sentences.into_iter().map(span).collect(), causal, device)
    }
}

struct Inputs {
    queries: Tensor<2>,
    memory: Option<Tensor<2>>,
    spans: Arc<Spans>,
    heads: usize,
}

impl Inputs {
    fn rows(&self) -> usize {
        self.queries.dims()[0]
    }

    fn width(&self) -> usize {
        self.queries.dims()[1] / if self.memory.is_some() { 1 } else { 3 }
    }

    fn head_width(&self) -> usize {
        self.width() / self.heads
    }

    fn scale(&self) -> f32 {
        1.0 / (self.head_width() as f32).sqrt()
    }
}

/// softmax(q kᵀ / √head width) v, for each head: `[rows, width]`.
///
/// With `memory`, `[keys, 2 × width]` of keys then values, `queries` is `[rows, width]`. Without,
/// it is `[rows, 3 × width]` and holds all three.
pub fn attention(
    queries: &Tensor<2>,
    memory: Option<&Tensor<2>>,
    spans: &Arc<Spans>,
    heads: usize,
) -> Tensor<2> {
    let device = queries.device();
    let inputs =
        Inputs { queries: plain(queries), memory: memory.map(plain), spans: spans.clone(), heads };
    let (output, saved) = kernel!(device, forward(&inputs));
    let backward = move |gradient| kernel!(device, backward(&inputs, &saved, &gradient));
    match memory {
        Some(memory) => track([queries, memory], output, backward),
        None => track([queries], output, move |gradient| {
            let [queries, _] = backward(gradient);
            [queries]
        }),
    }
}
