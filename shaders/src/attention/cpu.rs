use burn::tensor::Tensor;
use fearless_simd::prelude::*;

use super::{Inputs, Span};
use crate::cpu::{
    self, Host, Matrix,
    math::{self, dot, softmax},
    pack::{Aligned, pack},
    tile, with_simd,
};

/// The inputs, as slices that the CPU can read.
struct HostInputs {
    queries: Host<f32>,
    memory: Option<Host<f32>>,
    width: usize,
    head_width: usize,
    heads: usize,
    scale: f32,
}

impl HostInputs {
    fn new(inputs: &Inputs) -> Self {
        Self {
            queries: cpu::floats(&inputs.queries),
            memory: inputs.memory.as_ref().map(cpu::floats),
            width: inputs.width(),
            head_width: inputs.head_width(),
            heads: inputs.heads,
            scale: inputs.scale(),
        }
    }

    /// The row lengths of the matrices that hold the queries, and the keys and values.
    fn strides(&self) -> (usize, usize) {
        if self.memory.is_some() {
            (self.width, 2 * self.width)
        } else {
            (3 * self.width, 3 * self.width)
        }
    }

    /// A span's queries, keys and values, all heads side by side.
    #[inline(always)]
    fn of(&self, span: &Span) -> [Matrix<'_>; 3] {
        let ((query_stride, key_stride), width) = (self.strides(), self.width);
        let memory = self.memory.as_deref().unwrap_or(&self.queries);
        let memory = Matrix::new(memory, key_stride).row_range(&span.keys);
        [
            Matrix::new(&self.queries, query_stride).row_range(&span.queries).columns(0, width),
            memory.columns(key_stride - 2 * width, width),
            memory.columns(key_stride - width, width),
        ]
    }

    /// Floats in a span's probabilities: `[heads, queries, padded keys]`.
    fn probabilities(&self, span: &Span) -> usize {
        self.heads * span.queries.len() * padded(span)
    }
}

fn padded(span: &Span) -> usize {
    math::padded(span.keys.len())
}

/// Cuts the spans into tasks with about as many query rows each.
fn tasks(inputs: &Inputs) -> Vec<&[Span]> {
    let block = cpu::block_rows(inputs.rows(), 144);
    inputs.spans.spans.chunk_by(|a, b| a.queries.start / block == b.queries.start / block).collect()
}

fn total(spans: &[Span], size: impl Fn(&Span) -> usize) -> usize {
    spans.iter().map(size).sum()
}

/// Returns the output, and the probabilities for the backward pass.
pub fn forward(inputs: &Inputs) -> (Tensor<2>, Vec<Tensor<1>>) {
    let (host, tasks) = (HostInputs::new(inputs), tasks(inputs));
    let sizes = |spans: &&[Span]| {
        [total(spans, |s| s.queries.len() * host.width), total(spans, |s| host.probabilities(s))]
    };
    let pieces: Vec<_> = tasks.iter().map(sizes).collect();
    let [out, saved] = cpu::build(&pieces, |task, [mut out, mut saved]| {
        let mut scratch = Aligned::default();
        for span in tasks[task] {
            let out = out.split_off_mut(..span.queries.len() * host.width).expect(SIZED);
            let saved = saved.split_off_mut(..host.probabilities(span)).expect(SIZED);
            with_simd!(simd => attend(simd, &host, span, inputs.spans.causal, out, saved, &mut scratch));
        }
    });
    let count = saved.len();
    (cpu::tensor(out, [inputs.rows(), host.width]), vec![cpu::tensor(saved, [count])])
}

const SIZED: &str = "a task's piece is sized for its spans";

#[inline(always)]
fn attend<S: Simd>(
    simd: S,
    host: &HostInputs,
    span: &Span,
    causal: bool,
    out: &mut [f32],
    probabilities: &mut [f32],
    scratch: &mut Aligned,
) {
    let ([queries, keys, values], size) = (host.of(span), host.head_width);
    let (count, padded) = (span.keys.len(), padded(span));
    let scratch = scratch.floats(host.width * padded);
    pack(simd, scratch, padded, keys.transposed());
    let keys = Matrix::new(scratch, padded);

    for (head, scores) in probabilities.chunks_exact_mut(span.queries.len() * padded).enumerate() {
        let first = head * size;
        let queries = queries.columns(first, size);
        tile::product(simd, scores, padded, queries, keys.rows(first, size), host.scale);
        for (query, scores) in scores.chunks_exact_mut(padded).enumerate() {
            softmax(
                simd,
                scores,
                if causal { query + 1 + count - span.queries.len() } else { count },
            );
        }
        let weights = Matrix::new(scores, padded).columns(0, count);
        tile::product(
            simd,
            &mut out[first..],
            host.width,
            weights,
            values.columns(first, size),
            1.0,
        );
    }
}

pub fn backward(
    inputs: &Inputs,
    saved: &[Tensor<1>],
    upstream: &Tensor<2>,
) -> [Option<Tensor<2>>; 2] {
    let (host, tasks) = (HostInputs::new(inputs), tasks(inputs));
    let (saved, upstream) = (cpu::floats(&saved[0]), cpu::floats(upstream));
    let (query_stride, key_stride) = host.strides();
    let memory_stride = if inputs.memory.is_some() { key_stride } else { 0 };
    let sizes = |span: &Span| [span.queries.len() * query_stride, span.keys.len() * memory_stride];
    let pieces: Vec<_> =
        tasks.iter().map(|spans| [0, 1].map(|n| total(spans, |s| sizes(s)[n]))).collect();
    let mut rest = &saved[..];
    let saved: Vec<_> = (tasks.iter())
        .map(|spans| rest.split_off(..total(spans, |s| host.probabilities(s))).expect(SIZED))
        .collect();

    let [queries, memory] = cpu::build(&pieces, |task, [mut queries, mut memory]| {
        let (mut saved, mut scratch) = (saved[task], Aligned::default());
        for span in tasks[task] {
            let queries = queries.split_off_mut(..sizes(span)[0]).expect(SIZED);
            let memory = memory.split_off_mut(..sizes(span)[1]).expect(SIZED);
            let saved = saved.split_off(..host.probabilities(span)).expect(SIZED);
            let upstream = Matrix::new(&upstream, host.width).row_range(&span.queries);
            with_simd!(simd => differentiate(simd, &host, span, saved, upstream, [queries, memory], &mut scratch));
        }
    });
    let memory = inputs.memory.as_ref().map(|like| cpu::tensor(memory, like.dims()));
    [Some(cpu::tensor(queries, inputs.queries.dims())), memory]
}

/// Writes a span's gradients. An empty `memory_out` means that keys and values follow the queries.
#[inline(always)]
fn differentiate<S: Simd>(
    simd: S,
    host: &HostInputs,
    span: &Span,
    probabilities: &[f32],
    upstream: Matrix,
    [query_out, memory_out]: [&mut [f32]; 2],
    scratch: &mut Aligned,
) {
    let ([queries, keys, values], size, width) = (host.of(span), host.head_width, host.width);
    let (count, padded, scale) = (span.keys.len(), padded(span), host.scale);
    let (query_stride, key_stride) = host.strides();
    let scratch = scratch.floats((width + span.queries.len()) * padded);
    let (transposed, scores) = scratch.split_at_mut(width * padded);
    pack(simd, transposed, padded, values.transposed());
    let values = Matrix::new(transposed, padded);

    for (head, weights) in probabilities.chunks_exact(scores.len()).enumerate() {
        let first = head * size;
        let upstream = upstream.columns(first, size);
        tile::product(simd, scores, padded, upstream, values.rows(first, size), 1.0);
        for (scores, weights) in scores.chunks_exact_mut(padded).zip(weights.chunks_exact(padded)) {
            let mean = dot(simd, scores, weights);
            let weights = weights.chunks_exact(S::f32s::LEN);
            for (scores, weights) in scores.chunks_exact_mut(S::f32s::LEN).zip(weights) {
                let centred = S::f32s::from_slice(simd, scores) - mean;
                (centred * S::f32s::from_slice(simd, weights)).store_slice(scores);
            }
        }
        let scores = Matrix::new(scores, padded).columns(0, count);
        let weights = Matrix::new(weights, padded).columns(0, count);
        tile::product(
            simd,
            &mut query_out[first..],
            query_stride,
            scores,
            keys.columns(first, size),
            scale,
        );

        let out = if memory_out.is_empty() { &mut query_out[width..] } else { &mut *memory_out };
        let queries = queries.columns(first, size);
        tile::product(simd, &mut out[first..], key_stride, scores.transposed(), queries, scale);
        tile::product(
            simd,
            &mut out[width + first..],
            key_stride,
            weights.transposed(),
            upstream,
            1.0,
        );
    }
}
