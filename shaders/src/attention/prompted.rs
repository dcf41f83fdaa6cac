//! Causal attention for replies that go on from prompts. A prompt's keys and values are computed
//! once, and copied in front of those of each of its replies.

use std::sync::Arc;

use burn::tensor::{Device, Tensor};

use super::{Span, Spans, attention};
use crate::gather::{Rows, gather};

/// Which rows attend to which, for every layer of one pass.
pub struct Prompted {
    queries: Arc<Rows<1>>,
    keys: Arc<Rows<2>>,
    spans: Arc<Spans>,
}

impl Prompted {
    /// `replies` gives each reply's rows, in order, and its prompt's among `prompt_rows` in all.
    /// A prompt may be empty.
    pub fn new(replies: &[Span], prompt_rows: usize, device: &Device) -> Self {
        let rows = replies.last().map_or(0, |it| it.queries.end);
        let (mut keys, mut spans) = (Vec::new(), Vec::new());
        for Span { queries, keys: prompt } in replies {
            let first = keys.len();
            keys.extend(prompt.clone().map(|row| rows + row).chain(queries.clone()));
            spans.push(Span { queries: queries.clone(), keys: first..keys.len() });
        }
        Self {
            queries: Rows::new(&Vec::from_iter(0..rows), [rows], device),
            keys: Rows::new(&keys, [rows, prompt_rows], device),
            spans: Spans::new(spans, true, device),
        }
    }

    /// Both tensors hold queries, keys and values, as for [`attention`] without a memory.
    pub fn attend(&self, replies: &Tensor<2>, prompts: &Tensor<2>, heads: usize) -> Tensor<2> {
        let width = replies.dims()[1] / 3;
        let queries = gather([replies], &self.queries, 0..width);
        let memory = gather([replies, prompts], &self.keys, width..3 * width);
        attention(&queries, Some(&memory), &self.spans, heads)
    }
}
