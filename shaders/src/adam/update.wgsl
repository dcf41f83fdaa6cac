// Clips, applies Adam and zeroes the gradient. The norm never leaves the device.

struct Params {
    quads: u32, sums: u32,
    beta1: f32, beta2: f32, step: f32, epsilon: f32, clip: f32, norm_epsilon: f32,
}

@group(0) @binding(0) var<storage, read_write> values: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> gradient: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> firsts: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> seconds: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> squares: array<f32>;
@group(0) @binding(5) var<uniform> params: Params;

@compute @workgroup_size(THREADS)
fn main(place: Place, @builtin(local_invocation_index) thread: u32) {
    var share = 0.0;
    for (var at = thread; at < params.sums; at += THREADS) {
        share += squares[at];
    }
    let norm = sqrt(sum_lanes(thread, THREADS, vec4(share)).x);
    let shrink = select(1.0, min(1.0, params.clip / (norm + params.norm_epsilon)), params.clip > 0.0);

    for (var at = place.group.x * THREADS + thread; at < params.quads; at += place.groups.x * THREADS) {
        let clipped = gradient[at] * shrink;
        let first = params.beta1 * firsts[at] + (1.0 - params.beta1) * clipped;
        let second = params.beta2 * seconds[at] + (1.0 - params.beta2) * clipped * clipped;
        values[at] -= params.step * first / (sqrt(second) + params.epsilon);
        firsts[at] = first;
        seconds[at] = second;
        gradient[at] = vec4(0.0);
    }
}
