// AdapBridge's switch (Xu et al. 2021), in one dispatch from token ids to mixed token ids.
//
// Each workgroup compares one row's prediction with the gold words in scope, WORDS at a time,
// with LANES threads along each embedding. No similarity matrix is ever in memory. `gpu.rs`
// declares `Params`, whose `threshold` is the paper's beta.

@group(0) @binding(0) var<storage, read_write> weights: array<f32>;
@group(0) @binding(1) var<storage, read_write> gold: array<u32>;
@group(0) @binding(2) var<storage, read_write> predicted: array<u32>;
// For each row the first and one past the last word in its scope, and then the words themselves.
@group(0) @binding(3) var<storage, read_write> references: array<u32>;
@group(0) @binding(4) var<storage, read_write> mixed: array<u32>;
@group(0) @binding(5) var<storage, read_write> accepted: array<u32>;
@group(0) @binding(6) var<storage, read_write> similarity: array<f32>;
@group(0) @binding(7) var<uniform> params: Params;

const LANES = 8u;
const WORDS = THREADS / LANES;
// This is above every cosine, so that a prediction that is in the reference passes even when beta is 1.
const SAME_WORD = 2.0;

// Returns this lane's share of a·b, a·a and b·b.
fn products(a: u32, b: u32, lane: u32) -> vec4<f32> {
    var sums = vec4(0.0);
    for (var feature = lane; feature < params.width; feature += LANES) {
        let x = weights[params.offset + a * params.width + feature];
        let y = weights[params.offset + b * params.width + feature];
        sums += vec4(x * y, x * x, y * y, 0.0);
    }
    return sums;
}

// A zero vector has cosine 0 with everything.
fn cosine(sums: vec4<f32>) -> f32 {
    let lengths = sqrt(sums.y) * sqrt(sums.z);
    return select(0.0, min(sums.x / lengths, 1.0), lengths > 0.0);
}

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let row = group_index(group);
    let guess = predicted[row];
    let scope = vec2(references[2u * row], references[2u * row + 1u]);

    // Every thread must meet the barriers in `sum_lanes`, so every row takes as many rounds as the longest.
    var best = -1.0;
    for (var first = 0u; first < params.most_words; first += WORDS) {
        let at = scope.x + first + thread / LANES;
        var word = NONE;
        var share = vec4(0.0);
        if guess != NONE && at < scope.y {
            word = references[2u * params.rows + at];
            share = products(guess, word, thread % LANES);
        }
        let sums = sum_lanes(thread, LANES, share);
        if word >= FIRST_WORD {
            best = max(best, select(cosine(sums), SAME_WORD, word == guess));
        }
    }
    best = workgroup_max(thread, best);

    if thread == 0u {
        let passes = guess != NONE && (best == SAME_WORD || best > params.threshold);
        mixed[row] = select(gold[row], guess, passes);
        accepted[row] = u32(passes);
        similarity[row] = min(best, 1.0);
    }
}
