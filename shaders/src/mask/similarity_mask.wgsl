// AdapBridge's switch (Xu et al. 2021), in one dispatch from token ids to mixed token ids.
//
// Each workgroup compares one row's prediction with the gold words in scope, WORDS at a time,
// with LANES threads along each embedding. No similarity matrix is ever in memory. `gpu.rs`
// declares `Params`, whose `threshold` is the paper's beta.

// An embedding that is too large for one binding comes in pieces, and then each pair of pieces has a
// dispatch. `weights` has the predictions' piece, and `other_weights` the gold words' if that is another.
@group(0) @binding(0) var<storage, read_write> weights: array<f32>;
@group(0) @binding(1) var<storage, read_write> other_weights: array<f32>;
@group(0) @binding(2) var<storage, read_write> gold: array<u32>;
@group(0) @binding(3) var<storage, read_write> predicted: array<u32>;
// For each row the first and one past the last word in its scope, and then the words themselves.
@group(0) @binding(4) var<storage, read_write> references: array<u32>;
@group(0) @binding(5) var<storage, read_write> mixed: array<u32>;
@group(0) @binding(6) var<storage, read_write> accepted: array<u32>;
@group(0) @binding(7) var<storage, read_write> similarity: array<f32>;
@group(0) @binding(8) var<uniform> params: Params;

const LANES = 8u;
const WORDS = THREADS / LANES;
// This is above every cosine, so that a prediction that is in the reference passes even when beta is 1.
const SAME_WORD = 2.0;

fn holds(piece: Piece, token: u32) -> bool {
    return token - piece.first_token < piece.tokens;
}

fn start_of(piece: Piece, token: u32) -> u32 {
    return piece.offset + (token - piece.first_token) * params.width;
}

// Returns this lane's share of guess·word, guess·guess and word·word.
fn products(guess: u32, word: u32, lane: u32) -> vec4<f32> {
    var sums = vec4(0.0);
    for (var feature = lane; feature < params.width; feature += LANES) {
        let x = weights[start_of(params.of_guesses, guess) + feature];
        var y: f32;
        if params.of_words.first_token == params.of_guesses.first_token {
            y = weights[start_of(params.of_words, word) + feature];
        } else {
            y = other_weights[start_of(params.of_words, word) + feature];
        }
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
        if guess != NONE && at < scope.y && holds(params.of_guesses, guess)
            && holds(params.of_words, references[2u * params.rows + at]) {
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
        var passes = guess != NONE && (best == SAME_WORD || best > params.threshold);
        if params.goes_on == 1u {
            passes = passes || accepted[row] == 1u;
            best = max(best, similarity[row]);
        }
        mixed[row] = select(gold[row], guess, passes);
        accepted[row] = u32(passes);
        similarity[row] = min(best, 1.0);
    }
}
