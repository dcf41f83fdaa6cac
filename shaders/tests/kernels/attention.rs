use adapbridge_shaders::{
    Ancestry, Cache, PromptRows, Prompted, Span, Spans, attention, cached_attention, token,
};
use burn::tensor::{Device, Tensor, activation::softmax};
use proptest::prelude::*;

use crate::rig::*;

/// Attention of every row to every key, less those that `sees(query, key)` hides.
fn plain(
    queries: Tensor<2>,
    memory: Tensor<2>,
    heads: usize,
    sees: impl Fn(usize, usize) -> bool,
) -> Tensor<2> {
    let ([rows, width], keys) = (queries.dims(), memory.dims()[0]);
    let size = width / heads;
    let hidden =
        (0..rows * keys).map(|index| if sees(index / keys, index % keys) { 0.0 } else { -1e9 });
    let hidden = token::floats(hidden.collect(), [rows, keys], &Device::flex());
    let head = |head: usize| {
        let part = |of: &Tensor<2>, first| of.clone().narrow(1, first + head * size, size);
        let scores = part(&queries, 0).matmul(part(&memory, 0).transpose()) / (size as f32).sqrt();
        softmax(scores + hidden.clone(), 1).matmul(part(&memory, width))
    };
    Tensor::cat((0..heads).map(head).collect(), 1)
}

fn plain_self(
    projected: &Tensor<2>,
    heads: usize,
    sees: impl Fn(usize, usize) -> bool,
) -> Tensor<2> {
    let width = projected.dims()[1] / 3;
    plain(
        projected.clone().narrow(1, 0, width),
        projected.clone().narrow(1, width, 2 * width),
        heads,
        sees,
    )
}

fn spans(lengths: impl Iterator<Item = (usize, usize)>) -> Vec<Span> {
    let (mut query, mut key) = (0, 0);
    let span = |(queries, keys)| {
        (query, key) = (query + queries, key + keys);
        Span { queries: query - queries..query, keys: key - keys..key }
    };
    lengths.map(span).collect()
}

fn together(spans: &[Span], query: usize, key: usize) -> bool {
    spans.iter().any(|span| span.queries.contains(&query) && span.keys.contains(&key))
}

fn length() -> impl Strategy<Value = usize> {
    prop_oneof![Just(1), 2..20usize, 2..20usize, 60..70usize]
}

/// Each is a shader to compile: narrower than a tile's threads, and wider with a remainder.
fn head_width() -> impl Strategy<Value = usize> {
    prop::sample::select(vec![16, 44])
}

#[test]
fn the_widest_heads_and_sentences_of_many_rounds_match() {
    for (lengths, size) in [([3, 20], 128), ([17, 5], 256), ([300, 2], 16)] {
        let spans = spans(lengths.into_iter().map(|length| (length, length)));
        compare(
            &[[lengths.iter().sum(), 3 * size]],
            |_| (),
            |(), inputs, device| {
                attention(&inputs[0], None, &Spans::new(spans.clone(), true, device), 1)
            },
            |(), inputs, _| plain_self(&inputs[0], 1, |q, k| together(&spans, q, k) && k <= q),
        );
    }
}

proptest! {
    #![proptest_config(cases(8))]

    #[test]
    fn self_attention_matches(
        lengths in prop::collection::vec(length(), 1..8),
        heads in 1..4usize,
        size in head_width(),
        causal: bool,
    ) {
        let spans = spans(lengths.iter().map(|&length| (length, length)));
        compare(
            &[[lengths.iter().sum(), 3 * heads * size]],
            |_| (),
            |(), inputs, device| attention(&inputs[0], None, &Spans::new(spans.clone(), causal, device), heads),
            |(), inputs, _| plain_self(&inputs[0], heads, |q, k| together(&spans, q, k) && (!causal || k <= q)),
        );
    }

    #[test]
    fn cross_attention_matches(
        lengths in prop::collection::vec((length(), length()), 1..8),
        heads in 1..4usize,
        size in head_width(),
    ) {
        let spans = spans(lengths.into_iter());
        let last = spans.last().unwrap();
        compare(
            &[[last.queries.end, heads * size], [last.keys.end, 2 * heads * size]],
            |_| (),
            |(), inputs, device| attention(&inputs[0], Some(&inputs[1]), &Spans::new(spans.clone(), false, device), heads),
            |(), inputs, _| plain(inputs[0].clone(), inputs[1].clone(), heads, |q, k| together(&spans, q, k)),
        );
    }
}

#[test]
fn cached_attention_follows_beams_that_are_reordered_as_the_cache_grows() {
    let (rows, steps, heads) = (3, 67, 2);
    for (device, width) in
        devices().into_iter().flat_map(|device| [(device.clone(), 24), (device, 32)])
    {
        let all = noise("projected", rows * steps * 3 * width);
        let mut cache = Cache::new(rows, width, &device);
        let (mut pasts, mut ours) = (Vec::<Vec<u32>>::new(), Vec::new());
        for (step, projected) in all.chunks(rows * 3 * width).enumerate() {
            let first_slot = step * rows;
            for row in 0..rows {
                let parent =
                    first_slot.checked_sub(rows).map(|first| first + (row * step + 1) % rows);
                let past = parent.map_or(Vec::new(), |parent| pasts[parent].clone());
                pasts.push([past, vec![(first_slot + row) as u32]].concat());
            }
            cache.reserve(pasts.len());
            let ancestry = Ancestry {
                slots: token::ids(&pasts[first_slot..].concat(), &device),
                length: step + 1,
                first_slot,
            };
            let projected = token::floats(projected.to_vec(), [rows, 3 * width], &device);
            ours.extend(values(cached_attention(&projected, &cache, &ancestry, None, heads)));
        }
        let all = token::floats(all, [rows * steps, 3 * width], &Device::flex());
        let expected = plain_self(&all, heads, |query, key| pasts[query].contains(&(key as u32)));
        assert_close("cached attention", &ours, &values(expected));
    }
}

/// Each reply's rows and its prompt's, among 90. Two share a prompt, and one has none.
fn prompted(lengths: [usize; 4]) -> Vec<Span> {
    let own = spans(lengths.into_iter().map(|it| (it, 1))).into_iter();
    own.zip([3..80, 3..80, 0..0, 81..83]).map(|(it, keys)| Span { keys, ..it }).collect()
}

fn plain_prompted(replies: &[Span], own: &Tensor<2>, prompts: &Tensor<2>) -> Tensor<2> {
    let [rows, width] = [own.dims()[0], own.dims()[1] / 3];
    let memory = Tensor::cat(vec![own.clone(), prompts.clone()], 0).narrow(1, width, 2 * width);
    plain(own.clone().narrow(1, 0, width), memory, 2, |query, key| {
        let reply = replies.iter().find(|it| it.queries.contains(&query)).unwrap();
        match key.checked_sub(rows) {
            Some(key) => reply.keys.contains(&key),
            None => (reply.queries.start..=query).contains(&key),
        }
    })
}

#[test]
fn replies_attend_to_their_prompts_and_then_to_themselves() {
    let replies = prompted([1, 35, 18, 4]);
    compare(
        &[[58, 96], [90, 96]],
        |_| (),
        |(), inputs, device| Prompted::new(&replies, 90, device).attend(&inputs[0], &inputs[1], 2),
        |(), inputs, _| plain_prompted(&replies, &inputs[0], &inputs[1]),
    );
}

#[test]
fn cached_attention_reads_the_prompts_too() {
    let replies = prompted([1; 4]);
    let inputs = |device: &Device| {
        [("own", 4), ("prompts", 90)].map(|(it, rows)| matrix(it, [rows, 96], device))
    };
    let [own, prompts] = inputs(&Device::flex());
    let expected = values(plain_prompted(&replies, &own, &prompts));
    for device in devices() {
        let ([own, prompts], cache) = (inputs(&device), Cache::new(4, 32, &device));
        let past = Ancestry { slots: token::ids(&[0, 1, 2, 3], &device), length: 1, first_slot: 0 };
        let rows = PromptRows::new(replies.iter().map(|it| it.keys.clone()), &device);
        let ours = cached_attention(&own, &cache, &past, Some((&prompts, &rows)), 2);
        assert_close("cached attention", &values(ours), &expected);
    }
}
