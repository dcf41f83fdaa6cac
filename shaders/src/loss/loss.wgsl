// A workgroup for each row of logits: its loss, and in training its gradient in their place.

struct Params {
    first_row: u32, vocabulary: u32, learn: u32, smoothing: f32, scale: f32,
    first_group: u32,
}

@group(0) @binding(0) var<storage, read_write> logits: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> labels: array<u32>;
@group(0) @binding(2) var<storage, read_write> weights: array<f32>;
@group(0) @binding(3) var<storage, read_write> losses: array<f32>;
@group(0) @binding(4) var<uniform> params: Params;

// `values` where they stand for words, and `padding` past the vocabulary's end.
fn of_words(quad: u32, values: vec4<f32>, padding: f32) -> vec4<f32> {
    return select(vec4(padding), values, indices(quad) < vec4(params.vocabulary));
}

// The smoothed label's probabilities.
fn wanted(quad: u32, label: u32) -> vec4<f32> {
    let peak = select(vec4(0.0), vec4(1.0 - params.smoothing), indices(quad) == vec4(label));
    return of_words(quad, peak + params.smoothing / f32(params.vocabulary), 0.0);
}

@compute @workgroup_size(THREADS)
fn main(place: Place, @builtin(local_invocation_index) thread: u32) {
    let quads = (params.vocabulary + 3u) / 4u;
    let first = group_index(place) * quads;
    let row = params.first_row + group_index(place);
    let label = labels[row];

    var largest = LOWEST;
    for (var quad = thread; quad < quads; quad += THREADS) {
        largest = max(largest, largest_of(of_words(quad, logits[first + quad], LOWEST)));
    }
    largest = largest_share(thread, largest);

    // The sum of the powers, and the logit that the label expects.
    var sums = vec4(0.0);
    for (var quad = thread; quad < quads; quad += THREADS) {
        let shifted = logits[first + quad] - largest;
        sums.x += total(of_words(quad, powers(shifted), 0.0));
        sums.y += dot(shifted, wanted(quad, label));
    }
    sums = sum_lanes(thread, THREADS, sums);
    if thread == 0u {
        losses[row] = weights[row] * (log(sums.x) - sums.y);
    }

    for (var quad = thread; params.learn == 1u && quad < quads; quad += THREADS) {
        let probabilities = of_words(quad, powers(logits[first + quad] - largest) / sums.x, 0.0);
        logits[first + quad] = (probabilities - wanted(quad, label)) * (params.scale * weights[row]);
    }
}
