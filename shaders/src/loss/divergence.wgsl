// Each workgroup takes a row of the model's logits, and one of the target's. It writes the KL
// divergence between them, and in training replaces the model's logits with their gradient.

@group(0) @binding(0) var<storage, read_write> logits: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> their_logits: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> bias: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> weights: array<f32>;
@group(0) @binding(4) var<storage, read_write> losses: array<f32>;
@group(0) @binding(5) var<uniform> params: Params;

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let quads = (params.vocabulary + 3u) / 4u;
    let first = group_index(group) * quads;
    let row = params.first_row + group_index(group);
    let reverse = params.reverse == 1u;

    var largest = LOWEST;
    var their_largest = LOWEST;
    for (var quad = thread; quad < quads; quad += THREADS) {
        largest = max(largest, max4(within_vocabulary(quad, logits[first + quad], LOWEST)));
        their_largest = max(their_largest, max4(within_vocabulary(quad, their_logits[first + quad] + bias[quad], LOWEST)));
    }
    largest = workgroup_max(thread, largest);
    their_largest = workgroup_max(thread, their_largest);

    // `x` and `y` sum the model's and the target's exponentials. `z` sums the gaps between the
    // logits, weighted by the exponentials of the divergence's first argument.
    var sums = vec4(0.0);
    for (var quad = thread; quad < quads; quad += THREADS) {
        let ours = within_vocabulary(quad, logits[first + quad] - largest, LOWEST);
        let theirs = within_vocabulary(quad, their_logits[first + quad] + bias[quad] - their_largest, LOWEST);
        let powers = exp_or_zero4(ours);
        let their_powers = exp_or_zero4(theirs);
        sums += vec4(sum4(powers), sum4(their_powers), dot(select(their_powers, powers, reverse), theirs - ours), 0.0);
    }
    sums = sum_lanes(thread, THREADS, sums);
    let mean_gap = sums.z / select(sums.y, sums.x, reverse);
    if thread == 0u {
        losses[row] = weights[row] * select(1.0, -1.0, reverse) * (mean_gap - log(sums.y / sums.x));
    }

    for (var quad = thread; params.learn == 1u && quad < quads; quad += THREADS) {
        let ours = within_vocabulary(quad, logits[first + quad] - largest, LOWEST);
        let theirs = within_vocabulary(quad, their_logits[first + quad] + bias[quad] - their_largest, LOWEST);
        let probabilities = exp_or_zero4(ours) / sums.x;
        let forward = probabilities - exp_or_zero4(theirs) / sums.y;
        let backward = probabilities * (mean_gap - (theirs - ours));
        logits[first + quad] = select(forward, backward, reverse) * (params.scale * weights[row]);
    }
}
