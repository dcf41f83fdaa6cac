// Each workgroup takes a row of logits. It writes their loss, and in training replaces them with
// their gradient.

@group(0) @binding(0) var<storage, read_write> logits: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> labels: array<u32>;
@group(0) @binding(2) var<storage, read_write> smoothings: array<f32>;
@group(0) @binding(3) var<storage, read_write> weights: array<f32>;
@group(0) @binding(4) var<storage, read_write> losses: array<f32>;
@group(0) @binding(5) var<uniform> params: Params;

// Returns the probabilities that the smoothed label gives to four tokens.
fn smoothed_label(quad: u32, label: u32, smoothing: f32) -> vec4<f32> {
    let peak = select(vec4(0.0), vec4(1.0 - smoothing), indices(quad) == vec4(label));
    return within_vocabulary(quad, peak + smoothing / f32(params.vocabulary), 0.0);
}

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let quads = (params.vocabulary + 3u) / 4u;
    let first = group_index(group) * quads;
    let row = params.first_row + group_index(group);
    let label = labels[row];
    let smoothing = smoothings[row];

    var largest = LOWEST;
    for (var quad = thread; quad < quads; quad += THREADS) {
        largest = max(largest, max4(within_vocabulary(quad, logits[first + quad], LOWEST)));
    }
    largest = workgroup_max(thread, largest);

    // `x` sums the exponentials, and `y` is the mean logit under the smoothed label.
    var sums = vec4(0.0);
    for (var quad = thread; quad < quads; quad += THREADS) {
        let shifted = logits[first + quad] - largest;
        sums.x += sum4(within_vocabulary(quad, exp_or_zero4(shifted), 0.0));
        sums.y += dot(shifted, smoothed_label(quad, label, smoothing));
    }
    sums = sum_lanes(thread, THREADS, sums);
    if thread == 0u {
        losses[row] = weights[row] * (log(sums.x) - sums.y);
    }

    for (var quad = thread; params.learn == 1u && quad < quads; quad += THREADS) {
        let probabilities = within_vocabulary(quad, exp_or_zero4(logits[first + quad] - largest) / sums.x, 0.0);
        logits[first + quad] = (probabilities - smoothed_label(quad, label, smoothing)) * (params.scale * weights[row]);
    }
}
